"""Telling from its files which format a dataset is in."""

import os
import re
from collections import defaultdict

from ada_gui.formats.files.contents import BadFile, read_head
from ada_gui.formats.files.paths import is_picture, suffix
from ada_gui.formats.reading.pictures import folder_of
from ada_gui.formats.tables.layout import find_layout
from ada_gui.formats.yolo import layout as yolo_layout
from ada_gui.formats.yolo import reader as yolo

PREFERENCE = ("coco", "config", "voc", "cvat", "labelme", "yolo", "text", "csv", "retinanet", "openimages")
"""Which labels a folder opens with when it holds several kinds. "config" is YOLO's YAML or .data file."""

_ALONE = {".xml": "voc", ".json": "coco", ".txt": "yolo", ".csv": "csv", ".tsv": "csv"}
_FILE_PER_IMAGE = ("voc", "labelme", "yolo", "text")
_NOT_BOXES = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")


def kind_of(file: str) -> str | None:
    """The kind of labels that a file's beginning shows."""
    extension = suffix(file)
    if extension in yolo_layout.CONFIG_SUFFIXES:
        try:
            return "config" if yolo_layout.read_config(file) else None
        except BadFile:
            return "config" if re.search(rb"^names\s*:", read_head(file), re.M) else None
    if extension not in _ALONE:
        return None
    head = read_head(file).replace(b"\0", b"").decode("utf-8-sig", "replace")
    if extension == ".xml":
        root = re.search(r"<(?:\w+:)?annotation(s?)[\s>/]", head, re.I)
        return root and ("cvat" if root[1] else "voc")
    if extension == ".json":
        if re.search(r'"(shapes|imagePath|imageData)"\s*:', head):
            return "labelme"
        is_coco = re.search(r'"(images|annotations|categories|licenses)"\s*:\s*\[|"info"\s*:\s*\{', head)
        return "coco" if is_coco and not head.lstrip().startswith("[") else None
    if extension == ".txt" and (kind := yolo.text_kind(file)) in ("yolo", "text"):
        return kind
    layout = find_layout(head)
    return layout.format if layout else None


def kind_of_opened(file: str) -> str:
    """The kind to read a file as when the user names it. Its reader will say what is wrong with it."""
    if is_picture(file):
        return "photos"
    if suffix(file) in yolo_layout.CONFIG_SUFFIXES:
        if not yolo_layout.read_config(file):
            raise BadFile(file, "has no 'names', so it does not describe a YOLO dataset.")
        return "config"
    if kind := kind_of(file) or _ALONE.get(suffix(file)):
        return kind
    remedy = (
        "Unpack it first." if suffix(file) in (".zip", ".tar", ".gz") else "Open a folder or a label file."
    )
    raise BadFile(file, f"is not XML, JSON, CSV, YAML or text labels, nor a picture. {remedy}")


def label_sets(files: list[str]) -> dict[str, list[str]]:
    """A folder's label files by kind, the preferred kind first."""
    groups = defaultdict(list)
    for file in files:
        if (extension := suffix(file)) in _ALONE or extension in yolo_layout.CONFIG_SUFFIXES:
            groups[folder_of(file), extension].append(file)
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
            if kind := kinds.get(file) or usual:
                found[kind].append(file)
    if boxes := [file for file in found.get("coco", ()) if not os.path.basename(file).startswith(_NOT_BOXES)]:
        found["coco"] = boxes
    if "yolo" not in found and len(found) > 1:
        found.pop("config", None)  # it describes labels that were never made
    found.get("config", []).sort(key=lambda file: (file.count(os.sep), suffix(file) == ".data"))
    return {kind: found[kind] for kind in PREFERENCE if kind in found}
