"""What a model that never saw a picture says about boxes in it, and where it would put them."""

from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import area, intersection, iou, paired_iou, sizes
from ada_gui.solver.decoding import blend
from ada_gui.workflows.audit.cases import Claims, Evidence, Opinion
from ada_gui.workflows.detecting import Found
from ada_gui.workflows.games import OVERLAP_IOU

if TYPE_CHECKING:
    from ada_gui.vision.lift.scene import DenseScene, Measures

LOYALTY = 0.7
"""Potential that a suggestion may give up for each unit of IoU with the box as it was drawn."""
TAKEN_COST = 1.0
"""Potential that it loses for each unit of IoU, past a half, with another annotation of its class."""
AGREEMENT_IOU = 0.6
VIEW_SHARE = 1 / 3
USUAL_AGREEMENT = 0.7
CONFIDENT_DETECTION = 0.3
LIKENESS_WEIGHT = 15
"""Log odds for a class, for each unit of cosine with its exemplars."""


def soft_log(values: Matrix) -> Matrix:
    return np.log(values + 0.003)


def _neighbours(claims: Claims, annotations: Found) -> tuple[Mask, Mask]:
    """(n, m) masks: each claim's other annotations, and those of them in its class."""
    others = np.arange(len(annotations.boxes)) != claims.replaces[:, None]
    return others, others & (annotations.labels == claims.labels[:, None])


def _most(values: Matrix) -> Vector:
    return values.max(axis=1, initial=0)


def _taken(pool: Boxes, annotations: Found, claims: Claims) -> Matrix:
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
    scene: "DenseScene", theta: Matrix, claims: Claims, annotations: Found, snapped: Boxes, again: "Measures"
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


def _log_odds(chances: Vector) -> Vector:
    return np.log(chances / (1 - chances + 1e-4) + 1e-4)


def _misses(boxes: Boxes, expected: Boxes, doubt: Matrix) -> Matrix:
    """How far each side is from where it is thought to be, in units of the doubt about that."""
    return np.log1p(np.abs(boxes - expected) / (doubt + 0.01 * np.tile(sizes(boxes), 2)))


def _reading(boxes: Boxes, drawn: "Measures") -> dict[str, Vector]:
    """What a reader says of the boxes, whatever their classes."""
    misses = _misses(boxes, drawn.boxes, drawn.doubt)
    return {
        "fit": drawn.fit,
        "odds of fit": _log_odds(drawn.fit),
        "background": soft_log(drawn.classes[:, -1]),
        "overlap with object": paired_iou(boxes, drawn.boxes),
        "worst side": misses.max(axis=1),
        "mean side": misses.mean(axis=1),
    }


def with_view(name: str, drawn: "Measures", claims: Claims, opinion: Opinion) -> Opinion:
    """The opinion, with another view's reading of the claims. Boxes that agree are averaged."""
    agreement = paired_iou(drawn.boxes, opinion.boxes)
    evidence = _reading(claims.boxes, drawn) | {
        "agreement": agreement,
        "class": soft_log(drawn.classes[np.arange(len(agreement)), claims.labels]),
    }
    share = VIEW_SHARE * (agreement > AGREEMENT_IOU)[:, None]
    return Opinion(
        {**opinion.evidence, **{f"{name}: {measure}": values for measure, values in evidence.items()}},
        share * drawn.boxes + (1 - share) * opinion.boxes,
        opinion.classes + soft_log(drawn.classes[:, :-1]),
    )


