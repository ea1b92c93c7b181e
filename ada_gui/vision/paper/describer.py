"""The paper's recipe behind the cache. torch is imported only when something has to be computed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Arrays, Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import as_box, as_boxes
from ada_gui.core.cache import Shelf, digest
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.levels import Part
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, Step, silent, warn
from ada_gui.core.recipe import Cost, Recipe, Weights
from ada_gui.vision.paper.proposals import Proposer

if TYPE_CHECKING:
    from ada_gui.vision.paper.networks import Network

FEATURE_VERSION = 1
"""Part of every key. Raise it when the same recipe starts to give other numbers."""
BYTES_PER_PROPOSAL = 40
"""A box and its score."""


def entry_bytes(recipe: Recipe) -> int:
    """About how much one image adds to the cache. Nothing is downloaded."""
    from ada_gui.vision.paper.networks import hollow_network
    from ada_gui.vision.paper.pooling import output_sizes

    cropped, pooled, plane = output_sizes(hollow_network(recipe.backbone), recipe.whole_patches)
    count = recipe.proposal_count
    halves = count * cropped if recipe.pooling == "crops" else count * pooled + plane
    return 2 * halves + count * BYTES_PER_PROPOSAL


@dataclass(frozen=True, eq=False)
class PaperScene:
    """A `Scene`. Boxes that are not proposals go through the backbone, unless they were kept."""

    describer: "PaperDescriber" = field(repr=False)
    image: Image
    proposals: Boxes
    proposal_scores: Vector
    proposal_features: Matrix

    @cached_property
    def _proposal_rows(self) -> dict[tuple[float, ...], int]:
        return {tuple(box): row for row, box in enumerate(self.proposals.tolist())}

    def features(self, boxes: Boxes, *, keep: bool = False) -> Matrix:
        boxes = as_boxes(boxes)
        rows = np.array([self._proposal_rows.get(tuple(box), -1) for box in boxes.tolist()], np.intp)
        features = self.proposal_features[rows]
        if (new := rows < 0).any():
            features[new] = self.describer.box_features(self.image, boxes[new], keep)
        return features

    def boxes_near(self, box: Vector) -> Boxes:
        return np.empty((0, 4))


class PaperDescriber:
    """`Features` that learn nothing, and so their own `Describer`. Pictures are always seen whole.

    An image's map, its proposals' features and each kept box are separate entries.
    """

    columns: Indices | None = None

    def __init__(self, recipe: Recipe, progress: Progress = silent) -> None:
        self.recipe = recipe
        self.proposer = Proposer(recipe)
        self._progress = progress
        self._step = Step("Describing boxes")
        resolution = recipe.whole_patches if recipe.pooling == "shared" else None
        key = digest(FEATURE_VERSION, recipe.backbone, recipe.weights_digest or recipe.weights, resolution)
        name = re.sub(r"[^\w.]", "_", recipe.backbone)
        self.shelf = Shelf(f"paper-{name}-{recipe.pooling}-{key[:8]}")

    def prepare(self, images: Sequence[Image], progress: Progress) -> list[int]:
        self.proposer.warn_of_unlisted(images, progress)
        readable, usual = [], (self._progress, self._step)
        try:
            for index, image in enumerate(images):
                self._progress, self._step = progress, Step("Describing proposals", index, len(images))
                progress(self._step)
                try:
                    boxes, _ = self.proposer.propose(image)
                    if not self.shelf.has(image, _key(boxes)):
                        self._proposal_entry(image, boxes)
                except ImageError as error:
                    warn(progress, str(error))
                else:
                    readable.append(index)
        finally:
            self._progress, self._step = usual
        progress(Step("Describing proposals", len(images), len(images)))
        return readable

    def is_cached(self, image: Image) -> bool:
        """Whether `prepare` has nothing to do for this image. Nothing is computed."""
        return self.proposer.is_ready(image) and self.shelf.has(image, _key(self.proposer.propose(image)[0]))

    def cost(self, images: Sequence[Image]) -> Cost:
        absent = 0
        for image in images:
            with suppress(ImageError):
                absent += not self.is_cached(image)
        return Cost(absent, absent and absent * entry_bytes(self.recipe))

    def learn(self, dataset: Dataset, effort: float, seed: int, start: Weights) -> Arrays:
        return {}

    def describer(self, learned: Weights) -> "PaperDescriber":
        return self

    def scene(self, image: Image, part: Part | None = None) -> PaperScene:
        boxes, scores = self.proposer.propose(image)
        features = self._proposal_entry(image, boxes)["features"]
        return PaperScene(self, image, boxes, scores, features.astype(np.float32))

    def _proposal_entry(self, image: Image, boxes: Boxes) -> Arrays:
        return self.shelf.fetch(image, lambda: {"features": self._describe(image, boxes)}, _key(boxes))

    def box_features(self, image: Image, boxes: Boxes, keep: bool) -> Matrix:
        """(n, d) float16. Each kept box is its own entry, so that editing one leaves the others."""
        keys = [as_box(box) for box in boxes]
        absent = [key for key in dict.fromkeys(keys) if not self.shelf.has(image, key)]
        fresh = dict(zip(absent, self._describe(image, as_boxes(absent)), strict=True)) if absent else {}
        if keep:
            for key, features in fresh.items():
                self.shelf.put(image, {"features": features}, key)
        return np.array([fresh[key] if key in fresh else self._kept(image, key) for key in keys])

    def _kept(self, image: Image, box: tuple[float, ...]) -> Vector:
        entry = self.shelf.fetch(image, lambda: {"features": self._describe(image, as_boxes(box))[0]}, box)
        return entry["features"]

    @cached_property
    def _network(self) -> "Network":
        from ada_gui.vision.paper.networks import load_network

        return load_network(self.recipe, self._progress)

    def _describe(self, image: Image, boxes: Boxes) -> Matrix:
        """Rounded to the cache's precision, so that a result never depends on what was cached."""
        from ada_gui.vision.paper import pooling

        shares = (boxes / [image.width, image.height, image.width, image.height]).clip(0, 1)
        if self.recipe.pooling == "crops":
            pixels = read_pixels(image)
            features = pooling.crop_features(
                self._network, pixels, shares, lambda: self._progress(self._step)
            )
            return features.astype(np.float16)

        def whole_map() -> Arrays:
            size = pooling.map_input_size(self._network, image.width, image.height, self.recipe.whole_patches)
            return {"map": pooling.feature_map(self._network, read_pixels(image, size))}

        plane = self.shelf.fetch(image, whole_map, "map")["map"]
        return pooling.pooled_features(self._network, plane, shares).astype(np.float16)


def _key(proposals: Boxes) -> str:
    """The boxes name their own entry, so that no change of source can pair them with other features."""
    return digest(proposals.tobytes())
