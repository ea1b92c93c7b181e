"""Findings, with their reasons in plain words."""

from collections.abc import Iterator

import numpy as np

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.core.boxes import as_box, paired_iou, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.labels.findings import KINDS, Finding
from ada_gui.workflows.audit.cases import AuditCases
from ada_gui.workflows.audit.decoys import REAL

SIDES = ("left", "top", "right", "bottom")
LIKELY = 0.2
"""Under this score a reason says that the error is unlikely."""


def _hedged(reason: str, score: float) -> str:
    return reason if score >= LIKELY else f"Unlikely. If anything, {reason[0].lower()}{reason[1:]}"


def _misplacement(box: Vector, suggested: Vector, name: str) -> str:
    if (suggested == box).all():
        return f"The box does not seem to fit the {name}, but where it belongs is in doubt."
    outward = (suggested - box) * [-1, -1, 1, 1]
    side = int(np.abs(outward / np.tile(sizes(box), 2)).argmax())
    verb = "cut off" if outward[side] > 0 else "reach past"
    pixels = max(abs(outward[side]), 1)
    return (
        f"The box seems to {verb} the {name} at the {SIDES[side]} "
        f"by about {pixels:.0f} px (IoU {paired_iou(box, suggested):.2f} with the suggestion)."
    )


def annotation_findings(dataset: Dataset, cases: AuditCases, posterior: Matrix) -> Iterator[Finding]:
    """From the cases that are real annotations."""
    for at in range(len(cases.row)):
        row, label, other = int(cases.row[at]), int(cases.label[at]), int(cases.suggested_label[at])
        box, moved, name = dataset.annotations.boxes[row], cases.suggested_box[at], dataset.classes[label]
        # The likeliest kind carries the whole chance that the box is wrong, even if the kind is in doubt.
        chances = posterior[at, 1:]
        scores = (chances * chances.sum() / (chances.max() + 1e-300)).clip(0, 1).tolist()
        repairs = ((moved, label), (box, other), (box, label))
        instead = "something else" if other == label else dataset.classes[other]
        reasons = (
            _misplacement(box, moved, name),
            f"Labelled {name}, but it looks like {instead}.",
            f"The model finds no {name} here.",
        )
        for kind, score, (to_box, to_label), reason in zip(KINDS[:3], scores, repairs, reasons, strict=True):
            yield Finding(
                kind, score, int(cases.image[at]), row, as_box(to_box), to_label, _hedged(reason, score)
            )


def missing_findings(dataset: Dataset, cases: AuditCases, missing: Vector) -> Iterator[Finding]:
    for at in np.flatnonzero(cases.source == REAL).tolist():
        label, score, box = int(cases.label[at]), float(missing[at]), as_box(cases.suggested_box[at])
        verb = "seems to" if score >= LIKELY else "may"
        reason = f"The {dataset.classes[label]} that {verb} be here has no box."
        yield Finding("missing", score, int(cases.image[at]), None, box, label, reason)


def unjudged_findings(dataset: Dataset, row: int, why: str) -> Iterator[Finding]:
    """Findings of score zero, so that a full listing has every annotation and says why it was left."""
    annotations = dataset.annotations
    image, box, label = (
        int(annotations.image[row]),
        as_box(annotations.boxes[row]),
        int(annotations.label[row]),
    )
    for kind in KINDS[:3]:
        yield Finding(kind, 0.0, image, row, box, label, f"Not judged: {why}.")
