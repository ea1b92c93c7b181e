"""Whether one run is better than another, or the pictures that were scored could have made it look so."""

import warnings
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Mask, Matrix
from ada_gui.core.progress import Progress, silent
from ada_gui.core.words import count
from ada_gui.solver.metrics import COCO_NAMES, class_mean
from ada_gui.solver.metrics.resampling import resample, resampled_ap
from ada_gui.workflows.copies.links import Links
from ada_gui.workflows.evaluate.evaluation import Evaluation

FIGURES = {"AP50": "mAP50", "AP": "mAP50-95"}
MOST_SEARCHED = 1000
"""Up to this many pictures are grouped into scenes first, which takes about ten seconds once."""
FEWEST_SCENES = 8
"""Resampling fewer would give an interval that is too narrow."""


@dataclass(frozen=True, eq=False)
class Difference:
    """The first run less the second. Arrays are (FIGURES, 1 + classes), with the mean over classes first."""

    names: tuple[str, str]
    gain: Matrix
    low: Matrix
    high: Matrix
    """The ends of a 95% interval; NaN where too few scenes have the class."""
    pictures: int
    scenes: int

    @property
    def clear(self) -> Mask:
        return (self.low > 0) | (self.high < 0)

    def __str__(self) -> str:
        (first, second), figures = self.names, []
        where = count(self.pictures, "picture")
        where += f" of {count(self.scenes, 'scene')}" if self.scenes < self.pictures else ""
        for name, gain, low, high in zip(
            FIGURES.values(), *(100 * each[:, 0] for each in (self.gain, self.low, self.high)), strict=True
        ):
            interval = "" if np.isnan(low) else f" (95% interval {low:+.1f} to {high:+.1f})"
            figures.append(f"{name} {gain:+.1f}{interval}")
        signs = set(np.sign(self.gain[self.clear[:, 0], 0]).tolist())
        if np.isnan(self.low[0, 0]):
            verdict = f"There are too few scenes to tell “{first}” from “{second}”"
        elif not signs:
            verdict = f"“{first}” is not clearly better or worse than “{second}”"
        elif len(signs) > 1:
            verdict = f"“{first}” is better than “{second}” by one figure, and worse by the other"
        else:
            verdict = f"“{first}” is {'better' if 1 in signs else 'worse'} than “{second}”"
        return f"{verdict}: {', '.join(figures)}, on {where}."


def paired_difference(first: Evaluation, second: Evaluation, progress: Progress = silent) -> Difference:
    """For two evaluations on `common_ground`. Both are scored on the same resamples, of whole scenes."""
    dataset, rows = first.dataset, [COCO_NAMES.index(name) for name in FIGURES]
    groups = np.arange(len(dataset.images))
    if len(groups) <= MOST_SEARCHED:
        groups = np.unique(Links(dataset.images, progress).scenes, return_inverse=True)[1]
    draws = resample(groups.max() + 1, np.random.default_rng(0))
    exact: Matrix = first.coco_scores.per_class[rows] - second.coco_scores.per_class[rows]
    drawn: Matrix = resampled_ap(first.matching, groups, draws) - resampled_ap(second.matching, groups, draws)
    exact, drawn = (np.concatenate([class_mean(each)[..., None], each], axis=-1) for each in (exact, drawn))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a class with no box
        # The resamples use a quicker AP than COCO's, so they give the spread, and COCO's the centre.
        low, high = exact + np.nanpercentile(drawn[1:] - drawn[0], [2.5, 97.5], axis=0)
    wanted = dataset.annotations.take(first.matching.required)
    holding = np.unique(np.c_[wanted.label, groups[wanted.image]], axis=0)
    scenes = np.r_[len(np.unique(holding[:, 1])), np.bincount(holding[:, 0], minlength=len(dataset.classes))]
    low[:, scenes < FEWEST_SCENES] = high[:, scenes < FEWEST_SCENES] = np.nan
    return Difference((first.run.name, second.run.name), exact, low, high, len(groups), int(groups.max()) + 1)
