"""From scenes to a picture's boxes: each part's own, and then those of all its parts together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import iou, paired_iou, sizes
from ada_gui.core.model import Model
from ada_gui.solver.decoding import NMS_IOU, blend, peaks

LOWEST_SCORE = 0.002
MOST_DETECTIONS = 100
"""Per part and class, unless more are likelier than `LIKELY_SCORE`."""
LIKELY_SCORE = 0.1
AVERAGED_IOU = 0.6


class Found(NamedTuple):
    """Scored boxes in one picture."""

    boxes: Boxes
    labels: Indices
    scores: Vector

    def take(self, rows: Indices) -> "Found":
        return Found(self.boxes[rows], self.labels[rows], self.scores[rows])

    @staticmethod
    def joined(parts: Sequence["Found"]) -> "Found":
        nothing = Found(np.empty((0, 4)), np.empty(0, np.intp), np.empty(0))
        return Found(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def detection_scores(model: Model, features: Matrix) -> Matrix:
    """(classes, boxes). A model that only localises has nothing better than its potential."""
    if model.scorer is None:
        return expit(model.theta @ features.T, dtype=np.float64)
    return expit(model.scorer[:, :-1] @ features.T + model.scorer[:, -1:])


def detect_objects(boxes: Boxes, potentials: Matrix, scores: Matrix) -> Found:
    """Each class's peaks of potential, each blended with its neighbours."""
    overlaps, limits = iou(boxes, boxes), (scores >= LIKELY_SCORE).sum(axis=1).clip(MOST_DETECTIONS)
    labels, kept = peaks(overlaps, np.where(scores >= LOWEST_SCORE, potentials, -np.inf), limits)
    return Found(blend(boxes, overlaps[kept], potentials[labels], kept), labels, scores[labels, kept])


def merged(parts: Sequence[Found]) -> Found:
    """An object that several parts report is kept once, with the best score and their weighted mean box."""
    found = Found.joined(parts)
    if len(parts) < 2 or not len(found.scores):
        return found
    order = np.argsort(-found.scores, kind="stable")
    part = np.repeat(np.arange(len(parts)), [len(one.scores) for one in parts])[order]
    boxes, labels, scores = found.take(order)
    # Boxes that overlap this much have their centres close, and classes are set apart on a third axis.
    centres = np.c_[(boxes[:, :2] + boxes[:, 2:]) / 2, labels * boxes.max()]
    near = KDTree(centres).query_ball_point(centres, 0.65 * sizes(boxes).max(axis=1), p=np.inf)
    first, second = (
        np.repeat(np.arange(len(near)), list(map(len, near))),
        np.concatenate(near).astype(np.intp),
    )
    overlaps = paired_iou(boxes[first], boxes[second])
    # Within a part the peaks were distinct, but blending can draw two of them onto one object.
    repeated = (first < second) & (overlaps > np.where(part[first] == part[second], AVERAGED_IOU, NMS_IOU))
    kept, weights = np.ones(len(boxes), bool), scores.astype(np.float64)
    sums = boxes * weights[:, None]
    for better, worse, overlap in zip(first[repeated], second[repeated], overlaps[repeated], strict=True):
        if kept[better] and kept[worse]:
            kept[worse] = False
            if overlap > AVERAGED_IOU:
                sums[better] += sums[worse]
                weights[better] += weights[worse]
    return Found(sums / weights[:, None], labels, scores).take(np.flatnonzero(kept))
