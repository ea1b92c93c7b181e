"""A local optimum of the surrogate in a few passes: a linear rule to get close, then exact flips."""

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.solver.compiling import compiled
from ada_gui.solver.segment.surrogate import MIN_GAIN, class_masses, flip, totals_of, worth

SAMPLE = 1 << 15
"""How many superpixels the linear rule is first worked out on."""
RULE_ROUNDS = 12
CLOSE = 0.03
"""A superpixel whose label holds by less than this, in units of probability, is watched between passes."""


def apply_rule(q: Matrix, totals: Matrix) -> Indices:
    """argmax of ((1 + J) q - J) / U: the best labels for superpixels too small to move the totals."""
    _, union, iou = totals
    return _linear_argmax(q, (1 + iou) / union, iou / union)


def settle_rule(q: Matrix, w: Vector, labels: Indices) -> Matrix:
    """The totals at which the rule does best on a sample. The iteration can cycle, so the best is kept."""
    if len(q) > SAMPLE:
        # Drawn by area, with equal weights, so that a few huge superpixels cannot be missed.
        marks = (np.arange(SAMPLE) + np.random.default_rng(0).random(SAMPLE)) * (w.sum() / SAMPLE)
        rows = np.searchsorted(np.cumsum(w), marks).clip(max=len(q) - 1)
        q, w, labels = q[rows], np.ones(SAMPLE), labels[rows]
    masses = class_masses(q, w)
    best = totals = totals_of(q, w, labels, masses)
    for _ in range(RULE_ROUNDS):
        totals = totals_of(q, w, apply_rule(q, totals), masses)
        if 0 <= totals[2].sum() - best[2].sum() < 1e-7:
            break
        best = max(best, totals, key=lambda candidate: candidate[2].sum())
    return best


def ascend(q: Matrix, w: Vector, labels: Indices, totals: Matrix) -> None:
    """Flip, in place, until no single flip gains. Between full passes only the close calls are visited."""
    close = np.empty(len(q), np.bool_)
    while _sweep(totals, q, w, labels, close):
        watched = np.flatnonzero(close)
        few_q, few_w, few_labels = q[watched], w[watched], labels[watched]
        while _sweep(totals, few_q, few_w, few_labels, close):
            pass
        labels[watched] = few_labels


@compiled()
def _linear_argmax(q: Matrix, slope: Vector, offset: Vector) -> Indices:
    labels = np.empty(len(q), np.intp)
    for i in range(len(q)):
        best, top = 0, -np.inf
        for k in range(q.shape[1]):
            score = slope[k] * q[i, k] - offset[k]
            best = k if score > top else best
            top = max(top, score)
        labels[i] = best
    return labels


@compiled(error_model="numpy")
def _sweep(totals: Matrix, q: Matrix, w: Vector, labels: Indices, close: Mask) -> int:
    """Give each superpixel its best label in turn. Returns how many changed."""
    flips = 0
    offers = np.empty(q.shape[1])
    for i in range(len(q)):
        own, area = labels[i], w[i]
        for k in range(q.shape[1]):
            offers[k] = worth(totals, k, q[i, k], area)
        offers[own] = -np.inf
        rival, top = own, -np.inf
        for k in range(q.shape[1]):
            rival = k if offers[k] > top else rival
            top = max(top, offers[k])
        advantage = top - worth(totals, own, q[i, own], -area)
        close[i] = advantage * min(totals[1, own], totals[1, rival]) > -CLOSE
        if area * advantage > MIN_GAIN:
            flip(totals, q, w, labels, i, rival)
            flips += 1
    return flips
