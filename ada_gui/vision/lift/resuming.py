"""Going on with a lift's fit, on more pictures and perhaps other classes."""

import numpy as np
import torch

from ada_gui.core.arrays import Arrays, Indices
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.core.recipe import Recipe, Weights
from ada_gui.vision.lift.describer import as_tensors, crops_of
from ada_gui.vision.lift.fitting import fit_lift
from ada_gui.vision.lift.network import UNSEEN_LOGIT


def resume_lift(
    dataset: Dataset, recipe: Recipe, steps: int, start: Weights, rows: Indices, progress: Progress
) -> Arrays:
    """`rows` has, for each of the dataset's classes, its place among those of `start`, or -1."""
    weights = as_tensors(start)
    for name, value in weights.items():
        if "_classes." in name:
            blank = torch.full_like(value[:1], UNSEEN_LOGIT if name == "patch_classes.bias" else 0)
            own = np.r_[rows, len(value) - 1] if name.startswith("box") else rows  # Background comes last.
            weights[name] = torch.cat([value, blank])[own.tolist()]
    crops = crops_of(dataset, recipe, progress)
    lift = fit_lift(crops, 1.0, len(dataset.annotations), progress, weights, resume=steps)
    return {name: value.cpu().numpy() for name, value in lift.state_dict().items()}
