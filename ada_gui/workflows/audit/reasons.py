"""Findings, with their reasons in plain words."""

from collections.abc import Iterator

import numpy as np

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.core.boxes import as_box, paired_iou, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.findings import KINDS, Finding
from ada_gui.workflows.audit.decoys import REAL
from ada_gui.workflows.audit.examination import Cases

SIDES = ("left", "top", "right", "bottom")
LIKELY = 0.2
"""Under this score a reason says that nothing seems wrong."""


def _misplacement(box: Vector, suggested: Vector, name: str) -> str:
    outward = (suggested - box) * [-1, -1, 1, 1]
    side = int(np.abs(outward / np.tile(sizes(box), 2)).argmax())
    fault = f"cuts off the {name}" if outward[side] > 0 else f"reaches past the {name}"
    overlap = float(paired_iou(box, suggested))
    return f"The box {fault} at the {SIDES[side]} by about {abs(outward[side]):.0f} px (IoU {overlap:.2f} with the suggestion)."


def annotation_findings(dataset: Dataset, cases: Cases, posterior: Matrix) -> Iterator[Finding]:
    for at in np.flatnonzero(cases.source == REAL).tolist():
        image, row, label, other = (
            int(c[at]) for c in (cases.image, cases.row, cases.label, cases.suggested_label)
        )
        box, suggested, name = dataset.annotations.boxes[row], cases.suggested_box[at], dataset.classes[label]
        misplaced, wrong_class, spurious = posterior[at, 1:].tolist()
        reason = (
            _misplacement(box, suggested, name)
            if misplaced >= LIKELY
            else f"The box seems to fit its {name}."
        )
        yield Finding("misplaced", misplaced, image, row, as_box(suggested), label, reason)
        reason = (
            f"Labelled {name}, but it looks like {dataset.classes[other]}."
            if wrong_class >= LIKELY
            else f"No other class fits clearly better than {name}."
        )
        yield Finding("wrong_class", wrong_class, image, row, as_box(box), other, reason)
        reason = f"No {name} can be seen here." if spurious >= LIKELY else "There seems to be an object here."
        yield Finding("spurious", spurious, image, row, as_box(box), label, reason)


def missing_findings(dataset: Dataset, cases: Cases, missing: Vector) -> Iterator[Finding]:
    for at in np.flatnonzero(cases.source == REAL).tolist():
        label, score = int(cases.label[at]), float(missing[at])
        reason = f"This {'looks like' if score >= LIKELY else 'might be'} {dataset.classes[label]}, and has no box."
        yield Finding(
            "missing", score, int(cases.image[at]), None, as_box(cases.suggested_box[at]), label, reason
        )


def unjudged_findings(dataset: Dataset, row: int, why: str) -> Iterator[Finding]:
    """Placeholders of score zero, so that a full listing has every annotation and says why it has no score."""
    annotations = dataset.annotations
    image, box, label = (
        int(annotations.image[row]),
        as_box(annotations.boxes[row]),
        int(annotations.label[row]),
    )
    for kind in KINDS[:3]:
        yield Finding(kind, 0.0, image, row, box, label, f"Not judged: {why}.")
