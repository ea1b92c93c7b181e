"""A distribution over boxes for each annotation: the adversary's, as training labels."""

from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Vector, freeze_arrays
from ada_gui.core.dataset import Dataset


@dataclass(frozen=True, eq=False)
class BoxDistribution:
    dataset: Dataset
    starts: Indices
    """(annotations + 1,): annotation r owns the rows from `starts[r]` to `starts[r + 1]`, at least one."""
    boxes: Boxes
    weights: Vector
    """They sum to one for each annotation."""

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @property
    def owners(self) -> Indices:
        """The annotation of each box."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def draw(self, rows: Indices, rng: np.random.Generator) -> Boxes:
        """One box for each of these annotations."""
        chosen = [
            start + np.searchsorted(self.weights[start : end - 1].cumsum(), luck, side="right")
            for start, end, luck in zip(
                self.starts[rows], self.starts[rows + 1], rng.random(len(rows)), strict=True
            )
        ]
        return self.boxes[np.array(chosen, np.intp)]

    def sample(self, rng: np.random.Generator) -> Dataset:
        """The dataset with every annotation's box drawn afresh."""
        annotations = self.dataset.annotations
        drawn = self.draw(np.arange(len(annotations)), rng)
        return replace(self.dataset, annotations=replace(annotations, boxes=drawn))
