"""Boxes that were copied, to be pasted on any picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Boxes, Vector
from ada_gui.core.boxes import Box, as_boxes, sizes
from ada_gui.core.dataset import Image

STEP = 0.25
"""A copy that would lie on its original is moved by this share of its size, so that it can be seen."""


@dataclass(frozen=True, eq=False)
class Copied:
    shares: Boxes
    """Of their picture, so that they fit one of another size."""
    names: Sequence[str]

    @classmethod
    def of(cls, image: Image, boxes: Sequence[Box], names: Sequence[str]) -> "Copied":
        return cls(as_boxes(boxes) / _frame(image), names)

    def placed_on(self, image: Image, present: Sequence[Box]) -> list[Box]:
        """Stepped towards the roomier side of the picture, until none lies exactly on a present box."""
        frame, taken = _frame(image), set(map(tuple, as_boxes(present).round(2).tolist()))
        boxes = self.shares * frame
        before, after = boxes[:, :2].min(axis=0).clip(0), (frame[2:] - boxes[:, 2:].max(axis=0)).clip(0)
        step = STEP * sizes(boxes).min(axis=0) * np.where(after >= before, 1, -1)
        for times in range(len(taken) + 1):
            moved = boxes + np.tile((times * step).clip(-before, after), 2)
            placed = list(map(tuple, moved.round(2).tolist()))
            if taken.isdisjoint(placed):
                break
        return placed


def _frame(image: Image) -> Vector:
    return np.array([image.width, image.height] * 2, float).clip(1)
