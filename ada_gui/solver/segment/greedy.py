"""The paper's greedy flips."""

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.solver.compiling import compiled
from ada_gui.solver.segment.surrogate import MIN_GAIN, flip, flip_gain, totals_of


def greedy_flips(q: Matrix, w: Vector, labels: Indices, masses: Vector) -> tuple[Indices, Indices]:
    """Improve `labels` in place. Returns the superpixels flipped, in order, and the class that each took.

    The classes take turns to claim their most probable superpixel from another class. A claim that does not
    raise the gain is skipped, where the paper's wording would let it block its class for good, and passes
    repeat until one changes nothing. A queue's keys never change, so one sort does the work of a heap.
    """
    totals = totals_of(q, w, labels, masses)
    passes: list[Indices] = [np.empty((0, 2), np.intp)]
    while True:
        waiting = [np.flatnonzero(column) for column in _gainful(totals, q, w, labels)]
        queues = [rows[np.argsort(-q[rows, k], kind="stable")] for k, rows in enumerate(waiting)]
        ends = np.cumsum([len(queue) for queue in queues])
        if not ends[-1]:
            flips = np.concatenate(passes)
            return flips[:, 0], flips[:, 1]
        passes.append(_take_turns(totals, q, w, labels, np.concatenate(queues), ends))


@compiled(error_model="numpy")
def _gainful(totals: Matrix, q: Matrix, w: Vector, labels: Indices) -> Mask:
    gainful = np.zeros((q.shape[1], len(q)), np.bool_)
    for i in range(len(q)):
        for k in range(q.shape[1]):
            if flip_gain(totals, q, w, labels, i, k) > MIN_GAIN and k != labels[i]:
                gainful[k, i] = True
    return gainful


@compiled(error_model="numpy")
def _take_turns(
    totals: Matrix, q: Matrix, w: Vector, labels: Indices, queues: Indices, ends: Indices
) -> Indices:
    heads = np.zeros_like(ends)
    for k in range(1, len(ends)):
        heads[k] = ends[k - 1]
    flips = np.empty((len(queues), 2), np.intp)
    count, before = 0, -1
    while count != before:
        before = count
        for k in range(len(ends)):
            while heads[k] < ends[k]:
                i = queues[heads[k]]
                heads[k] += 1
                if labels[i] != k and flip_gain(totals, q, w, labels, i, k) > MIN_GAIN:
                    flip(totals, q, w, labels, i, k)
                    flips[count, 0], flips[count, 1] = i, k
                    count += 1
                    break
    return flips[:count].copy()
