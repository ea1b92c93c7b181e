"""Softmax regression on soft, area-weighted targets, and calibration, which is a small case of it."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ada_gui.core.arrays import Matrix, Vector

SMALLEST = 1e-7
"""Probabilities are raised to this before their logarithm is taken."""


def _minimise_cross_entropy(
    counts: Matrix,
    logits_of: Callable[[Vector], Matrix],
    gradient_of: Callable[[Matrix], Vector],
    start: Vector,
    l2: float,
) -> Vector:
    """The parameters of a linear model of `counts`, (n, classes) true areas, pulled towards `start`."""
    # Classes along the first axis make numpy's reductions run over whole rows, several times faster.
    shares = np.ascontiguousarray(counts.T / max(counts.sum(), 1e-9), np.float32)
    weights = shares.sum(axis=0)

    def objective(parameters: Vector) -> tuple[float, Vector]:
        logs = log_softmax(logits_of(parameters.astype(np.float32)), axis=0)
        shift = parameters - start
        loss = -(shares * logs).sum(dtype=np.float64) + l2 / 2 * shift @ shift
        return loss, gradient_of(np.exp(logs) * weights - shares) + l2 * shift

    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-6}).x


def fit_softmax(features: Matrix, counts: Matrix, l2: float = 1e-5) -> Matrix:
    """(features + 1, classes) weights, the last row being the bias."""
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    x = np.column_stack([(features - mean) / spread, np.ones(len(features))]).astype(np.float32)
    shape = (counts.shape[1], x.shape[1])
    found = _minimise_cross_entropy(
        counts,
        lambda p: p.reshape(shape) @ x.T,
        lambda slope: (slope @ x).ravel(),
        np.zeros(shape).ravel(),
        l2,
    ).reshape(shape)
    weights = found[:, :-1] / spread
    return np.vstack([weights.T, found[:, -1] - weights @ mean])


def predict_softmax(features: Matrix, weights: Matrix) -> Matrix:
    return softmax(features @ weights[:-1] + weights[-1], axis=1)


def fit_calibration(
    probabilities: Matrix, counts: Matrix, l2: float = 1e-3
) -> tuple[float, tuple[float, ...]]:
    """The scale and biases of the logits under which held-out true areas, (n, classes), are most likely."""
    logs = np.ascontiguousarray(np.log(probabilities.T.clip(SMALLEST)), np.float32)
    # A class that the held-out pictures happen to lack must not be ruled out everywhere.
    seen = (counts.sum(axis=0) > 0).astype(np.float32)
    found = _minimise_cross_entropy(
        counts,
        lambda p: p[0] * logs + (seen * p[1:])[:, None],
        lambda slope: np.r_[(slope * logs).sum(), seen * slope.sum(axis=1)],
        np.r_[1.0, np.zeros(len(logs))],
        l2,
    )
    return float(found[0].clip(0.05, 8)), tuple(found[1:].tolist())


def calibrated(probabilities: Matrix, scale: float, bias: Sequence[float]) -> Matrix:
    """The softmax of `scale * logits + bias` along the last axis. Without biases nothing changes."""
    if not bias:
        return probabilities
    odds = probabilities.astype(np.float32).clip(SMALLEST) ** np.float32(scale)
    odds *= np.exp(np.array(bias, np.float32))
    odds /= np.einsum("...k->...", odds)[..., None]
    return odds
