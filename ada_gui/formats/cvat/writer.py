"""Writing CVAT's XML for images."""

import copy
from functools import partial
from itertools import count

from lxml import etree

from ada_gui.formats.cvat.reader import CORNERS, points_of, shapes_of
from ada_gui.formats.files.markup import Element, put, read_xml, swap_children, to_bytes, xml_text
from ada_gui.formats.writing.plan import Export, tidy
from ada_gui.formats.writing.sheets import Sheet, place_pictures, plan_sheets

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
        _list_classes(export, root)
        _revise_images(export, sheet, root, names)
        _add_images(export, sheet, root, names)
        export.write(sheet.name, b'<?xml version="1.0" encoding="utf-8"?>\n' + to_bytes(root, "  "))


def _list_classes(export: Export, root: Element) -> None:
    labels = root.find("meta//labels")
    labels = put(put(put(root, "meta"), "task"), "labels") if labels is None else labels
    known = {label.findtext("name") for label in labels} | set(export.source.classes if export.source else ())
    rows = export.dataset.annotations
    flags = [
        name for name, values in (("difficult", rows.difficult), ("iscrowd", rows.crowd)) if values.any()
    ]
    for name in (name for name in export.dataset.classes if name not in known):
        label = etree.SubElement(labels, "label")
        put(label, "name", name)
        for attribute in (*flags, *export.extra):
            element = etree.SubElement(put(label, "attributes"), "attribute")
            put(element, "name", attribute)
            put(element, "input_type", "checkbox" if attribute in flags else "text")


def _revise_images(export: Export, sheet: Sheet, root: Element, names: dict[int, str]) -> None:
    dropped, places = {entry.place for entry in sheet.dropped}, count()
    for position, element in enumerate(root.findall("image")):
        shapes = shapes_of(element)
        numbered = [(next(places), shape) for shape in shapes]
        if position in dropped:
            root.remove(element)
        elif (image := sheet.kept.get(position)) is not None:
            if image in names:
                element.set("name", xml_text(names[image]))
            if element.get("subset") and export.homes[image]:
                element.set("subset", xml_text(export.homes[image]))
            rows = export.dataset.rows_of(image).tolist()
            swap_children(element, shapes, export.merge(numbered, sheet.read, rows, partial(_revise, export)))


def _add_images(export: Export, sheet: Sheet, root: Element, names: dict[int, str]) -> None:
    used = {element.get("id") for element in root.iterfind("image")}
    frames = (str(number) for number in count() if str(number) not in used)
    for index in sheet.added:
        image = export.dataset.images[index]
        element = etree.SubElement(
            root, "image", id=next(frames), name=xml_text(names.get(index, image.name))
        )
        if export.homes[index]:
            element.set("subset", xml_text(export.homes[index]))
        element.attrib.update({"width": str(image.width), "height": str(image.height)})
        element.extend(_revise(export, None, row) for row in export.dataset.rows_of(index))


def _revise(export: Export, source: Element | None, row: int) -> Element:
    rows, new = export.dataset.annotations, source is None
    shape: Element = etree.Element("box", label="", occluded="0") if new else copy.deepcopy(source)
    shape.set("label", xml_text(export.class_name(row)))
    if export.moved[row] and shape.tag == "polygon" and export.can_stretch(row):
        shape.set(
            "points", ";".join(f"{tidy(x)},{tidy(y)}" for x, y in export.stretch(points_of(shape), row))
        )
    elif new or export.moved[row]:
        removed = [shape.attrib.pop(name) for name in _GEOMETRY if name in shape.attrib]
        export.note("Moved shapes that became upright boxes: {:,}.", bool(removed))
        shape.tag = "box"
        shape.attrib.update(
            {name: str(tidy(value)) for name, value in zip(CORNERS, rows.boxes[row], strict=True)}
        )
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
