"""A dataset's groups of copies and of frames, and which of them leak across its splits."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress, silent
from ada_gui.core.splits import ROLES, held_out_ranks, splits_named
from ada_gui.formats import stated_splits
from ada_gui.workflows.copies.disagreements import Disagreement, find_disagreements
from ada_gui.workflows.copies.links import Likenesses, Links, members


@dataclass(frozen=True, eq=False)
class Group:
    kind: Literal["copies", "frames"]
    """One picture and its altered copies; or a scene with several different pictures."""
    images: Indices
    """The one most worth keeping first: held out the most, then with the most boxes, then the largest."""
    roles: tuple[str, ...]
    """Which of train, val and test it has pictures in."""
    disagreements: tuple[Disagreement, ...] = ()

    @property
    def leaks(self) -> bool:
        return len(self.roles) > 1

    def __str__(self) -> str:
        return f"{len(self.images):,} {self.kind}"


@dataclass(frozen=True, eq=False)
class Duplicates:
    dataset: Dataset
    groups: list[Group]
    """Leaks first, copies before frames, and then those whose labels disagree."""

    def of_kind(self, kind: str) -> list[Group]:
        return [group for group in self.groups if group.kind == kind]

    def leaked(self, kind: str) -> Mask:
        """The held-out pictures whose group of this kind is also in a split that is less held out."""
        ranks = held_out_ranks(self.dataset.splits, len(self.dataset.images))
        leaked = np.zeros(len(ranks), bool)
        for group in self.of_kind(kind):
            if group.leaks:
                leaked[group.images] = ranks[group.images] > ROLES.index(group.roles[0])
        return leaked


def find_duplicates(dataset: Dataset, *, progress: Progress = silent) -> Duplicates:
    """Copies however they were altered, and apart from them, neighbouring frames."""
    dataset = replace(dataset, splits=dataset.splits or splits_named(stated_splits(dataset)))
    return duplicates_in(dataset, Links(dataset.images, progress).likenesses())


def duplicates_in(dataset: Dataset, likenesses: Likenesses) -> Duplicates:
    """The quick half, which follows the labels and the splits."""
    ranks = held_out_ranks(dataset.splits, len(dataset.images))
    boxes = np.bincount(dataset.annotations.image, minlength=len(ranks))
    pixels = dataset.image_sizes.prod(axis=1)

    def group(kind: Literal["copies", "frames"], images: Indices) -> Group:
        images = images[np.lexsort((-pixels[images], -boxes[images], -ranks[images]))]
        roles = tuple(ROLES[rank] for rank in np.unique(ranks[images]) if rank >= 0)
        differences = find_disagreements(dataset, images, likenesses.placements) if kind == "copies" else ()
        return Group(kind, images, roles, tuple(differences))

    groups = [group("copies", images) for images in members(likenesses.copies)]
    groups += [
        group("frames", each) for each in members(likenesses.scenes) if np.ptp(likenesses.copies[each])
    ]
    groups.sort(key=lambda each: (not each.leaks, each.kind, not each.disagreements, -len(each.images)))
    return Duplicates(dataset, groups)
