"""Tying a recipe to its weights, so that a model notices when their file has changed."""

import os
from dataclasses import replace

from ada_gui.core.cache import file_digest
from ada_gui.core.recipe import Recipe


def with_digest(recipe: Recipe) -> Recipe:
    """Pin a recipe to the bytes of its weights file, which takes reading them. A pinned one is left."""
    if not recipe.weights or recipe.weights_digest:
        return recipe
    return replace(
        recipe, weights=os.path.abspath(recipe.weights), weights_digest=file_digest(recipe.weights)
    )
