"""Writing CVAT's XML for images."""

import copy
from functools import cache, partial
from itertools import count

from lxml import etree

from ada_gui.formats.cvat.reader import CORNERS, groups_of, points_of, shapes_of
from ada_gui.formats.files.markup import Element, put, read_xml, to_bytes, xml_text
from ada_gui.formats.writing import outlines
from ada_gui.formats.writing.plan import Export, tidy
from ada_gui.formats.writing.sheets import Sheet, place_pictures, plan_sheets
from ada_gui.formats.writing.xml_text import merge_children, respell

_DECLARATION = b'<?xml version="1.0" encoding="utf-8"?>\n'
_GEOMETRY = ("points", "rotation", "cx", "cy", "rx", "ry", "rle", "left", "top", "width", "height")


def write(export: Export) -> None:
    names = place_pictures(export, folder_per_split=False)
    one_file = export.source is None or export.source.settings.get("inline_splits")
    for sheet in plan_sheets(
        export, lambda split: "annotations.xml" if one_file or not split else f"{split}.xml"
    ):
        root = read_xml(sheet.source) if sheet.source else etree.Element("annotations")
        if not sheet.source:
            put(root, "version", "1.1")
        _list_classes(export, sheet, root)
        _revise_images(export, sheet, root, names)
        _add_images(export, sheet, root, names)
        text = respell(sheet.source, root) if sheet.source else _DECLARATION + to_bytes(root, "  ")
        export.write(sheet.name, text)


def _list_classes(export: Export, sheet: Sheet, root: Element) -> None:
    dataset, rows, labels = export.dataset, export.dataset.annotations, root.find("meta//labels")
    if not export.classes_changed and sheet.source:
        return
    # Tags and lines are not read, but they follow a new name, and keep their class on the list.
    unread, start, in_use = [], 0, set()
    for shapes in map(shapes_of, root.iterfind("image")):
        parts = {part for group in groups_of(shapes).values() for part in group}
        unread += [shape for n, shape in enumerate(shapes) if start + n not in sheet.read and n not in parts]
        start += len(shapes)
    for shape in unread:
        if (old := export.source_label(shape.get("label"))) is not None and export.class_map[old] >= 0:
            shape.set("label", xml_text(dataset.classes[export.class_map[old]]))
        else:
            in_use.add(shape.get("label"))
    if labels is None and export.in_place:
        export.note_no_class_list()
        return
    labels = put(put(put(root, "meta"), "task"), "labels") if labels is None else labels
    flags = [
        name for name, values in (("difficult", rows.difficult), ("iscrowd", rows.crowd)) if values.any()
    ]

    def revise(source: Element | None, label: int) -> Element:
        item = etree.Element("label") if source is None else copy.deepcopy(source)
        put(item, "name", dataset.classes[label])
        for attribute in (*flags, *export.extra) if source is None else ():
            element = etree.SubElement(put(item, "attributes"), "attribute")
            put(element, "name", attribute)
            put(element, "input_type", "checkbox" if attribute in flags else "text")
        return item

    old_items = labels.findall("label")
    listed = [
        (None if (name := item.findtext("name")) in in_use else export.source_label(name), item)
        for item in old_items
    ]
    merge_children(labels, old_items, export.merge_classes(listed, revise, range(len(dataset.classes))))


def _numbered_images(root: Element) -> list[tuple[Element, list[tuple[int, Element]]]]:
    """Each image with its shapes, which are numbered through the whole file."""
    places = count()
    return [(each, [(next(places), shape) for shape in shapes_of(each)]) for each in root.findall("image")]


