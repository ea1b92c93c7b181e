"""Reading YOLO: a text file per image, each line a class index and a box in shares of the picture."""

import math
import os
from collections.abc import Iterator
from functools import partial
from typing import Literal

from ada_gui.formats.files.contents import MAX_CLASSES, BadFile, bounds, number, read_head, read_text
from ada_gui.formats.files.paths import file_stem, folder_split, is_picture, suffix, walk, with_suffix
from ada_gui.formats.files.text_rows import LARGEST_SHARE, class_index, is_blank, parse_row
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry
from ada_gui.formats.reading.pictures import Pool
from ada_gui.formats.yolo import layout as yolo_layout

CONVENTIONS = Conventions("yolo", file_per_image=True, unlabelled_is_empty=True)

Shape = Literal["box", "confidence", "keypoints", "polygon"]
_HABITS = {
    "confidence": "A row ends in a confidence; it is read as a plain box.",
    "keypoints": "A row has keypoints; its box is read.",
    "polygon": "A row is a polygon; the box around it is read.",
}


def text_kind(file: str) -> Literal["yolo", "text", "list", "empty", "other"]:
    """What a .txt file holds, going by its first lines."""
    lines = [
        line for line in read_head(file).decode("utf-8-sig", "replace").splitlines() if not is_blank(line)
    ]
    for line in lines[:3]:
        word, values = parse_row(line)
        if is_picture(line.strip()):
            return "list"
        if len(values) >= 4 and not math.isnan(sum(values[:4])):
            return "text" if class_index(word) is None and max(values[:4]) > LARGEST_SHARE else "yolo"
    return "other" if lines else "empty"


def read(draft: Draft, files: list[str]) -> None:
    """`files` are the dataset's configs, or else label files or lists."""
    names: dict[int, str] = {}
    keypoints = 0
    if configs := with_suffix(files, *yolo_layout.CONFIG_SUFFIXES):
        config = yolo_layout.read_config(configs[0])
        draft.settings["config"] = configs[0]
        names = yolo_layout.config_names(config, configs[0])
        yolo_layout.follow_config(draft, config, configs[0])
        if isinstance(shape := config.get("kpt_shape"), list):
            keypoints = class_index(str(math.prod(map(number, shape)))) or 0
    alone = not configs and files == [draft.source] and text_kind(draft.source) != "list"
    located = [os.path.isabs(name) for split_list in draft.split_lists for name in split_list.names]
    if not draft.is_folder and not any(located) and not alone:
        draft.files = walk(draft.root, draft.progress)
    if not draft.split_lists:
        _follow_lists(draft, with_suffix(draft.files if configs else files, ".txt"))
    draft.only_listed = not draft.is_folder and bool(draft.split_lists)
    names = names or _nearby_names(draft)
    labels = {index: draft.declare(name, index + 1) for index, name in names.items()}
    draft.settings["keypoints"] = keypoints
    draft.read_each(files if alone else _label_files(draft), partial(_read_file, labels=labels))
    _number_unnamed_classes(draft, labels, named=bool(names))


def _follow_lists(draft: Draft, files: list[str]) -> None:
    for file in files:
        if (file == draft.source or yolo_layout.split_in(file)) and text_kind(file) == "list":
            yolo_layout.follow_list(draft, yolo_layout.list_split(file), file, [draft.root])


def _nearby_names(draft: Draft) -> dict[int, str]:
    for files in (draft.files, walk(os.path.dirname(draft.root), deep=False)):
        if found := sorted(filter(yolo_layout.is_name_file, files), key=lambda file: file.count(os.sep)):
            return yolo_layout.read_names(found[0])
        for file in with_suffix(files, *yolo_layout.CONFIG_SUFFIXES) if files is not draft.files else ():
            if suffix(file) != ".data" and b"names" in read_head(file):
                return yolo_layout.config_names(yolo_layout.read_config(file), file)
    return {}


