"""How likely is each real item to be bad? Learned by telling real items from decoys that are bad by design.

A small network gives z_k(x) = log p_k(x) / p_0(x) for each kind of error k. Decoys are drawn from the p_k. Real
items are drawn from the mixture pi_0 p_0 + sum pi_k p_k, whose shares are fitted along with the network, so no
error rate is assumed and no item is taken to be right. Bayes' rule then gives probabilities that can be compared
across kinds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.core.progress import Progress, Step, silent

HIDDEN = 24
PENALTY = 2.0
ITERATIONS = 120
PRIOR_SHARE, PRIOR_ITEMS = 0.02, 30.0
"""Each kind's share is drawn towards this, with the weight of that many items."""
GROUP_ITEMS = 100.0
"""A group's share is drawn towards the overall one, with the weight of that many items."""


@dataclass(frozen=True)
class Contrast:
    mean: Vector
    spread: Vector
    inner: Matrix
    outer: Matrix
    log_shares: Vector
    """(1 + kinds,) of the real items: sound first, then each kind of error."""

    def log_ratios(self, evidence: Matrix) -> Matrix:
        """(n, kinds) z."""
        return _forward(_standardised(evidence, self.mean, self.spread), self.inner, self.outer)[1]

    def posterior(self, evidence: Matrix) -> Matrix:
        """(n, 1 + kinds) probabilities: sound first, then each kind of error."""
        return softmax(_after_zero(self.log_ratios(evidence)) + self.log_shares, axis=1)


def _after_zero(columns: Matrix) -> Matrix:
    return np.concatenate([np.zeros_like(columns[..., :1]), columns], axis=-1)


def _standardised(evidence: Matrix, mean: Vector, spread: Vector) -> Matrix:
    return np.c_[((evidence - mean) / spread).clip(-5, 5), np.ones(len(evidence))].astype(np.float32)


def _forward(inputs: Matrix, inner: Matrix, outer: Matrix) -> tuple[Matrix, Matrix]:
    hidden = np.tanh(inputs @ inner)
    return hidden, hidden @ outer[:HIDDEN] + inputs @ outer[HIDDEN:]


def fit_contrast(
    evidence: Matrix, source: Indices, kinds: int, weights: Vector | None = None, progress: Progress = silent
) -> Contrast:
    """`source` is 0 for a real item, and k for a decoy of kind k. A kind with no decoys gets no probability."""
    weights = np.ones(len(source)) if weights is None else weights
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0) + 1e-3
    inputs, drawn = _standardised(evidence, mean, spread), np.eye(1 + kinds)[source]
    counts = weights @ drawn
    log_counts, impossible = np.log(counts + 1e-30), np.where(counts > 0, 0, -60.0)
    prior = PRIOR_ITEMS * np.r_[1 - PRIOR_SHARE * (counts[1:] > 0).sum(), PRIOR_SHARE * (counts[1:] > 0)]
    width = inputs.shape[1]

    def unpack(flat: Vector) -> tuple[Matrix, Matrix, Vector]:
        inner, outer = np.split(flat[:-kinds].astype(np.float32), [width * HIDDEN])
        log_shares = log_softmax(_after_zero(flat[-kinds:]) + impossible)
        return inner.reshape(width, HIDDEN), outer.reshape(-1, kinds), log_shares

    def cost(flat: Vector) -> tuple[float, Vector]:
        progress(Step("Weighing the evidence"))
        inner, outer, log_shares = unpack(flat)
        hidden, ratios = _forward(inputs, inner, outer)
        # Sources run along the first axis, which numpy reduces far faster than a short last one.
        odds = np.exp(np.vstack([np.zeros(len(ratios)), ratios.T.clip(-60, 60)]))
        shares = np.exp(log_shares)
        mixture = shares @ odds
        posterior = shares[:, None] * odds / mixture
        odds[0] = mixture
        odds *= np.exp(log_counts)[:, None]
        odds /= odds.sum(axis=0)
        excess = (odds - drawn.T) * weights
        slopes = (excess[1:] + excess[0] * posterior[1:]).T.astype(np.float32)
        inner_slopes = inputs.T @ (slopes @ outer[:HIDDEN].T * (1 - hidden * hidden))
        share_slopes = posterior @ excess[0] - shares * excess[0].sum() + shares * prior.sum() - prior
        network = flat[:-kinds]
        total = -weights @ np.log(odds[source, np.arange(len(source))]) - prior @ log_shares
        gradient = np.r_[inner_slopes.ravel(), (hidden.T @ slopes).ravel(), (inputs.T @ slopes).ravel()]
        return total + PENALTY * network @ network / 2, np.r_[gradient + PENALTY * network, share_slopes[1:]]

    start = np.r_[
        np.random.default_rng(0).normal(0, width**-0.5, width * HIDDEN),
        np.zeros((HIDDEN + width) * kinds),
        np.full(kinds, np.log(PRIOR_SHARE)),
    ]
    fitted = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x
    return Contrast(mean, spread, *unpack(fitted))


def regroup(probability: Vector, groups: Indices) -> Vector:
    """Probabilities of one kind of error, again, with a share of its own for each group (EM)."""
    overall = float(np.clip(probability.mean(), 1e-6, 1 - 1e-6))
    ratios = probability / (1 - probability + 1e-12) * (1 - overall) / overall
    for _ in range(30):
        shares = (np.bincount(groups, probability) + GROUP_ITEMS * overall) / (
            np.bincount(groups) + GROUP_ITEMS
        )
        odds = ratios * (shares / (1 - shares))[groups]
        probability = odds / (1 + odds)
    return probability
