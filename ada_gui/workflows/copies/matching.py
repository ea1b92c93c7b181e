"""When two pictures count as one scene, and when as one picture. docs/copies.md has the reasons."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ada_gui.core.arrays import Arrays, Indices, Mask, Matrix, Vector
from ada_gui.core.cache import Shelf, image_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, Step
from ada_gui.core.signatures import Signatures

if TYPE_CHECKING:
    from ada_gui.vision.signatures import Grey

VERDICTS = Shelf("copies")
KEPT_PICTURES = 256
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
    """Tells a copy from a frame that was taken from the same spot, by their pixels. Verdicts are cached."""

    def __init__(self, images: Sequence[Image]) -> None:
        self._images, self._content = images, lru_cache(KEPT_PICTURES)(self._read)

    def copy_map(self, first: int, second: int, affine: Matrix) -> Matrix | None:
        """If they are copies: (3, 3) from the first to the second, in shares of their whole sides."""
        one, other, verdict = self._images[first], self._images[second], None
        with suppress(ImageError, OSError):  # With no cache to write to, they are compared anew each time.
            detail = image_digest(other), other.width, other.height
            if (verdict := VERDICTS.get(one, detail)) is None:
                verdict = self._compare(first, second, affine)
                VERDICTS.put(one, verdict, detail)
        return verdict.get("map") if verdict else None

    def _read(self, index: int) -> tuple["Grey", Matrix]:
        from ada_gui.vision.signatures import grey_content

        grey, (left, top, right, bottom) = grey_content(self._images[index])
        return grey, np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])

    def _compare(self, first: int, second: int, affine: Matrix) -> Arrays:
        from ada_gui.vision.differences import is_one_picture

        (ours, our_frame), (theirs, their_frame) = self._content(first), self._content(second)
        if not is_one_picture(ours, theirs, affine):
            return {}
        return {"map": their_frame @ np.vstack([affine, (0, 0, 1)]) @ np.linalg.inv(our_frame)}
