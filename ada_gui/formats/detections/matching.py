"""Matching detections to a dataset's images and classes, with a second look at what their numbers mean."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Vector
from ada_gui.core.dataset import Dataset, Id
from ada_gui.core.names import class_key
from ada_gui.core.pairs import Grouped, overlapping_pairs
from ada_gui.formats.coco.records import IdIndex
from ada_gui.formats.detections.found import Column, NameAndId, Named, Stem
from ada_gui.formats.files.contents import MAX_COORDINATE, tidy_name
from ada_gui.formats.files.paths import is_picture, parts
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.numbering import stem_id
from ada_gui.formats.reading.pictures import Pool

_SAMPLE = 2000
"""The second look is at this many detections, the surest."""


class Reading(NamedTuple):
    """One meaning of a column, and what to tell the user if it is chosen over the first."""

    targets: Indices
    """Each key's index in the dataset; -1 if it has none."""
    note: str = ""


class Finder:
    """The dataset's images and classes, by whatever other tools call them."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._image_ids = IdIndex((image.id, index) for index, image in enumerate(dataset.images))
        self._class_ids = IdIndex((key, label) for label, key in enumerate(dataset.class_ids))
        self._classes = {class_key(name): label for label, name in enumerate(dataset.classes)}
        self._classes.update((name, label) for label, name in enumerate(dataset.classes))

    @cached_property
    def _paths(self) -> dict[str, int]:
        # A picture that is absent may have no extension, which the pool goes by.
        return {
            image.path if is_picture(image.path) else f"{image.path}.png": index
            for index, image in enumerate(self.dataset.images)
        }

    @cached_property
    def _pool(self) -> Pool:
        return Pool(list(self._paths))

    @cached_property
    def _by_number(self) -> dict[Id, list[str]]:
        paths = defaultdict(list)
        for path in self._paths:
            paths[stem_id(path)].append(path)
        return paths

    def image_named(self, name: str, id: Id | None = None) -> int:
        """By its stem, and among equal stems by its extension, folders and id; -1 if none or several fit."""
        paths = self._pool.for_label(f"{name}.txt") if isinstance(name, Stem) else self._pool.named(name)
        paths = paths or self._by_number.get(stem_id(name), [])
        if len(paths) > 1:
            spelt = set(parts(name))
            shared = {path: len(spelt.intersection(parts(path))) for path in paths}
            paths = [path for path in paths if shared[path] == max(shared.values())]
        indices = [self._paths[path] for path in paths]
        return (
            indices[0] if len(indices) == 1 else self._image_ids[id] if self._image_ids[id] in indices else -1
        )

    def class_named(self, name: str) -> int:
        return self._classes.get(name, self._classes.get(class_key(tidy_name(name)), -1))

    def image_readings(self, column: Column) -> list[Reading]:
        def by_id(key: Any) -> int:
            if isinstance(key, NameAndId):
                return self.image_named(key.name, key.id)
            index = -1 if isinstance(key, Named) else self._image_ids[key]
            return self.image_named(key) if index < 0 and isinstance(key, str) else index

        readings = [_reading(column, by_id)]
        if not any(isinstance(key, Named | NameAndId) for key in column.keys):
            note = "Its image ids are read as the pictures' file names, as Ultralytics writes them."
            readings.append(_reading(column, lambda key: self.image_named(str(key)), note))
        return readings

    def class_readings(self, column: Column, *, by_id: bool) -> list[Reading]:
        count = len(self.dataset.classes)

        def numbered(find: Callable[[int], int], note: str = "") -> Reading:
            def look_up(key: Any) -> int:
                index = None if isinstance(key, Named) else class_index(str(key))
                if index is not None:
                    return find(index)
                known = -1 if isinstance(key, Named) else self._class_ids[key]
                return self.class_named(str(key)) if known < 0 else known

            return _reading(column, look_up, note and f"Its class numbers are read as {note}.")

        ids = numbered(self._class_ids.__getitem__, "the dataset's ids")
        from_zero = numbered(lambda n: n if 0 <= n < count else -1, "places in the dataset's classes, from 0")
        from_one = numbered(
            lambda n: n - 1 if 0 < n <= count else -1, "places in the dataset's classes, from 1"
        )
        below = numbered(lambda n: self._class_ids[n + 1], "one less than the dataset's ids")
        as_names = numbered(lambda n: self.class_named(str(n)), "the names of the dataset's classes")
        # The ids of YOLO's classes are their indices plus one, gaps and all.
        first = (
            ids if by_id else below if self.dataset.format in ("yolo", "ndjson", "huggingface") else from_zero
        )
        return [first, as_names, from_zero, below, ids, from_one]


def _reading(column: Column, find: Callable[[Any], int], note: str = "") -> Reading:
    return Reading(np.fromiter(map(find, column.keys), np.intp, len(column.keys)), note)


def surest(scores: Vector) -> Indices:
    return np.argpartition(-scores, _SAMPLE)[:_SAMPLE] if len(scores) > _SAMPLE else np.arange(len(scores))


def overlaps(dataset: Dataset, images: Indices, boxes: Boxes) -> tuple[Indices, Indices]:
    """The detections that lie on an annotation of any class, each with such an annotation's class."""
    rows = np.flatnonzero((images >= 0) & (np.abs(boxes) < MAX_COORDINATE).all(axis=1))
    near = np.flatnonzero(np.isin(dataset.annotations.image, images[rows]))
    truth = Grouped(dataset.annotations.image[near], dataset.annotations.boxes[near])
    found, true = overlapping_pairs(Grouped(images[rows], boxes[rows]), truth, 0.5)
    return rows[found], dataset.annotations.label[near[true]]


def choose_classes(readings: list[Reading], column: Column, codes: Indices, true: Indices) -> int:
    """Which reading to take, given the keys of the detections that lie on annotations, and those classes.

    The first is what the format says. Choosing by agreement could flatter a poor detector, so another must
    lose no more keys, and either account for all of them where the first cannot, or be right far more often.
    """
    strays = [int((reading.targets < 0).sum()) for reading in readings]
    right = [codes[reading.targets[codes] == true] for reading in readings]
    hits = list(map(len, right))

    def is_better(place: int) -> bool:
        if strays[place] == 0 < strays[0] and hits[place] > hits[0]:
            return True
        # One class that is always taken for the next may just be a weakness of the detector.
        enough = 2 if len(set(right[place].tolist())) > 1 else 10
        return strays[place] <= strays[0] and hits[place] >= 4 * hits[0] + enough

    numbers = [class_index(str(key)) for key in column.keys]
    # With nothing to compare them with, a 0 that names no class still shows where the count starts.
    if not any(hits) and 0 in numbers and readings[0].targets[numbers.index(0)] < 0 and 0 in strays:
        return strays.index(0)
    return max(filter(is_better, range(1, len(readings))), key=hits.__getitem__, default=0)
