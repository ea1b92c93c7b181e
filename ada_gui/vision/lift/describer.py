"""The fast recipe: cached patch features, read through a lift that was fitted to the user's annotations."""

import numpy as np
import torch

from ada_gui.core.arrays import Arrays, Indices
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import AdaError
from ada_gui.core.levels import Part
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Recipe, Weights
from ada_gui.vision.device import best_device
from ada_gui.vision.lift.crops import Crops
from ada_gui.vision.lift.fitting import fit_lift
from ada_gui.vision.lift.network import Lift
from ada_gui.vision.lift.scene import DenseScene, class_columns
from ada_gui.vision.paper import Proposer
from ada_gui.vision.patch_store import PatchStore
from ada_gui.vision.threads import serial_blas_during

KEPT_BYTES = 800_000_000
"""Of tiles in memory while a lift is fitted."""


def as_tensors(weights: Weights) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(value).float() for name, value in weights.items()}


def crops_of(dataset: Dataset, recipe: Recipe, progress: Progress) -> Crops:
    crops = Crops(dataset, PatchStore(recipe, progress, KEPT_BYTES), progress)
    serial_blas_during(crops)
    return crops


def learn_lift(
    dataset: Dataset, recipe: Recipe, effort: float, seed: int, progress: Progress, start: Weights
) -> Arrays:
    """The weights of a lift fitted to every image and class of the dataset, from `start` if not empty."""
    lift = fit_lift(crops_of(dataset, recipe, progress), effort, seed, progress, as_tensors(start))
    return {name: value.cpu().numpy().astype(np.float16) for name, value in lift.state_dict().items()}


class FastDescriber:
    """A `Describer`."""

    def __init__(self, recipe: Recipe, weights: Weights, progress: Progress = silent) -> None:
        self.recipe, self._store = recipe, PatchStore(recipe, progress)
        self._proposer = None if recipe.proposals == "dense" else Proposer(recipe)
        try:
            with torch.device("meta"):
                lift = Lift(weights["stem.weight"].shape[1], len(weights["patch_classes.bias"]))
            lift.load_state_dict(as_tensors(weights), assign=True)
        except (KeyError, IndexError, RuntimeError) as error:
            raise AdaError("The model's lift is incomplete or damaged. Train the model again.") from error
        self._lift = lift.requires_grad_(False).to(best_device())
        self.columns: Indices | None = class_columns(lift.patch_classes.out_features)
        serial_blas_during(self)

    def scene(self, image: Image, part: Part | None = None) -> DenseScene:
        level = self.recipe.seen_at[part.level if part else 0]
        grid = level.grid(image)
        window = part.window if part else (0, 0, *grid)
        frame = np.array(window) * np.tile([image.width / grid[0], image.height / grid[1]], 2)
        given = self._proposer.propose(image) if self._proposer else None
        return DenseScene(
            self._lift, self._store.load(image, level, window), frame, given, level.core(image, window)
        )
