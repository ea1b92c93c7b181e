"""From evidence to probabilities, each from a judge that was fitted on the other folds."""

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.solver.contrast import fit_contrast, regroup
from ada_gui.workflows.audit.decoys import REAL
from ada_gui.workflows.audit.evidence import RECOGNITION_COLUMNS
from ada_gui.workflows.audit.examination import Cases

MOST_ROWS = 60_000
"""A judge has few weights, and learns nothing more from further rows."""
CLASS_PRIOR_ROWS = 10
TRUSTED_IOU = (0.5, 0.72)
"""A class's median IoU between suggestion and annotation, for no trust and for full trust."""


def _with_class_norms(cases: Cases, typical: Mask) -> Matrix:
    """The evidence, and what is usual for each claim's class: a hard class must not look like a wrong one."""
    traits = np.c_[cases.evidence[:, :RECOGNITION_COLUMNS], cases.shape]
    sums = np.zeros((cases.label.max() + 1, traits.shape[1]))
    np.add.at(sums, cases.label[typical], traits[typical])
    counts = np.bincount(cases.label[typical], minlength=len(sums))[:, None]
    usual = ((sums + CLASS_PRIOR_ROWS * traits.mean(axis=0)) / (counts + CLASS_PRIOR_ROWS))[cases.label]
    recognition, shape = np.split(usual, [RECOGNITION_COLUMNS], axis=1)
    return np.c_[cases.evidence, cases.shape, recognition, np.abs(cases.shape - shape)].astype(np.float32)


def _cross_fitted(
    evidence: Matrix, source: Indices, folds: Indices, kinds: int, progress: Progress
) -> Matrix:
    """(n, 1 + kinds) for the real rows; the decoys' rows stay as if sound."""
    posterior = np.eye(1 + kinds)[np.zeros(len(source), np.intp)]
    for fold in np.unique(folds):
        learning = np.random.default_rng(0).permutation(np.flatnonzero(folds != fold))[:MOST_ROWS]
        asked = (folds == fold) & (source == REAL)
        if (source[learning] == REAL).any() and (source[learning] != REAL).any():
            judge = fit_contrast(evidence[learning], source[learning], kinds, progress)
            posterior[asked] = judge.posterior(evidence[asked])
    return posterior


def judge_annotations(cases: Cases, fold_of_image: Indices, progress: Progress) -> Matrix:
    """(cases, 4): the chance that a real annotation is sound, misplaced, of the wrong class, or spurious."""
    evidence = _with_class_norms(cases, cases.source == REAL)
    return _cross_fitted(evidence, cases.source, fold_of_image[cases.image], 3, progress)


def judge_candidates(cases: Cases, fold_of_image: Indices, progress: Progress) -> Vector:
    """The probability that each candidate without an annotation should have one."""
    real = cases.source == REAL
    evidence = _with_class_norms(cases, ~real)
    missing = _cross_fitted(evidence, cases.source, fold_of_image[cases.image], 1, progress)[:, 1]
    if real.any():
        missing[real] = regroup(missing[real], cases.label[real])
    return missing


def class_trust(dataset: Dataset, cases: Cases) -> Vector:
    """A factor in 0..1 on each class's scores.

    To the judge, the model's own blunders look like bad labels. They are common where its suggestions mostly
    miss the annotations, so there its verdicts are scaled down.
    """
    real = cases.source == REAL
    agreement, labels = (
        paired_iou(cases.suggested_box[real], dataset.framed_boxes[cases.row[real]]),
        cases.label[real],
    )
    trust = np.ones(len(dataset.classes))
    for label in np.unique(labels):
        trust[label] = np.interp(np.median(agreement[labels == label]), TRUSTED_IOU, (0, 1))
    return trust
