"""Pairs of nearby boxes among hundreds of thousands, without comparing each box with every other."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector
from ada_gui.core.boxes import paired_iou, sizes

_PAIRS_AT_ONCE = 1 << 19
_FARTHEST = float(1 << 20)
"""Left sides are cut to this many pixels either way, so that a group and a side sort as one number."""


class Grouped(NamedTuple):
    """Boxes that can only pair up inside a group, such as an image."""

    group: Indices
    boxes: Boxes


def _position(group: Indices, left: Vector) -> Vector:
    return group * (4 * _FARTHEST) + left.clip(-_FARTHEST, _FARTHEST)


def _sweep(
    a: Grouped, b: Grouped, reach: Vector | float, accept: Callable[[Boxes, Boxes], Mask]
) -> tuple[Indices, Indices]:
    """The accepted pairs among those whose left sides are within `reach`, sorted by a's row and then b's."""
    positions = _position(b.group, b.boxes[:, 0])
    order = np.argsort(positions, kind="stable")
    positions = positions[order]
    starts = np.searchsorted(positions, _position(a.group, a.boxes[:, 0] - reach))
    counts = np.searchsorted(positions, _position(a.group, a.boxes[:, 0] + reach), "right") - starts
    batches = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
    found = []
    for rows in np.split(np.arange(len(counts)), batches):
        first = np.repeat(rows, counts[rows])
        offsets = np.repeat(starts[rows] + counts[rows] - np.cumsum(counts[rows]), counts[rows])
        second = order[offsets + np.arange(len(first))]
        found.append(np.stack([first, second])[:, accept(a.boxes[first], b.boxes[second])])
    first, second = np.concatenate(found, axis=1)
    order = np.lexsort((second, first))
    return first[order], second[order]


def overlapping_pairs(a: Grouped, b: Grouped, least_iou: float) -> tuple[Indices, Indices]:
    """Rows of a and of b that share a group and have at least this IoU, which must be above zero."""
    reach = sizes(a.boxes)[:, 0].clip(0) * (1 / least_iou - 1) + 1
    return _sweep(a, b, reach, lambda one, other: paired_iou(one, other) >= least_iou)


def coinciding_pairs(a: Grouped, b: Grouped, pixels: float) -> tuple[Indices, Indices]:
    """Rows of a and of b that share a group and differ by at most this much on every side."""
    return _sweep(a, b, pixels + 1, lambda one, other: abs(one - other).max(axis=1) <= pixels)
