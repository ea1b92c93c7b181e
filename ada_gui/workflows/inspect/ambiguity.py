"""How ambiguous every annotation of a dataset is."""

import numpy as np

from ada_gui import solver
from ada_gui.core.arrays import Vector
from ada_gui.core.boxes import sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.core.words import listed
from ada_gui.workflows.inspect.subject import Inspector, class_in
from ada_gui.workflows.prepare import prepare


def measure_ambiguity(model: Model, dataset: Dataset, *, progress: Progress = silent) -> Vector:
    """Per annotation, the expected loss at its game's equilibrium; NaN for crowds and empty boxes.

    A class that the model lacks is played as the closest that it has, with a warning.
    """
    annotations = dataset.annotations
    playable = ~annotations.crowd & (sizes(dataset.framed_boxes) > 0).all(axis=1)
    if not playable.any():
        raise AdaError(f"{dataset.source}: has no annotations, so there is no ambiguity to measure.")
    present = [dataset.classes[label] for label in np.unique(annotations.label[playable])]
    if unknown := [name for name in present if class_in(model, name) is None]:
        warn(
            progress,
            f"The model lacks {listed(unknown, 10)}, so the closest classes that it has stood in.",
        )
    images = np.unique(annotations.image[playable]).tolist()
    readable = set(prepare(dataset.subset(images), model.recipe, progress=progress).images)
    inspector, ambiguity = Inspector(model), np.full(len(annotations), np.nan)
    for image in track(
        [index for index in images if dataset.images[index] in readable], "Solving games", progress
    ):
        rows = dataset.rows_of(image)
        try:
            for row in rows[playable[rows]]:
                board = inspector.subject(dataset, image, row, guess=True).board()
                ambiguity[row] = solver.solve_game(board.boxes, board.potentials, model.loss).expected_loss
        except ImageError as error:
            warn(progress, str(error))
    return ambiguity
