"""COCO's ids, boxes and records as people really write them. Datasets and results share these."""

import math
from collections.abc import Callable
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector
from ada_gui.core.boxes import from_xywh
from ada_gui.core.dataset import Id
from ada_gui.formats.files.contents import number
from ada_gui.formats.files.paths import base_name

LooseId = int | float | str | None
Lookup = Callable[[Vector], Indices]

_EXACT = 2**53


class ImageRecord(msgspec.Struct, gc=False):
    id: LooseId = None
    file_name: str | None = None
    coco_url: str | None = None
    width: Any = None
    height: Any = None

    @property
    def name(self) -> str:
        return self.file_name or base_name(self.coco_url or "") or str(self.id)


class Category(msgspec.Struct):
    id: LooseId = None
    name: str | int | None = None
    supercategory: Any = None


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


def xywh_boxes(values: list[Any]) -> Boxes:
    """Corners from `bbox` values; NaN for one that is not four numbers."""
    absent = (math.nan,) * 4
    flat = list(chain.from_iterable([box if box and len(box) == 4 else absent for box in values]))
    with np.errstate(invalid="ignore", over="ignore"):
        return from_xywh(numbers(flat).reshape(-1, 4))
