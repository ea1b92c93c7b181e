"""Asking held-out pictures how to calibrate the probabilities, and how far to trust the surrogate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.core.masks import Labels, resize_nearest, true_areas
from ada_gui.solver.segment import decode
from ada_gui.solver.segment.regression import calibrated, fit_calibration
from ada_gui.solver.segment.scores import mean_iou, overlaps, paired_differences
from ada_gui.workflows.segment.model import Tuning

SAMPLE_VALUES = 1 << 22
"""Rows times classes, over all pictures, that calibration and the softmax regression look at."""
TRUSTS = (0.0, 0.25, 0.5, 0.75, 1.0)
NEW_CLASS_FLOOR = 0.1
"""Predicting a class that is not there adds a zero to the mean, which the surrogate does not foresee."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Some pixels or superpixels of one held-out picture."""

    probabilities: Matrix
    areas: Vector
    counts: Matrix
    """(rows, classes) true areas."""


def sample_rows(rows: int, pictures: int, classes: int, seed: int) -> Indices:
    """One picture's share of the sample."""
    share = max(SAMPLE_VALUES // (pictures * classes), 1)
    return np.sort(np.random.default_rng(seed).choice(rows, min(rows, share), replace=False))


def sample_pixels(probabilities: Matrix, labels: Labels, pictures: int, seed: int) -> Sample:
    height, width, classes = probabilities.shape
    rows = sample_rows(height * width, pictures, classes, seed)
    truth = resize_nearest(labels, (width, height)).ravel()[rows]
    area = labels.size / len(rows)
    counts = true_areas(np.arange(len(rows)), truth, len(rows), classes) * area
    return Sample(probabilities.reshape(-1, classes)[rows], np.full(len(rows), area), counts)


def tune(samples: Sequence[Sample]) -> Tuning:
    """Fit the calibration, then take the most trust that no lesser trust clearly beats."""
    if not any(sample.counts.any() for sample in samples):
        return Tuning()
    raw, areas, counts = (
        np.concatenate([getattr(sample, column) for sample in samples])
        for column in ("probabilities", "areas", "counts")
    )
    scale, bias = fit_calibration(raw, counts, l2=0.02 / len(samples))
    probabilities = calibrated(raw, scale, bias)
    ends = np.cumsum([len(sample.areas) for sample in samples])[:-1]
    tried = []
    for trust in TRUSTS:
        labels = decode(probabilities, areas, trust=trust, new_class_floor=NEW_CLASS_FLOOR).labels
        tried.append(np.array(list(map(overlaps, np.split(counts, ends), np.split(labels, ends)))))
    scores = [float(mean_iou(overlap.sum(axis=0))) for overlap in tried]
    top = int(np.argmax(scores))
    chosen = max(
        index
        for index in range(top, len(TRUSTS))
        if scores[index] >= scores[0]
        and scores[top] - scores[index] <= paired_differences(tried[top], tried[index]).std()
    )
    return Tuning(scale, bias, TRUSTS[chosen], len(samples), scores[0], scores[chosen])
