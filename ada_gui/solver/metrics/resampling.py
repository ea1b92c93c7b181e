"""Resamples of the pictures, and the average precision on each from one matching."""

import numpy as np

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.solver.compiling import compiled
from ada_gui.solver.metrics.coco import LIMITS, THRESHOLDS
from ada_gui.solver.metrics.matching import Matching

DRAWS = 1000


def resample(count: int, rng: np.random.Generator) -> Matrix:
    """(1 + DRAWS, count): how often each item is drawn. The first row is the sample itself."""
    return np.vstack([np.ones(count), rng.multinomial(count, np.full(count, 1 / count), DRAWS)])


def resampled_ap(matching: Matching, groups: Indices, draws: Matrix) -> Matrix:
    """(draws, 2, classes): AP at IoU 0.5, and its mean from 0.5 to 0.95. NaN for a class with no box.

    `groups` has each image's group, and `draws` is (draws, groups): how often each is counted.
    """
    bits = 1 << np.arange(len(THRESHOLDS))
    hits = np.column_stack([matching.hits(each) for each in THRESHOLDS]) @ bits
    ignored = ~np.column_stack([matching.counted(each) for each in THRESHOLDS]) @ bits
    annotations, result = matching.annotations, np.full((len(draws), 2, matching.classes), np.nan)
    for label in np.flatnonzero(matching.wanted).tolist():
        ranked = matching.ranked(label)
        ranked = ranked[matching.place[ranked] < LIMITS[-1]]
        ranked = ranked[: np.flatnonzero(hits[ranked]).max(initial=-1) + 1]  # The rest add nothing.
        wanted = draws[:, groups[annotations.image[matching.required & (annotations.label == label)]]].sum(1)
        areas = _areas(groups[matching.detections.image[ranked]], hits[ranked], ignored[ranked], draws)
        result[:, :, label] = (
            np.c_[areas[:, 0], areas.mean(axis=1)] / np.where(wanted, wanted, np.nan)[:, None]
        )
    return result


@compiled()
def _areas(group: Indices, hits: Indices, ignored: Indices, draws: Matrix) -> Matrix:
    """(draws, thresholds): the sum over the hits of the best precision at or after each."""
    steps = len(THRESHOLDS)
    areas = np.zeros((len(draws), steps))
    precision = np.zeros((len(group), steps))
    hitting = np.flatnonzero(hits)
    for draw in range(len(draws)):
        right, skipped, so_far = np.zeros(steps), np.zeros(steps), 0.0
        for at in range(len(group)):
            weight = draws[draw, group[at]]
            so_far += weight
            if weight and hits[at] | ignored[at]:
                for step in range(steps):
                    skipped[step] += weight * (ignored[at] >> step & 1)
                    if hits[at] >> step & 1:
                        right[step] += weight
                        precision[at, step] = right[step] / (so_far - skipped[step])
        best = np.zeros(steps)
        for at in hitting[::-1]:
            weight = draws[draw, group[at]]
            for step in range(steps if weight else 0):
                if hits[at] >> step & 1:
                    best[step] = max(best[step], precision[at, step])
                    areas[draw, step] += weight * best[step]
    return areas
