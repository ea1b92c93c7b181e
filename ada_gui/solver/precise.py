"""Finish a game whose boxes nearly coincide.

Boxes a millionth of a pixel apart make the tableau so ill-conditioned that doubles cannot certify it. Such
games are rare and their supports small, so they are finished in decimal arithmetic.
"""

from decimal import Decimal, localcontext

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import iou
from ada_gui.core.loss import Loss, loss_from_iou
from ada_gui.solver.equilibrium import Equilibrium

DIGITS = 80
ZERO = Decimal("1e-45")
NUDGE = Decimal("1e-22")
"""Unequal right-hand sides leave no ties in the ratio test, so the simplex cannot cycle."""
NO_GAIN = 1e-12


def _solve(payoff: Matrix) -> tuple[Vector, Vector]:
    """f and p of a square game with positive payoffs: `max sum(x)` with `x payoff <= 1`, and its dual."""
    n = len(payoff)
    table = np.block([[-np.ones(n), np.zeros(n + 1)], [payoff.T, np.eye(n), np.ones((n, 1))]])
    table, basis = np.frompyfunc(Decimal, 1, 1)(table), np.arange(n, 2 * n)
    with localcontext(prec=DIGITS):
        table[1:, -1] += [NUDGE * Decimal(row + 2).ln() for row in range(n)]
        while table[0, column := table[0, :-1].argmin()] < -ZERO:
            rows = 1 + np.flatnonzero(table[1:, column] > ZERO)
            row = rows[(table[rows, -1] / table[rows, column]).argmin()]
            pivot_row = table[row] / table[row, column]
            table -= np.outer(table[:, column], pivot_row)
            table[row], basis[row - 1] = pivot_row, column
    primal = np.bincount(basis, table[1:, -1].astype(float), 2 * n)[:n].clip(0)
    dual = table[0, n:-1].astype(float).clip(0)
    return primal / primal.sum(), dual / dual.sum()


def finish(boxes: Boxes, psi: Vector, loss: Loss, played: Indices) -> Equilibrium:
    """The double oracle again, with both players sharing one set of boxes that starts as `played`."""
    top = psi.max()
    # Below -1 a box is never played, so raising it to -1.5 changes nothing and keeps payoffs positive.
    shifted, played = (psi - top).clip(-1.5), np.union1d(played, psi.argmax())
    while True:
        losses = loss_from_iou(iou(boxes[played], boxes), loss)
        f, p = _solve(losses[:, played] + shifted[played] + 2)
        gains, costs, potential = f @ losses + shifted, p @ losses, p @ shifted[played]
        gap = float(gains.max() - costs.min() - potential)
        replies = np.setdiff1d([gains.argmax(), costs.argmin()], played)
        if gap <= NO_GAIN or not len(replies):
            break
        played = np.union1d(played, replies)
    strategies = np.zeros((2, len(psi)))
    strategies[:, played] = f, p
    strategies.flags.writeable = False
    expected_loss = float(f @ costs[played])
    value = float(expected_loss + potential + top)
    return Equilibrium(strategies[0], strategies[1], value, max(gap, 0.0), expected_loss)
