"""The probabilities of many pictures as one table that can be decoded, with the pixels kept on disk."""

import shutil
import tempfile
import weakref
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ada_gui.core.archive import read_arrays, write_arrays
from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.masks import Labels, Legend, MaskSet, resize_nearest, true_areas
from ada_gui.core.progress import Progress, track, warn
from ada_gui.formats.masks.folders import read_labels
from ada_gui.solver.segment import Decoder, Decoding, decode
from ada_gui.solver.segment.pooling import Regions, Table
from ada_gui.workflows.segment.model import Tuning
from ada_gui.workflows.segment.tuning import NEW_CLASS_FLOOR


class Corpus:
    """One row for each superpixel or pool of pixels. Every decoder starts from these same probabilities."""

    def __init__(
        self,
        data: MaskSet,
        legend: Legend,
        tuning: Tuning,
        regions_of: Callable[[Image], Regions],
        progress: Progress,
    ) -> None:
        self.legend, self.tuning = legend, tuning
        self._folder = Path(tempfile.mkdtemp(prefix="ada-segment-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._table, self._next_key = Table(), 0
        self._decodings: dict[Decoder, Decoding] = {}
        readable: list[int] = []
        for index, image in enumerate(track(data.images, "Segmenting", progress)):
            try:
                regions = regions_of(image)
            except ImageError as error:
                warn(progress, f"Skipped {error}")
                continue
            truth = read_labels(data, index, legend) if data.masks[index] else None
            self._add(len(readable), image, truth, regions)
            readable.append(index)
        if not readable:
            raise AdaError(f"{data.source}: none of its pictures can be read.")
        self.data = replace(data.subset(readable), problems=())
        masses, self.counts, areas = np.split(self._table.finish(), [len(legend), -1], axis=1)
        """(rows, classes) true areas; zero where there is no mask."""
        self.areas = np.ascontiguousarray(areas[:, 0])
        self.probabilities = (masses / areas.clip(1e-9)).astype(np.float32).clip(0, 1)

    def decoding(self, decoder: Decoder) -> Decoding:
        if decoder not in self._decodings:
            self._decodings[decoder] = decode(
                self.probabilities,
                self.areas,
                decoder,
                trust=self.tuning.trust,
                new_class_floor=NEW_CLASS_FLOOR,
            )
        return self._decodings[decoder]

    def regions(self, index: int) -> tuple[Indices, Indices, Indices]:
        """A picture's (height, width) map of superpixels, their rows in the table and their solutions."""
        stored, image = read_arrays(self._folder / str(index)), self.data.images[index]
        ids = np.frombuffer(zlib.decompress(stored["ids"].data), np.uint32).reshape(stored["shape"])
        rows = self._table.rows_of(stored["keys"])
        return resize_nearest(ids, (image.width, image.height)), rows, stored["solutions"]

    def labels(self, index: int, decoder: Decoder = "best") -> Labels:
        ids, rows, _ = self.regions(index)
        return self.decoding(decoder).labels[rows].astype(np.uint8)[ids]

    def truth(self, index: int) -> Labels | None:
        return read_labels(self.data, index, self.legend) if self.data.masks[index] else None

    def _add(self, index: int, image: Image, truth: Labels | None, regions: Regions) -> None:
        size, (count, classes) = (image.width, image.height), regions.probabilities.shape
        ids, keys = resize_nearest(regions.ids, size), regions.keys
        if keys is None:
            keys, self._next_key = self._next_key + np.arange(count), self._next_key + count
            self._table.budget = None
        areas = np.bincount(ids.ravel(), minlength=count)[:, None]
        counts = np.zeros((count, classes)) if truth is None else true_areas(ids, truth, count, classes)
        self._table.add(keys, np.hstack([regions.probabilities * areas, counts, areas]))
        packed = np.frombuffer(zlib.compress(regions.ids.astype(np.uint32).tobytes(), 1), np.uint8)
        solutions = np.empty((0, count)) if regions.solutions is None else regions.solutions
        stored = {"ids": packed, "shape": np.array(regions.ids.shape), "keys": keys}
        write_arrays(
            self._folder / str(index), stored | {"solutions": solutions.astype(np.uint8)}, durable=False
        )
