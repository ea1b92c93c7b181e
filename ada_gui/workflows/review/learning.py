"""Learning from the reviewer: a finding is likelier if those like it were corrected, and not kept.

A Gaussian process corrects the log odds of the audit's scores, so before any decision it changes nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.labels.findings import KINDS

MOST_DECISIONS, MOST_RANKED = 600, 4000
"""Which bound the time that a decision takes to sink in, however large the dataset."""
TREND, NEARNESS, KIND, CLASS, PICTURE, SLOPE = 2.0, 1.0, 0.5, 0.3, 0.2, 0.05
"""Prior variances of the correction, by what it is shared through."""


class Suspects(NamedTuple):
    """Findings, as the learner compares them."""

    score: Vector
    evidence: Matrix
    kind: Indices
    label: Indices
    image: Indices

    @property
    def odds(self) -> Vector:
        return logit(self.score.clip(1e-4, 0.995))


def _covariance(ours: Suspects, theirs: Suspects) -> Matrix:
    def same(one: Indices | Mask, other: Indices | Mask) -> Mask:
        return np.equal.outer(one, other)

    one, other, missing = ours.evidence.astype(float), theirs.evidence.astype(float), KINDS.index("missing")
    alike = TREND * one @ other.T + NEARNESS * np.exp(-cdist(one, other, "sqeuclidean") / 2)
    alike += KIND + SLOPE * np.outer(ours.odds, theirs.odds) + PICTURE * same(ours.image, theirs.image)
    # The evidence on a box and that on a bare object are different measures.
    alike *= same(ours.kind == missing, theirs.kind == missing)
    return alike + same(ours.kind, theirs.kind) * (KIND + CLASS * same(ours.label, theirs.label))


def learned_chances(decided: Suspects, wrong: Mask, undecided: Suspects) -> Vector:
    """The chance that each undecided finding is an error, given which of the decided ones were."""
    if not len(wrong):
        return undecided.score
    root = cholesky(_covariance(decided, decided) + 1e-3 * np.eye(len(wrong)), lower=True)

    def cost(weights: Vector) -> tuple[float, Vector]:
        odds = decided.odds + root @ weights
        total = (np.logaddexp(0, odds) - wrong * odds).sum() + weights @ weights / 2
        return total, root.T @ (expit(odds) - wrong) + weights

    weights = minimize(cost, np.zeros(len(wrong)), jac=True, method="L-BFGS-B").x
    return expit(undecided.odds + _covariance(undecided, decided) @ solve_triangular(root.T, weights))


class Lesson(NamedTuple):
    """What a queue's decisions have to teach, copied so that a thread can learn it."""

    decided: Suspects
    wrong: Mask
    undecided: Suspects
    positions: Indices
    """Of the undecided, in the queue."""

    def learn(self) -> Vector:
        return learned_chances(self.decided, self.wrong, self.undecided)
