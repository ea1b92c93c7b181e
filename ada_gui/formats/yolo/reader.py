"""Reading YOLO: a text file per image, each line a class index and a box in shares of the picture."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ada_gui.formats.files.contents import MAX_CLASSES, BadFile, number, read_text
from ada_gui.formats.files.paths import file_stem, folder_split, with_suffix
from ada_gui.formats.files.text_rows import LARGEST_SHARE, class_index, numbered_lines, parse_row
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry
from ada_gui.formats.reading.pictures import folder_of, label_key
from ada_gui.formats.yolo import scope
from ada_gui.formats.yolo.layout import CONFIG_SUFFIXES
from ada_gui.formats.yolo.lines import are_tracked, box_of, first_rows, shape_of, text_kind
from ada_gui.formats.yolo.names import ClassList, class_lists

_HABITS = {
    "confidence": "A row ends in a confidence; it is read as a plain box.",
    "keypoints": "A row has keypoints; its box is read.",
    "polygon": "A row is a polygon; the box around it is read.",
}
_SAMPLED_FILES = 20


@dataclass
class _Folder:
    """What the label files of one folder share."""

    files: list[str]
    keypoints: int
    tracked: bool
    scored: bool
    labels: dict[int, int]
    named: bool = False

    @classmethod
    def of(cls, files: list[str], keypoints: int) -> "_Folder":
        rows = first_rows(files[:: len(files) // _SAMPLED_FILES + 1])
        tracked = are_tracked(rows, keypoints)
        scored = bool(rows) and all(shape_of(values, keypoints) == "confidence" for values in rows)
        return cls(files, keypoints, tracked, tracked or scored, {})


def read(draft: Draft, files: list[str]) -> Conventions:
    """`files` are the dataset's configs, or else label files or lists."""
    configs = scope.choose_configs(draft, with_suffix(files, *CONFIG_SUFFIXES))
    governed = scope.follow_configs(draft, configs) if configs else {}
    alone = not configs and files == [draft.source] and text_kind(draft.source) != "list"
    if not draft.split_lists and not alone:
        scope.follow_lists(draft, with_suffix(draft.files, ".txt") if configs or draft.is_folder else files)
    grouped = defaultdict(list)
    for file in files if alone else scope.label_files(draft):
        grouped[folder_of(file)].append(file)
    keypoints = draft.settings["keypoints"] = configs[0].keypoints if configs else 0
    folders = {
        folder: _Folder.of(members, governed[folder].keypoints if folder in governed else keypoints)
        for folder, members in grouped.items()
    }
    for folder in sorted(_predicted(folders, draft.root).difference(governed)):
        draft.log.add(folder, "Not read as labels: its rows are a detector's, on pictures that have labels.")
        draft.files = [file for file in draft.files if folder_of(file) != folder or not file.endswith(".txt")]
        del folders[folder]
    members = {folder: each.files for folder, each in folders.items()}
    # A dataset with no label file yet still has its classes.
    lists = class_lists(draft, members or {draft.root: []}, configs, governed)
    _declare(draft, lists, folders)
    if configs:
        draft.settings["config"] = configs[0].file
    draft.read_each(
        sorted(file for each in members.values() for file in each),
        lambda draft, file: _read_file(draft, file, folders[folder_of(file)]),
    )
    if draft.late_ids and not draft.class_ids:
        draft.log.add(draft.source, "No class names were found (data.yaml or classes.txt); numbers are used.")
    return Conventions("yolo", file_per_image=True, unlabelled_is_empty=True)


def _predicted(folders: dict[str, _Folder], root: str) -> set[str]:
    """The folders whose rows have confidences, and are mostly for pictures that have plain labels too."""
    if not any(each.scored for each in folders.values()):
        return set()
    stems = {label_key(file) for each in folders.values() if not each.scored for file in each.files}
    return {
        folder
        for folder, each in folders.items()
        if each.scored
        and not folder_split(each.files[0], root)  # the splits of a video may well repeat their names
        and 2 * sum(label_key(file) in stems for file in each.files) > len(each.files)
    }


def _declare(draft: Draft, lists: dict[str, ClassList], folders: dict[str, _Folder]) -> None:
    distinct = {each.file: each for each in lists.values()}
    files = sorted(distinct, key=lambda file: (file.count(os.sep), file))
    labels = {file: draft.declare_list(distinct[file].names, file) for file in files}
    draft.settings["names_files"] = list(filter(None, files))
    for folder, each in folders.items():
        each.labels, each.named = labels[lists[folder].file], bool(lists[folder].names)


def _read_file(draft: Draft, file: str, folder: _Folder) -> None:
    rows = [(place, *parse_row(line)) for place, line in numbered_lines(read_text(file))]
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
        label = draft.label(word) if index is None else draft.numbered_label(index, folder.labels)
        if index is not None and folder.named and label not in draft.class_ids:
            draft.log.add(
                file, "Line {} has class {}, which is beyond the names; it is kept.", place + 1, index
            )
        if len(values) > 4 + folder.keypoints and (folder.tracked or (len(values) == 6 and values[5] >= 2)):
            draft.log.tally(file, "A row ends in a track's number, which is passed over.")
            values, draft.revisable = values[:-1], False
        shape = shape_of(values, folder.keypoints)
        if shape != "box":
            draft.log.tally(file, _HABITS[shape])
        draft.add_box(entry, label, box_of(values, shape), place, relative=True)


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each line holds besides its class and its box."""
    for line in read_text(file).splitlines():
        values = parse_row(line)[1]
        shape = shape_of(values, 0) if len(values) > 4 else "box"
        yield {} if shape == "box" else {shape: values[4] if shape == "confidence" else values}
