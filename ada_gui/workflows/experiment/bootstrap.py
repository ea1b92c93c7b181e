"""Intervals from resampling the test images. All methods share the resamples, so differences are paired."""

import numpy as np

from ada_gui.core.arrays import Vector
from ada_gui.workflows.experiment.table import Score


def score_of(values: Vector) -> Score:
    """From a share under each row of `resample`."""
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Score(100 * float(values[0]), (100 * float(low), 100 * float(high)))
