"""What the user picks for an experiment."""

from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.cache import file_digest
from ada_gui.core.errors import BadArgument
from ada_gui.core.recipe import FAST, PAPER, Recipe

PAPER_BACKBONES = (PAPER.backbone, "alexnet", "resnet101")


@dataclass(frozen=True)
class ExperimentOptions:
    classes: tuple[str, ...] | None = None
    """By default, all that have boxes in both the training and the test images."""
    train_images: int | None = None
    """At most this many, the validation images included."""
    test_images: int | None = None
    recipe: Recipe = FAST
    backbones: tuple[str, ...] = ()
    """For Table 6, in place of the recipe's own. `NAME=FILE` takes the weights from a file."""
    l2_grid: tuple[float, ...] = (1e-4, 1e-3, 1e-2, 1e-1)
    """Every method's tuning budget."""
    passes: int = 8
    effort: float = 1.0
    """fast: a factor on how long the lift is fitted."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, sound, expected in (
            ("train_images", self.train_images is None or self.train_images >= 4, "at least 4"),
            ("test_images", self.test_images is None or self.test_images >= 2, "at least 2"),
            ("l2_grid", self.l2_grid and all(0 < l2 < np.inf for l2 in self.l2_grid), "numbers above 0"),
            ("seed", self.seed >= 0, "0 or more"),
        ):
            if not sound:
                raise BadArgument(f"{name} is {getattr(self, name)}; it must be {expected}.")

    def recipe_for(self, backbone: str) -> Recipe:
        """The recipe with one of `backbones`."""
        name, _, file = backbone.removeprefix("timm/").partition("=")
        if name == self.recipe.backbone and not file:
            return self.recipe
        return replace(
            self.recipe,
            backbone=name,
            weights=file or None,
            weights_digest=file_digest(file) if file else None,
        )
