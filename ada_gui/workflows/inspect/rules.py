"""What the user can change about a game."""

import math
from dataclasses import dataclass

from ada_gui.core.errors import BadArgument
from ada_gui.core.loss import Loss, checked_loss


@dataclass(frozen=True)
class Rules:
    loss: Loss = "iou"
    strength: float = 1.0
    """A factor on theta. At 0 the adversary is free; the higher, the more it must resemble the class."""
    shown: int = 30
    """How many boxes the matrices show. y* and both supports are shown even if that takes more."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "loss", checked_loss(self.loss))
        if not 0 <= self.strength < math.inf:
            raise BadArgument(f"The strength must be a number from 0 up, not {self.strength}.")


def loss_name(loss: Loss) -> str:
    return "1 − IoU" if loss == "iou" else f"IoU < {loss:g}"
