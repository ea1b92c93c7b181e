"""What a lift is fitted on: batches of windows of a dataset's feature maps, with the boxes in them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix
from ada_gui.core.boxes import area, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.levels import WELL_SEEN, Cut, Window, apparent_size
from ada_gui.core.progress import Progress, warn
from ada_gui.vision.patch_store import PatchStore

BATCH_PATCHES = 2400
WHOLE_BATCH = 4
"""Pictures in a batch, where they are not cut."""
ON_OBJECTS = 0.75
"""The share of the crops that are placed on an annotation. The rest fall anywhere."""
CROP_SPARE = 5
"""Patches by which a crop is longer than its level's longest boxes."""
SLIVER = 0.5
"""A small object with less than this share in the crop is neither a target nor background."""
TOO_SMALL = 1.2
"""In patches. A smaller object is left to a finer level, if there is one."""


class Crop(NamedTuple):
    patches: Matrix
    """(rows, columns, channels)"""
    boxes: Boxes
    """In its patches, and cut to it."""
    labels: Indices
    targets: Mask
    """False for the boxes that are neither targets nor negatives."""
    unchecked: Mask
    """The classes for which its bare ground is no negative."""


class Crops:
    def __init__(
        self,
        dataset: Dataset,
        store: PatchStore,
        progress: Progress,
        redraw: Callable[[Indices], Boxes] | None = None,
    ) -> None:
        """`redraw` gives the boxes of some annotations for one visit, in place of those drawn."""
        self.dataset, self.recipe, self._store, self._progress = dataset, store.recipe, store, progress
        self._boxes = redraw or dataset.framed_boxes.__getitem__
        self._levels, self._lost = store.recipe.seen_at, set[int]()
        own = np.zeros(len(dataset.annotations), np.intp)
        for index, image in enumerate(dataset.images if len(self._levels) > 1 else ()):
            rows = dataset.rows_of(index)
            own[rows] = Cut(self._levels, image).level_of(dataset.framed_boxes[rows])
        self._rows = [np.flatnonzero(dataset.targets & (own == at)) for at in range(len(self._levels))]

    def batches(self, rng: np.random.Generator) -> Iterator[list[Crop]]:
        """Endless. Each is of one level, and a level with few boxes has more than its share of turns."""
        turns = np.sqrt([len(rows) for rows in self._rows]) + 1e-9
        sources = [
            self._whole(at, rng) if level.margin is None else self._cut(at, level.margin, rng)
            for at, level in enumerate(self._levels)
        ]
        while len(self._lost) < len(self.dataset.images):
            chosen = next(sources[rng.choice(len(sources), p=turns / turns.sum())])
            if batch := [crop for place in chosen if (crop := self._crop(*place))]:
                yield batch
        raise AdaError(f"{self.dataset.source}: none of its pictures can be read any more. Restore them.")

    def _whole(self, level: int, rng: np.random.Generator) -> Iterator[list[tuple[int, int, Window]]]:
        """Shuffled passes, with pictures of like shape together so that little is padding."""
        images, aspects = self.dataset.images, -np.diff(np.log(self.dataset.image_sizes))[:, 0]
        while True:
            order = np.argsort(aspects + rng.normal(0, 0.02, len(images))).tolist()
            for start in rng.permutation(np.arange(0, len(order), WHOLE_BATCH)):
                chosen = order[start : start + WHOLE_BATCH]
                yield [(index, level, (0, 0, *self._levels[level].grid(images[index]))) for index in chosen]

    def _cut(
        self, level: int, margin: tuple[int, int], rng: np.random.Generator
    ) -> Iterator[list[tuple[int, int, Window]]]:
        dataset, rows = self.dataset, self._rows[level]
        side, labels = 2 * np.array(margin) + CROP_SPARE, dataset.annotations.label[rows]
        # A rare class is visited more often than its boxes alone would have it.
        chances = np.cumsum(np.bincount(labels)[labels] ** -0.5)

        def place() -> tuple[int, int, Window]:
            index, centre = int(rng.integers(len(dataset.images))), rng.random(2)
            if len(rows) and rng.random() < ON_OBJECTS:
                row = rows[np.searchsorted(chances, rng.random() * chances[-1])]
                index, box = int(dataset.annotations.image[row]), dataset.framed_boxes[row]
                centre = (box[:2] + box[2:]) / 2 / dataset.image_sizes[index]
            grid = np.array(self._levels[level].grid(dataset.images[index]))
            size = np.minimum(side, grid)
            corner = (centre * grid - size * rng.uniform(0.25, 0.75, 2)).round().clip(0, grid - size)
            left, top, right, bottom = np.r_[corner, corner + size].astype(int).tolist()
            return index, level, (left, top, right, bottom)

        while True:
            yield [place() for _ in range(max(BATCH_PATCHES // side.prod(), 2))]

    def _crop(self, index: int, level: int, window: Window) -> Crop | None:
        dataset, image = self.dataset, self.dataset.images[index]
        if index in self._lost:
            return None
        try:
            patches = self._store.load(image, self._levels[level], window)
        except ImageError as error:
            self._lost.add(index)
            warn(self._progress, str(error))
            return None
        rows, scale = dataset.rows_of(index), self._levels[level].grid(image) / dataset.image_sizes[index]
        whole = (self._boxes(rows).reshape(-1, 2, 2) * scale - window[:2]).reshape(-1, 4)
        boxes = whole.clip(0, patches.shape[1::-1] * 2)
        shown, size = area(boxes), apparent_size(sizes(boxes))
        targets = dataset.targets[rows] & ((shown >= SLIVER * area(whole)) | (size >= WELL_SEEN))
        if level < len(self._levels) - 1:
            targets &= size >= TOO_SMALL
        inside = shown > 0
        return Crop(
            patches,
            boxes[inside],
            dataset.annotations.label[rows[inside]],
            targets[inside],
            dataset.unchecked(index),
        )
