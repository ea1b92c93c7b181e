"""Which picture to label next."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.recipe import Recipe
from ada_gui.vision.patch_store import PatchStore

GIST = Recipe(patches=120)
MOST_CONSIDERED = 500

Gists = Mapping[Image, Vector | None]
"""What each picture shows, as one vector; None if it cannot be read."""


def gists_of(images: Sequence[Image], progress: Progress = silent) -> Gists:
    store = PatchStore(GIST, progress)
    gists: dict[Image, Vector | None] = dict.fromkeys(images)
    for image in track(images, "Comparing the pictures", progress):
        with suppress(ImageError):
            gists[image] = store.load(image).mean(axis=(0, 1))
    return gists


def considered(dataset: Dataset) -> Indices:
    """A seeded sample of the finished pictures and of the rest, mixed so that any first few will serve."""
    order = np.random.default_rng(0).permutation(len(dataset.images))
    finished = dataset.complete[order]
    return order[np.where(finished, finished.cumsum(), (~finished).cumsum()) <= MOST_CONSIDERED]


def most_instructive(dataset: Dataset, gists: Gists, but: Sequence[int] = ()) -> int | None:
    """The unfinished picture that stands best for all those that no finished one resembles.

    A near copy of a finished picture adds nothing, and so comes last. `but` are taken as finished.
    """
    finished = dataset.complete.copy()
    finished[list(but)] = True
    sample = np.union1d(considered(dataset), np.array(but, np.intp))
    known = np.array([at for at in sample.tolist() if gists.get(dataset.images[at]) is not None], np.intp)
    if finished[known].all():
        return None if finished.all() else int(finished.argmin())
    vectors = np.array([gists[dataset.images[at]] for at in known])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    waiting = vectors[~finished[known]]
    covered = (vectors[finished[known]] @ waiting.T).max(axis=0, initial=0)
    gains = (waiting @ waiting.T - covered).clip(0).sum(axis=1)
    return int(known[~finished[known]][gains.argmax()])
