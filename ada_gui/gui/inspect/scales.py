"""Colour scales for the matrices and the heat map. They all read correctly to the colour-blind."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from ada_gui.core.arrays import Matrix

Scale = tuple[str, ...]
SEQUENTIAL: Scale = ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725")
"""Viridis."""
DIVERGING: Scale = ("#3f2a7a", "#8d82ba", "#f4f2f0", "#f0a848", "#a85005")
OVERLAP: Scale = ("#6e3500", "#a35400", "#d17c06", "#f0a93a", "#fbdc9c")
HEAT: Scale = ("#00501478", "#80961e78", "#78dc4646", "#68f58c1e", "#48ffd23c")
"""With opacity first."""


@cache
def _table(scale: Sequence[str]) -> NDArray[np.uint8]:
    stops = np.array([QColor(color).getRgb() for color in scale], np.float64)
    places = np.linspace(0, len(stops) - 1, 256)
    channels = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.stack(channels, axis=1).round().astype(np.uint8)


def colorize(values: Matrix, scale: Scale, low: float = 0.0, high: float = 1.0) -> NDArray[np.uint8]:
    """(..., 4) RGBA."""
    shares = ((values - low) / ((high - low) or 1.0)).clip(0, 1)
    return _table(scale).take((shares * 255).astype(np.intp), axis=0)
