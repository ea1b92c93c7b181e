"""What both segmentation recipes see of a picture: patch features from several depths, and fine detail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Arrays, Matrix, Pixels
from ada_gui.core.cache import Shelf, digest
from ada_gui.core.dataset import Image
from ada_gui.core.levels import tiles
from ada_gui.core.pinning import with_digest
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Recipe
from ada_gui.vision.extraction import Extractor

if TYPE_CHECKING:
    from ada_gui.vision.patches import Quantised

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


class FeatureMaps(Extractor):
    bits = 8

    def __init__(self, recipe: Recipe, progress: Progress = silent) -> None:
        key = digest(recipe.backbone, with_digest(recipe).weights_digest, recipe.whole_patches)
        super().__init__(recipe, Shelf(f"segment-{key}"), progress)

    def of(self, image: Image) -> FeatureMap:
        return FeatureMap(**self._fetch(image, *tiles(self.recipe.seen_at[0], image)))

    def _blocks(self, depth: int) -> Sequence[int]:
        return [depth * (quarter + 1) // DEPTHS - 1 for quarter in range(DEPTHS)]

    def _entry(self, image: Image, features: "Quantised") -> Arrays:
        rows, columns, _ = features.codes.shape
        return features._asdict() | {"detail": read_pixels(image, (columns * DETAIL, rows * DETAIL))}
