"""Solve one image's game from its boxes and potentials."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Matrix
from ada_gui.core.errors import BadArgument
from ada_gui.core.loss import Loss, checked_loss
from ada_gui.solver.double_oracle import BAD_BOX, BAD_POTENTIAL, double_oracle
from ada_gui.solver.equilibrium import Equilibrium, Round
from ada_gui.solver.precise import finish

_NOTHING = np.empty((0, 0))


def solve_game(
    boxes: ArrayLike,
    psi: ArrayLike,
    loss: Loss = "iou",
    *,
    warm: Equilibrium | None = None,
    record: bool = False,
) -> Equilibrium:
    """The equilibrium of `G[i, j] = loss(boxes[i], boxes[j]) + psi[j]`, certified to a gap of 1e-9.

    `boxes` is (n, 4) of x1, y1, x2, y2, and `psi` is (n,). `warm` starts from the supports of an earlier
    equilibrium over as many boxes. `record` keeps Algorithm 1's rounds. Equal calls give equal answers.
    """
    try:
        boxes, psi = np.asarray(boxes, np.float64, "C"), np.asarray(psi, np.float64, "C")
    except (TypeError, ValueError) as error:
        raise BadArgument(f"Boxes and psi must be arrays of numbers ({error}).") from error
    n = psi.size
    if not n or psi.ndim != 1 or boxes.shape != (n, 4):
        raise BadArgument(
            f"A game needs boxes (n, 4) and psi (n,) with n > 0, not {boxes.shape} and {psi.shape}."
        )
    alpha = 0.0 if loss == "iou" else float(checked_loss(loss))
    start = _NOTHING
    if warm is not None:
        start = np.array([warm.predictor, warm.adversary], np.float64)
        if start.shape[1] != n:
            raise BadArgument(f"The warm start is over {start.shape[1]} boxes, and this game over {n}.")

    strategies = np.zeros((2, n))
    status, value, gap, expected_loss, count = double_oracle(boxes, psi, alpha, start, strategies, _NOTHING)
    if status == BAD_BOX:
        raise BadArgument(f"Box {count} is {boxes[count].tolist()}; a box needs finite x1 < x2 and y1 < y2.")
    if status == BAD_POTENTIAL:
        raise BadArgument(f"psi[{count}] is {psi[count]}; potentials must be finite.")
    rounds: tuple[Round, ...] = ()
    if record:
        # A replay takes its own path, so it is run again whenever the log turns out too short.
        log = _NOTHING
        while count > len(log):
            log, strategies = np.zeros((2 * count, 2 * n + 2)), np.zeros((2, n))
            status, value, gap, expected_loss, count = double_oracle(
                boxes, psi, alpha, start, strategies, log
            )
        # The last round of a stalled run is not to be trusted.
        rounds = _rounds(log[: count - bool(status)], psi.max())
    if status:
        exact = finish(boxes, psi, loss, np.flatnonzero((strategies > 0).any(axis=0)))
        last = Round(exact.predictor, exact.adversary, exact.value - exact.gap, exact.value)
        return msgspec.structs.replace(exact, rounds=(*rounds, last)) if record else exact
    strategies.setflags(write=False)
    return Equilibrium(strategies[0], strategies[1], value, gap, expected_loss, rounds)


def _rounds(log: Matrix, top: float) -> tuple[Round, ...]:
    log.flags.writeable = False
    predictors, adversaries = np.split(log[:, :-2], 2, axis=1)
    lowers, uppers = np.maximum.accumulate(log[:, -2]) + top, np.minimum.accumulate(log[:, -1]) + top
    return tuple(map(Round, predictors, adversaries, lowers.tolist(), uppers.tolist()))
