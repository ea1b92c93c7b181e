"""Writing YOLO, in Ultralytics' layout."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import yaml

from ada_gui.core.boxes import sizes
from ada_gui.formats.files.contents import read_text
from ada_gui.formats.files.paths import picture_stem
from ada_gui.formats.files.text_rows import parse_row, split_row
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.yolo.layout import SPLIT_KEYS, load_yaml
from ada_gui.formats.yolo.lines import shape_of

_UNSPLIT = "unsplit"


def write(export: Export) -> None:
    export.note_overlaps()
    folders = _folders(export)
    names = export.file_names(folders)
    indices = _class_indices(export)
    for image in export.each_image():
        export.copy_picture(image, f"images/{folders[image]}/{names[image]}")
        target, entry = f"labels/{folders[image]}/{picture_stem(names[image])}.txt", export.entry(image)
        if entry and export.untouched(image):
            export.copy(export.source_file(entry.file), target)
        elif not export.untouched(image):
            lines = read_text(export.source_file(entry.file)).splitlines() if entry else []
            merged = export.merge_image(image, lines, partial(_revise, export, indices))
            export.write(target, "".join(f"{line}\n" for line in merged).encode())
    export.carry_left_out(lambda split, name: f"labels/{split}/{name}")
    export.write("data.yaml", _config(export, sorted(set(folders)), indices))


def _folders(export: Export) -> list[str]:
    """Each image's folder: its split's name, spelt as the source's folder is (`valid`, `val2017`)."""
    names = {"": _UNSPLIT if export.dataset.splits else ""} | export.split_names
    for image, split in enumerate(export.homes):
        if (
            split
            and (entry := export.entry(image))
            and entry.split.startswith(split)
            and entry.split not in names
        ):
            names[split] = entry.split
    return [names[split] for split in export.homes]


def _class_indices(export: Export) -> list[int]:
    """A YOLO source's indices stay, gaps and all, as its untouched rows use them."""
    ids = export.dataset.class_ids
    numbers = [key - 1 for key in ids if isinstance(key, int) and key > 0]
    return numbers if export.source and len(numbers) == len(ids) else list(range(len(ids)))


def _words(values: Iterable[float]) -> list[str]:
    return [f"{value:.8f}".rstrip("0").rstrip(".") for value in values]


def _revise(export: Export, indices: list[int], line: str | None, row: int) -> str:
    dataset, rows = export.dataset, export.dataset.annotations
    values = parse_row(line)[1] if line else []
    words = split_row(line)[-len(values) :] if line else []
    keypoints = export.source.settings["keypoints"] if export.source else 0
    if export.moved[row]:
        frame = dataset.image_sizes[rows.image[row]]
        if line and shape_of(values, keypoints) == "polygon" and export.can_stretch(row):
            end = len(values) // 2 * 2
            points = np.reshape(values[:end], (-1, 2)).tolist()
            words[:end] = _words(np.ravel(export.stretch(points, row, frame.tolist())))
        else:
            # Ultralytics drops a whole image for one coordinate outside 0..1.
            box = dataset.framed_boxes[row]
            export.note(
                "Boxes cut to their pictures' edges: {:,}.", np.abs(box - rows.boxes[row]).max() > 0.01
            )
            rest = words[4:] if line and shape_of(values, keypoints) != "polygon" else ["0"] * keypoints
            words = _words([*((box[:2] + box[2:]) / 2 / frame), *(sizes(box) / frame)]) + rest
    return " ".join([str(indices[rows.label[row]]), *(word.replace(",", ".") for word in words)])


def _config(export: Export, folders: Iterable[str], indices: list[int]) -> bytes:
    file = export.source.settings.get("config", "") if export.source else ""
    before = load_yaml(file, yaml.SafeLoader) if file and not file.endswith(".data") else {}
    places = {folder: f"images/{folder}".rstrip("/") for folder in folders}
    splits: dict[str, Any] = {}
    for folder, place in places.items():
        key = next((key for key in ("train", "val", "test") if folder.lower().startswith(key)), folder)
        if folder not in ("", _UNSPLIT):
            splits[key if key not in splits and key not in places else folder] = place
    # Ultralytics demands both keys.
    if absent := [key for key in ("train", "val") if key not in splits]:
        splits |= dict.fromkeys(absent, splits.get("test") or next(iter(splits.values()), "images"))
        export.note(f"There is no {' or '.join(absent)} split, so data.yaml gives the same pictures twice.")
    names: Any = dict(sorted(zip(indices, export.dataset.classes, strict=True)))
    if isinstance(before.get("names"), list) and list(names) == list(range(len(names))):
        names = list(names.values())
    kept = {
        key: value for key, value in before.items() if key not in ("path", "download", *SPLIT_KEYS, *splits)
    }
    config = splits | kept | {"names": names} | ({"nc": len(names)} if "nc" in before else {})
    return yaml.safe_dump(config, allow_unicode=True, sort_keys=False).encode()
