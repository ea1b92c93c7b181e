"""Fill the feature cache."""

from contextlib import suppress

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.pinning import with_digest
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.vision import paper
from ada_gui.vision.patch_store import PatchStore, entry_bytes


def feature_store(recipe: Recipe, progress: Progress = silent) -> PatchStore | paper.PaperDescriber:
    """The part of a recipe that needs no training, which is the part that is cached."""
    return (paper.PaperDescriber if recipe.name == "paper" else PatchStore)(with_digest(recipe), progress)


def readable_images(dataset: Dataset, recipe: Recipe, progress: Progress) -> list[int]:
    """Extract what the cache lacks. Returns the indices of the readable pictures, and reports the others."""
    if recipe.name == "fast" and recipe.proposals == "file":  # The paper's store says this itself.
        paper.Proposer(recipe).warn_of_unlisted(dataset.images, progress)
    readable = feature_store(recipe, progress).prepare(dataset.images, progress)
    if not readable:
        raise AdaError(
            f"{dataset.source}: none of its pictures can be read. Name their folder with --images."
        )
    return readable


def prepare(dataset: Dataset, recipe: Recipe = FAST, *, progress: Progress = silent) -> Dataset:
    """Fill the cache. Returns the dataset without its unreadable pictures."""
    readable = readable_images(dataset, recipe, progress)
    return dataset if len(readable) == len(dataset.images) else dataset.subset(readable)


def cache_estimate(dataset: Dataset, recipe: Recipe = FAST) -> tuple[int, int]:
    """How many images `prepare` would extract, and about how many bytes that would add."""
    store, absent = feature_store(recipe), 0
    for image in dataset.images:
        with suppress(ImageError):
            absent += not store.is_cached(image)
    return absent, absent and absent * (paper.entry_bytes if recipe.name == "paper" else entry_bytes)(recipe)
