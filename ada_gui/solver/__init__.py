"""The shared solvers: arrays in, arrays out. No paths, Qt or torch."""

from typing import TYPE_CHECKING

from ada_gui.core.lazy import lazy_exports

if TYPE_CHECKING:
    from ada_gui.core.loss import Loss
    from ada_gui.solver.equilibrium import Equilibrium, Round, duality_gap, loss_matrix, payoff_matrix
    from ada_gui.solver.game import solve_game
    from ada_gui.solver.reference import solve_matrix

__all__ = [
    "Equilibrium",
    "Loss",
    "Round",
    "duality_gap",
    "loss_matrix",
    "payoff_matrix",
    "solve_game",
    "solve_matrix",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "equilibrium": "Equilibrium Loss Round duality_gap loss_matrix payoff_matrix",
        "game": "solve_game",
        "reference": "solve_matrix",
    },
)
