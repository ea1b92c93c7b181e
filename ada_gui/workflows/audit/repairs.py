"""Suggestions that are safe to accept. Where one is in doubt, the box is flagged and left as it is."""

from dataclasses import replace

import numpy as np

from ada_gui.core.arrays import Matrix, group_rows
from ada_gui.core.boxes import iou, nms, paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.workflows.audit.cases import AuditCases
from ada_gui.workflows.audit.decoys import MISPLACED, SPURIOUS, WRONG_CLASS

USUAL_SLIP = 0.3
"""How far a misplaced side is off, as a share of the box. A suggestion less sure than this is no help."""
FARTHEST_IOU = 0.2
"""A suggestion that overlaps its box less than this is about something else."""
KIN_IOU, DUPLICATE_IOU = 0.45, 0.7
"""Overlaps at which a box takes the object of an annotation of its own class, and of any class."""
CHUNK = 256


def safe_repairs(dataset: Dataset, cases: AuditCases, posterior: Matrix) -> tuple[AuditCases, Matrix]:
    """The real annotations' cases and verdicts, less the repairs that could do harm."""
    drawn, doubt = dataset.annotations.boxes[cases.row], np.exp(cases.evidence["suggestion's doubt"])
    moved = cases.suggested_box
    unsafe = (doubt > USUAL_SLIP) | (paired_iou(drawn, moved) < FARTHEST_IOU)
    repeated = np.zeros(len(drawn), bool)
    order, starts = group_rows(cases.image, len(dataset.images))
    for image in np.unique(cases.image).tolist():
        own, rows = order[starts[image] : starts[image + 1]], dataset.rows_of(image)
        rows = rows[~dataset.annotations.crowd[rows]]
        boxes, labels = dataset.annotations.boxes[rows], dataset.annotations.label[rows]
        for some in np.array_split(own, 1 + len(own) // CHUNK):
            others, kin = rows != cases.row[some, None], labels == cases.label[some, None]
            unsafe[some] |= (others & (iou(moved[some], boxes) > np.where(kin, KIN_IOU, DUPLICATE_IOU))).any(
                axis=1
            )
            relabelled = others & (labels == cases.suggested_label[some, None])
            repeated[some] = (relabelled & (iou(drawn[some], boxes) > DUPLICATE_IOU)).any(axis=1)
        # Of two boxes that would move onto one object, the likelier error gets it.
        own = own[~unsafe[own]]
        own = own[np.argsort(-posterior[own, MISPLACED], kind="stable")]
        unsafe[np.delete(own, nms(moved[own], -np.arange(len(own), dtype=float), DUPLICATE_IOU))] = True
    # Its object has a box of the right class already, so this one is not wrong but one too many.
    posterior = posterior.copy()
    posterior[repeated, SPURIOUS] += posterior[repeated, WRONG_CLASS]
    posterior[repeated, WRONG_CLASS] = 0
    safe = replace(
        cases,
        suggested_box=np.where(unsafe[:, None], drawn, moved),
        suggested_label=np.where(repeated, cases.label, cases.suggested_label),
    )
    return safe, posterior
