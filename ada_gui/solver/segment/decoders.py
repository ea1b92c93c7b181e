"""From class probabilities to labels, for a whole corpus at once."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Indices, Matrix, Vector, freeze_arrays
from ada_gui.solver.segment.ascent import apply_rule, ascend, settle_rule
from ada_gui.solver.segment.greedy import greedy_flips
from ada_gui.solver.segment.surrogate import as_problem, class_masses, totals_of

Decoder = Literal["map", "greedy", "best"]
DECODERS: tuple[Decoder, ...] = get_args(Decoder)

SMALL = 2000
"""Up to this many superpixels, one flip moves the totals enough for `best` to try several starts."""


@dataclass(frozen=True, eq=False)
class Decoding:
    labels: Indices
    gain: float
    """The surrogate gain of `labels`."""
    start: Indices
    """The MAP labels."""
    flipped: Indices
    """The way from `start` to `labels`: as it happened for `greedy`, closest calls first for `best`."""
    targets: Indices
    """The class that each flip gives."""

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def after(self, flips: int) -> Indices:
        """The labels after the first so many flips."""
        labels = self.start.copy()
        # A superpixel can flip more than once, and its latest flip counts.
        rows, latest = np.unique(self.flipped[:flips][::-1], return_index=True)
        labels[rows] = self.targets[:flips][::-1][latest]
        return labels


def decode(
    probabilities: ArrayLike,
    areas: ArrayLike | None = None,
    decoder: Decoder = "best",
    *,
    trust: float = 1.0,
    new_class_floor: float = 0.0,
) -> Decoding:
    """Label (n, classes) probabilities of superpixels with (n,) areas.

    `map` takes the most probable class. `greedy` makes the paper's flips. `best` ends where no single flip
    raises the surrogate gain, never below MAP's. Two settings make `best` cautious. `trust` below 1 keeps
    only that share of the flipped area, the closest calls first. A class that MAP finds nowhere stays unused
    unless its expected IoU reaches `new_class_floor`.
    """
    if decoder not in DECODERS:
        raise ValueError(f"decoder must be one of {', '.join(DECODERS)}, not {decoder!r}")
    if not 0 <= trust <= 1:
        raise ValueError(f"trust must lie in 0..1, not {trust}")
    q, w = as_problem(probabilities, areas)
    masses, start = class_masses(q, w), q.argmax(axis=1)
    labels = start.copy()
    if decoder == "greedy":
        flipped, targets = greedy_flips(q, w, labels, masses)
    else:
        optimum = _best(q, w, start, masses, new_class_floor) if decoder == "best" else start
        flipped = np.flatnonzero(optimum != start)
        flipped = flipped[np.argsort(q[flipped, start[flipped]] - q[flipped, optimum[flipped]])]
        if trust < 1:
            flipped = flipped[np.cumsum(w[flipped]) <= trust * w[flipped].sum()]
        labels[flipped] = targets = optimum[flipped]
    return Decoding(labels, float(totals_of(q, w, labels, masses)[2].mean()), start, flipped, targets)


def _best(q: Matrix, w: Vector, start: Indices, masses: Vector, floor: float) -> Indices:
    labels, totals = _local_optimum(q, w, start, masses)
    credible = (np.bincount(start, minlength=len(masses)) > 0) | (totals[2] >= floor)
    if credible.all():
        return labels
    kept = np.flatnonzero(credible)
    return kept[_best(np.ascontiguousarray(q[:, kept]), w, np.searchsorted(kept, start), masses[kept], floor)]


def _local_optimum(q: Matrix, w: Vector, start: Indices, masses: Vector) -> tuple[Indices, Matrix]:
    starts = [start.copy(), apply_rule(q, settle_rule(q, w, start))]
    if len(q) <= SMALL:
        starts.append(start.copy())
        greedy_flips(q, w, starts[-1], masses)
    runs = [(labels, totals_of(q, w, labels, masses)) for labels in starts]
    if len(q) > SMALL:
        runs = [max(runs, key=_gain)]
    for labels, totals in runs:
        ascend(q, w, labels, totals)
    return max(runs, key=_gain)


def _gain(run: tuple[Indices, Matrix]) -> float:
    return float(run[1][2].sum())
