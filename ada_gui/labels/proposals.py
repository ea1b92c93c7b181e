"""Boxes that are proposed, and the decisions that make labels of them or turn them down."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ada_gui.core.boxes import Box, as_boxes, iou
from ada_gui.core.dataset import Dataset
from ada_gui.labels.decisions import ACCEPTED, CORRECTED, IN_BULK, REJECTED, Changes, Decision, Target
from ada_gui.labels.editing import add_boxes
from ada_gui.labels.findings import Findings

if TYPE_CHECKING:
    from ada_gui.labels.review import Review

SAME_OBJECT_IOU = 0.5
_UNTOUCHED = {
    ACCEPTED: "It is a proposal, accepted as it was.",
    IN_BULK: "It is a proposal, accepted in bulk.",
}


class Proposal(NamedTuple):
    name: str
    box: Box
    score: float


def unanswered(proposals: Sequence[Proposal], answers: Iterable[Box]) -> list[Proposal]:
    """Those that cover another object than any of these boxes."""
    overlaps = iou(as_boxes([each.box for each in proposals]), as_boxes(list(answers)))
    repeated = overlaps.max(axis=1, initial=0) >= SAME_OBJECT_IOU
    return [each for each, repeats in zip(proposals, repeated, strict=True) if not repeats]


def answered_places(review: "Review") -> dict[int, list[Box]]:
    """By image of the source, where boxes were turned down, or where those that were added first stood."""
    places: dict[int, list[Box]] = {}
    for key, new in list(review.targets.new_boxes.items()):
        if Target("box", key) in review.decisions:
            places.setdefault(new.image, []).append(new.box)
    return places


def accept(review: "Review", image: int, proposals: Sequence[Proposal], origin: str = ACCEPTED) -> Changes:
    return add_boxes(
        review, image, (each.box for each in proposals), (each.name for each in proposals), origin
    )


def correct(review: "Review", image: int, changed: Mapping[Proposal, Proposal]) -> Changes:
    """The decision stays with the place that was proposed, which is therefore not proposed again."""
    targets = accept(review, image, list(changed))
    return {
        target: Decision("add", now.name, now.box, finding=CORRECTED)
        for target, now in zip(targets, changed.values(), strict=True)
    }


def reject(review: "Review", image: int, proposals: Sequence[Proposal]) -> Changes:
    return dict.fromkeys(accept(review, image, proposals), Decision("keep", finding=REJECTED))


def with_origins(review: "Review", findings: Findings) -> Findings:
    """An audit of the working labels, told which of their boxes a model drew.

    The audit's model is much like the one that proposed them, so its agreement with a box that nobody has
    looked at vouches for nothing: such a box does not count as judged.
    """
    annotations, reasons = review.working.annotations, findings.reason.copy()
    judged = None if findings.judged is None else findings.judged.copy()
    for origin, words in _UNTOUCHED.items():
        keys = [t.at for t, each in review.decisions.items() if t.type == "box" and each.finding == origin]
        rows = np.flatnonzero(np.isin(annotations.keys, keys))
        reasons[np.isin(findings.annotation, rows)] += f" {words}"
        if origin == IN_BULK and judged is not None:
            judged[rows] = False
    return replace(findings, reason=reasons, judged=judged)


def looked_at(review: "Review") -> Dataset:
    """The working labels without the pictures that were accepted in bulk, which would flatter a model."""
    bulk = [
        t.at for t, decision in review.decisions.items() if t.type == "state" and decision.finding == IN_BULK
    ]
    return review.working.subset(np.flatnonzero(~np.isin(review.pictures, bulk))) if bulk else review.working
