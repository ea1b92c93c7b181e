"""From potentials to boxes."""

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import iou, paired_iou
from ada_gui.core.errors import BadArgument
from ada_gui.core.loss import Loss, loss_from_iou
from ada_gui.core.model import DECODERS, Decoder
from ada_gui.solver.game import solve_game

NEAR_IOU = 0.5
BLEND_TEMPERATURE = 0.25
"""As a share of the potential's spread among the boxes near the best, which differs between objectives."""
NMS_IOU = 0.45


def _mean_near(boxes: Boxes, weights: Vector, centre: int) -> Vector:
    near = weights * (paired_iou(boxes[centre], boxes) >= NEAR_IOU)
    return near @ boxes / near.sum()


def blend(boxes: Boxes, overlaps: Matrix, psi: Vector, centres: Indices) -> Boxes:
    """The psi-weighted mean of the boxes near each centre.

    `overlaps` is the centres' IoU with the boxes. `psi` is one vector, or a row for each centre.
    """
    near = overlaps >= NEAR_IOU
    # A neighbour that beats the centre belongs to a better peak, and counts no more than the centre.
    peak = np.broadcast_to(psi, near.shape)[np.arange(len(centres)), centres]
    deficit = (peak[:, None] - psi).clip(0) * near
    typical = deficit.sum(axis=1, keepdims=True) / near.sum(axis=1, keepdims=True)
    weights = near * np.exp(-deficit / (BLEND_TEMPERATURE * typical + 1e-12))
    return weights @ boxes / weights.sum(axis=1, keepdims=True)


def decode(boxes: Boxes, psi: Vector, decoder: Decoder, loss: Loss = "iou") -> Vector:
    """The one box that a decoder predicts."""
    match decoder:
        case "potential":
            return boxes[psi.argmax()]
        case "blend":
            top = np.array([psi.argmax()])
            return blend(boxes, iou(boxes[top], boxes), psi, top)[0]
        case "f" | "f-mean":
            predictor = solve_game(boxes, psi, loss).predictor
            # The potential settles ties, which thresholded losses make common.
            mode = int(np.lexsort((psi, predictor.round(9)))[-1])
            return boxes[mode] if decoder == "f" else _mean_near(boxes, predictor, mode)
        case "bayes":  # Eq. 26
            odds = np.exp(psi - psi.max())
            likely = odds > 1e-6
            return boxes[(odds[likely] @ loss_from_iou(iou(boxes[likely], boxes), loss)).argmin()]
    raise BadArgument(f"{decoder!r} is not a decoder. Use one of: {', '.join(DECODERS)}.")


def peaks(overlaps: Matrix, psi: Matrix, limits: Indices) -> tuple[Indices, Indices]:
    """Distinct boxes for every class at once, by suppression on the IoU matrix that they share.

    `psi` is (classes, boxes), and -inf rules a box out. Returns classes and boxes, each class's best first.
    """
    classes = np.flatnonzero(limits > 0)
    waiting, covers, found = psi[classes], overlaps > NMS_IOU, [np.empty((2, 0), np.intp)]
    while len(classes):
        best = waiting.argmax(axis=1)
        rows = np.arange(len(best))
        alive = waiting[rows, best] > -np.inf
        found.append(np.array([classes[alive], best[alive]]))
        waiting[rows, best] = -np.inf
        going = alive & (limits[classes] >= len(found))
        classes, waiting = classes[going], np.where(covers[best], -np.inf, waiting)[going]
    labels, boxes = np.concatenate(found, axis=1)
    order = np.argsort(labels, kind="stable")
    return labels[order], boxes[order]
