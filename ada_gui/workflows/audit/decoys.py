"""Boxes to be judged: a picture's annotations, and copies of them made wrong on purpose."""

from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Vector
from ada_gui.core.boxes import iou, paired_iou, shift_sides, sizes

REAL, MISPLACED, WRONG_CLASS, SPURIOUS = range(4)

MISPLACED_IOU = (0.15, 0.7)
"""What "misplaced" means: still on its object, but failing the stricter of the two usual IoU thresholds."""
SPURIOUS_IOU = 0.15
TRIES = 12


class Queries(NamedTuple):
    """One annotation and its decoys, the annotation first."""

    boxes: Boxes
    labels: Indices
    source: Indices
    """REAL, or the kind of decoy."""


def _slips(count: int, rng: np.random.Generator) -> Vector:
    """Side shifts for the ways a box goes wrong: sloppy, offset, too loose or tight, or one side astray."""
    noise = rng.normal(size=(count, 4))
    ways = [
        noise,
        np.tile(noise[:, :2], 2),
        np.sign(noise[:, :1]) * (0.5 + np.abs(noise) / 2) * [-1, -1, 1, 1],
        2.5 * noise * np.eye(4)[rng.integers(4, size=count)],
    ]
    chosen = np.array(ways)[rng.choice(4, count, p=[0.4, 0.25, 0.2, 0.15]), np.arange(count)]
    return chosen * rng.uniform(0.1, 0.3, (count, 1))


def with_decoys(
    box: Vector,
    label: int,
    frame: Vector,
    annotated: Boxes,
    class_weights: Vector,
    copies: int,
    rng: np.random.Generator,
) -> Queries:
    """Up to `copies` decoys of each kind inside the frame, and twice as many misplaced, which vary most."""
    moved = shift_sides(box, _slips(TRIES * copies, rng)).clip(np.tile(frame[:2], 2), np.tile(frame[2:], 2))
    overlap = paired_iou(box, moved)
    moved = moved[(overlap > MISPLACED_IOU[0]) & (overlap < MISPLACED_IOU[1])][: 2 * copies]

    others = class_weights * (np.arange(len(class_weights)) != label)
    swapped = (
        rng.choice(len(others), copies, p=others / others.sum()) if others.any() else np.empty(0, np.intp)
    )

    size = np.minimum(sizes(box) * rng.lognormal(-0.2, 0.4, (TRIES * copies, 2)), sizes(frame))
    corner = frame[:2] + rng.random(size.shape) * (sizes(frame) - size)
    stray = np.c_[corner, corner + size]
    stray = stray[iou(stray, annotated).max(axis=1) < SPURIOUS_IOU][:copies]
    # A stray box may be a slip of the hand in the class being drawn, or left over from another picture.
    stray_labels = np.where(
        rng.random(len(stray)) < 0.3, label, rng.choice(len(others), len(stray), p=class_weights)
    )

    return Queries(
        np.vstack([box, moved, np.tile(box, (len(swapped), 1)), stray]),
        np.r_[np.full(1 + len(moved), label), swapped, stray_labels].astype(np.intp),
        np.repeat([REAL, MISPLACED, WRONG_CLASS, SPURIOUS], [1, len(moved), len(swapped), len(stray)]),
    )
