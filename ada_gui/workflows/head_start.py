"""Starting a lift from the starter model's, which already knows where objects end, whatever they are."""

from ada_gui.core.dataset import Dataset
from ada_gui.core.model import Model, starter_model
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Recipe
from ada_gui.workflows.copies.seen import shows_any, starter_signatures


def head_start(dataset: Dataset, recipe: Recipe, progress: Progress = silent) -> Model | None:
    """The starter, unless it has other features or saw any of these pictures, which must stay unseen."""
    if not recipe.has_usual_backbone:
        return None
    return None if shows_any(dataset.images, starter_signatures(), progress) else starter_model()
