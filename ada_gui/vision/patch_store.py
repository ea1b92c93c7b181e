"""The fast recipe's patch features, as the cache holds them: an entry for each tile."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Arrays, Matrix
from ada_gui.core.cache import Shelf, digest
from ada_gui.core.dataset import Image
from ada_gui.core.levels import Level, Tile, Window, tiles
from ada_gui.core.pinning import with_digest
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import DINOV2_DIGEST, Recipe
from ada_gui.vision.extraction import Extractor

if TYPE_CHECKING:
    from ada_gui.vision.patches import Quantised

FEATURE_VERSION = 2
"""Part of every key. Raise it when the same recipe starts to give other numbers."""
BLOCKS = (-1, 5)
"""The last block knows what things are, and a middle one where they end."""


def pack(features: "Quantised") -> Arrays:
    """Two four-bit numbers a byte."""
    first, second = np.split(features.codes, 2, axis=-1)
    return {"levels": first << 4 | second, "range": np.stack([features.low, features.step])}


def unpack(entry: Arrays, region: tuple[slice, ...] = (), out: Matrix | None = None) -> Matrix:
    (low, step), codes = entry["range"], entry["levels"][region]
    features = np.multiply(np.concatenate([codes >> 4, codes & 15], axis=-1), step, out=out)
    features += low
    return features


def patch_bytes(recipe: Recipe) -> int:
    """About how much one patch adds to the cache."""
    widths = {"tiny": 192, "small": 384, "base": 768, "large": 1024}
    return round(1.03 * widths.get(recipe.backbone.partition("_")[2].partition("_")[0], 1536))


def _region(window: Sequence[int], origin: Sequence[int]) -> tuple[slice, slice]:
    rows, columns = (slice(window[at] - origin[at], window[at + 2] - origin[at]) for at in (1, 0))
    return rows, columns


class PatchStore(Extractor):
    bits = 4

    def __init__(self, recipe: Recipe, progress: Progress = silent, kept_bytes: int = 0) -> None:
        """The last `kept_bytes` of tiles stay in memory, for a reader that comes back to them."""
        weights = with_digest(recipe).weights_digest or DINOV2_DIGEST
        super().__init__(
            recipe, Shelf(f"fast-{digest(FEATURE_VERSION, recipe.backbone, weights)[:8]}"), progress
        )
        # Not an lru_cache of a method, whose cycle would hold all this until the collector next came by.
        self._kept = OrderedDict[tuple[Image, Tile], Arrays]()
        self._room, self._held = kept_bytes, 0

    def _tile(self, image: Image, tile: Tile) -> Arrays:
        if not self._room:
            return self._fetch(image, tile)
        if (entry := self._kept.pop((image, tile), None)) is None:
            entry = self._fetch(image, tile)
            self._held += entry["levels"].nbytes
        self._kept[image, tile] = entry
        while self._held > self._room:
            self._held -= self._kept.popitem(last=False)[1]["levels"].nbytes
        return entry

    def load(self, image: Image, level: Level | None = None, window: Window | None = None) -> Matrix:
        """(rows, columns, channels) of a level's map, or of a window of it. The coarsest level by default."""
        level = level or self.recipe.seen_at[0]
        window = window or (0, 0, *level.grid(image))
        features = None
        for tile, shared in self._pieces(image, level, window):
            entry = self._tile(image, tile)
            if features is None:
                features = np.empty(
                    (window[3] - window[1], window[2] - window[0], entry["range"].shape[1]), np.float32
                )
            unpack(entry, _region(shared, tile.window), features[_region(shared, window)])
        assert features is not None
        return features

    @staticmethod
    def _pieces(image: Image, level: Level, window: Window) -> list[tuple[Tile, list[int]]]:
        """The tiles that make up a window, each with its share of it."""
        return [
            (tile, [*map(max, tile.core[:2], window[:2]), *map(min, tile.core[2:], window[2:])])
            for tile in tiles(level, image, window)
        ]

    def _blocks(self, depth: int) -> Sequence[int]:
        return BLOCKS

    def _entry(self, image: Image, features: "Quantised") -> Arrays:
        return pack(features)
