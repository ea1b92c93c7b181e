"""How likely is each real item to be bad? Learned by telling real items from decoys that are bad by design.

A small network gives z_k(x) = log p_k(x) / p_0(x) for each kind of error k. Decoys are drawn from the p_k.
Real items are drawn from the mixture pi_0 p_0 + sum pi_k p_k, so no item is taken to be right. The shares pi
are measured too: where only bad items can lie, real items are pi_k times as frequent as decoys. Bayes' rule
then gives probabilities that can be compared across kinds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.core.progress import Progress, Step, silent

HIDDEN = 24
PENALTY = 0.45
"""Times the root of the number of rows."""
ITERATIONS = 80
PRIOR_SHARE, PRIOR_ITEMS = 0.02, 20.0
"""Each kind's share is drawn towards this, with the weight of that many items."""
LEAST_SHARE = 0.004
"""No labelling is flawless, and a lone blatant error must not be talked down for being alone."""
PLAINEST = np.array([0.1, 0.2, 0.3, 0.45, 0.6, 0.8])
"""Shares of the decoys that may be so plainly bad that no sound item lies among them."""
GROUP_ITEMS = 100.0
"""A group's share is drawn towards the overall one, with the weight of that many items."""


@dataclass(frozen=True)
class Contrast:
    mean: Vector
    spread: Vector
    inner: Matrix
    outer: Matrix
    shares: Vector
    """(1 + kinds,) of the real items: sound first, then each kind of error."""

    def log_ratios(self, evidence: Matrix) -> Matrix:
        """(n, kinds) z."""
        return _forward(_standardised(evidence, self.mean, self.spread), self.inner, self.outer)[1]

    def posterior(self, evidence: Matrix) -> Matrix:
        """(n, 1 + kinds) probabilities: sound first, then each kind of error."""
        return softmax(_after_zero(self.log_ratios(evidence)) + np.log(self.shares + 1e-300), axis=1)


def _after_zero(columns: Matrix) -> Matrix:
    return np.concatenate([np.zeros_like(columns[..., :1]), columns], axis=-1)


def _standardised(evidence: Matrix, mean: Vector, spread: Vector) -> Matrix:
    return np.c_[((evidence - mean) / spread).clip(-5, 5), np.ones(len(evidence))].astype(np.float32)


def _forward(inputs: Matrix, inner: Matrix, outer: Matrix) -> tuple[Matrix, Matrix]:
    hidden = np.tanh(inputs @ inner)
    return hidden, hidden @ outer[:HIDDEN] + inputs @ outer[HIDDEN:]


def _source_cost(ratios: Matrix, source: Indices, shares: Vector) -> tuple[float, Matrix]:
    """How badly the log ratios tell each row's source, and the gradient of that."""
    rows = np.arange(len(source))
    # Sources run along the first axis, which numpy reduces far faster than a short last one.
    odds = np.exp(np.vstack([np.zeros(len(source)), ratios.T.clip(-60, 60)]))
    mixture = shares @ odds
    posterior = shares[1:, None] * odds[1:] / mixture
    odds[0] = mixture
    odds *= np.bincount(source, minlength=len(shares))[:, None]
    odds /= odds.sum(axis=0)
    total = -float(np.log(odds[source, rows]).sum())
    odds[source, rows] -= 1
    return total, (odds[1:] + odds[0] * posterior).T.astype(np.float32)


def _measured_shares(ratios: Matrix, source: Indices) -> Vector:
    real, shares = ratios[source == 0], np.zeros(ratios.shape[1])
    for kind in np.unique(source[source > 0]) - 1:
        # Only the kind that fits best counts, or an item that is bad in one way would be counted for all.
        own, decoys = (
            np.where(z.argmax(axis=1) == kind, z[:, kind], -1e9) for z in (real, ratios[source == kind + 1])
        )
        plainly_bad = (own[:, None] > np.quantile(decoys, 1 - PLAINEST)).sum(axis=0)
        # A wider net counts more surely, until it starts to catch the evidence's own blunders. That shows
        # as a count beyond what the narrower ones allow.
        counts = plainly_bad / PLAINEST
        allowed = np.minimum.accumulate((plainly_bad + 1 + (plainly_bad + 1) ** 0.5) / PLAINEST)
        among_decoys = counts[counts <= allowed][-1]
        shares[kind] = max(
            (among_decoys + PRIOR_SHARE * PRIOR_ITEMS) / (len(real) + PRIOR_ITEMS), LEAST_SHARE
        )
    shares *= min(1, 0.6 / shares.sum())
    return np.r_[1 - shares.sum(), shares]


def fit_contrast(
    evidence: Matrix, source: Indices, kinds: int, progress: Progress = silent, seed: int = 0
) -> Contrast:
    """`source` is 0 for a real item, and k for a decoy of kind k. A kind with no decoys is ruled out."""
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0) + 1e-3
    inputs, penalty = _standardised(evidence, mean, spread), PENALTY * len(source) ** 0.5
    width = inputs.shape[1]

    def unpack(flat: Vector) -> tuple[Matrix, Matrix]:
        inner, outer = np.split(flat.astype(np.float32), [width * HIDDEN])
        return inner.reshape(width, HIDDEN), outer.reshape(-1, kinds)

    def network_cost(flat: Vector, shares: Vector) -> tuple[float, Vector]:
        progress(Step("Weighing the evidence"))
        inner, outer = unpack(flat)
        hidden, ratios = _forward(inputs, inner, outer)
        total, slopes = _source_cost(ratios, source, shares)
        inner_slopes = inputs.T @ (slopes @ outer[:HIDDEN].T * (1 - hidden * hidden))
        gradient = np.r_[inner_slopes.ravel(), (hidden.T @ slopes).ravel(), (inputs.T @ slopes).ravel()]
        return total + penalty * flat @ flat / 2, gradient + penalty * flat

    flat = np.r_[
        np.random.default_rng(seed).normal(0, width**-0.5, width * HIDDEN), np.zeros((HIDDEN + width) * kinds)
    ]
    shares = np.r_[1 - kinds * PRIOR_SHARE, np.full(kinds, PRIOR_SHARE)]
    for _ in range(2):
        flat = minimize(network_cost, flat, (shares,), "L-BFGS-B", True, options={"maxiter": ITERATIONS}).x
        inner, outer = unpack(flat)
        ratios = _forward(inputs, inner, outer)[1]
        shares = _measured_shares(ratios, source)

    # The penalty that makes the ranking good also makes the ratios timid. A line for each kind undoes that.
    def line_cost(line: Vector) -> tuple[float, Vector]:
        total, slopes = _source_cost(ratios * line[:kinds] + line[kinds:], source, shares)
        drift = line - np.repeat([1, 0], kinds)
        return total + drift @ drift, np.r_[(slopes * ratios).sum(axis=0), slopes.sum(axis=0)] + 2 * drift

    slope, offset = np.split(
        minimize(line_cost, np.repeat([1.0, 0], kinds), method="L-BFGS-B", jac=True).x, 2
    )
    outer = outer * slope
    outer[-1] += offset
    return Contrast(mean, spread, inner, outer, shares)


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
