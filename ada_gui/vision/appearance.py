"""What boxes and pictures look like, as means of the cached patch features. It needs no model."""

import numpy as np

from ada_gui.core.arrays import Boxes, Matrix, Vector
from ada_gui.core.dataset import Image
from ada_gui.core.levels import Cut
from ada_gui.vision.patch_store import BLOCKS, PatchStore

INSET = 0.15
"""A box's rim is mostly background."""


def _last_block(features: Matrix) -> Matrix:
    return features[..., : features.shape[-1] // len(BLOCKS)]


def _coverage(start: float, end: float, first: int, length: int) -> Vector:
    edges = first + np.arange(length + 1, dtype=np.float32)
    return np.diff(edges.clip(start, end)) + np.float32(1e-6)


def picture_appearance(store: PatchStore, image: Image) -> Vector:
    return _last_block(store.load(image)).mean(axis=(0, 1))


def box_appearances(store: PatchStore, image: Image, boxes: Boxes) -> list[Vector]:
    """Each box is read at the level that suits its size."""
    cut, vectors = Cut(store.recipe.seen_at, image), []
    inset = INSET * (boxes[:, [2, 3, 0, 1]] - boxes)
    for box, level in zip(boxes + inset, cut.level_of(boxes).tolist(), strict=True):
        x1, y1, x2, y2 = corners = (box / cut.patch_sizes[level]).astype(np.float32)
        left, top = np.floor(corners[:2]).clip(0, cut.grids[level] - 1).astype(int).tolist()
        right, bottom = np.ceil(corners[2:]).clip((left + 1, top + 1), cut.grids[level]).astype(int).tolist()
        patches = _last_block(store.load(image, cut.levels[level], (left, top, right, bottom)))
        weights = np.outer(_coverage(y1, y2, top, bottom - top), _coverage(x1, x2, left, right - left))
        vectors.append(np.tensordot(weights / weights.sum(), patches))
    return vectors
