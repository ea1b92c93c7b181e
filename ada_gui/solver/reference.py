"""The linear programme of Eq. 22 on HiGHS: slow, general, and what the fast solver is tested against."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog

from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.solver.equilibrium import Equilibrium, duality_gap


def solve_matrix(payoff: ArrayLike, psi: ArrayLike = 0.0) -> Equilibrium:
    """The equilibrium of the zero-sum game `payoff + psi`, whose rows minimise."""
    losses = np.asarray(payoff, np.float64)
    game = losses + np.asarray(psi, np.float64)
    if game.ndim != 2 or not game.size or not np.isfinite(game).all():
        raise BadArgument("A payoff matrix must be two-dimensional, not empty, and free of NaN and infinity.")
    rows, columns = game.shape
    answer = linprog(
        c=np.r_[np.zeros(rows), 1],
        A_ub=np.c_[game.T, -np.ones(columns)],
        b_ub=np.zeros(columns),
        A_eq=np.r_[np.ones(rows), 0][None],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
        method="highs",
    )
    if not answer.success:
        raise AdaError(f"HiGHS could not solve the game: {answer.message}")
    # The adversary's programme is the dual of the predictor's, so one solve gives both.
    predictor, adversary = answer.x[:rows].clip(0), (-answer.ineqlin.marginals).clip(0)
    predictor.flags.writeable = adversary.flags.writeable = False
    gap = duality_gap(game, predictor, adversary)
    return Equilibrium(predictor, adversary, float(answer.fun), gap, float(predictor @ losses @ adversary))
