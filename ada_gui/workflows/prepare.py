"""Fill the feature cache."""

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import FAST, Cost, Recipe
from ada_gui.workflows.levels import settled
from ada_gui.workflows.scenes import open_features

MOST_LOOKED_AT = 1000
"""Finding a picture in the cache means reading it, so a larger dataset is judged from an even sample."""


def readable_images(dataset: Dataset, recipe: Recipe, progress: Progress) -> list[int]:
    """Extract what the cache lacks. Returns the indices of the readable pictures, and reports the others."""
    readable = open_features(settled(recipe, dataset), progress).prepare(dataset.images, progress)
    if not readable:
        raise AdaError(
            f"{dataset.source}: none of its pictures can be read. Name their folder with --images."
        )
    return readable


def prepare(dataset: Dataset, recipe: Recipe = FAST, *, progress: Progress = silent) -> Dataset:
    """Fill the cache. Returns the dataset without its unreadable pictures."""
    readable = readable_images(dataset, recipe, progress)
    return dataset if len(readable) == len(dataset.images) else dataset.subset(readable)


def extraction_cost(dataset: Dataset, recipe: Recipe = FAST) -> Cost:
    """What `prepare` would take."""
    count = len(dataset.images)
    sample = np.linspace(0, count - 1, min(count, MOST_LOOKED_AT)).astype(int)
    cost = open_features(settled(recipe, dataset)).cost([dataset.images[index] for index in sample])
    return cost.times(count / max(len(sample), 1))
