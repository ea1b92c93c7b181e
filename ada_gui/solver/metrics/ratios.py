"""Arithmetic in which a figure with nothing to measure is NaN, never zero."""

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Vector


def ratio(part: ArrayLike, whole: ArrayLike) -> Vector:
    with np.errstate(invalid="ignore"):
        return np.true_divide(part, whole)


def class_mean(values: Vector) -> Vector:
    """The mean over the last axis, leaving out the classes that have no figure."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))
