"""The surrogate gain, and what one flip does to it.

Superpixel i has area w_i, class probabilities q_i and label y_i. For class k,

    I_k = sum of w_i q_ik where y_i = k
    U_k = sum of w_i q_ik everywhere + sum of w_i (1 - q_ik) where y_i = k
    J_k = I_k / U_k

and the gain is the mean of J. The compiled functions share `totals`, a (3, classes) array of I, U and J.
"""

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.solver.compiling import compiled

MIN_GAIN = 1e-13
"""A flip must add more than this to the sum of J, so that rounding cannot make flips cycle."""


def as_problem(probabilities: ArrayLike, areas: ArrayLike | None) -> tuple[Matrix, Vector]:
    """Checked, contiguous (n, classes) float32 probabilities and (n,) areas, which are 1 by default."""
    q = np.ascontiguousarray(probabilities, np.float32)
    if q.ndim != 2 or not q.size:
        raise ValueError(f"probabilities must have shape (superpixels, classes), not {q.shape}")
    w = np.ones(len(q)) if areas is None else np.ascontiguousarray(areas, np.float64)
    if w.shape != q.shape[:1]:
        raise ValueError(f"areas must have shape {q.shape[:1]}, not {w.shape}")
    if not (q.min() >= 0 and q.max() <= 1):
        raise ValueError("probabilities must lie in 0..1")
    if not (w.min() >= 0 and 0 < w.sum() < np.inf):
        raise ValueError("areas must be finite, not negative and not all zero")
    return q, w


def expected_iou(probabilities: ArrayLike, labels: ArrayLike, areas: ArrayLike | None = None) -> Vector:
    """J for each class. With true class shares as the probabilities, it is the true IoU."""
    q, w = as_problem(probabilities, areas)
    y = np.ascontiguousarray(labels, np.intp)
    if y.shape != w.shape or y.min() < 0 or y.max() >= q.shape[1]:
        raise ValueError(f"labels must be {len(w)} class indices below {q.shape[1]}")
    return totals_of(q, w, y, class_masses(q, w))[2]


def surrogate_gain(probabilities: ArrayLike, labels: ArrayLike, areas: ArrayLike | None = None) -> float:
    return float(expected_iou(probabilities, labels, areas).mean())


@compiled()
def class_masses(q: Matrix, w: Vector) -> Vector:
    """Each class's expected area, plus a speck that keeps U above zero."""
    masses = np.full(q.shape[1], 1e-12 * w.sum())
    for i in range(len(q)):
        for k in range(q.shape[1]):
            masses[k] += w[i] * q[i, k]
    return masses


@compiled()
def totals_of(q: Matrix, w: Vector, labels: Indices, masses: Vector) -> Matrix:
    totals = np.zeros((3, q.shape[1]))
    totals[1] = masses
    for i in range(len(q)):
        k = labels[i]
        totals[0, k] += w[i] * q[i, k]
        totals[1, k] += w[i] * (1.0 - q[i, k])
    for k in range(q.shape[1]):
        totals[2, k] = totals[0, k] / totals[1, k]
    return totals


@compiled(error_model="numpy", inline="always")
def worth(totals: Matrix, k: int, probability: float, area: float) -> float:
    """The exact change in J_k, per unit of area, when that area joins class k; a negative area leaves it."""
    return ((1.0 + totals[2, k]) * probability - totals[2, k]) / (totals[1, k] + area * (1.0 - probability))


@compiled(error_model="numpy", inline="always")
def flip_gain(totals: Matrix, q: Matrix, w: Vector, labels: Indices, i: int, k: int) -> float:
    """What the sum of J gains if superpixel i, now in another class, takes class k."""
    return w[i] * (worth(totals, k, q[i, k], w[i]) - worth(totals, labels[i], q[i, labels[i]], -w[i]))


@compiled(error_model="numpy")
def flip(totals: Matrix, q: Matrix, w: Vector, labels: Indices, i: int, target: int) -> None:
    for k, area in ((labels[i], -w[i]), (target, w[i])):
        totals[0, k] += area * q[i, k]
        totals[1, k] += area * (1.0 - q[i, k])
        totals[2, k] = totals[0, k] / totals[1, k]
    labels[i] = target
