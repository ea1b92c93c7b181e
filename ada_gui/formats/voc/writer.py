"""Writing Pascal VOC."""

import copy
import os
import re
from functools import partial

import numpy as np
from lxml import etree

from ada_gui.core.arrays import Boxes
from ada_gui.formats.files.contents import number, read_bytes, side
from ada_gui.formats.files.markup import Element, children, put, read_xml, tag_of, text_of, to_bytes
from ada_gui.formats.files.paths import base_name, picture_stem
from ada_gui.formats.voc.reader import CORNERS, objects_of
from ada_gui.formats.writing import outlines
from ada_gui.formats.writing.plan import Export, tidy
from ada_gui.formats.writing.roles import assign_roles
from ada_gui.formats.writing.source_layout import is_kept, label_files, remove_dropped_files, revised_lists
from ada_gui.formats.writing.text_file import TextFile
from ada_gui.formats.writing.xml_text import merge_children, respell

_SHAPES = ("polygon", "robndbox")
"""What some tools put beside a box or in place of it."""


def write(export: Export) -> None:
    if export.root:
        names = list(map(export.picture_name, range(len(export.dataset.images))))
        files = label_files(export, ".xml", lambda picture: f"{os.path.splitext(picture)[0]}.xml")
        places = [(export.kept_picture(image), export.name_of(file)) for image, file in enumerate(files)]
    else:
        names = export.file_names()
        places = [(f"JPEGImages/{name}", f"Annotations/{picture_stem(name)}.xml") for name in names]
    for image in export.each_image():
        export.copy_picture(image, places[image][0])
        if export.repairs or not export.untouched(image):
            export.write(places[image][1], _label_file(export, image, names[image]))
    remove_dropped_files(export)
    export.carry_left_out(lambda split, name: f"Annotations/{name}")
    _write_lists(export, names)
    _write_label_map(export)


def _label_file(export: Export, image: int, name: str) -> bytes:
    entry = export.entry(image)
    root = read_xml(export.source_file(entry.file)) if entry else _new_root(export, image, name)
    before = etree.tostring(root)
    objects, faulty = objects_of(root), set()
    if entry and export.repairs:
        _repair_heading(export, root, image, name)
        faulty = {
            place
            for place, item in enumerate(objects)
            if not _is_sound(item) or export.source_label(item.findtext("name")) is None
        }
    merge_children(root, objects, export.merge_image(image, objects, partial(_revise, export), faulty=faulty))
    if entry is None:
        return to_bytes(root, "\t")
    return read_bytes(entry.file) if etree.tostring(root) == before else respell(entry.file, root)


def _repair_heading(export: Export, root: Element, image: int, name: str) -> None:
    assert export.source is not None
    picture, tags = export.dataset.images[image], children(root)
    if base_name(text_of(tags, "filename")) != name and os.path.isfile(picture.path):
        put(root, "filename", name)
        export.note("Label files given their picture's real name: {:,}.")
    size = children(tags["size"]) if "size" in tags else {}
    declared = side(text_of(size, "width")), side(text_of(size, "height"))
    if declared != (picture.width, picture.height) and not export.source.sizes_guessed:
        put(put(root, "size"), "width", picture.width)
        put(put(root, "size"), "height", picture.height)
        export.note("Label files given their picture's real size: {:,}.")


def _new_root(export: Export, image: int, name: str) -> Element:
    root, picture = etree.Element("annotation"), export.dataset.images[image]
    put(root, "folder", "JPEGImages")
    put(root, "filename", name)
    for tag, value in (("width", picture.width), ("height", picture.height), ("depth", 3)):
        put(put(root, "size"), tag, value)
    return root


def _revise(export: Export, source: Element | None, row: int) -> Element:
    rows, new = export.dataset.annotations, source is None
    item = etree.Element("object") if new else copy.deepcopy(source)
    if export.relabelled[row] or (
        export.repairs and text_of(children(item), "name") != export.class_name(row)
    ):
        put(item, "name", export.class_name(row))
    if new:
        put(item, "pose", "Unspecified")
        put(item, "truncated", 0)
    if export.reflagged[row]:
        put(item, "difficult", int(rows.difficult[row] or rows.crowd[row]))
        export.note("Crowd boxes written as difficult, as VOC has no crowds: {:,}.", rows.crowd[row])
    if export.moved[row] or (export.repairs and not _is_sound(item)):
        box = rows.boxes[row]
        rounded = np.abs(_put_box(item, box) - box).max() > 0.01
        export.note("Boxes rounded to whole pixels: {:,}.", rounded)
    if export.moved[row] and not new:
        _follow(export, item, rows.boxes[row])
    for name, values in export.extra.items():
        put(item, name, tidy(values[row], 9))
    return item


