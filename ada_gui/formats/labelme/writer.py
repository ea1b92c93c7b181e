"""Writing LabelMe JSON, each file beside its picture."""

from functools import partial
from typing import Any

import msgspec

from ada_gui.formats.files.large_json import read_json
from ada_gui.formats.files.paths import picture_stem
from ada_gui.formats.labelme.reader import flags_of, kind_of, points_of
from ada_gui.formats.writing.plan import Export, tidy


def write(export: Export) -> None:
    export.note_overlaps()
    folders = [export.split_names.get(split, ".") for split in export.homes]
    names = export.file_names(folders)
    for index in export.each_image():
        image, entry = export.dataset.images[index], export.entry(index)
        export.copy_picture(index, f"{folders[index]}/{names[index]}")
        target = f"{folders[index]}/{picture_stem(names[index])}.json"
        document: dict[str, Any] = {"version": "5.0.0", "flags": {}, "shapes": [], "imagePath": names[index]}
        document |= {"imageData": None, "imageHeight": image.height, "imageWidth": image.width}
        if entry:
            document = read_json(export.source_file(entry.file))
            # LabelMe finds a picture by this path alone, so it must follow the copy.
            path_holds = document.get("imagePath") == names[index] or not export.copy_images
            if path_holds and export.untouched(index):
                export.copy(entry.file, target)
                continue
            document |= {} if path_holds else {"imagePath": names[index]}
        document["shapes"] = export.merge_image(index, document["shapes"], partial(_revise, export))
        export.write(target, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    export.carry_left_out(lambda split, name: f"{split or '.'}/{name}")


def _revise(export: Export, source: dict[str, Any] | None, row: int) -> dict[str, Any]:
    rows = export.dataset.annotations
    shape = dict(
        source or {"label": "", "points": [], "group_id": None, "shape_type": "rectangle", "flags": {}}
    )
    if export.relabelled[row]:
        shape["label"] = export.class_name(row)
    if export.moved[row]:
        kind, points = kind_of(shape), rows.boxes[row].reshape(2, 2).tolist()
        if (
            source
            and kind in ("polygon", "rectangle")
            and len(shape["points"]) > 2
            and export.can_stretch(row)
        ):
            points = export.stretch(points_of(shape), row)
        elif kind != "rectangle":
            export.note("Moved shapes that became upright boxes: {:,}.")
            shape |= {"shape_type": "rectangle"} | ({"mask": None} if "mask" in shape else {})
        shape["points"] = [[tidy(x), tidy(y)] for x, y in points]
    for name, column in (("difficult", rows.difficult), ("iscrowd", rows.crowd)):
        if export.reflagged[row] and (column[row] or name in flags_of(shape) or name in shape):
            shape["flags"] = flags_of(shape) | {name: bool(column[row])}
    return shape | {name: float(values[row]) for name, values in export.extra.items()}
