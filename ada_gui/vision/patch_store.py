"""The fast recipe's patch features, behind the cache. torch is imported only on a miss."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image as Pillow

from ada_gui.core.arrays import Arrays, Matrix, Pixels
from ada_gui.core.cache import Shelf, digest, file_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, Step, silent, warn
from ada_gui.core.recipe import DINOV2_DIGEST, Recipe

if TYPE_CHECKING:
    from ada_gui.vision.patches import PatchEncoder

FEATURE_VERSION = 1
"""Part of every key. Raise it when the same recipe starts to give other numbers."""
BLOCKS = (-1, 5)
"""The last block knows what things are, and a middle one where they end."""
CLOSE_UP_PATCHES = 200
STAGE = "Extracting features"

Window = tuple[int, int, int, int]
"""A part of a picture, in whole pixels."""


def patch_grid(width: float, height: float, patches: int) -> tuple[int, int]:
    """(columns, rows) of a grid of about that many patches, in the picture's shape."""
    scale = (patches / (width * height)) ** 0.5
    return min(max(round(width * scale), 1), patches), min(max(round(height * scale), 1), patches)


def pack(features: Matrix) -> Arrays:
    """Four bits a number, over each channel's own range in this picture."""
    low = features.min(axis=(0, 1))
    step = np.maximum(features.max(axis=(0, 1)) - low, 1e-6) / 15
    first, second = np.split(np.rint((features - low) / step).astype(np.uint8), 2, axis=-1)
    return {"levels": first << 4 | second, "range": np.stack([low, step])}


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


_encoders: dict[tuple[str, str | None, str | None], "PatchEncoder"] = {}


class PatchStore:
    def __init__(self, recipe: Recipe, progress: Progress = silent) -> None:
        self.recipe, self._progress = recipe, progress
        weights = recipe.weights_digest or (file_digest(recipe.weights) if recipe.weights else DINOV2_DIGEST)
        key = digest(FEATURE_VERSION, recipe.backbone, weights, recipe.patches)
        self.shelf = Shelf(f"fast-{key[:8]}")

    def _encoder(self) -> "PatchEncoder":
        """The backbone. The last one used stays loaded, for the window's sake."""
        from ada_gui.vision.patches import PatchEncoder

        recipe = self.recipe
        key = (recipe.backbone, recipe.weights, recipe.weights_digest)
        if (encoder := _encoders.get(key)) is None:
            encoder = PatchEncoder(recipe.backbone, recipe.weights, self._progress)
            if recipe.weights and recipe.weights_digest not in (None, file_digest(recipe.weights)):
                raise AdaError(
                    f"{recipe.weights}: has changed since it was chosen. Restore it, or train again."
                )
            _encoders.clear()
            _encoders[key] = encoder
        return encoder

    def _pixels(self, image: Image, window: Window | None = None) -> Pixels:
        side = self._encoder().patch_size
        if window is None:
            columns, rows = patch_grid(image.width, image.height, self.recipe.patches)
            return read_pixels(image, (columns * side, rows * side))
        left, top, right, bottom = window
        columns, rows = patch_grid(right - left, bottom - top, CLOSE_UP_PATCHES)
        part = Pillow.fromarray(read_pixels(image)).resize((columns * side, rows * side), box=window)
        return np.array(part)

    def _extract(self, pictures: Sequence[Pixels]) -> list[Arrays]:
        encoded = self._encoder().encode(pictures, BLOCKS)
        return [pack(features.reshape(*features.shape[:2], -1)) for features in encoded]

    def load(self, image: Image, window: Window | None = None) -> Matrix:
        """(rows, columns, channels) over the whole picture, or a close-up of a window of it."""
        entry = self.shelf.fetch(image, lambda: self._extract([self._pixels(image, window)])[0], window)
        return unpack(entry)

    def is_cached(self, image: Image) -> bool:
        return self.shelf.has(image)

    def prepare(self, images: Sequence[Image], progress: Progress) -> list[int]:
        """Extract what the cache lacks. Returns the indices of the readable images, and warns of the rest."""
        absent, unreadable = [], set()
        for index, image in enumerate(images):
            progress(Step("Checking the cache", index, len(images)))
            try:
                if not self.is_cached(image):
                    absent.append(index)
            except ImageError as error:
                unreadable.add(index)
                warn(progress, str(error))
        if absent:
            unreadable |= self._fill(images, absent, progress)
        return [index for index in range(len(images)) if index not in unreadable]

    def _fill(self, images: Sequence[Image], absent: list[int], progress: Progress) -> set[int]:
        self._progress, usual = progress, self._progress
        try:
            batch_size = self._encoder().batch_size
        finally:
            self._progress = usual
        by_shape = defaultdict(list)
        for index in absent:
            by_shape[patch_grid(images[index].width, images[index].height, self.recipe.patches)].append(index)
        batches = [
            same[at : at + batch_size] for same in by_shape.values() for at in range(0, len(same), batch_size)
        ]
        unreadable, done = set(), 0
        with ThreadPoolExecutor(min(batch_size, 8)) as pool:
            # The next batch is decoded while the backbone works on this one.
            decoding = (
                {index: pool.submit(self._pixels, images[index]) for index in batch} for batch in batches
            )
            upcoming = next(decoding, None)
            while upcoming:
                progress(Step(STAGE, done, len(absent)))
                current, upcoming, pictures = upcoming, next(decoding, None), {}
                for index, future in current.items():
                    try:
                        pictures[index] = future.result()
                    except ImageError as error:
                        unreadable.add(index)
                        warn(progress, str(error))
                for index, entry in zip(
                    pictures, self._extract(list(pictures.values())) if pictures else (), strict=True
                ):
                    self.shelf.put(images[index], entry)
                done += len(current)
        progress(Step(STAGE, done, len(absent)))
        return unreadable
