"""Reading CVAT's XML for images."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ada_gui.formats.files.contents import flag, number, side
from ada_gui.formats.files.markup import Element, read_xml
from ada_gui.formats.files.shapes import (
    around_boxes,
    around_ellipse,
    around_points,
    around_turned,
    corners_of,
)
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry

CORNERS = ("xtl", "ytl", "xbr", "ybr")
_UNDERSTOOD = {"label", "points", "difficult", "iscrowd", *CORNERS}


def read(draft: Draft, files: list[str]) -> Conventions:
    draft.read_each(files, _read_file)
    return Conventions("cvat", declares_sizes=True, lists_unlabelled=True)


def shapes_of(image: Element) -> list[Element]:
    return list(image.iterchildren("*"))


def _read_file(draft: Draft, file: str) -> None:
    root = read_xml(file)
    declare_labels(draft, root)
    place = 0
    for position, image in enumerate(root.iterfind("image")):
        size = side(image.get("width")), side(image.get("height"))
        split = image.get("subset") or draft.split_of(file)
        if image.get("subset"):
            draft.settings["inline_splits"] = True
        image_id = class_index(image.get("id", ""))
        entry = draft.add_entry(
            Entry(image.get("name") or str(image_id), file, *size, image_id, position, split)
        )
        shapes = shapes_of(image)
        groups = groups_of(shapes)
        joined = {part for parts in groups.values() for part in parts[1:]}
        for index, shape in enumerate(shapes):
            if index in joined:
                draft.log.tally(file, "An outline has the label and group of another; they are one object.")
            elif (corners := box_of(draft, file, shape)) is not None:
                others = [_corners(shapes[part]) or corners for part in groups.get(index, ())]
                corners = around_boxes(others) if others else corners
                add_shape(draft, entry, shape, shape.get("label"), corners, place + index)
        place += len(shapes)


def declare_labels(draft: Draft, root: Element) -> None:
    for element in root.iterfind("meta//labels/label"):
        if (name := element.findtext("name")) and not draft.is_declared(name):
            draft.declare(name)


def groups_of(shapes: list[Element]) -> dict[int, list[int]]:
    """The places of the outlines that make up each object of several parts, by the first of them.

    Grouped boxes stay apart: people group those to say that objects belong together.
    """
    groups = defaultdict(list)
    for place, shape in enumerate(shapes):
        if shape.tag in ("polygon", "mask") and shape.get("group_id", "0") not in ("", "0"):
            groups[shape.get("label"), shape.get("group_id")].append(place)
    return {places[0]: places for places in groups.values() if places[1:]}


def box_of(draft: Draft, file: str, shape: Element) -> list[float] | None:
    """The upright box around a shape; None, with a word, for one that has none."""
    corners = _corners(shape)
    if corners is None:
        draft.log.tally(file, f"Skipped a <{shape.tag}>, which marks no area.")
    elif shape.tag != "box" or number(shape.get("rotation", "0")):
        draft.log.tally(file, "A shape is not an upright box; the box around it is read.")
    return corners


def add_shape(
    draft: Draft, entry: int, shape: Element, label: str | None, corners: Sequence[float], place: int
) -> None:
    if not label:
        image = draft.entries[entry]
        draft.log.add(image.file, "Skipped a shape in {}: it has no label.", image.name)
        return
    attributes = _attributes(shape)
    difficult, crowd = flag(attributes.get("difficult")), flag(attributes.get("iscrowd"))
    draft.add_box(entry, draft.label(label), corners, place, difficult=difficult, crowd=crowd)


def points_of(shape: Element) -> list[list[float]]:
    pairs = (point.partition(",")[::2] for point in shape.get("points", "").split(";") if point.strip())
    return [[number(x), number(y)] for x, y in pairs]


def _corners(shape: Element) -> list[float] | None:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    degrees = number(shape.get("rotation", "0"))
    if shape.tag == "polygon":
        return around_points(points_of(shape))
    if shape.tag == "mask":
        return corners_of(numbers("left", "top", "width", "height"), "xywh")
    if shape.tag == "ellipse":
        x, y, a, b = numbers("cx", "cy", "rx", "ry")
        return around_ellipse(x, y, a, b, degrees)
    return around_turned(numbers(*CORNERS), degrees) if shape.tag == "box" else None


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
