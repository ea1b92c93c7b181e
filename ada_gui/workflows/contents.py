"""What a dataset holds: its boxes by class and split, and the pictures that match a filter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import area
from ada_gui.core.dataset import Dataset
from ada_gui.core.splits import ROLES, split_role
from ada_gui.core.states import PictureState


@dataclass(frozen=True, eq=False)
class Contents:
    classes: tuple[str, ...]
    splits: tuple[str, ...]
    pictures: Indices
    """(1 + splits,): all of them, then each split's. Splits may overlap, so those need not add up."""
    boxes: Indices
    """(classes, 1 + splits), likewise."""
    bare_pictures: int
    """Those without a box."""


def contents(dataset: Dataset) -> Contents:
    annotations, size = dataset.annotations, len(dataset.images)
    roles = [*ROLES, None]
    splits = tuple(sorted(dataset.splits, key=lambda name: roles.index(split_role(name))))
    members = [
        np.ones(size, bool),
        *(np.bincount(dataset.splits[name], minlength=size) > 0 for name in splits),
    ]
    boxes = [
        np.bincount(annotations.label[each[annotations.image]], minlength=len(dataset.classes))
        for each in members
    ]
    bare = size - np.count_nonzero(np.bincount(annotations.image))
    pictures = np.array([each.sum() for each in members])
    return Contents(dataset.classes, splits, pictures, np.column_stack(boxes), int(bare))


@dataclass(frozen=True)
class PictureFilter:
    words: str = ""
    """Part of the name, in any case."""
    holding: str | None = None
    """A class."""
    bare: bool = False
    """Only those without a box."""
    split: str | None = None
    boxes: tuple[int, float] | None = None
    """The fewest and the most boxes, of the class and size wanted."""
    size: tuple[float, float] | None = None
    """It holds a box with the area of a square whose side is between these, in pixels."""
    state: PictureState | None = None

    def box_counts(self, dataset: Dataset) -> Indices:
        """Per picture, its boxes of the class and size wanted."""
        rows, counted = dataset.annotations, np.ones(len(dataset.annotations), bool)
        if self.holding is not None:
            counted &= rows.label == dataset.classes.index(self.holding)
        if self.size is not None:
            counted &= (self.size[0] ** 2 <= (areas := area(rows.boxes))) & (areas < self.size[1] ** 2)
        return np.bincount(rows.image[counted], minlength=len(dataset.images))

    def pictures(self, dataset: Dataset, folded_names: Sequence[str] = ()) -> Indices:
        """`folded_names` saves folding the pictures' names again for each letter that is typed."""
        kept = np.ones(len(dataset.images), bool)
        if self.bare or self.holding is not None or self.size or self.boxes:
            fewest, most = (0, 0) if self.bare else self.boxes or (1, np.inf)
            kept &= (fewest <= (counts := self.box_counts(dataset))) & (counts <= most)
        if self.state is not None:
            partly = ~dataset.complete & ~dataset.unlabelled
            kept &= {"done": dataset.complete, "not labelled yet": dataset.unlabelled}.get(self.state, partly)
        if self.split is not None:
            kept &= np.bincount(dataset.splits[self.split], minlength=len(kept)) > 0
        if words := self.words.strip().casefold():
            names = folded_names or [image.name.casefold() for image in dataset.images]
            kept &= np.array([words in name for name in names], bool)
        return np.flatnonzero(kept)
