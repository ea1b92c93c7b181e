"""A dataset cut down to some of its classes."""

from dataclasses import replace

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Dataset


def positions(kept: Indices, count: int) -> Indices:
    """For each of `count` indices, its place among the kept ones, or -1."""
    position = np.full(count, -1)
    position[kept] = np.arange(len(kept))
    return position


def with_classes(dataset: Dataset, labels: Indices) -> Dataset:
    """The same images, with the annotations of these classes alone."""
    label = positions(labels, len(dataset.classes))[dataset.annotations.label]
    return replace(
        dataset,
        classes=tuple(dataset.classes[index] for index in labels),
        class_ids=tuple(dataset.class_ids[index] for index in labels),
        annotations=replace(dataset.annotations, label=label).take(label >= 0),
    )
