"""Ultralytics' NDJSON: a line for the dataset, then a line for each picture with its YOLO rows."""

from typing import Any

from ada_gui.formats.files.contents import bounds, number
from ada_gui.formats.files.large_json import read_json_lines
from ada_gui.formats.files.shapes import NO_BOX, corners_of
from ada_gui.formats.lists.reader import ListFormat, Listing, Picture, Shape


def _load(file: str) -> Listing:
    lines = list(read_json_lines(file))
    headers = [line for line in lines if isinstance(line, dict) and line.get("type") == "dataset"]
    lines = [line for line in lines if line not in headers]
    names = (headers and headers[0].get("class_names")) or {}
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return Listing(lines, _picture, dict(sorted((int(index), str(name)) for index, name in pairs)))


def _picture(record: Any) -> Picture:
    # Several kinds of rows describe the same objects, and Ultralytics reads the first.
    kind, rows = next((pair for pair in (record.get("annotations") or {}).items() if pair[1]), ("", ()))
    shapes = [_shape(kind, row) for row in rows]
    return Picture(
        record["file"], shapes, record.get("width"), record.get("height"), record.get("split") or ""
    )


def _shape(kind: str, row: Any) -> Shape:
    if kind == "classification":
        return Shape(row, None, kind)
    values = list(map(number, row[1:]))
    if kind in ("segments", "obb"):
        return Shape(number(row[0]), bounds(values[::2], values[1::2]), kind, relative=True)
    return Shape(number(row[0]), corners_of(values[:4], "centre") if values[3:] else NO_BOX, relative=True)


FORMAT = ListFormat(
    "ndjson", "Ultralytics' NDJSON", (".ndjson", ".jsonl"), r'"type"\s*:\s*"(dataset|image)"', _load
)
