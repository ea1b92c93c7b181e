"""How good the proposals were on pictures that the user finished before they were learned from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Vector
from ada_gui.core.boxes import iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.words import count
from ada_gui.workflows.detecting import Found

RIGHT_IOU, NEAR_IOU = 0.7, 0.3
DRAW, FIX = 3, 1
"""Actions to draw or move a box, and to delete or relabel one."""
RECENT_PICTURES = 10
USUAL_THRESHOLD = 0.33
THRESHOLDS = np.linspace(0.15, 0.8, 27)
STUBBORNNESS = 60
"""Actions that a threshold must save, times the square of its distance from the usual one."""


def match(proposed: Found, boxes: Boxes) -> tuple[Indices, Vector]:
    """For each proposal, the box that it is about, or -1, and their IoU. The best overlaps pair off first."""
    overlaps = iou(proposed.boxes, boxes)
    partners, best = np.full(len(overlaps), -1), np.zeros(len(overlaps))
    ours, theirs = np.nonzero(overlaps >= NEAR_IOU)
    taken = np.zeros(len(boxes), bool)
    for pair in np.argsort(-overlaps[ours, theirs], kind="stable"):
        one, other = ours[pair], theirs[pair]
        if partners[one] < 0 and not taken[other]:
            partners[one], best[one], taken[other] = other, overlaps[one, other], True
    return partners, best


def savings(proposed: Found, boxes: Boxes, labels: Indices) -> Vector:
    """The actions that each proposal saves over drawing by hand. One that must be deleted costs."""
    partners, overlaps = match(proposed, boxes)
    misnamed = proposed.labels != np.append(labels, -1)[partners]
    return np.maximum(DRAW * (overlaps >= RIGHT_IOU) - FIX * misnamed, -FIX)


class Trial(NamedTuple):
    """One picture's proposals, faint ones too, beside its finished labels."""

    proposed: Found
    boxes: Boxes
    labels: Indices

    @classmethod
    def of(cls, proposed: Found, dataset: Dataset, index: int) -> "Trial":
        rows = dataset.rows_of(index)
        rows = rows[dataset.targets[rows]]
        return cls(proposed, dataset.framed_boxes[rows], dataset.annotations.label[rows])

    def savings(self, threshold: float) -> Vector:
        shown = self.proposed.take(np.flatnonzero(self.proposed.scores >= threshold))
        return savings(shown, self.boxes, self.labels)


class Quality(NamedTuple):
    pictures: int = 0
    boxes: int = 0
    right: int = 0
    """Proposals with the class of a finished box, and an IoU of 0.7 with it."""
    proposed: int = 0

    def __add__(self, other: "Quality") -> "Quality":  # type: ignore[override]
        return Quality(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    def __str__(self) -> str:
        if not self.boxes:
            return "Not measured yet: that takes a finished picture that it has not learned from."
        return (
            f"On the last {count(self.pictures, 'picture')}, before learning from "
            f"{'it' if self.pictures == 1 else 'them'}: {self.right:,} of {count(self.boxes, 'box')} right "
            f"({self.right / self.boxes:.0%}), and {count(self.proposed - self.right, 'proposal')} wrong."
        )


def quality_of(trial: Trial, threshold: float) -> Quality:
    saved = trial.savings(threshold)
    return Quality(1, len(trial.boxes), int((saved == DRAW).sum()), len(saved))


def best_threshold(trials: Sequence[Trial]) -> float:
    """The score from which proposing would have saved the most work."""
    saved = [sum(trial.savings(threshold).sum() for trial in trials) for threshold in THRESHOLDS]
    return float(THRESHOLDS[(saved - STUBBORNNESS * (THRESHOLDS - USUAL_THRESHOLD) ** 2).argmax()])
