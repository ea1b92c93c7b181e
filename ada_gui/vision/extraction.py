"""A frozen transformer's features, behind the cache. torch and timm are imported only on a miss."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image as Pillow

from ada_gui.core.arrays import Arrays, Pixels
from ada_gui.core.cache import Shelf, file_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.levels import Grid, Tile, tiles
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, Step, warn
from ada_gui.core.recipe import Recipe

if TYPE_CHECKING:
    from ada_gui.vision.patches import PatchEncoder, Quantised

MOST_THREADS = 8
DECODED_PIXELS = 100_000_000
"""Pictures are decoded ahead of the backbone, as many as have no more pixels than this together."""
WAITING_BATCHES = 16
"""Tiles wait for others of their shape, but no more of them than would fill this many batches."""
STAGE = "Extracting features"

Job = tuple[Image, Tile, Pixels]

_encoders: dict[tuple[str, str | None, str | None], "PatchEncoder"] = {}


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


def _decode(image: Image, wanted: Sequence[Tile], patch_size: int) -> Pillow.Image:
    """Once for all tiles, at the finest one's scale. Enlarging is left to each tile, to save memory."""
    columns, rows = max(tile.grid for tile in wanted)
    size = columns * patch_size, rows * patch_size
    return Pillow.fromarray(
        read_pixels(image, size if math.prod(size) < image.width * image.height else None)
    )


def _cut_out(picture: Pillow.Image, tile: Tile, patch_size: int) -> Pixels:
    left, top, right, bottom = (
        np.array(tile.window) * np.tile(picture.size, 2) / np.tile(tile.grid, 2)
    ).tolist()
    size = tile.shape[0] * patch_size, tile.shape[1] * patch_size
    return np.array(picture.resize(size, box=(left, top, right, bottom), reducing_gap=3))


class Extractor(ABC):
    """A subclass says which of the backbone's blocks it keeps, and in what form."""

    bits: int
    """Of each stored number."""

    def __init__(self, recipe: Recipe, shelf: Shelf, progress: Progress) -> None:
        self.recipe, self.shelf, self._progress = recipe, shelf, progress
        self._blanks: dict[tuple[Grid, bytes], Quantised] = {}

    @abstractmethod
    def _blocks(self, depth: int) -> Sequence[int]: ...

    @abstractmethod
    def _entry(self, image: Image, features: "Quantised") -> Arrays: ...

    def absent_tiles(self, image: Image) -> list[Tile]:
        every = (tile for level in self.recipe.seen_at for tile in tiles(level, image))
        return [tile for tile in every if not self.shelf.has(image, tile[:2])]

    def is_cached(self, image: Image) -> bool:
        return not self.absent_tiles(image)

    def prepare(self, images: Sequence[Image], progress: Progress) -> list[int]:
        """Extract what the cache lacks. Returns the indices of the readable images, and warns of the rest."""
        absent: dict[int, list[Tile]] = {}
        unreadable: set[int] = set()

        def skip(index: int, error: ImageError) -> None:
            unreadable.add(index)
            warn(progress, str(error))

        for index, image in enumerate(images):
            progress(Step("Checking the cache", index, len(images)))
            try:
                if wanted := self.absent_tiles(image):
                    absent[index] = wanted
            except ImageError as error:
                skip(index, error)
        for index, failure in self._fill(images, absent, progress) if absent else ():
            skip(index, failure)
        return [index for index in range(len(images)) if index not in unreadable]

    def _fetch(self, image: Image, tile: Tile) -> Arrays:
        """A tile's entry. If it is absent, all that the picture lacks is extracted from one decoding."""
        if (entry := self.shelf.get(image, tile[:2])) is None:
            wanted = list(dict.fromkeys([tile, *self.absent_tiles(image)]))
            for _, failure in list(self._fill([image], {0: wanted}, self._progress)):
                raise failure
            if (entry := self.shelf.get(image, tile[:2])) is None:
                raise ImageError(f"{image.path}: it, or the cache, changed while it was read. Try again.")
        return entry

    def _store(self, job: Job, features: "Quantised") -> None:
        image, tile, _ = job
        with suppress(ImageError):  # It has vanished since it was decoded, which its next reader will say.
            self.shelf.put(image, self._entry(image, features), tile[:2])

    def _encode(self, encoder: "PatchEncoder", jobs: Sequence[Job]) -> list["Quantised"]:
        """Tiles of one shape. Those of one flat colour, as outside a survey, share a pass."""
        from ada_gui.vision.patches import quantise

        def encode(pictures: list[Pixels]) -> list["Quantised"]:
            return (
                quantise(encoder.encode(pictures, self._blocks(encoder.depth)), self.bits) if pictures else []
            )

        blanks = [(pixels[0] == pixels[0, 0]).all() and (pixels == pixels[0]).all() for *_, pixels in jobs]
        fresh = iter(encode([job[2] for job, blank in zip(jobs, blanks, strict=True) if not blank]))
        encoded = []
        for (_, tile, pixels), blank in zip(jobs, blanks, strict=True):
            key = tile.shape, pixels[0, 0].tobytes()
            if blank and key not in self._blanks:
                self._blanks[key] = encode([pixels])[0]
            encoded.append(self._blanks[key] if blank else next(fresh))
        return encoded

    def _fill(
        self, images: Sequence[Image], absent: dict[int, list[Tile]], progress: Progress
    ) -> Iterator[tuple[int, ImageError]]:
        """Yields the pictures that cannot be read. Threads decode and store while the backbone works."""
        encoder = _encoder(self.recipe, progress)
        largest = max(images[index].width * images[index].height for index in absent)
        ahead = min(encoder.batch_size, max(DECODED_PIXELS // largest, 1))
        total, seen = sum(map(len, absent.values())), 0
        batches: dict[Grid, list[Job]] = defaultdict(list)
        storing: list[Future[None]] = []

        def run(jobs: list[Job]) -> None:
            encoded = self._encode(encoder, jobs)
            while storing:
                storing.pop().result()
            storing.extend(pool.submit(self._store, *pair) for pair in zip(jobs, encoded, strict=True))

        with ThreadPoolExecutor(min(encoder.batch_size + 1, MOST_THREADS)) as pool:
            upcoming = (pool.submit(_decode, images[at], absent[at], encoder.patch_size) for at in absent)
            decoding = deque(islice(upcoming, ahead))
            for index, wanted in absent.items():
                decoding.extend(islice(upcoming, 1))
                try:
                    picture = decoding.popleft().result()
                except ImageError as error:
                    seen += len(wanted)
                    yield index, error
                    continue
                for tile in wanted:
                    progress(Step(STAGE, seen, total))
                    seen += 1
                    batches[tile.shape].append(
                        (images[index], tile, _cut_out(picture, tile, encoder.patch_size))
                    )
                    if len(batches[tile.shape]) == encoder.batch_size:
                        run(batches.pop(tile.shape))
                    elif sum(map(len, batches.values())) > WAITING_BATCHES * encoder.batch_size:
                        run(batches.pop(max(batches, key=lambda shape: len(batches[shape]))))
            for jobs in batches.values():
                run(jobs)
            for future in storing:
                future.result()
        progress(Step(STAGE, total, total))
