"""Detections as COCO results, or as a whole COCO file with scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import UNSET, UnsetType

from ada_gui.core.arrays import Matrix
from ada_gui.core.boxes import from_xywh
from ada_gui.formats.coco.records import (
    Boxed,
    Category,
    ImageRecord,
    PlainBoxed,
    are_whole,
    boxes_of,
    numbers,
    tidy_id,
)
from ada_gui.formats.detections.found import Column, Found, NameAndId, Named
from ada_gui.formats.files.contents import BadFile
from ada_gui.formats.files.large_json import Document, decode_items, decode_numbers
from ada_gui.formats.files.shapes import around_turned
from ada_gui.formats.reading.box_layouts import are_shares


class _Result(Boxed, gc=False):
    file_name: Any = None
    score: Any = None
    confidence: Any = None


class _PlainResult(PlainBoxed, gc=False):
    image_id: float
    category_id: float
    bbox: tuple[float, float, float, float]
    score: float
    file_name: UnsetType | None = UNSET  # a name takes the slow way
    category_name: UnsetType | None = UNSET


def read_results(file: str) -> Found:
    document = Document(file)
    section = "annotations" if "annotations" in document.sections else ""
    if section not in document.sections:
        raise BadFile(file, "is neither a list of COCO results nor a COCO file with 'annotations'.")
    images: list[Any] = []
    classes: list[Any] = []
    tables: list[Matrix] = [np.empty((0, 5))]
    for image_keys, class_keys, table in document.pieces(section, _decode):
        images += image_keys
        classes += class_keys
        tables.append(table)
    boxes, scores = np.hsplit(np.concatenate(tables), [4])
    return Found(
        _by_names(Column.of(images), document.items("images", ImageRecord)),
        _by_names(Column.of(classes), document.items("categories", Category)),
        boxes,
        scores[:, 0],
        from_sizes=True,
        relative=are_shares(boxes[:: len(boxes) // 1000 + 1]),
    )


def _decode(piece: bytes) -> tuple[list[Any], list[Any], Matrix]:
    """What each result calls its image and its class, and (n, 5) corners and scores."""
    table = decode_numbers(piece, _PlainResult)
    if table is not None and are_whole(table[:, :2]).all() and not table[:, 7:].any():
        images, classes = table[:, :2].astype(np.int64).T.tolist()
        return images, classes, np.column_stack([from_xywh(table[:, 2:6].clip(-1e300, 1e300)), table[:, 6]])
    items = [item or _Result() for item in decode_items(piece, _Result)]
    boxes = boxes_of(items)
    for row, item in enumerate(items):
        if item.rotation or item.attributes:
            boxes[row] = around_turned(boxes[row].tolist(), item.degrees)
    scores = numbers([item.confidence if item.score is None else item.score for item in items])
    return (
        list(map(_image_key, items)),
        list(map(_class_key, items)),
        np.column_stack([boxes, scores]),
    )


def _image_key(item: _Result) -> Any:
    """A name says more than the number beside it."""
    name, number = item.file_name, tidy_id(item.image_id)
    return NameAndId(name, number) if name and isinstance(name, str) else number


def _class_key(item: _Result) -> Any:
    name = item.category_name
    return Named(name) if name and isinstance(name, str) else tidy_id(item.category_id)


def _by_names(column: Column, records: Iterable[ImageRecord | Category | None]) -> Column:
    """A file that lists its own images and classes has ids of its own, so only its names can match."""
    names = {tidy_id(item.id): Named(item.name) for item in records if item and item.name is not None}
    return Column([names.get(key, key) for key in column.keys], column.codes) if names else column
