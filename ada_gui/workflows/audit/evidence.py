"""What a model that never saw a picture says about boxes in it, and where it would put them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import area, intersection, iou, paired_iou, sizes
from ada_gui.solver.decoding import blend
from ada_gui.workflows.audit.likeness import Exemplars
from ada_gui.workflows.games import OVERLAP_IOU

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber
    from ada_gui.vision.lift.scene import DenseScene, Measures

LOYALTY = 0.7
"""Potential that a suggestion may give up for each unit of IoU with the box as it was drawn."""
TAKEN_COST = 1.0
"""Potential that it loses for each unit of IoU, past a half, with another annotation of its class."""
AGREEMENT_IOU = 0.6
CONFIDENT_DETECTION = 0.3
RECOGNITION_COLUMNS = FIT, CLASS, SUPPORT, LIKENESS = range(4)
"""The evidence starts with how well the claim is recognised, which differs by class."""


@dataclass(frozen=True)
class Examiner:
    """What was learned from the other folds."""

    describer: "FastDescriber"
    theta: Matrix
    exemplars: Exemplars


@dataclass(frozen=True)
class Claims:
    """Boxes with classes, each to be judged among a picture's annotations."""

    boxes: Boxes
    labels: Indices
    replaces: Indices
    """The annotation that each one stands in for, which is then not among its neighbours; or -1."""

    def take(self, rows: Indices) -> "Claims":
        return Claims(self.boxes[rows], self.labels[rows], self.replaces[rows])


@dataclass(frozen=True)
class Scored:
    """A picture's annotations, or a detector's boxes on it, with a score for each."""

    boxes: Boxes
    labels: Indices
    scores: Vector


@dataclass(frozen=True)
class Opinion:
    evidence: Matrix
    boxes: Boxes
    """The suggested boxes."""
    doubt: Matrix
    """(n, 4) the expected error of their sides, in pixels."""
    classes: Matrix
    """(n, classes) log odds, up to a constant."""


def soft_log(values: Matrix) -> Matrix:
    return np.log(values + 0.003)


def _neighbours(claims: Claims, annotations: Scored) -> tuple[Matrix, Matrix]:
    """(n, m) masks: each claim's other annotations, and those of them in its class."""
    others = np.arange(len(annotations.boxes)) != claims.replaces[:, None]
    return others, others & (annotations.labels == claims.labels[:, None])


def _most(values: Matrix) -> Vector:
    return values.max(axis=1, initial=0)


def _taken(pool: Boxes, annotations: Scored, claims: Claims) -> Matrix:
    """(n, pool) each box's best IoU with the other annotations of each claim's class."""
    taken, overlaps = np.zeros((len(claims.boxes), len(pool))), iou(annotations.boxes, pool)
    for label in np.intersect1d(claims.labels, annotations.labels):
        own, asking = np.flatnonzero(annotations.labels == label), claims.labels == label
        second, best = np.sort(np.vstack([overlaps[own], np.zeros(len(pool))]), axis=0)[-2:]
        taken[asking] = np.where(
            own[overlaps[own].argmax(axis=0)] == claims.replaces[asking, None], second, best
        )
    return taken


def _suggest(
    scene: "DenseScene", theta: Matrix, claims: Claims, annotations: Scored, snapped: Boxes, again: "Measures"
) -> tuple[Boxes, Vector]:
    """The best box of each claim's game, leaning towards the box as drawn; and that game's top potential.

    `snapped` is where the reader moves each claim, and `again` its reading of those boxes.
    """

    def merit(psi: Matrix, overlap: Matrix, taken: Matrix) -> Matrix:
        return psi + LOYALTY * overlap - TAKEN_COST * (taken - 0.5).clip(0)

    pool, potentials = scene.proposals, theta[claims.labels] @ scene.proposal_features.T
    overlaps, taken = iou(claims.boxes, pool), _taken(pool, annotations, claims)
    merits = np.where(overlaps >= OVERLAP_IOU, merit(potentials, overlaps, taken), -np.inf)
    best = merits.argmax(axis=1)
    blended = blend(pool, iou(pool[best], pool), potentials, best)

    snapped_psi = _potential(scene, theta, claims.labels, snapped, again)
    snapped_taken = _most(iou(snapped, annotations.boxes) * _neighbours(claims, annotations)[1])
    snapping_wins = merit(snapped_psi, paired_iou(claims.boxes, snapped), snapped_taken) > merits.max(axis=1)
    either = np.where(snapping_wins[:, None], again.boxes, blended)
    agreed = paired_iou(blended, again.boxes)[:, None] > AGREEMENT_IOU
    top = np.where(overlaps >= np.maximum(taken, OVERLAP_IOU), potentials, -np.inf).max(axis=1)
    return np.where(agreed, (blended + again.boxes) / 2, either), np.maximum(top, snapped_psi)


def _potential(scene: "DenseScene", theta: Matrix, labels: Indices, boxes: Boxes, read: "Measures") -> Vector:
    return (scene.phi(boxes, read) * theta[labels]).sum(axis=1)


