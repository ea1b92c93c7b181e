"""The two losses between boxes."""

from typing import Literal

import numpy as np

from ada_gui.core.arrays import Matrix
from ada_gui.core.errors import BadArgument

Loss = Literal["iou"] | float
"""`"iou"` is 1 - IoU. A number alpha is the thresholded loss: 1 where IoU < alpha, else 0 (Eq. 19)."""


def checked_loss(loss: object) -> Loss:
    """A loss from its name, a number, or a number as text."""
    if loss == "iou":
        return "iou"
    try:
        if 0 < (alpha := float(loss)) <= 1:  # type: ignore[arg-type]
            return alpha
    except (TypeError, ValueError):
        pass
    raise BadArgument(f"{loss!r} is not a loss. Use 'iou', or an IoU threshold above 0 and at most 1.")


def loss_from_iou(overlap: Matrix, loss: Loss) -> Matrix:
    loss = checked_loss(loss)
    return 1 - overlap if loss == "iou" else (overlap < loss).astype(np.float64)
