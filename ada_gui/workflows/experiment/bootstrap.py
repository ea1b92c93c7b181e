"""Intervals from resampling the test images. All methods share the resamples, so differences are paired."""

import numpy as np

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.workflows.experiment.table import Score

DRAWS = 1000


def resample(count: int, rng: np.random.Generator) -> Matrix:
    """(1 + DRAWS, count): how often each item is drawn. The first row is the sample itself."""
    return np.vstack([np.ones(count), rng.multinomial(count, np.full(count, 1 / count), DRAWS)])


def score_of(values: Vector) -> Score:
    """From a share under each row of `resample`."""
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Score(100 * float(values[0]), (100 * float(low), 100 * float(high)))
