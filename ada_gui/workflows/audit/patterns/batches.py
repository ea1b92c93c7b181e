"""Pictures that went wrong together usually lie together, so weak signs on each add up along a run."""

import re
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.dataset import Dataset

RUN_COST = 8.0
"""Log odds against a run beginning at any one picture."""
PICTURE_COST = 0.5
"""And against each picture in it, so that it does not end on one that says next to nothing."""
CONVINCING = 12.0
"""Log odds that a pattern's runs must have left, since many explanations are tried."""
SURE = 0.95
"""The score of a convincing pattern."""


class Batch(NamedTuple):
    runs: list[Indices]
    odds: float

    @property
    def pictures(self) -> Indices:
        return np.concatenate([np.empty(0, np.intp), *self.runs])


def picture_orders(dataset: Dataset) -> list[Indices]:
    """As listed, by name as a machine and as a person sorts, and by size."""
    names = [image.name for image in dataset.images]
    by_name = np.argsort(names, kind="stable")
    by_number = np.argsort([re.sub(r"\d+", lambda n: n[0].zfill(20), name) for name in names], kind="stable")
    by_size = by_number[np.lexsort(dataset.image_sizes[by_number].T)]
    orders = (np.arange(len(names)), by_name, by_number, by_size)
    return list({order.tobytes(): order for order in orders}.values())


def tempered(image: Indices, odds: Vector, pictures: int) -> Vector:
    """Each picture's log odds from those of its boxes, which are far from independent."""
    boxes = np.bincount(image, minlength=pictures).clip(1)
    return np.bincount(image, odds, pictures) / boxes ** (1 / 3)


def best_batch(odds: Vector, orders: list[Indices]) -> Batch:
    """The runs of pictures, in any one order, whose log odds sum highest after paying for each run."""
    return max((_runs(odds, order[odds[order] != 0]) for order in orders), key=lambda batch: batch.odds)


def _runs(odds: Vector, order: Indices) -> Batch:
    """Viterbi, over inside and outside."""
    inside, outside, steps = -np.inf, 0.0, []
    for value in (odds[order] - PICTURE_COST).tolist():
        steps.append((inside > outside, inside > outside - RUN_COST))
        inside, outside = max(inside, outside - RUN_COST) + value, max(inside, outside)
    state, chosen = inside > outside, np.zeros(len(order), bool)
    for at in reversed(range(len(order))):
        chosen[at], state = state, steps[at][state]
    starts, ends = np.flatnonzero(np.diff(np.r_[False, chosen, False])).reshape(-1, 2).T
    return Batch([order[start:end] for start, end in zip(starts, ends, strict=True)], max(inside, outside))