def _revise_images(export: Export, sheet: Sheet, root: Element, names: dict[int, str]) -> None:
    dropped = {entry.place for entry in sheet.dropped}
    for position, (element, numbered) in enumerate(_numbered_images(root)):
        if position in dropped:
            root.remove(element)
        elif (image := sheet.kept.get(position)) is not None:
            if image in names:
                element.set("name", xml_text(names[image]))
            if element.get("subset") and export.homes[image] and not export.root:
                element.set("subset", xml_text(export.homes[image]))
            if export.repairs and export.source and not export.source.sizes_guessed:
                picture = export.dataset.images[image]
                element.attrib.update({"width": str(picture.width), "height": str(picture.height)})
            merge_children(element, shapes_of(element), _revised_shapes(export, image, numbered, sheet.read))


def _revised_shapes(
    export: Export, image: int, numbered: list[tuple[int, Element]], read: set[int]
) -> list[Element]:
    rows, shapes = export.dataset.rows_of(image).tolist(), [shape for _, shape in numbered]
    groups = [[numbered[part][0] for part in parts] for parts in groups_of(shapes).values()]
    stated = {place: shape.get("group_id") for place, shape in numbered if _is_part(shape)}
    revise = partial(_revise, export, export.new_groups(image, stated) if stated else {})
    return export.merge(numbered, read, rows, revise, groups=groups)


def _add_images(export: Export, sheet: Sheet, root: Element, names: dict[int, str]) -> None:
    """One that comes from another of the source's files brings its shapes along."""
    used = {element.get("id") for element in root.iterfind("image")}
    frames = (str(number) for number in count() if str(number) not in used)
    images_in = cache(lambda file: _numbered_images(read_xml(export.source_file(file))))
    for index in sheet.added:
        image = export.dataset.images[index]
        element = etree.SubElement(
            root, "image", id=next(frames), name=xml_text(names.get(index, image.name))
        )
        if export.homes[index]:
            element.set("subset", xml_text(export.homes[index]))
        element.attrib.update({"width": str(image.width), "height": str(image.height)})
        numbered = images_in(entry.file)[entry.place][1] if (entry := export.entry(index)) else []
        element.extend(_revised_shapes(export, index, numbered, export.places_of(index)))


def _is_part(shape: Element) -> bool:
    """Whether it is one object with the other outlines of its label and group."""
    return shape.tag in ("polygon", "mask") and shape.get("group_id", "0") not in ("", "0")


def _revise(export: Export, regrouped: dict[int, int], source: Element | None, row: int) -> Element:
    rows, new = export.dataset.annotations, source is None
    shape: Element = etree.Element("box", label="", occluded="0") if new else copy.deepcopy(source)
    if export.relabelled[row]:
        shape.set("label", xml_text(export.class_name(row)))
    if row in regrouped:
        shape.set("group_id", str(regrouped[row]))
    if export.moved[row]:
        _move(export, shape, row)
    attributes = {item.get("name"): item for item in shape.iterfind("attribute")}
    values = {name: str(tidy(column[row], 9)) for name, column in export.extra.items()}
    for name, column in (("difficult", rows.difficult), ("iscrowd", rows.crowd)):
        if (new or export.reflagged[row]) and (column[row] or name in attributes):
            values[name] = str(bool(column[row])).lower()
    for name, text in values.items():
        (
            attributes[name] if name in attributes else etree.SubElement(shape, "attribute", name=name)
        ).text = text
    return shape


def _move(export: Export, shape: Element, row: int) -> None:
    box, points = export.dataset.annotations.boxes[row], None
    if shape.tag == "polygon" and outlines.can_stretch(points_of(shape)):
        export.note(outlines.STRETCHED)
        points = outlines.stretch(points_of(shape), box, export.source_box(row))
    else:
        removed = [shape.attrib.pop(name) for name in _GEOMETRY if name in shape.attrib]
        export.note(outlines.MADE_UPRIGHT, bool(removed))
        # As a box it would no longer be one part of an object.
        shape.tag, points = ("polygon", outlines.corners(box)) if _is_part(shape) else ("box", None)
    if points is None:
        shape.attrib.update({name: str(tidy(value)) for name, value in zip(CORNERS, box, strict=True)})
    else:
        shape.set("points", ";".join(f"{tidy(x)},{tidy(y)}" for x, y in points))
