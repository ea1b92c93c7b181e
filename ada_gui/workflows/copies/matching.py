"""When two pictures count as one scene, and when as one picture. docs/copies.md has the reasons."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, Step
from ada_gui.core.signatures import Signatures

STAGE = "Comparing pictures"
BATCH = 20_000


class Matches(NamedTuple):
    """One row for each pair of pictures that have something in common."""

    pairs: Indices
    maps: Matrix
    strength: Vector
    same_scene: Mask
    """Much of each is in the other, all over the picture."""
    similar_view: Mask
    """A part agrees and the rest is alike: one scene, unless the two only share an object."""
    close: Mask
    """One lies within the other and agrees with it, so that it may be a copy."""
    very_close: Mask
    """Enough to take it for a copy, where its pixels cannot be had."""


def find_matches(ours: Signatures, theirs: Signatures, progress: Progress) -> Matches:
    """Give one array twice for the matches within it."""
    from ada_gui.solver.copies.alignment import align
    from ada_gui.solver.copies.candidates import candidate_pairs

    candidates = candidate_pairs(ours, theirs, lambda done, total: progress(Step(STAGE, done, total)))
    batches = []
    for start in range(0, len(candidates) + 1, BATCH):
        progress(Step(STAGE, start, len(candidates)))
        pairs = candidates[start : start + BATCH]
        maps, agreeing, telling, share, cells, overlap, likeness = align(ours, theirs, pairs)
        # What repeats within a picture is a design, which other pictures may have too.
        plain = (telling >= 0.7 * agreeing) & (overlap >= 0.5)
        same_scene = plain & (cells >= 16) & (likeness >= 0.8)
        similar_view = plain & (cells >= 8) & (likeness >= 0.7)
        close = (agreeing >= 5) & (share >= 0.3) & (overlap >= 0.8) & (likeness >= 0.7)
        very_close = close & plain & (share >= 0.45) & (cells >= 8) & (likeness >= 0.8)
        columns = pairs, maps, agreeing * share, same_scene, similar_view, close, very_close
        batches.append([column[similar_view | close] for column in columns])
    return Matches(*map(np.concatenate, zip(*batches, strict=True)))


class PixelCheck:
    """Tells a copy from a frame that was taken from the same spot, by their pixels."""

    def __init__(self, images: Sequence[Image]) -> None:
        from ada_gui.vision.signatures import grey_content

        self._content = lru_cache(256)(lambda index: grey_content(images[index]))

    def frame(self, index: int) -> Matrix:
        """(3, 3): from shares of the picture within its plain borders, to shares of all of it."""
        left, top, right, bottom = self._content(index)[1]
        return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])

    def is_copy(self, first: int, second: int, affine: Matrix) -> bool:
        from ada_gui.vision.differences import is_one_picture

        try:
            return is_one_picture(self._content(first)[0], self._content(second)[0], affine)
        except ImageError:
            return False
