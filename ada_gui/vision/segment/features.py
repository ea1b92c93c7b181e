"""What both segmentation recipes see of a picture: patch features from several depths, and fine detail."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Arrays, Matrix, Pixels
from ada_gui.core.cache import Shelf, digest
from ada_gui.core.dataset import Image
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Recipe
from ada_gui.vision.patch_store import patch_grid
from ada_gui.vision.patches import PatchEncoder

DEPTHS = 4
"""How many evenly spaced blocks of the backbone are kept, the last one among them."""
DETAIL = 12
"""Pixels of detail along the side of one patch."""


@dataclass(frozen=True, eq=False)
class FeatureMap:
    codes: NDArray[np.uint8]
    """(rows, columns, channels). A byte a value keeps a thousand pictures in 2.4 GB of cache."""
    low: Matrix
    step: Matrix
    detail: Pixels
    """The picture at `DETAIL` pixels a patch."""

    @property
    def size(self) -> tuple[int, int]:
        """The detail's width and height."""
        return self.detail.shape[1], self.detail.shape[0]

    def values(self, rows: slice = slice(None), columns: slice = slice(None)) -> Matrix:
        return self.codes[rows, columns] * self.step + self.low


class FeatureMaps:
    """Feature maps from the cache. The backbone is loaded at the first miss."""

    def __init__(self, recipe: Recipe, progress: Progress = silent) -> None:
        self._recipe, self._progress = recipe, progress
        self.shelf = Shelf(f"segment-{digest(recipe.backbone, recipe.weights_digest, recipe.patches)}")

    @cached_property
    def _encoder(self) -> PatchEncoder:
        return PatchEncoder(self._recipe.backbone, self._recipe.weights, self._progress)

    def of(self, image: Image) -> FeatureMap:
        return FeatureMap(**self.shelf.fetch(image, lambda: self._compute(image)))

    def _compute(self, image: Image) -> Arrays:
        columns, rows = patch_grid(image.width, image.height, self._recipe.patches)
        side, depth = self._encoder.patch_size, self._encoder.depth
        blocks = [depth * (quarter + 1) // DEPTHS - 1 for quarter in range(DEPTHS)]
        picture = read_pixels(image, (columns * side, rows * side))
        values = self._encoder.encode([picture], blocks).reshape(rows, columns, -1)
        low = values.min(axis=(0, 1))
        step = np.maximum(values.max(axis=(0, 1)) - low, 1e-6) / 255
        codes = np.rint((values - low) / step).astype(np.uint8)
        detail = read_pixels(image, (columns * DETAIL, rows * DETAIL))
        return {"codes": codes, "low": low, "step": step, "detail": detail}
