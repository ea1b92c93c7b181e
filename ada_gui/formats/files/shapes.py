"""The upright box around the shapes that labelling tools draw, and boxes given as named fields."""

import math
import re
from collections.abc import Container, Iterable, Mapping, Sequence

from ada_gui.formats.files.contents import bounds, number

NO_BOX = (math.nan,) * 4
BOX_SPELLINGS = {
    "xmin": "xmin x1 left xtl minx bboxxmin bboxleft bbleft bboxx x0 x",
    "ymin": "ymin y1 top ytl miny bboxymin bboxtop bbtop bboxy y0 y",
    "xmax": "xmax x2 right xbr maxx bboxxmax",
    "ymax": "ymax y2 bottom ybr maxy bboxymax",
    "x centre": "xcenter centerx xcentre centrex cx xc bboxxcenter",
    "y centre": "ycenter centery ycentre centrey cy yc bboxycenter",
    "box width": "bboxwidth boxwidth bbwidth bboxw w",
    "box height": "bboxheight boxheight bbheight bboxh h",
}
CLASS_SPELLINGS = (
    "class classname label labelname category categoryname celltype type name classid categoryid"
)
BOX_ROLES = {
    "xyxy": ("xmin", "ymin", "xmax", "ymax"),
    "xywh": ("xmin", "ymin", "box width", "box height"),
    "centre": ("x centre", "y centre", "box width", "box height"),
}
"""The layouts of a box's four numbers."""


def plain_name(name: str) -> str:
    """A column's or field's name without its case, punctuation and unit."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.lower())


def find_roles(names: Iterable[str], spellings: Mapping[str, str]) -> dict[str, int]:
    """Which of some columns or fields plays each role. `width` is the box's, unless another gives its end."""
    plain = list(map(plain_name, names))
    if "x0" in plain and "x2" not in plain:
        plain = [{"x1": "x2", "y1": "y2"}.get(name, name) for name in plain]
    roles = {}
    for role, known in spellings.items():
        if found := [name for name in known.split() if name in plain]:
            roles[role] = plain.index(found[0])
    if {"xmin", "x centre"} & set(roles) and not box_layout(roles) and {"width", "height"} <= set(plain):
        for role in ("width", "height"):
            roles[f"box {role}"] = plain.index(role)
            if roles.get(role) == plain.index(role):
                del roles[role]
    return roles


def box_layout(roles: Container[str]) -> str | None:
    return next((name for name, needed in BOX_ROLES.items() if all(role in roles for role in needed)), None)


def corners_of(values: Sequence[float], layout: str) -> list[float]:
    a, b, c, d = values
    if layout == "centre":
        return [a - c / 2, b - d / 2, a + c / 2, b + d / 2]
    return [a, b, a + c, b + d] if layout == "xywh" else [a, b, c, d]


def named_box(fields: Mapping[str, object]) -> Sequence[float]:
    """The corners of a box such as `{"x": 1, "y": 2, "width": 3, "height": 4}`; NaN if it is none."""
    roles, values = find_roles(map(str, fields), BOX_SPELLINGS), list(fields.values())
    if (layout := box_layout(roles)) is None:
        return NO_BOX
    return corners_of([number(values[roles[role]]) for role in BOX_ROLES[layout]], layout)


def around_points(points: Iterable[Sequence[object]]) -> list[float]:
    pairs = [(number(x), number(y)) for x, y in points]
    return bounds([x for x, _ in pairs], [y for _, y in pairs])


def around_boxes(boxes: Sequence[Sequence[float]]) -> list[float]:
    return around_points(corner for box in boxes for corner in (box[:2], box[2:]))


def around_turned(box: Sequence[float], degrees: float, pivot: Sequence[float] | None = None) -> list[float]:
    """Around a box that is turned clockwise on the screen, about its centre or another point."""
    x1, y1, x2, y2 = box
    if not degrees:
        return [x1, y1, x2, y2]
    x, y = pivot or ((x1 + x2) / 2, (y1 + y2) / 2)
    cos, sin = _cos_sin(degrees)
    offsets = [(across - x, down - y) for across in (x1, x2) for down in (y1, y2)]
    return around_points((x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in offsets)


def around_ellipse(x: float, y: float, a: float, b: float, degrees: float = 0) -> list[float]:
    cos, sin = _cos_sin(degrees)
    reach_x, reach_y = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    return [x - reach_x, y - reach_y, x + reach_x, y + reach_y]


def _cos_sin(degrees: float) -> tuple[float, float]:
    """Exact at right angles."""
    turn = math.radians(degrees) if math.isfinite(degrees) else math.nan
    return round(math.cos(turn), 15), round(math.sin(turn), 15)
