"""How much a box looks like other pictures' boxes of each class, in the backbone's own features.

It takes no training, so a class of three boxes is checked against its fellows. And a lift knows only what the
dataset taught it: after raccoons alone, it takes a cat for one.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, track
from ada_gui.workflows.scenes import parts_holding

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber

MOST_EXEMPLARS = 200
NEAREST = 3
"""Averaged, so that one mislabelled exemplar cannot vouch for a box."""


class Exemplars:
    def __init__(
        self, dataset: Dataset, usable: Mask, groups: Indices, describer: "FastDescriber", progress: Progress
    ) -> None:
        """`groups` numbers the pictures so that copies are equal. A box is never compared within its own."""
        rng, annotations, chosen = np.random.default_rng(0), dataset.annotations, np.zeros(len(usable), bool)
        # Going by picture lets a large dataset be served by a few of them.
        order = np.argsort(rng.permutation(len(dataset.images))[annotations.image], kind="stable")
        for label in np.unique(annotations.label[usable]):
            own = order[(usable & (annotations.label == label))[order]][: 4 * MOST_EXEMPLARS]
            chosen[rng.permutation(own)[:MOST_EXEMPLARS]] = True
        described, vectors = [], []
        for index in track(np.unique(annotations.image[chosen]).tolist(), "Collecting exemplars", progress):
            image, rows = dataset.images[index], dataset.rows_of(index)[chosen[dataset.rows_of(index)]]
            with suppress(ImageError):  # Its examination reports it.
                for part, own in parts_holding(describer.recipe, image, dataset.framed_boxes[rows]):
                    vectors.append(describer.scene(image, part).appearance(dataset.framed_boxes[rows[own]]))
                    described.append(rows[own])
        rows, self._vectors = np.concatenate(described), np.concatenate(vectors)
        self._groups, self._group_of = groups[annotations.image[rows]], groups
        self._members = [
            np.flatnonzero(annotations.label[rows] == label) for label in range(len(dataset.classes))
        ]

    def fellows(self, image: int) -> Indices:
        """How many exemplars each class has in other pictures."""
        elsewhere = self._groups != self._group_of[image]
        return np.array([elsewhere[members].sum() for members in self._members])

    def likeness(self, appearance: Matrix, image: int) -> Matrix:
        """(n, classes) each box's cosine with the nearest exemplars of each class; zero if it has none."""
        cosines, elsewhere = appearance @ self._vectors.T, self._groups != self._group_of[image]
        result = np.zeros((len(appearance), len(self._members)))
        for label, members in enumerate(self._members):
            if len(others := members[elsewhere[members]]):
                nearest = min(NEAREST, (len(others) + 1) // 2)
                result[:, label] = np.partition(cosines[:, others], -nearest)[:, -nearest:].mean(axis=1)
        return result
