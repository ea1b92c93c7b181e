"""Starting a lift from the starter model's, which already knows where objects end, whatever they are."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from scipy.fft import dctn

from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.model import Model, starter_model
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.recipe import DINOV2, DINOV2_DIGEST, Recipe
from ada_gui.core.resources import resource

STARTER_GLANCES = "starter-glances.npy"
SIDE = 12
SAME_PICTURE_BITS = 18
"""Of 144. A resized or re-encoded copy differs in a few bits, and another photo in about half."""


def glances(images: Sequence[Image], progress: Progress = silent) -> Iterator[np.ndarray]:
    """For each readable picture, the signs of its lowest frequencies, as packed bits."""
    for image in track(images, "Comparing with the starter's pictures", progress):
        with suppress(ImageError):  # Extraction reports it.
            grey = read_pixels(image, (4 * SIDE, 4 * SIDE)).mean(axis=2)
            yield np.packbits(dctn(grey)[:SIDE, :SIDE] > 0)


def head_start(dataset: Dataset, recipe: Recipe, progress: Progress = silent) -> Model | None:
    """The starter, unless it has other features or saw any of these pictures, which must stay unseen."""
    usual_weights = recipe.weights_digest == DINOV2_DIGEST or not recipe.weights
    if recipe.name != "fast" or recipe.backbone != DINOV2 or not usual_weights:
        return None
    seen = np.load(resource(STARTER_GLANCES))
    for bits in glances(dataset.images, progress):
        if np.bitwise_count(bits ^ seen).sum(axis=1).min() <= SAME_PICTURE_BITS:
            return None
    return starter_model()
