"""Writing LabelMe JSON, each file beside its picture."""

import os
import posixpath
from functools import partial
from typing import Any

import msgspec
import numpy as np

from ada_gui.formats.files.contents import side
from ada_gui.formats.files.paths import picture_stem, slashed
from ada_gui.formats.labelme.reader import flags_of, groups_of, kind_of, points_of
from ada_gui.formats.writing import outlines
from ada_gui.formats.writing.json_text import JsonFile, decode
from ada_gui.formats.writing.plan import Export, tidy
from ada_gui.formats.writing.source_layout import label_files, remove_dropped_files


def write(export: Export) -> None:
    if export.root:
        files = label_files(export, ".json", lambda picture: f"{os.path.splitext(picture)[0]}.json")
        places = [(export.kept_picture(image), export.name_of(file)) for image, file in enumerate(files)]
    else:
        export.note_overlaps()
        folders = [export.split_names.get(split, ".") for split in export.homes]
        names = zip(folders, export.file_names(folders), strict=True)
        places = [(f"{folder}/{name}", f"{folder}/{picture_stem(name)}.json") for folder, name in names]
    for image in export.each_image():
        picture, label_file = places[image]
        export.copy_picture(image, picture)
        if export.repairs or not export.untouched(image):
            path = posixpath.relpath(picture, posixpath.dirname(label_file) or ".")
            export.write(label_file, _label_file(export, image, path))
    remove_dropped_files(export)
    export.carry_left_out(lambda split, name: f"{split or '.'}/{name}")
    if export.in_place:
        export.note_no_class_list()


def _label_file(export: Export, index: int, path: str) -> bytes:
    image, entry = export.dataset.images[index], export.entry(index)
    size = {"imageHeight": image.height, "imageWidth": image.width}
    if entry is None:
        shapes: list[Any] = export.merge_image(index, [], partial(_revise, export, {}))
        document: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": path,
            "imageData": None,
        }
        return msgspec.json.format(msgspec.json.encode(document | size)) + b"\n"
    file = JsonFile(export.source_file(entry.file), plain=export.repairs)
    shapes = file.value("shapes")
    stated = {
        place: str(shape["group_id"])
        for place, shape in enumerate(shapes)
        if isinstance(shape, dict) and shape.get("group_id") not in (None, "")
    }
    revise = partial(_revise, export, export.new_groups(index, stated))
    groups = groups_of(shapes).values()
    file.sections["shapes"] = export.merge_image(index, file.items("shapes"), revise, groups=groups)
    if export.pictures and os.path.isfile(image.path):
        # LabelMe finds a picture by this path alone, prefers one that the file holds, and checks its size.
        if posixpath.normpath(slashed(str(file.value("imagePath")))) != path:
            file.sections["imagePath"] = path
        if export.pictures[index].notes and file.value("imageData"):
            file.sections["imageData"] = None
        file.sections |= {key: value for key, value in size.items() if side(file.value(key)) != value}
    return file.encode()


def _revise(export: Export, regrouped: dict[int, int], source: Any, row: int) -> dict[str, Any]:
    rows = export.dataset.annotations
    blank: dict[str, Any] = {
        "label": "",
        "points": [],
        "group_id": None,
        "shape_type": "rectangle",
        "flags": {},
    }
    shape: dict[str, Any] = blank if source is None else decode(source)
    if export.relabelled[row]:
        shape["label"] = export.class_name(row)
    if row in regrouped:
        shape["group_id"] = regrouped[row]
    if export.moved[row]:
        kind, points = kind_of(shape), rows.boxes[row].reshape(2, 2)
        if kind in ("polygon", "rectangle") and outlines.can_stretch(points_of(shape)):
            export.note(outlines.STRETCHED, kind == "polygon")
            points = outlines.stretch(points_of(shape), rows.boxes[row], export.source_box(row))
            points = np.sort(points, axis=0) if len(points) == 2 else points
        elif kind != "rectangle":
            export.note(outlines.MADE_UPRIGHT)
            shape |= {"shape_type": "rectangle"} | ({"mask": None} if "mask" in shape else {})
        shape["points"] = [[tidy(x), tidy(y)] for x, y in points]
    for name, column in (("difficult", rows.difficult), ("iscrowd", rows.crowd)):
        if export.reflagged[row] and (column[row] or name in flags_of(shape) or name in shape):
            shape["flags"] = flags_of(shape) | {name: bool(column[row])}
    return shape | {name: float(values[row]) for name, values in export.extra.items()}
