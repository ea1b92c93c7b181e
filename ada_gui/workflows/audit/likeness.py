"""How much a box looks like other pictures' boxes of its class, in the backbone's own features.

The lift knows only what the dataset taught it: after raccoons alone, it takes a cat for one.
"""

from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress, track
from ada_gui.workflows.training_set import balanced_sample

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber

EXEMPLAR_IMAGES = 600
MOST_EXEMPLARS = 200
NEAREST = 3
"""Averaged, so that one mislabelled exemplar cannot vouch for a box."""


class Exemplars:
    def __init__(self, dataset: Dataset, describer: "FastDescriber", progress: Progress) -> None:
        looks: list[list[Vector]] = [[] for _ in dataset.classes]
        chosen = balanced_sample(dataset, np.arange(len(dataset.images)), EXEMPLAR_IMAGES, 0)
        for index in track(chosen, "Collecting exemplars", progress):
            rows = dataset.rows_of(index)[dataset.targets[dataset.rows_of(index)]]
            appearance = describer.scene(dataset.images[index]).appearance(dataset.framed_boxes[rows])
            for label, look in zip(dataset.annotations.label[rows], appearance, strict=True):
                looks[label].append(look)
        self._looks = [np.array(own[:: 1 + len(own) // MOST_EXEMPLARS]) for own in looks]

    def likeness(self, appearance: Matrix, labels: Indices) -> Vector:
        """Each box's cosine with the nearest exemplars of its class."""
        result = np.zeros(len(labels))
        for label in np.unique(labels):
            if len(self._looks[label]):
                cosines = appearance[labels == label] @ self._looks[label].T
                result[labels == label] = np.sort(cosines, axis=1)[:, -NEAREST:].mean(axis=1)
        return result
