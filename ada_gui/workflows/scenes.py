"""From a recipe to its features, and from a picture to its scenes."""

from collections.abc import Iterator

import numpy as np

from ada_gui.core.arrays import Boxes, Indices
from ada_gui.core.dataset import Image
from ada_gui.core.levels import Cut, Part
from ada_gui.core.model import Model
from ada_gui.core.pinning import with_digest
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Describer, Features, Recipe
from ada_gui.vision.fast import FastFeatures
from ada_gui.vision.paper import PaperDescriber


def open_features(recipe: Recipe, progress: Progress = silent) -> Features:
    """The one place where workflows tell the recipes apart."""
    recipe = with_digest(recipe)
    if recipe.name == "paper":
        return PaperDescriber(recipe, progress)
    return FastFeatures(recipe, progress)


def describer_of(model: Model, progress: Progress = silent) -> Describer:
    """The features that a model was trained on, and no others."""
    return open_features(model.recipe, progress).describer(model.lift)


def parts_holding(recipe: Recipe, image: Image, boxes: Boxes) -> Iterator[tuple[Part, Indices]]:
    """The parts of a picture in which these boxes are best seen, each with the positions of its boxes."""
    cut = Cut(recipe.seen_at, image)
    owners = cut.owners(boxes)
    for owner in np.unique(owners).tolist():
        own = np.flatnonzero(owners == owner)
        yield cut.around(owner, boxes[own]), own
