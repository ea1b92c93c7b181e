"""The paper's metric: on an image known to hold a class, does the top box overlap an instance of it?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector, freeze_arrays
from ada_gui.solver.metrics.matching import Matching
from ada_gui.solver.metrics.ratios import ratio


@dataclass(frozen=True, eq=False)
class Top1:
    """One trial for each image and class with a required annotation, ordered by image and then class."""

    classes: int
    image: Indices
    label: Indices
    detection: Indices
    """The top detection; -1 if there is none, which is a miss."""
    annotation: Indices
    """The instance nearest to it, difficult ones included; without a detection, the first required one."""
    iou: Vector

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def hits(self, threshold: float) -> Mask:
        """Strictly above the threshold, as in the paper."""
        return self.iou > threshold

    def accuracy(self, threshold: float, weights: Matrix | None = None) -> Vector:
        """(classes,), or (draws, classes) for (draws, images) weights. NaN for a class with no trial."""
        hits = self.hits(threshold)
        if weights is None:
            return ratio(np.bincount(self.label, hits, self.classes), self.trials())
        cells, shape = (self.image, self.label), (weights.shape[1], self.classes)
        won, held = csr_array((hits * 1.0, cells), shape), csr_array((np.ones(len(hits)), cells), shape)
        return ratio(weights @ won, weights @ held)

    def trials(self) -> Indices:
        return np.bincount(self.label, minlength=self.classes)


def top1(matching: Matching) -> Top1:
    annotations, detections, classes = matching.annotations, matching.detections, matching.classes
    required = np.flatnonzero(matching.required)
    keys, first = np.unique(_keys(annotations.image, annotations.label, classes)[required], return_index=True)
    tops = np.flatnonzero((matching.place == 0) & (matching.nearest >= 0))
    trial, held = _find(keys, _keys(detections.image[tops], detections.label[tops], classes))
    tops = tops[held]
    detection, annotation, iou = np.full(len(keys), -1), required[first], np.zeros(len(keys))
    detection[trial], annotation[trial], iou[trial] = tops, matching.nearest[tops], matching.iou[tops]
    return Top1(classes, keys // max(classes, 1), keys % max(classes, 1), detection, annotation, iou)


def oracle(matching: Matching, best_iou: Vector) -> Top1:
    """The trials as a perfect scorer would do, given each annotation's best IoU in the label space."""
    trials, annotations = top1(matching), matching.annotations
    trial, held = _find(
        _keys(trials.image, trials.label, trials.classes),
        _keys(annotations.image, annotations.label, trials.classes),
    )
    iou, annotation = np.zeros(len(trials.iou)), trials.annotation.copy()
    np.fmax.at(iou, trial, best_iou[held])
    winners = best_iou[held] == iou[trial]
    annotation[trial[winners]] = np.flatnonzero(held)[winners]
    return replace(trials, detection=np.full(len(iou), -1), annotation=annotation, iou=iou)


def _keys(image: Indices, label: Indices, classes: int) -> Indices:
    return image.astype(np.int64) * classes + label


def _find(keys: Indices, wanted: Indices) -> tuple[Indices, Mask]:
    """Where in the sorted keys the wanted ones are, and which of them are there at all."""
    position = np.searchsorted(keys, wanted)
    held = np.append(keys, -1)[position] == wanted
    return position[held], held
