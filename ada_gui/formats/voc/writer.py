"""Writing Pascal VOC."""

import copy
from functools import partial

import numpy as np
from lxml import etree

from ada_gui.formats.files.markup import Element, put, read_xml, swap_children, to_bytes
from ada_gui.formats.files.paths import picture_stem
from ada_gui.formats.reading.pictures import stem_key
from ada_gui.formats.voc.reader import CORNERS, objects_of
from ada_gui.formats.writing.plan import Export, tidy


def write(export: Export) -> None:
    dataset = export.dataset
    names = export.file_names()
    for image in export.each_image():
        export.copy_picture(image, f"JPEGImages/{names[image]}")
        target, entry = f"Annotations/{picture_stem(names[image])}.xml", export.entry(image)
        same_name = entry and stem_key(names[image]) == stem_key(dataset.images[image].path)
        if entry and same_name and export.untouched(image):
            export.copy(export.source_file(entry.file), target)
            continue
        root = read_xml(export.source_file(entry.file)) if entry else _new_root(export, image, names[image])
        if not same_name:
            put(root, "filename", names[image])
        objects = objects_of(root)
        swap_children(root, objects, export.merge_image(image, objects, partial(_revise, export)))
        export.write(target, to_bytes(root, "\t"))
    for split, members in dataset.splits.items():
        lines = "".join(f"{picture_stem(names[image])}\n" for image in members)
        export.write(f"ImageSets/Main/{export.split_names[split]}.txt", lines.encode())
    export.carry_left_out(lambda split, name: f"Annotations/{name}")
    _write_label_map(export)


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
    if export.relabelled[row]:
        put(item, "name", export.class_name(row))
    if new:
        put(item, "pose", "Unspecified")
        put(item, "truncated", 0)
    if export.reflagged[row]:
        put(item, "difficult", int(rows.difficult[row] or rows.crowd[row]))
        export.note("Crowd boxes written as difficult, as VOC has no crowds: {:,}.", rows.crowd[row])
    if export.moved[row]:
        box = rows.boxes[row]
        low = box[:2].round() + 1
        # Most VOC loaders take whole numbers only. A pixel is the smallest box that VOC can state.
        corners = np.concatenate([low, np.maximum(box[2:].round(), low)])
        rounded = np.abs(corners - [1, 1, 0, 0] - box).max() > 0.01
        export.note("Boxes rounded to whole pixels: {:,}.", rounded)
        for tag, value in zip(CORNERS, corners.astype(int).tolist(), strict=True):
            put(put(item, "bndbox"), tag, value)
    for name, values in export.extra.items():
        put(item, name, tidy(values[row], 9))
    return item


def _write_label_map(export: Export) -> None:
    """VOC has no list of classes. CVAT's is added where their order, or an unused one, would be lost."""
    classes = export.dataset.classes
    if (
        export.source
        and (file := export.source.settings.get("label_map"))
        and classes == export.source.classes
    ):
        export.copy(file, "labelmap.txt")
    elif export.needs_class_list:
        lines = [f"{' '.join(name.splitlines())}:0,0,0::\n" for name in ("background", *classes)]
        export.write("labelmap.txt", "".join(["# label:color_rgb:parts:actions\n", *lines]).encode())
