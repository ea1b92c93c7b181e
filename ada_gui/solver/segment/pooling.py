"""A corpus of any size as one bounded table, by pooling pixels whose probabilities nearly agree.

The surrogate is linear in area times probability, so the pooled table has exactly the gain of the pixels. A
pool's pixels share their most probable class, so MAP on the table is exactly MAP on the pixels too.
"""

from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.solver.compiling import compiled

LEVELS = 32
"""Steps in which a pool knows its three highest probabilities."""
TABLE_VALUES = 1 << 24
"""Pools times columns past which the table is made coarser."""

# A key is six bytes: class and level of the most probable class, then of the second and of the third.
# Each mask keeps only bits that the one before it kept.
_COARSER = (0xFFFF_FFFF_FFFF, 0xFFFF_FFFF_0000, 0xFFFE_FFFE_0000, 0xFFFC_FFFC_0000, 0xFFFC_0000_0000)


@dataclass(frozen=True, eq=False)
class Regions:
    """One picture cut into superpixels. They need not be connected."""

    ids: Indices
    """(height, width): each pixel's superpixel."""
    probabilities: Matrix
    """(superpixels, classes)."""
    keys: Indices | None = None
    """For pools: those with equal keys, in any picture, are decided together."""
    solutions: Indices | None = None
    """(M, superpixels) diverse labellings, if the probabilities came from some."""


def pool_pixels(probabilities: Matrix) -> Regions:
    """Group the pixels of a (height, width, classes) map by their three most probable classes."""
    height, width, classes = probabilities.shape
    flat = np.ascontiguousarray(probabilities, np.float32).reshape(-1, classes)
    keys, ids = np.unique(_keys(flat), return_inverse=True)
    means = sum_rows(ids, flat, len(keys)) / np.bincount(ids)[:, None]
    return Regions(ids.reshape(height, width), means, keys)


@compiled()
def _keys(q: Matrix) -> Indices:
    keys = np.empty(len(q), np.int64)
    for i in range(len(q)):
        first = second = third = (-1.0, 0)
        for k in range(q.shape[1]):
            entry = (float(q[i, k]), k)
            if entry[0] > first[0]:
                first, second, third = entry, first, second
            elif entry[0] > second[0]:
                second, third = entry, second
            elif entry[0] > third[0]:
                third = entry
        key = first[1] << 8 | min(int(first[0] * LEVELS), LEVELS - 1)
        for probability, k in (second, third):
            level = int(probability * LEVELS)
            key = key << 16 | (k << 8 | level if level > 0 else 0)
        keys[i] = key
    return keys


@compiled()
def sum_rows(ids: Indices, q: Matrix, count: int) -> Matrix:
    """(count, columns): the sum of the rows of each id."""
    sums = np.zeros((count, q.shape[1]))
    for i in range(len(q)):
        for k in range(q.shape[1]):
            sums[ids[i], k] += q[i, k]
    return sums


class Table:
    """Rows summed by key. Pools are merged into coarser ones whenever the table outgrows its budget."""

    def __init__(self, budget: int | None = TABLE_VALUES) -> None:
        """`budget` is None for keys that are not those of `pool_pixels`, which are never merged."""
        self.budget, self._coarseness = budget, 0
        self._keys: list[Indices] = []
        self._values: list[Matrix] = []
        self._unmerged = 0

    def add(self, keys: Indices, values: Matrix) -> None:
        self._keys.append(keys)
        self._values.append(values)
        self._unmerged += values.size
        if self.budget is not None and self._unmerged > self.budget // 2:
            self._merge()

    def finish(self) -> Matrix:
        """The summed rows, which `rows_of` indexes."""
        self._merge()
        return self._values.pop()

    def rows_of(self, keys: Indices) -> Indices:
        return np.searchsorted(self._keys[0], keys & _COARSER[self._coarseness])

    def _merge(self) -> None:
        keys, values = np.concatenate(self._keys), np.concatenate(self._values)
        while True:
            distinct, groups = np.unique(keys & _COARSER[self._coarseness], return_inverse=True)
            fits = self.budget is None or len(distinct) * values.shape[1] <= self.budget
            if fits or self._coarseness == len(_COARSER) - 1:
                break
            self._coarseness += 1
        self._keys, self._values, self._unmerged = [distinct], [sum_rows(groups, values, len(distinct))], 0
