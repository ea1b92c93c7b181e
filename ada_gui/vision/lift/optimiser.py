"""Orthogonalised momentum (Muon) for the lift's matrices, and Adam for the rest.

Written out because torch's Muon needs fast bfloat16, which most CPUs lack, and because the first use of any
torch optimiser imports its compiler, which takes seconds.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from ada_gui.vision.device import has_bfloat16

MATRIX_RATE, ADAM_RATE = 0.01, 3e-3
DECAY = 0.05
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.98
NARROWEST_MATRIX = 48


def _orthogonalised(update: Tensor) -> Tensor:
    """The matrix with its singular values pushed towards one, by a few Newton-Schulz steps."""
    tall = len(update) > update.shape[1]
    x = (update.T if tall else update) / (update.norm() + 1e-12)
    x = x.bfloat16() if has_bfloat16() and x.is_cpu else x
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Optimiser:
    def __init__(self, parameters: Iterable[tuple[Tensor, float]]) -> None:
        """Each parameter comes with a factor on its rate."""
        self._states = [
            (weights, pace, torch.zeros_like(weights), torch.zeros_like(weights))
            for weights, pace in parameters
        ]
        self._steps = 0

    @torch.no_grad()
    def step(self, schedule: float) -> None:
        """Follow the parameters' gradients, at that share of the full rate."""
        self._steps += 1
        for weights, pace, velocity, square in self._states:
            if (gradient := weights.grad) is None:
                continue
            velocity.lerp_(gradient, 1 - MOMENTUM)
            if weights.ndim == 2 and min(weights.shape) >= NARROWEST_MATRIX:
                rate, update = MATRIX_RATE, _orthogonalised(gradient.lerp(velocity, MOMENTUM))
            else:
                square.lerp_(gradient.square(), 1 - SQUARE_MOMENTUM)
                typical = (square / (1 - SQUARE_MOMENTUM**self._steps)).sqrt() + 1e-8
                rate, update = ADAM_RATE, velocity / (1 - MOMENTUM**self._steps) / typical
            rate *= pace * schedule
            weights.mul_(1 - rate * DECAY).sub_(update, alpha=rate)
