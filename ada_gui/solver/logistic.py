"""Logistic regression for detection scores, and its calibration."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector, group_rows
from ada_gui.core.progress import Progress, Step, silent


def fit_logistic(
    features: Matrix,
    labels: Indices,
    correct: Mask,
    classes: int,
    *,
    own_l2: float,
    shared_l2: float | None,
    progress: Progress = silent,
) -> Matrix:
    """(classes, v + 1) weights and biases. With `shared_l2`, each is a shared part plus the class's own."""
    order, starts = group_rows(labels, classes)
    rows = np.c_[features[order], np.ones(len(order), np.float32)]
    wanted, parts = correct[order], list(map(slice, starts[:-1], starts[1:]))
    penalty = np.r_[np.full(classes, own_l2), shared_l2 or 1.0][:, None] * np.ones(rows.shape[1])
    penalty[classes if shared_l2 else slice(None), -1] = 1e-3
    sharing = float(shared_l2 is not None)

    def cost(flat: Vector) -> tuple[float, Vector]:
        progress(Step("Fitting detection scores"))
        weights = flat.reshape(penalty.shape)
        total, gradient = float((penalty * weights**2).sum() / 2), penalty * weights
        for label, part in enumerate(parts):
            logits = (rows[part] @ (weights[label] + sharing * weights[-1]).astype(np.float32)).astype(
                np.float64
            )
            total += float((np.logaddexp(0, logits) - wanted[part] * logits).sum())
            pull = (expit(logits) - wanted[part]).astype(np.float32) @ rows[part]
            gradient[label] += pull
            gradient[-1] += sharing * pull
        return total, gradient.ravel()

    fitted = minimize(cost, np.zeros(penalty.size), jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    weights = fitted.reshape(penalty.shape)
    return weights[:-1] + sharing * weights[-1]


def calibration(logits: Vector, correct: Mask) -> tuple[float, float]:
    """Platt's (slope, offset), drawn towards (1, 0) so that a handful of examples changes little."""

    def cost(line: Vector) -> float:
        adjusted = line[0] * logits + line[1]
        return float(
            (np.logaddexp(0, adjusted) - correct * adjusted).sum() + 2 * (line[0] - 1) ** 2 + line[1] ** 2 / 2
        )

    slope, offset = minimize(cost, [1.0, 0.0], bounds=[(0.05, None), (None, None)]).x
    return float(slope), float(offset)
