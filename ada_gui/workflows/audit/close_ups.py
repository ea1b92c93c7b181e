"""The second look: finer patches around the boxes that are too small to judge in the whole picture."""

import numpy as np

from ada_gui.core.arrays import Mask, Vector
from ada_gui.core.boxes import area, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.vision.extraction import CLOSE_UP_PATCHES, Window

SMALL_PATCHES = 4.5
"""A box whose mean side is under this many patches is small."""
MARGIN = 1.7
"""A window's least side, over its box's."""
SMALLEST_WINDOW = 48
"""In pixels. Enlarging less than this adds nothing."""
WINDOWS_PER_IMAGE = 1.5
"""On average. A window costs under a third of a whole picture."""


def _window(box: Vector, frame: Vector, patch: float) -> Window:
    """Sides and corners come from a coarse ladder, so that nearby or edited boxes find it in the cache."""
    least = np.maximum(MARGIN * sizes(box), max(float(2.2 * area(box) ** 0.5), 5 * patch, SMALLEST_WINDOW))
    side = np.minimum(np.rint(2 ** (np.ceil(2 * np.log2(least)) / 2)), frame)
    corner = np.rint(np.rint(((box[:2] + box[2:]) / 2 - side / 2) / (side / 4)) * side / 4).clip(
        0, frame - side
    )
    left, top, right, bottom = np.r_[corner, corner + side].astype(int).tolist()
    return left, top, right, bottom


def choose_windows(dataset: Dataset, judged: Mask, patches: int) -> dict[int, Window]:
    """A window for each small annotation, smallest first, as far as the budget goes."""
    images, boxes = dataset.annotations.image, dataset.framed_boxes
    frames = dataset.image_sizes[images].astype(np.float64)
    patch = (frames.prod(axis=1) / patches) ** 0.5
    side = area(boxes) ** 0.5 / patch
    # Enlarged, a box must have a size that the lift has met, which is not so where all objects are alike.
    small = judged & (side < min(SMALL_PATCHES, np.quantile(side[judged], 0.75) / 2))
    windows: dict[int, Window] = {}
    distinct: set[tuple[int, Window]] = set()
    for row in np.flatnonzero(small)[np.argsort(side[small], kind="stable")].tolist():
        window = _window(boxes[row], frames[row], patch[row])
        finer = area(np.array(window, np.float64)) / CLOSE_UP_PATCHES < (patch[row] / 1.2) ** 2
        if finer and len(distinct) < WINDOWS_PER_IMAGE * len(dataset.images):
            distinct.add((images[row], window))
        if (images[row], window) in distinct:
            windows[row] = window
    return windows
