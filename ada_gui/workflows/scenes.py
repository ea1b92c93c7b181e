"""From a recipe or a model to the describer that turns pictures into scenes."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Describer, Recipe
from ada_gui.vision.paper import PaperDescriber


def open_describer(
    recipe: Recipe, lift: Mapping[str, NDArray[Any]], progress: Progress = silent
) -> Describer:
    if recipe.name == "paper":
        return PaperDescriber(recipe, progress)
    from ada_gui.vision.lift.describer import FastDescriber

    return FastDescriber(recipe, lift, progress)


def describer_of(model: Model, progress: Progress = silent) -> Describer:
    """The features that a model was trained on, and no others."""
    return open_describer(model.recipe, model.lift, progress)
