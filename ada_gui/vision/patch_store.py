"""The fast recipe's patch features, as the cache holds them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Arrays, Matrix
from ada_gui.core.cache import Shelf, digest
from ada_gui.core.dataset import Image
from ada_gui.core.pinning import with_digest
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import DINOV2_DIGEST, Recipe
from ada_gui.vision.extraction import Extractor, Window

if TYPE_CHECKING:
    from ada_gui.vision.patches import Quantised

FEATURE_VERSION = 1
"""Part of every key. Raise it when the same recipe starts to give other numbers."""
BLOCKS = (-1, 5)
"""The last block knows what things are, and a middle one where they end."""


def pack(features: "Quantised") -> Arrays:
    """Two four-bit numbers a byte."""
    first, second = np.split(features.codes, 2, axis=-1)
    return {"levels": first << 4 | second, "range": np.stack([features.low, features.step])}


def unpack(entry: Arrays) -> Matrix:
    low, step = entry["range"]
    features = np.concatenate([entry["levels"] >> 4, entry["levels"] & 15], axis=-1, dtype=np.float32)
    features *= step
    features += low
    return features


def entry_bytes(recipe: Recipe) -> int:
    """About how much one image adds to the cache."""
    widths = {"tiny": 192, "small": 384, "base": 768, "large": 1024}
    return (
        (recipe.patches // 2 + 8)
        * len(BLOCKS)
        * widths.get(recipe.backbone.partition("_")[2].partition("_")[0], 1536)
    )


class PatchStore(Extractor):
    bits = 4

    def __init__(self, recipe: Recipe, progress: Progress = silent) -> None:
        weights = with_digest(recipe).weights_digest or DINOV2_DIGEST
        key = digest(FEATURE_VERSION, recipe.backbone, weights, recipe.patches)
        super().__init__(recipe, Shelf(f"fast-{key[:8]}"), progress)

    def load(self, image: Image, window: Window | None = None) -> Matrix:
        """(rows, columns, channels) over the whole picture, or a close-up of a window of it."""
        return unpack(self._fetch(image, window))

    def _blocks(self, depth: int) -> Sequence[int]:
        return BLOCKS

    def _entry(self, image: Image, features: "Quantised") -> Arrays:
        return pack(features)