def _stated(item: Element) -> list[float]:
    """The numbers of an object's or a part's box, as a trainer would read them; none if it could not."""
    try:
        box = children(children(item)["bndbox"])
        return [float(box[corner].text) for corner in CORNERS]
    except (KeyError, TypeError, ValueError):
        return []


def _is_sound(item: Element) -> bool:
    return bool(box := _stated(item)) and box[0] <= box[2] and box[1] <= box[3]


def _put_box(item: Element, box: Boxes) -> Boxes:
    """Returns the box that the numbers mean."""
    low = box[:2].round() + 1
    # Most VOC loaders take whole numbers only. A pixel is the smallest box that VOC can state.
    corners = np.concatenate([low, np.maximum(box[2:].round(), low)])
    for tag, value in zip(CORNERS, corners.astype(int).tolist(), strict=True):
        put(put(item, "bndbox"), tag, value)
    return corners - [1, 1, 0, 0]


def _follow(export: Export, item: Element, box: Boxes) -> None:
    """Parts mark places in the picture, so they stay as far as they are inside the moved box."""
    for child in list(item):
        if tag_of(child) in _SHAPES:
            item.remove(child)
            export.note(outlines.MADE_UPRIGHT)
        elif tag_of(child) == "type" and child.text == "robndbox":
            child.text = "bndbox"
        elif tag_of(child) == "bndbox":
            for corner in [corner for corner in child if re.fullmatch(r"[xy]\d", tag_of(corner))]:
                child.remove(corner)
        elif tag_of(child) == "part" and _is_sound(child):
            part = np.subtract(_stated(child), [1, 1, 0, 0])
            within = part.clip(np.tile(box[:2].round(), 2), np.tile(box[2:].round(), 2))
            if (within[2:] <= within[:2]).any():
                item.remove(child)
                export.note("Parts removed, as they lie outside their moved boxes: {:,}.")
            elif (within != part).any():
                _put_box(child, within)
                export.note("Parts cut to their moved boxes: {:,}.")
    turns = [children(item).get("rotation")] + [
        children(attribute).get("value")
        for attribute in item.iterfind("attributes/*")
        if text_of(children(attribute), "name") == "rotation"
    ]
    for turn in turns:
        if turn is not None and abs(number(turn.text)) > 0:
            turn.text = "0"
            export.note(outlines.MADE_UPRIGHT)


def _write_lists(export: Export, names: list[str]) -> None:
    if export.root:
        for name, lines in revised_lists(export).items():
            if export.in_place or lines.strip():
                export.write(name, lines)
        return
    lists = {export.split_names[split]: members for split, members in export.dataset.splits.items()}
    # Trainers ask for these by name, and a picture must not be in both.
    train, val, test = assign_roles(export)
    lists |= {"train": train} | ({} if val is test else {"val": val}) | {"test": test}
    for split, members in lists.items():
        if len(members):
            stems = "".join(f"{picture_stem(names[image])}\n" for image in members)
            export.write(f"ImageSets/Main/{split}.txt", stems.encode())


def _write_label_map(export: Export) -> None:
    """VOC has no list of classes. CVAT's is added where their order, or an unused one, would be lost."""
    file = export.source.settings.get("label_map") if export.source else None
    if not file and export.in_place:
        export.note_no_class_list()
        return
    if not file and not export.needs_class_list:
        return
    text = TextFile.read(file) if file else TextFile("# label:color_rgb:parts:actions\nbackground:0,0,0::\n")
    names = [line.rsplit(":", 3)[0].strip() for line in text.lines]
    first = next((at for at, name in enumerate(names) if name and not name.startswith("#")), None)
    # A background in first place is CVAT's own, even where a class has that name too.
    listed = [
        (export.source_label(name) if file and (at, name) != (first, "background") else None, line)
        for at, (name, line) in enumerate(zip(names, text.lines, strict=True))
    ]

    def revise(line: str | None, label: int) -> str:
        old, *rest = (line or ":0,0,0::").rsplit(":", 3)
        name = " ".join(export.dataset.classes[label].splitlines())
        return line if line and old.strip() == name else ":".join([name, *rest])

    wanted = range(len(export.dataset.classes) if export.classes_changed or not file else 0)
    name = export.name_of(file) if file and is_kept(export, file) else "labelmap.txt"
    export.write(name, text.encode(export.merge_classes(listed, revise, wanted)))
