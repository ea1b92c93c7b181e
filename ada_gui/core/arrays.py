"""Array type names, and read-only arrays for frozen records."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.floating[Any]]
"""(n, 4): zero-based, half-open x1, y1, x2, y2 in pixels of the upright image."""
Vector = NDArray[np.floating[Any]]
Matrix = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
"""(height, width, 3) RGB."""
Arrays = dict[str, NDArray[Any]]


def freeze_arrays(record: object) -> None:
    """Swap a dataclass's arrays for read-only views, leaving the caller's own arrays writable."""
    for name, value in list(vars(record).items()):
        if isinstance(value, np.ndarray):
            view = value.view()
            view.flags.writeable = False
            object.__setattr__(record, name, view)


def group_rows(keys: Indices, groups: int) -> tuple[Indices, Indices]:
    """(order, starts), such that the rows with key g are `order[starts[g]:starts[g + 1]]`."""
    order = np.argsort(keys, kind="stable")
    return order, np.searchsorted(keys[order], np.arange(groups + 1))
