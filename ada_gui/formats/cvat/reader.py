"""Reading CVAT's XML for images."""

import math
from collections.abc import Iterator

from ada_gui.formats.files.contents import BadFile, bounds, flag, number, side
from ada_gui.formats.files.markup import Element, read_xml
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry

CONVENTIONS = Conventions("cvat", declares_sizes=True)
CORNERS = ("xtl", "ytl", "xbr", "ybr")
_UNDERSTOOD = {"label", "points", "difficult", "iscrowd", *CORNERS}


def read(draft: Draft, files: list[str]) -> None:
    draft.read_each(files, _read_file)


def shapes_of(image: Element) -> list[Element]:
    return list(image.iterchildren("*"))


def _read_file(draft: Draft, file: str) -> None:
    root = read_xml(file)
    if root.find("track") is not None:
        raise BadFile(file, "holds video tracks. Export the task as 'CVAT for images'.")
    for element in root.iterfind("meta//labels/label"):
        name = element.findtext("name")
        if name and name not in draft.labels and len(draft.labels) == len(draft.class_ids):
            draft.declare(name)
    place = -1
    for position, image in enumerate(root.iterfind("image")):
        size = side(image.get("width")), side(image.get("height"))
        split = image.get("subset") or draft.split_of(file)
        if image.get("subset"):
            draft.settings["inline_splits"] = True
        image_id = class_index(image.get("id", ""))
        entry = draft.add_entry(
            Entry(image.get("name") or str(image_id), file, *size, image_id, position, split)
        )
        for shape in shapes_of(image):
            place += 1
            corners = _corners(shape)
            if corners is None:
                draft.log.tally(file, f"Skipped a <{shape.tag}>, which marks no area.")
            elif not shape.get("label"):
                draft.log.add(file, "Skipped a shape in {}: it has no label.", image.get("name"))
            else:
                if shape.tag != "box" or number(shape.get("rotation", "0")):
                    draft.log.tally(file, "A shape is not an upright box; the box around it is read.")
                attributes = _attributes(shape)
                difficult, crowd = flag(attributes.get("difficult")), flag(attributes.get("iscrowd"))
                label = draft.label(shape.get("label"))
                draft.add_box(entry, label, corners, place, difficult=difficult, crowd=crowd)


def points_of(shape: Element) -> list[list[float]]:
    pairs = (point.partition(",")[::2] for point in shape.get("points", "").split(";") if point.strip())
    return [[number(x), number(y)] for x, y in pairs]


def _corners(shape: Element) -> list[float] | None:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    turn = number(shape.get("rotation", "0"))
    turn = math.radians(turn) if math.isfinite(turn) else math.nan
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    if shape.tag == "polygon":
        points = points_of(shape)
        return bounds([x for x, _ in points], [y for _, y in points])
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return [left, top, left + width, top + height]
    if shape.tag == "ellipse":
        x, y, a, b = numbers("cx", "cy", "rx", "ry")
        reach_x, reach_y = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    elif shape.tag == "box":
        x1, y1, x2, y2 = corners = numbers(*CORNERS)
        if not turn:
            return corners
        x, y, a, b = (x1 + x2) / 2, (y1 + y2) / 2, abs(x2 - x1) / 2, abs(y2 - y1) / 2
        reach_x, reach_y = a * cos + b * sin, a * sin + b * cos
    else:
        return None
    return [x - reach_x, y - reach_y, x + reach_x, y + reach_y]


def _attributes(shape: Element) -> dict[str, object]:
    return {item.get("name", ""): item.text or "" for item in shape.iterfind("attribute")}


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each shape says besides its class, its box and its flags."""
    for image in read_xml(file).iterfind("image"):
        for shape in shapes_of(image):
            found = {
                **shape.attrib,
                **_attributes(shape),
                **({} if shape.tag == "box" else {shape.tag: [shape]}),
            }
            yield {name: value for name, value in found.items() if name not in _UNDERSTOOD}