def examine(scene: "DenseScene", examiner: Examiner, claims: Claims, annotations: Scored) -> Opinion:
    """The model's opinion of each claim, from one view of the picture."""
    boxes, labels, theta = claims.boxes, claims.labels, examiner.theta
    drawn = scene.measure(boxes)
    again = scene.measure(drawn.boxes)
    suggested, top_potential = _suggest(scene, theta, claims, annotations, drawn.boxes, again)
    settled = scene.measure(suggested)

    support, suggested_support = scene.support(boxes), scene.support(suggested)
    own, foreign = (np.arange(len(boxes)), labels), np.arange(len(theta)) != labels[:, None]
    others, kin = _neighbours(claims, annotations)
    size = np.tile(sizes(boxes), 2)
    # How far each side is from where it is thought to be, in units of the doubt about that.
    misses = np.abs(boxes - drawn.boxes) / (drawn.doubt + 0.01 * size)
    suggested_misses = np.abs(boxes - suggested) / (settled.doubt + 0.01 * size)

    likeness = examiner.exemplars.likeness(scene.appearance(boxes), labels)
    recognition = [drawn.fit, soft_log(drawn.classes[own]), soft_log(support[own]), likeness]
    placement = [
        top_potential - _potential(scene, theta, labels, boxes, drawn),
        np.log(drawn.fit / (1 - drawn.fit + 1e-4) + 1e-4),
        paired_iou(boxes, drawn.boxes),
        paired_iou(boxes, again.boxes),
        paired_iou(boxes, suggested),
        np.log1p(misses.max(axis=1)),
        np.log1p(misses.mean(axis=1)),
        np.log1p(suggested_misses.max(axis=1)),
        np.log1p(suggested_misses).mean(axis=1),
        soft_log(area(suggested) / area(boxes)),
    ]
    other_explanations = [
        soft_log(drawn.classes[:, -1]),
        soft_log(_most(drawn.classes[:, :-1] * foreign)),
        soft_log(_most(support * foreign)),
        _most(iou(suggested, annotations.boxes) * kin),
        _most(iou(drawn.boxes, annotations.boxes) * others),
    ]
    trust_in_suggestion = [
        again.fit,
        settled.fit,
        soft_log((settled.doubt / size).mean(axis=1)),
        soft_log(settled.classes[own]),
        soft_log(suggested_support[own]),
        soft_log(scene.votes.scores.max(axis=0)[labels]),
        soft_log(area(boxes) / scene.patch_size[:2].prod()),
    ]
    evidence = np.column_stack(recognition + placement + other_explanations + trust_in_suggestion)
    classes = (soft_log(drawn.classes) + soft_log(again.classes))[:, :-1] + soft_log(
        support + suggested_support
    )
    return Opinion(evidence, suggested, settled.doubt, classes)


def surroundings(claims: Claims, annotations: Scored) -> Matrix:
    """Evidence from the other annotations, whose scores say how well each fits an object."""
    others, kin = _neighbours(claims, annotations)
    overlaps = iou(claims.boxes, annotations.boxes)
    shared = intersection(claims.boxes[:, None], annotations.boxes[None])
    within, around = shared / area(claims.boxes)[:, None], shared / np.maximum(area(annotations.boxes), 1e-9)
    return np.column_stack(
        [
            np.log1p(kin.sum(axis=1)),
            np.log1p(others.sum(axis=1)),
            _most(overlaps * kin),
            _most(overlaps * others),
            _most(overlaps * kin * (1 - annotations.scores)),
            _most(within * kin),
            _most(around * kin),
            _most(within * others),
        ]
    )


def consult(detector: Scored, claims: Claims, annotations: Scored, opinion: Opinion) -> Opinion:
    """The opinion, with a detector's evidence added and its boxes and classes taken into account."""
    boxes, same = claims.boxes, detector.labels == claims.labels[:, None]
    overlaps, near = iou(boxes, detector.boxes), iou(opinion.boxes, detector.boxes)
    confident = same & (detector.scores >= CONFIDENT_DETECTION)
    evidence = [
        np.full(len(boxes), float(len(detector.boxes) > 0)),
        _most(overlaps * confident),
        _most(overlaps * same * detector.scores),
        _most(overlaps * ~same * detector.scores),
        _most((near > 0.5) * same * detector.scores),
        _most((overlaps > 0.7) * same * detector.scores),
    ]
    suggested, classes = opinion.boxes, opinion.classes.copy()
    if len(detector.boxes):
        taken = _taken(detector.boxes, annotations, claims)
        merit = confident * (overlaps + near - 2 * (taken - 0.5).clip(0)) * detector.scores
        suggested = np.where(
            merit.max(axis=1, keepdims=True) > 0.6, detector.boxes[merit.argmax(axis=1)], suggested
        )
        votes = np.zeros_like(classes)
        np.maximum.at(votes.T, detector.labels, ((overlaps > 0.5) * detector.scores).T)
        classes += 4 * votes
    return Opinion(np.column_stack([opinion.evidence, *evidence]), suggested, opinion.doubt, classes)