def examine(scene: "DenseScene", theta: Matrix, claims: Claims, annotations: Found) -> Opinion:
    """The model's opinion of each claim."""
    boxes, labels = claims.boxes, claims.labels
    drawn = scene.measure(boxes)
    again = scene.measure(drawn.boxes)
    suggested, top_potential = _suggest(scene, theta, claims, annotations, drawn.boxes, again)
    settled = scene.measure(suggested)

    support, suggested_support = scene.support(boxes), scene.support(suggested)
    own, foreign = (np.arange(len(boxes)), labels), np.arange(len(theta)) != labels[:, None]
    others, kin = _neighbours(claims, annotations)
    misses = _misses(boxes, suggested, settled.doubt)
    evidence = _reading(boxes, drawn) | {
        "class": soft_log(drawn.classes[own]),
        "support": soft_log(support[own]),
        "potential short": top_potential - _potential(scene, theta, labels, boxes, drawn),
        "overlap with object, read again": paired_iou(boxes, again.boxes),
        "overlap with suggestion": paired_iou(boxes, suggested),
        "worst side against suggestion": misses.max(axis=1),
        "mean side against suggestion": misses.mean(axis=1),
        "growth": soft_log(area(suggested) / area(boxes)),
        "other class": soft_log(_most(drawn.classes[:, :-1] * foreign)),
        "other support": soft_log(_most(support * foreign)),
        "suggestion taken": _most(iou(suggested, annotations.boxes) * kin),
        "object taken": _most(iou(drawn.boxes, annotations.boxes) * others),
        "object's fit": again.fit,
        "suggestion's fit": settled.fit,
        "suggestion's doubt": soft_log((settled.doubt / np.tile(sizes(boxes), 2)).mean(axis=1)),
        "suggestion's class": soft_log(settled.classes[own]),
        "suggestion's support": soft_log(suggested_support[own]),
        "class in sight": soft_log(scene.votes.scores.max(axis=0)[labels]),
        "patches": soft_log(area(boxes) / scene.patch_size[:2].prod()),
    }
    classes = (soft_log(drawn.classes) + soft_log(again.classes))[:, :-1] + soft_log(
        support + suggested_support
    )
    return Opinion(evidence, suggested, classes)


def compare(likeness: Matrix, fellows: Indices, claims: Claims, opinion: Opinion) -> Opinion:
    """The opinion, with how like each class's other boxes the claims are, and how many of those there are."""
    own = likeness[np.arange(len(likeness)), claims.labels]
    foreign = _most(likeness * (np.arange(likeness.shape[1]) != claims.labels[:, None]))
    alone = fellows[claims.labels] == 0
    evidence = {
        "likeness": np.where(alone, foreign, own),
        "lead in likeness": np.where(alone, 0, own - foreign),
        "fellows": np.log1p(fellows[claims.labels]),
    }
    return Opinion(
        {**opinion.evidence, **evidence}, opinion.boxes, opinion.classes + LIKENESS_WEIGHT * likeness
    )


def surroundings(claims: Claims, annotations: Found, cosines: Matrix) -> Evidence:
    """From the other annotations, whose scores say how closely the model agrees with each.

    `cosines` says how like them the claims look.
    """
    others, kin = _neighbours(claims, annotations)
    overlaps = iou(claims.boxes, annotations.boxes)
    shared = intersection(claims.boxes[:, None], annotations.boxes[None])
    within, around = shared / area(claims.boxes)[:, None], shared / np.maximum(area(annotations.boxes), 1e-9)
    # A model that fails on the like-sized boxes all around says little by failing on this one.
    peers = others * np.exp(
        -np.square(np.log(area(claims.boxes)[:, None] / np.maximum(area(annotations.boxes), 1e-9))) / 2
    )
    apart = others & (overlaps < 0.2)
    return {
        "agreement on peers": (peers @ annotations.scores + USUAL_AGREEMENT) / (peers.sum(axis=1) + 1),
        "agreement on kin": (kin @ annotations.scores + USUAL_AGREEMENT) / (kin.sum(axis=1) + 1),
        "like kin": _most(cosines * (apart & kin)),
        "like another class nearby": _most(cosines * (apart & ~kin)),
        "kin": np.log1p(kin.sum(axis=1)),
        "neighbours": np.log1p(others.sum(axis=1)),
        "overlap with kin": _most(overlaps * kin),
        "overlap with neighbour": _most(overlaps * others),
        "overlap with ill-fitting kin": _most(overlaps * kin * (1 - annotations.scores)),
        "within kin": _most(within * kin),
        "around kin": _most(around * kin),
        "within neighbour": _most(within * others),
    }


def consult(detector: Found, claims: Claims, annotations: Found, opinion: Opinion) -> Opinion:
    """The opinion, with a detector's evidence added and its boxes and classes taken into account."""
    boxes, same = claims.boxes, detector.labels == claims.labels[:, None]
    overlaps, near = iou(boxes, detector.boxes), iou(opinion.boxes, detector.boxes)
    confident = same & (detector.scores >= CONFIDENT_DETECTION)
    evidence = {
        "detector ran": np.full(len(boxes), float(len(detector.boxes) > 0)),
        "overlap with confident detection": _most(overlaps * confident),
        "detected": _most(overlaps * same * detector.scores),
        "detected as other": _most(overlaps * ~same * detector.scores),
        "suggestion detected": _most((near > 0.5) * same * detector.scores),
        "detected closely": _most((overlaps > 0.7) * same * detector.scores),
    }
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
    return Opinion({**opinion.evidence, **evidence}, suggested, classes)
