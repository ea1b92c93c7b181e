"""How good labels and probabilities turned out to be, from true areas."""

from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.solver.segment.decoders import Decoding
from ada_gui.solver.segment.surrogate import as_problem, class_masses, totals_of

RESAMPLES = 2000


def overlaps(counts: Matrix, labels: Indices) -> Matrix:
    """(2, classes) true intersections and unions of labelled superpixels with (n, classes) true areas."""
    classes = counts.shape[1]
    shared = np.bincount(labels, counts[np.arange(len(counts)), labels], classes)
    claimed = np.bincount(labels, counts.sum(axis=1), classes)
    return np.stack([shared, claimed + counts.sum(axis=0) - shared])


def class_iou(overlap: Matrix) -> Vector:
    """(..., classes) from (..., 2, classes); NaN for a class that is neither true nor predicted."""
    shared, union = overlap[..., 0, :], overlap[..., 1, :]
    return shared / np.where(union > 0, union, np.nan)


def mean_iou(overlap: Matrix) -> Vector:
    """The mean over the classes that are true or predicted; 0 if there are none."""
    iou = class_iou(overlap)
    return np.nansum(iou, axis=-1) / np.isfinite(iou).sum(axis=-1).clip(1)


def paired_differences(first: Matrix, second: Matrix) -> Vector:
    """Mean IoU of `first` less that of `second`, both (pictures, 2, classes), over resampled pictures."""
    rng, count = np.random.default_rng(0), len(first)
    both = np.stack([first, second], axis=1)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    scores = mean_iou(np.array([np.tensordot(draw, both, 1) for draw in draws]))
    return scores[:, 0] - scores[:, 1]


@dataclass(frozen=True, eq=False)
class Reliability:
    """Pixels binned by the probability of their most probable class. Empty bins are left out."""

    confidence: Vector
    accuracy: Vector
    share: Vector

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(self.share @ np.abs(self.confidence - self.accuracy))


def reliability(probabilities: Matrix, counts: Matrix, bins: int = 16) -> Reliability:
    rows, top = np.arange(len(counts)), probabilities.argmax(axis=1)
    confidence, labelled = probabilities[rows, top], counts.sum(axis=1)
    where = (confidence * bins).astype(np.intp).clip(max=bins - 1)
    area, stated, right = (
        np.bincount(where, values, bins) for values in (labelled, labelled * confidence, counts[rows, top])
    )
    used = area > 0
    return Reliability(stated[used] / area[used], right[used] / area[used], area[used] / area.sum())


@dataclass(frozen=True, eq=False)
class FlipCurve:
    """The paper's second plot: the surrogate gain and the truth at points along a decoder's flips."""

    flips: Indices
    gain: Vector
    overlap: Matrix
    """(points, 2, classes) true intersections and unions; zero without masks."""

    @property
    def iou(self) -> Matrix:
        return class_iou(self.overlap)

    @property
    def mean_iou(self) -> Vector:
        return mean_iou(self.overlap)


def flip_curve(
    probabilities: Matrix, areas: Vector, counts: Matrix, decoding: Decoding, points: int = 101
) -> FlipCurve:
    q, w = as_problem(probabilities, areas)
    flips = np.unique(np.linspace(0, len(decoding.flipped), points).round().astype(np.intp))
    masses, gain, overlap = class_masses(q, w), [], []
    moved = np.unique(decoding.flipped)
    moved_counts = counts[moved]
    still = overlaps(counts, decoding.start) - overlaps(moved_counts, decoding.start[moved])
    for count in flips:
        labels = decoding.after(count)
        gain.append(totals_of(q, w, labels, masses)[2].mean())
        overlap.append(still + overlaps(moved_counts, labels[moved]))
    return FlipCurve(flips, np.array(gain), np.array(overlap))
