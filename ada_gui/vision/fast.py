"""The fast recipe's `Features`. torch is imported only when something has to be computed."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ada_gui.core.arrays import Arrays
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Cost, Recipe, Weights
from ada_gui.vision.paper import Proposer
from ada_gui.vision.patch_store import PatchStore, patch_bytes

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber


class FastFeatures:
    def __init__(self, recipe: Recipe, progress: Progress = silent) -> None:
        self.recipe, self._progress, self._store = recipe, progress, PatchStore(recipe, progress)

    def is_cached(self, image: Image) -> bool:
        return self._store.is_cached(image)

    def cost(self, images: Sequence[Image]) -> Cost:
        absent = []
        for image in images:
            with suppress(ImageError):
                absent.append(sum(math.prod(tile.shape) for tile in self._store.absent_tiles(image)))
        if not (patches := sum(absent)):
            return Cost()
        from ada_gui.vision.patches import patch_seconds

        return Cost(
            sum(map(bool, absent)),
            patches * patch_bytes(self.recipe),
            patches * patch_seconds(self.recipe.backbone),
        )

    def prepare(self, images: Sequence[Image], progress: Progress) -> list[int]:
        if self.recipe.proposals == "file":
            Proposer(self.recipe).warn_of_unlisted(images, progress)
        return self._store.prepare(images, progress)

    def learn(self, dataset: Dataset, effort: float, seed: int, start: Weights) -> Arrays:
        from ada_gui.vision.lift.describer import learn_lift

        return learn_lift(dataset, self.recipe, effort, seed, self._progress, start)

    def describer(self, learned: Weights) -> "FastDescriber":
        from ada_gui.vision.lift.describer import FastDescriber

        return FastDescriber(self.recipe, learned, self._progress)
