"""Telling from its files which format a dataset is in."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from mmap import ACCESS_READ, mmap

from ada_gui.formats.files.class_lists import is_name_file
from ada_gui.formats.files.contents import BadFile, read_head
from ada_gui.formats.files.paths import is_picture, suffix, with_suffix
from ada_gui.formats.lists import LIST_FORMATS
from ada_gui.formats.reading.pictures import folder_of
from ada_gui.formats.tables import layout as tables
from ada_gui.formats.text import layouts as text
from ada_gui.formats.unread import foreign_format, remedy_for
from ada_gui.formats.yolo.layout import CONFIG_SUFFIXES, read_config
from ada_gui.formats.yolo.lines import text_kind

PREFERENCE = (
    *("coco", "config", "voc", "cvat", "cvat-video", "labelme", "yolo"),
    *LIST_FORMATS,
    *text.ROW_FORMATS,
    *("csv", "retinanet", "openimages"),
)
"""Which labels a folder opens with when it holds several kinds. "config" is YOLO's YAML or .data file."""

_ALONE = {
    ".xml": "voc",
    ".json": "coco",
    ".txt": "yolo",
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "huggingface",
    ".ndjson": "ndjson",
}
"""The reader that says what is wrong with a file whose beginning shows no format."""
_FILE_PER_IMAGE = ("voc", "labelme", "createml", "yolo", "text", "kitti", "dota", "visdrone")
_NOT_BOXES = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")


def kind_of(file: str) -> str | None:
    """The kind of labels that a file's beginning shows."""
    extension = suffix(file)
    if extension in CONFIG_SUFFIXES:
        try:
            return "config" if read_config(file) else None
        except BadFile:
            return "config" if re.search(r"^names\s*:", read_head(file), re.M) else None
    if extension not in _ALONE:
        return None
    head = read_head(file)
    for name, listed in LIST_FORMATS.items():
        if extension in listed.suffixes and re.search(listed.mark, head):
            return name
    if extension == ".xml":
        return _xml_kind(file, head)
    if extension == ".json":
        if re.search(r'"(shapes|imagePath|imageData)"\s*:', head):
            return "labelme"
        if (
            len(head) < 8000
            and head.rstrip().endswith("}")
            and '"images"' not in head
            and '"annotations"' not in head
        ):
            return None  # such as Label Studio's notes.json, which has only categories
        is_coco = re.search(r'"(images|annotations|categories|licenses)"\s*:\s*\[|"info"\s*:\s*\{', head)
        return "coco" if is_coco and not head.lstrip().startswith("[") and not foreign_format(file) else None
    table = tables.find_layout(head, file)
    if extension == ".txt" and not (table and (table.header or table.format != "openimages")):
        if rows := text.find_layout(file, head):
            return rows.format
        if text_kind(file) == "yolo":
            return "yolo"
    return table.format if table else None


def _xml_kind(file: str, head: str) -> str | None:
    root = re.search(r"<(?:\w+:)?annotation(s?)[\s>/]", head, re.I)
    if not root or not root[1]:
        return root and "voc"
    # A project's description can be longer than the head.
    with (
        suppress(OSError, ValueError),
        open(file, "rb") as stream,
        mmap(stream.fileno(), 0, access=ACCESS_READ) as data,
    ):
        head = first[0].decode() if (first := re.search(rb"<(image|track)\s", data)) else head
    return "cvat-video" if re.search(r"<track\s", head) else "cvat"


def kind_of_opened(file: str) -> str:
    """The kind to read a file as when the user names it. Its reader will say what is wrong with it."""
    if is_picture(file):
        return "photos"
    if suffix(file) in CONFIG_SUFFIXES:
        if not read_config(file):
            raise BadFile(file, "has no 'names', so it does not describe a YOLO dataset.")
        return "config"
    if kind := kind_of(file):
        return kind
    if name := foreign_format(file):
        raise BadFile(file, f"is {name}, which ADA does not read. {remedy_for(file)}")
    if suffix(file) in _ALONE:
        return _ALONE[suffix(file)]
    raise BadFile(
        file, "is not XML, JSON, CSV, YAML or text labels, nor a picture. Open a folder or a label file."
    )


def label_sets(files: list[str]) -> dict[str, list[str]]:
    """A folder's label files by kind, the preferred kind first."""
    groups = defaultdict(list)
    for file in with_suffix(files, *_ALONE, *CONFIG_SUFFIXES):
        groups[folder_of(file), suffix(file)].append(file)
    found = defaultdict(list)
    for group in groups.values():
        kinds: dict[str, str | None] = {}
        agreeing = []
        for file in group:
            kinds[file] = kind_of(file)
            agreeing += [kinds[file]] if kinds[file] in _FILE_PER_IMAGE else []
            if len(agreeing) >= 20:
                break
        # A damaged file shows no kind, but its neighbours do.
        usual = max(agreeing, key=agreeing.count, default=None)
        for file in group:
            if kind := kinds.get(file) or (None if is_name_file(file) else usual):
                found[kind].append(file)
    if boxes := [file for file in found.get("coco", ()) if not os.path.basename(file).startswith(_NOT_BOXES)]:
        found["coco"] = boxes
    if "yolo" not in found and len(found) > 1:
        found.pop("config", None)  # it describes labels that were never made
    return {kind: found[kind] for kind in PREFERENCE if kind in found}
