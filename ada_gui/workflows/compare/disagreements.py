"""Pairing the boxes of two label sets, and putting their differences into findings."""

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.boxes import area, as_box, paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.labels.findings import Finding
from ada_gui.labels.identity import LabelledBoxes


def match(ours: LabelledBoxes, theirs: LabelledBoxes) -> tuple[Indices, Vector]:
    """For each of our boxes, its partner or -1, and their IoU."""
    from ada_gui.solver.pairing import pair_boxes  # numba is slow to import

    partners = pair_boxes((ours.image, ours.label, ours.boxes), (theirs.image, theirs.label, theirs.boxes))
    return partners, paired_iou(ours.boxes, np.vstack([theirs.boxes, np.zeros(4)])[partners])


def paired_findings(
    rows: Indices,
    ours: LabelledBoxes,
    theirs: LabelledBoxes,
    partner: Indices,
    overlap: Vector,
    classes: tuple[str, ...],
    other: str,
    iou: float,
) -> list[Finding]:
    """A score is the size of a disagreement. Agreement ends at 0.5, so a lower threshold shows finer ones."""
    gaps = np.where(
        overlap >= iou, np.interp(overlap, [iou, 1], [0.499, 0]), np.interp(overlap, [0, iou], [1, 0.5])
    )
    findings = []
    for index in np.flatnonzero(partner >= 0).tolist():
        row, image, shared = int(rows[index]), int(ours.image[index]), float(overlap[index])
        label, box = int(theirs.label[partner[index]]), as_box(theirs.boxes[partner[index]])
        if label != ours.label[index]:
            reason = (
                f"{other} calls this {classes[label]}, not {classes[ours.label[index]]} (IoU {shared:.2f})."
            )
            findings.append(Finding("wrong_class", 0.5 + shared / 2, image, row, box, label, reason))
        elif shared < 0.995 or shared < iou:
            reason = f"{other} draws this {classes[label]} differently (IoU {shared:.2f})."
            findings.append(Finding("misplaced", float(gaps[index]), image, row, box, label, reason))
    return findings


def unpaired_findings(
    first: Dataset, marks: LabelledBoxes, rows: Indices | None, classes: tuple[str, ...], other: str
) -> list[Finding]:
    """Our boxes if `rows` says which, otherwise theirs. A larger object is a larger disagreement."""
    share = area(marks.boxes) / first.image_sizes[marks.image].prod(axis=1).clip(1)
    scores = 0.6 + 0.4 * np.sqrt(share.clip(0, 1))
    findings = []
    for index, (image, label, box) in enumerate(zip(*(column.tolist() for column in marks), strict=True)):
        score, name = float(scores[index]), classes[label]
        if rows is None:
            reason = f"Only {other} has this {name} box."
            findings.append(Finding("missing", score, image, None, as_box(box), label, reason))
        else:
            reason = f"{other} has no {name} box here."
            findings.append(Finding("spurious", score, image, int(rows[index]), as_box(box), label, reason))
    return findings
