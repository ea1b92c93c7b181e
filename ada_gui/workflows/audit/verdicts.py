"""From evidence to probabilities, each from a judge that was fitted on the other folds."""

import numpy as np

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.core.progress import Progress
from ada_gui.solver.contrast import fit_contrast, regroup
from ada_gui.workflows.audit.decoys import REAL
from ada_gui.workflows.audit.examination import Cases

MOST_ROWS = 60_000
"""A judge has few weights, and learns nothing more from further rows."""
CLASS_PRIOR_ROWS = 10


def _with_class_norms(cases: Cases, typical: Indices, columns: list[int]) -> Matrix:
    """The evidence, and what is usual for each claim's class: a hard class must not look like a wrong one."""
    chosen, labels = cases.evidence[:, columns], cases.label[typical]
    sums = np.zeros((cases.label.max() + 1, len(columns)))
    np.add.at(sums, labels, chosen[typical])
    counts = np.bincount(labels, minlength=len(sums))[:, None]
    usual = ((sums + CLASS_PRIOR_ROWS * chosen.mean(axis=0)) / (counts + CLASS_PRIOR_ROWS))[cases.label]
    return np.c_[cases.evidence, usual[:, :-2], np.abs(chosen - usual)[:, -2:]].astype(np.float32)


def _cross_fitted(
    evidence: Matrix, source: Indices, folds: Indices, kinds: int, weights: Vector, progress: Progress
) -> Matrix:
    """(n, 1 + kinds) for the real rows; the decoys' rows stay as if sound."""
    posterior = np.eye(1 + kinds)[np.zeros(len(source), np.intp)]
    for fold in np.unique(folds):
        learning = np.random.default_rng(0).permutation(np.flatnonzero(folds != fold))[:MOST_ROWS]
        asked = (folds == fold) & (source == REAL)
        if (source[learning] == REAL).any() and (source[learning] != REAL).any():
            judge = fit_contrast(evidence[learning], source[learning], kinds, weights[learning], progress)
            posterior[asked] = judge.posterior(evidence[asked])
    return posterior


def judge_annotations(cases: Cases, fold_of_image: Indices, progress: Progress) -> Matrix:
    """(cases, 4): the probability that a real annotation is sound, misplaced, of the wrong class, or spurious."""
    real = np.flatnonzero(cases.source == REAL)
    evidence = _with_class_norms(cases, real, NORMED)
    return _cross_fitted(
        evidence, cases.source, fold_of_image[cases.image], 3, np.ones(len(evidence)), progress
    )


def judge_candidates(cases: Cases, fold_of_image: Indices, soundness: Vector, progress: Progress) -> Vector:
    """The probability that each candidate without an annotation should have one."""
    real = cases.source == REAL
    evidence = _with_class_norms(cases, np.flatnonzero(~real), NORMED)
    weights = np.where(real, 1, soundness[cases.row])
    missing = _cross_fitted(evidence, cases.source, fold_of_image[cases.image], 1, weights, progress)[:, 1]
    if real.any():
        missing[real] = regroup(missing[real], cases.label[real])
    return missing


NORMED = [0, 14, 18, -2, -1]
