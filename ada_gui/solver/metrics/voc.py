"""Precision-recall curves and PASCAL VOC's average precision."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector, freeze_arrays
from ada_gui.solver.metrics.matching import Matching
from ada_gui.solver.metrics.ratios import ratio

Points = Literal["voc07", "all"]
"""VOC2007 averages eleven recall levels; later years take the whole area under the curve."""


@dataclass(frozen=True, eq=False)
class Curve:
    """One point for each distinct score, best first: what keeping the detections down to it gives."""

    scores: Vector
    precision: Vector
    recall: Vector
    f1: Vector

    def __post_init__(self) -> None:
        freeze_arrays(self)


def curve(matching: Matching, threshold: float, label: int | None = None) -> Curve:
    """The curve of one class, or of all classes' detections pooled."""
    scores = matching.detections.scores
    rows = np.argsort(-scores) if label is None else matching.ranked(label)
    rows = rows[matching.counted(threshold)[rows]]
    wanted = matching.wanted.sum() if label is None else matching.wanted[label]
    # A threshold cannot part equal scores, so only the last of a run is a point.
    ends = np.flatnonzero(np.diff(scores[rows], append=-np.inf))
    found, kept = matching.hits(threshold)[rows].cumsum()[ends], ends + 1
    return Curve(scores[rows[ends]], found / kept, ratio(found, wanted), 2 * found / (kept + wanted))


def average_precision(
    matching: Matching, threshold: float, points: Points = "voc07", weights: Matrix | None = None
) -> Vector:
    """(classes,), or (draws, classes) for (draws, images) weights. NaN for a class with nothing to find.

    A weight of k counts an image k times, so a bootstrap needs no second matching.
    """
    ranking = matching.ranking[matching.counted(threshold)[matching.ranking]]
    label, hits = matching.detections.label[ranking], matching.hits(threshold)[ranking]
    if weights is None:
        return ranked_precision(label, hits, matching.wanted, points)
    annotations, image = matching.annotations, matching.detections.image[ranking]
    result = np.empty((len(weights), matching.classes))
    for index in range(matching.classes):
        wanted = weights[:, annotations.image[matching.required & (annotations.label == index)]].sum(axis=1)
        hit, weight = hits[label == index], weights[:, image[label == index]]
        result[:, index] = _area(weight[:, hit].cumsum(axis=1), weight.cumsum(axis=1)[:, hit], wanted, points)
    return result


def ranked_precision(label: Indices, hits: Mask, wanted: Indices, points: Points) -> Vector:
    """Average precision per class, of detections that come class by class, best first."""
    starts = np.searchsorted(label, np.arange(len(wanted) + 1))
    result = np.empty(len(wanted))
    for index in range(len(wanted)):
        kept = np.flatnonzero(hits[starts[index] : starts[index + 1]]) + 1.0
        result[index] = _area(np.arange(1.0, len(kept) + 1)[None], kept[None], wanted[[index]], points)[0]
    return result


def envelope(precision: Matrix) -> Matrix:
    """Along the last axis, the best precision at this recall or any higher one."""
    return np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]


def _area(found: Matrix, kept: Matrix, wanted: Vector | Indices, points: Points) -> Vector:
    """From (draws, hits) running counts, taken at each hit, of the hits and of all detections."""
    precision, recall = found / np.where(kept > 0, kept, 1), ratio(found, wanted[:, None])
    if points == "all":
        area = (envelope(precision) * np.diff(recall, axis=1, prepend=0)).sum(axis=1)
    else:
        reached = recall >= (np.arange(11) / 10)[:, None, None]
        area = (precision * reached).max(axis=2, initial=0).mean(axis=0)
    return np.where(wanted > 0, area, np.nan)
