"""COCO's ids, boxes and records as people really write them. Datasets and results share these."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import UNSET, UnsetType

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector
from ada_gui.core.boxes import from_xywh
from ada_gui.core.dataset import Id
from ada_gui.formats.files.contents import number
from ada_gui.formats.files.paths import base_name
from ada_gui.formats.files.shapes import NO_BOX, around_turned, corners_of, named_box

LooseId = int | float | str | None
Lookup = Callable[[Vector], Indices]

_EXACT = 2**53
_MODES = {"0": "xyxy", "2": "xyxy", "4": "centre"}
"""Detectron2's `BoxMode`. 2 and 3 are in shares of the picture, which the numbers show."""


class ImageRecord(msgspec.Struct, gc=False):
    id: LooseId = None
    file_name: str | None = None
    coco_url: str | None = None
    width: Any = None
    height: Any = None
    neg_category_ids: list[LooseId] | None = None
    not_exhaustive_category_ids: list[LooseId] | None = None

    @property
    def name(self) -> str:
        return self.file_name or base_name(self.coco_url or "") or str(self.id)


class Category(msgspec.Struct):
    id: LooseId = None
    name: str | int | None = None
    supercategory: Any = None


class Boxed(msgspec.Struct, gc=False):
    """What annotations and results share."""

    image_id: LooseId = None
    category_id: LooseId = None
    category_name: Any = None
    bbox: Any = None
    bbox_mode: Any = None
    rotation: Any = None
    attributes: Any = None

    @property
    def degrees(self) -> float:
        """CVAT keeps the unturned box, and its angle among the attributes."""
        angle = self.attributes.get("rotation") if isinstance(self.attributes, dict) else None
        turn = number(angle or self.rotation or 0)
        return 0 if math.isnan(turn) else turn

    @property
    def is_usual(self) -> bool:
        """Whether its `bbox` is laid out as COCO's own."""
        return not isinstance(self.bbox, dict | str) and _layout(self.bbox_mode) == "xywh"


class _Attributes(msgspec.Struct, gc=False):
    rotation: float = 0.0


class PlainBoxed(msgspec.Struct, gc=False, kw_only=True):
    """The same as `decode_numbers` takes it. Any numbers after a subclass's own are angles."""

    bbox_mode: Literal[1] | UnsetType = UNSET
    rotation: float | UnsetType = UNSET
    attributes: _Attributes | UnsetType = UNSET


class IdIndex(dict[Any, int]):
    """Positions by id, where 7, 7.0 and "7" are one id unless the file uses them apart; -1 if unknown."""

    def __missing__(self, key: LooseId) -> int:
        if isinstance(key, str):
            return self.get(number(key), -1)
        return self.get(str(tidy_id(key)), -1)

    def bulk(self) -> Lookup:
        """The same for an array of numbers, among the ids that a float holds exactly."""
        exact = [key for key in self if type(key) is int and abs(key) < _EXACT]
        keys, positions = np.array([*exact, np.nan]), np.array([*map(self.get, exact), -1])
        order = np.argsort(keys)
        keys, positions = keys[order], positions[order]

        def look_up(ids: Vector) -> Indices:
            nearest = np.searchsorted(keys, ids)
            return np.where(keys[nearest] == ids, positions[nearest], -1)

        return look_up


def tidy_id(value: LooseId) -> Id | None:
    if isinstance(value, float):
        return int(value) if value.is_integer() else str(value)
    return value


def are_whole(ids: Vector) -> Mask:
    """Which ids were integers that a float holds exactly."""
    return (np.abs(ids) < _EXACT) & (ids == ids.round())


def numbers(values: list[Any]) -> Vector:
    """`number` of each value, in bulk."""
    try:
        return np.fromiter(values, float, len(values))
    except (TypeError, ValueError, OverflowError):
        return np.fromiter(map(number, values), float, len(values))


def boxes_of(items: Sequence[Boxed]) -> Boxes:
    """The items' corners before any `degrees`; NaN for one that has no box."""
    values = [item.bbox if type(item.bbox) is list and len(item.bbox) == 4 else NO_BOX for item in items]
    with np.errstate(invalid="ignore", over="ignore"):
        boxes = from_xywh(numbers(list(chain.from_iterable(values))).reshape(-1, 4))
    for row, item in enumerate(items):
        if item.bbox_mode is not None or type(item.bbox) is not list:
            boxes[row] = _unusual_box(item.bbox, _layout(item.bbox_mode))
    return boxes


def _layout(mode: object) -> str:
    word = str(mode).lower().removesuffix(".0")
    return (
        "xyxy" if "xyxy" in word else "centre" if re.search("xywha|cxcy", word) else _MODES.get(word, "xywh")
    )


def _unusual_box(box: object, layout: str) -> Sequence[float]:
    if isinstance(box, dict):
        return named_box(box)
    cells = (
        re.findall(r"[^\s,()\[\]]+", box) if isinstance(box, str) else box if isinstance(box, list) else []
    )
    values = list(map(number, cells))
    if len(values) == 5 and layout == "centre":
        return around_turned(corners_of(values[:4], layout), values[4])
    return corners_of(values, layout) if len(values) == 4 else NO_BOX
