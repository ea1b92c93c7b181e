"""The game's matrices and the record of its solution. Rows minimise; columns maximise."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.core.boxes import as_boxes, iou
from ada_gui.core.loss import Loss, loss_from_iou


class Round(msgspec.Struct, frozen=True, eq=False):
    """One round of Algorithm 1: both strategies, and the best bounds on the value so far."""

    predictor: Vector
    adversary: Vector
    lower: float
    upper: float


class Equilibrium(msgspec.Struct, frozen=True, eq=False):
    """A struct, because building a frozen dataclass would take a fifth of the time of solving."""

    predictor: Vector
    """f, over the boxes."""
    adversary: Vector
    """p, over the boxes."""
    value: float
    gap: float
    """The duality gap over all the boxes: the certificate of this answer."""
    expected_loss: float
    """f G_loss p: the value without the potential, and our measure of ambiguity."""
    rounds: tuple[Round, ...] = ()


def loss_matrix(boxes: ArrayLike, loss: Loss = "iou") -> Matrix:
    """G_loss, (n, n)."""
    rows = as_boxes(boxes)
    return loss_from_iou(iou(rows, rows), loss)


def payoff_matrix(boxes: ArrayLike, psi: ArrayLike, loss: Loss = "iou") -> Matrix:
    """G = G_loss + G_phi (Eq. 20), where every row of G_phi is psi."""
    return loss_matrix(boxes, loss) + np.asarray(psi, np.float64)


def duality_gap(payoff: Matrix, predictor: Vector, adversary: Vector) -> float:
    """How much the two players could gain by deviating; zero exactly at an equilibrium."""
    return float((predictor @ payoff).max() - (payoff @ adversary).min())
