"""What patterns are found from, and what is made of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector, group_rows
from ada_gui.core.boxes import paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.pairs import Grouped, overlapping_pairs
from ada_gui.labels.findings import Finding, Pattern

TOUCHING_IOU = 0.3
MATCH_IOU = 0.5
ODDS_PER_IOU = 8.0


@dataclass(frozen=True, eq=False)
class Sightings:
    """Every object that a model saw in pictures that it had not learned from, labelled or not."""

    image: Indices
    label: Indices
    """-1 from a model that knows no classes."""
    boxes: Boxes
    score: Vector

    def take(self, rows: Indices | Mask) -> "Sightings":
        return Sightings(self.image[rows], self.label[rows], self.boxes[rows], self.score[rows])

    @cached_property
    def _by_image(self) -> tuple[Indices, Indices]:
        return group_rows(self.image, int(self.image.max(initial=0)) + 1)

    def rows_of(self, image: int) -> Indices:
        order, starts = self._by_image
        return order[starts[image] : starts[image + 1]] if image + 1 < len(starts) else order[:0]

    def closest(self, image: Indices, boxes: Boxes) -> tuple[Indices, Vector]:
        """For each of these boxes, the object that it overlaps most and their IoU; or -1 and zero."""
        return closest(Grouped(image, boxes), Grouped(self.image, self.boxes))


def closest(ours: Grouped, theirs: Grouped) -> tuple[Indices, Vector]:
    one, other = overlapping_pairs(ours, theirs, TOUCHING_IOU)
    overlaps = paired_iou(ours.boxes[one], theirs.boxes[other])
    best = best_of_each(one, overlaps)
    partner, overlap = np.full(len(ours.group), -1), np.zeros(len(ours.group))
    partner[one[best]], overlap[one[best]] = other[best], overlaps[best]
    return partner, overlap


def best_of_each(groups: Indices, values: Vector) -> Indices:
    """The row of the highest value in each group."""
    order = np.argsort(-values, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]


def fit_odds(seen: Sightings, image: Indices, boxes: Boxes) -> Vector:
    """Log odds, up to a constant, that each box was drawn for the picture, from how it lies on an object."""
    return ODDS_PER_IOU * (seen.closest(image, boxes)[1] - TOUCHING_IOU).clip(0)


def ranks(scores: Vector, among: Vector) -> Vector:
    """For each score, the share of the others that are no higher."""
    return np.searchsorted(np.sort(among), scores, "right") / max(len(among), 1)


def rows_on(dataset: Dataset, pictures: Indices) -> Indices:
    return np.flatnonzero(np.isin(dataset.annotations.image, pictures))


class Discovery(NamedTuple):
    pattern: Pattern | None
    """None for findings that stand alone."""
    members: list[Finding]
    """Each has its part of the repair."""
