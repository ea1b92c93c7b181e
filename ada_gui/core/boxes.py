"""Geometry on (n, 4) arrays of x1, y1, x2, y2."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector

Box = tuple[float, float, float, float]


def as_boxes(boxes: ArrayLike) -> Boxes:
    """One box or many, as an (n, 4) float array."""
    return np.asarray(boxes, np.float64).reshape(-1, 4)


def as_box(box: ArrayLike) -> Box:
    x1, y1, x2, y2 = np.asarray(box, np.float64).tolist()
    return x1, y1, x2, y2


def sizes(boxes: Boxes) -> Matrix:
    """(..., 2) widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def hull(boxes: ArrayLike) -> Box:
    """The smallest box around one or more."""
    corners = as_boxes(boxes).reshape(-1, 2)
    return as_box([*corners.min(axis=0), *corners.max(axis=0)])


def area(boxes: Boxes) -> Vector:
    return (boxes[..., 2] - boxes[..., 0]).clip(0) * (boxes[..., 3] - boxes[..., 1]).clip(0)


def intersection(a: Boxes, b: Boxes) -> Vector:
    """Shared area of boxes that broadcast against each other."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return width.clip(0) * height.clip(0)


def paired_iou(a: Boxes, b: Boxes) -> Vector:
    """IoU of boxes that broadcast against each other; zero where both are empty."""
    shared = intersection(a, b)
    return shared / np.maximum(area(a) + area(b) - shared, 1e-30)


def iou(a: Boxes, b: Boxes) -> Matrix:
    """(n, m) IoU of every box of a with every box of b."""
    return paired_iou(a[:, None], b[None])


def clip(boxes: Boxes, width: float, height: float) -> Boxes:
    return boxes.clip(0, [width, height, width, height])


def to_xywh(boxes: Boxes) -> Matrix:
    return np.concatenate([boxes[..., :2], sizes(boxes)], axis=-1)


def from_xywh(boxes: Matrix) -> Boxes:
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)


def shift_sides(boxes: Boxes, shifts: Matrix) -> Boxes:
    """Move each side by a share of its box's width or height."""
    return boxes + shifts * np.tile(sizes(boxes), 2)


def jitter(boxes: Boxes, spread: float | Vector, rng: np.random.Generator) -> Boxes:
    """Move each side by Gaussian noise, `spread` being its deviation as a share of the box's size."""
    # Opposite sides cannot meet when each moves by less than half of the box.
    return shift_sides(boxes, (rng.normal(size=boxes.shape) * spread).clip(-0.45, 0.45))


def suppress(covered_by: Callable[[int], Mask], scores: Vector, limit: int | None = None) -> Indices:
    """Indices, best first, of the items that no better kept item covers."""
    waiting = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(waiting) and len(kept) != limit:
        kept.append(waiting[0])
        waiting = waiting[1:][~covered_by(waiting[0])[waiting[1:]]]
    return np.array(kept, np.intp)


def nms(boxes: Boxes, scores: Vector, threshold: float, limit: int | None = None) -> Indices:
    """Indices, best first, of the boxes that no better kept box overlaps by more than the threshold."""
    return suppress(lambda box: paired_iou(boxes[box], boxes) > threshold, scores, limit)
