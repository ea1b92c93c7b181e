"""A frozen transformer's features, behind the cache. torch and timm are imported only on a miss."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PIL import Image as Pillow

from ada_gui.core.arrays import Arrays, Pixels
from ada_gui.core.cache import Shelf, file_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, Step, warn
from ada_gui.core.recipe import Recipe

if TYPE_CHECKING:
    from ada_gui.vision.patches import PatchEncoder, Quantised

T = TypeVar("T")

CLOSE_UP_PATCHES = 200
MOST_THREADS = 8
STAGE = "Extracting features"

Window = tuple[int, int, int, int]
"""A part of a picture, in whole pixels."""

_encoders: dict[tuple[str, str | None, str | None], "PatchEncoder"] = {}


def patch_grid(width: float, height: float, patches: int) -> tuple[int, int]:
    """(columns, rows) of a grid of about that many patches, in the picture's shape."""
    scale = (patches / (width * height)) ** 0.5
    return min(max(round(width * scale), 1), patches), min(max(round(height * scale), 1), patches)


def _encoder(recipe: Recipe, progress: Progress) -> "PatchEncoder":
    """The backbone. The last one used stays loaded, for the window's sake."""
    from ada_gui.vision.patches import PatchEncoder

    key = (recipe.backbone, recipe.weights, recipe.weights_digest)
    if (encoder := _encoders.get(key)) is None:
        encoder = PatchEncoder(recipe.backbone, recipe.weights, progress)
        if recipe.weights and recipe.weights_digest not in (None, file_digest(recipe.weights)):
            raise AdaError(f"{recipe.weights}: has changed since it was chosen. Restore it, or train again.")
        _encoders.clear()
        _encoders[key] = encoder
    return encoder


def _finished(futures: Mapping[int, Future[T]], progress: Progress) -> dict[int, T]:
    """The results, without the pictures that could not be read, which are reported."""
    results = {}
    for index, future in futures.items():
        try:
            results[index] = future.result()
        except ImageError as error:
            warn(progress, str(error))
    return results


class Extractor(ABC):
    """A subclass says which of the backbone's blocks it keeps, and in what form."""

    bits: int
    """Of each stored number."""

    def __init__(self, recipe: Recipe, shelf: Shelf, progress: Progress) -> None:
        self.recipe, self.shelf, self._progress = recipe, shelf, progress

    @abstractmethod
    def _blocks(self, depth: int) -> Sequence[int]: ...

    @abstractmethod
    def _entry(self, image: Image, features: "Quantised") -> Arrays: ...

    def is_cached(self, image: Image) -> bool:
        return self.shelf.has(image)

    def prepare(self, images: Sequence[Image], progress: Progress) -> list[int]:
        """Extract what the cache lacks. Returns the indices of the readable images, and warns of the rest."""
        cached: list[int] = []
        absent: list[int] = []
        for index, image in enumerate(images):
            progress(Step("Checking the cache", index, len(images)))
            try:
                (cached if self.is_cached(image) else absent).append(index)
            except ImageError as error:
                warn(progress, str(error))
        return sorted(cached + self._fill(images, absent, progress)) if absent else cached

    def _fetch(self, image: Image, window: Window | None = None) -> Arrays:
        def extract() -> Arrays:
            encoder = _encoder(self.recipe, self._progress)
            (features,) = self._encode(encoder, [self._pixels(image, encoder.patch_size, window)])
            return self._entry(image, features)

        return self.shelf.fetch(image, extract, window)

    def _pixels(self, image: Image, patch_size: int, window: Window | None = None) -> Pixels:
        if window is None:
            columns, rows = patch_grid(image.width, image.height, self.recipe.patches)
            return read_pixels(image, (columns * patch_size, rows * patch_size))
        left, top, right, bottom = window
        columns, rows = patch_grid(right - left, bottom - top, CLOSE_UP_PATCHES)
        whole = Pillow.fromarray(read_pixels(image))
        return np.array(whole.resize((columns * patch_size, rows * patch_size), box=window))

    def _encode(self, encoder: "PatchEncoder", pictures: Sequence[Pixels]) -> list["Quantised"]:
        from ada_gui.vision.patches import quantise

        return quantise(encoder.encode(pictures, self._blocks(encoder.depth)), self.bits) if pictures else []

    def _store(self, image: Image, features: "Quantised") -> None:
        self.shelf.put(image, self._entry(image, features))

    def _fill(self, images: Sequence[Image], absent: list[int], progress: Progress) -> list[int]:
        """While the backbone works on a batch, threads decode the next one and store the last one."""
        encoder, by_shape = _encoder(self.recipe, progress), defaultdict(list)
        for index in absent:
            by_shape[patch_grid(images[index].width, images[index].height, self.recipe.patches)].append(index)
        size = encoder.batch_size
        batches = [same[at : at + size] for same in by_shape.values() for at in range(0, len(same), size)]
        stored: list[int] = []
        storing: dict[int, Future[None]] = {}
        with ThreadPoolExecutor(min(size, MOST_THREADS)) as pool:
            decoding = (
                {index: pool.submit(self._pixels, images[index], encoder.patch_size) for index in batch}
                for batch in batches
            )
            upcoming, done = next(decoding, None), 0
            while upcoming:
                progress(Step(STAGE, done, len(absent)))
                current, upcoming = upcoming, next(decoding, None)
                pictures = _finished(current, progress)
                encoded = self._encode(encoder, list(pictures.values()))
                stored += _finished(storing, progress)
                storing = {
                    index: pool.submit(self._store, images[index], features)
                    for index, features in zip(pictures, encoded, strict=True)
                }
                done += len(current)
            stored += _finished(storing, progress)
        progress(Step(STAGE, done, len(absent)))
        return stored