def _label_files(draft: Draft) -> list[str]:
    pool = Pool(draft.files)
    lists = {split_list.file for split_list in draft.split_lists}
    return [
        file
        for file in with_suffix(draft.files, ".txt")
        if file not in lists
        and (
            pool.named(file_stem(file))
            or (kind := text_kind(file)) == "yolo"
            or (kind == "empty" and not yolo_layout.is_name_file(file) and not _is_bare_split(file))
        )
    ]


def _is_bare_split(file: str) -> bool:
    return yolo_layout.split_in(file) == file_stem(file)


def shape_of(values: list[float], keypoints: int) -> Shape:
    """What the numbers after the class are. `keypoints` is how many of them the config says are keypoints."""
    extra = len(values) - 4
    if extra < 2 and not keypoints:
        return "confidence" if extra else "box"
    if keypoints and extra in (0, keypoints, keypoints + 1):
        return "keypoints" if extra else "box"
    visibility = set(values[6::3])
    if extra % 3 == 0 and visibility <= {0, 1, 2} and (extra % 2 or 2 in visibility or not any(values[4:])):
        return "keypoints"
    return "polygon" if extra >= 2 else "confidence"


def corners_of(values: list[float], shape: Shape) -> list[float]:
    if shape == "polygon":
        end = len(values) // 2 * 2  # an odd one out is a confidence
        return bounds(values[:end:2], values[1:end:2])
    x, y, width, height = values[:4]
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


def _read_file(draft: Draft, file: str, labels: dict[int, int]) -> None:
    rows = [
        (place, *parse_row(line))
        for place, line in enumerate(read_text(file).splitlines())
        if not is_blank(line)
    ]
    boxes = [values for _, _, values in rows if len(values) >= 4 and not math.isnan(sum(values))]
    if rows and not boxes:
        raise BadFile(file, "has no line with a class and four numbers, so it is not a YOLO label file.")
    if boxes and all(max(values[:4]) > LARGEST_SHARE for values in boxes):
        raise BadFile(file, "is in pixels, where YOLO has shares of the picture. Divide by its size.")
    entry = draft.add_entry(Entry(file_stem(file), file, split=folder_split(file, draft.root)))
    for place, word, values in rows:
        index = class_index(word)
        if len(values) < 4 or math.isnan(sum(values)) or max(values[:4]) > LARGEST_SHARE:
            draft.log.add(
                file, "Skipped line {}: it is not a class and four shares of the picture.", place + 1
            )
            continue
        if not math.isnan(number(word)) and (index is None or not 0 <= index < MAX_CLASSES):
            draft.log.add(file, "Skipped line {}: {} is not a class index.", place + 1, word)
            continue
        if index is None:
            draft.log.tally(file, "A row starts with a class name in place of an index; the name is used.")
        elif index not in labels:
            labels[index] = draft.label(f"class {index}" if str(index) in draft.labels else str(index))
        label = draft.label(word) if index is None else labels[index]
        if index is not None and label >= len(draft.class_ids) > 0:
            draft.log.add(
                file, "Line {} has class {}, which is beyond the names; it is kept.", place + 1, index
            )
        shape = shape_of(values, draft.settings["keypoints"])
        if shape != "box":
            draft.log.tally(file, _HABITS[shape])
        draft.add_box(entry, label, corners_of(values, shape), place, relative=True)


def _number_unnamed_classes(draft: Draft, labels: dict[int, int], *, named: bool) -> None:
    """A class with no name still has its index, which fixes its id and its place in the order."""
    declared = len(draft.class_ids)
    draft.late_ids = {label: index + 1 for index, label in labels.items() if label >= declared}
    if draft.late_ids and not named:
        draft.log.add(draft.source, "No class names were found (data.yaml or classes.txt); numbers are used.")


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each line holds besides its class and its box."""
    for line in read_text(file).splitlines():
        values = parse_row(line)[1]
        shape = shape_of(values, 0) if len(values) > 4 else "box"
        yield {} if shape == "box" else {shape: values[4] if shape == "confidence" else values}
