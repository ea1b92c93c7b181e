"""The three boxes on a duck of the paper's Figure 3."""

import numpy as np

from ada_gui.workflows.inspect.game import Board

SIZE = (600, 400)


def toy_board() -> Board:
    """Two boxes on the duck and one on the water. Both players split evenly between the first two."""
    boxes = np.array([[70, 70, 350, 300], [120, 100, 400, 330], [430, 220, 570, 360]], np.float64)
    return Board(boxes, np.array([0.0, 0.0, -1.0]), annotated=False)
