"""Making what lies in a box agree with it once the box has moved. Points are (n, 2), in pixels."""

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Boxes, Mask, Matrix

STRETCHED = "Masks stretched to fit their moved boxes, which may not follow the object: {:,}."
BOX_AS_MASK = "Boxes with no outline of their own, which get their rectangle as a mask: {:,}."
KEYPOINTS_LOST = "Keypoints marked as absent, as they lie outside their moved boxes: {:,}."
NO_KEYPOINTS = "Boxes with no keypoints of their own, all of which are marked as absent: {:,}."
MADE_UPRIGHT = "Moved shapes that become upright boxes: {:,}."

_SQUARE_ENOUGH = 0.05
"""The cosine at a corner. Rectangles that were rounded to whole pixels are about 3 degrees off."""


def corners(box: Boxes) -> Matrix:
    """Clockwise from the top left."""
    return box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def can_stretch(points: ArrayLike) -> bool:
    outline = np.asarray(points, float)
    return len(outline) > 1 and bool((np.ptp(outline, axis=0) > 0).all())


def stretch(points: ArrayLike, box: Boxes, old: Boxes | None = None) -> Matrix:
    """The outline that fills the box; or for one of several parts, its place in it as in the `old` box."""
    outline = np.asarray(points, float)
    low, high = (outline.min(axis=0), outline.max(axis=0)) if old is None else (old[:2], old[2:])
    return (outline - low) / (high - low) * (box[2:] - box[:2]) + box[:2]


def is_rectangle(points: Matrix, tolerance: float = _SQUARE_ENOUGH) -> bool:
    sides = np.roll(points, -1, axis=0) - points
    lengths = np.hypot(*sides.T)
    dots = np.abs((sides * np.roll(sides, -1, axis=0)).sum(axis=1))
    return len(points) == 4 and bool((dots <= tolerance * lengths * np.roll(lengths, -1)).all())


def fit_rectangle(points: Matrix, box: Boxes) -> Matrix:
    """Of the rotated rectangles that fill the box, the nearest to this one stretched, corner for corner."""
    stretched = stretch(points, box)
    if is_rectangle(stretched, 1e-9):
        return stretched
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2
    long, short = (0, 1) if half[0] >= half[1] else (1, 0)
    around = stretched - centre
    # One corner is on an end of the box and its neighbour on a long side. Both are as far from the centre.
    on_end = int(around[:, long].argmax())
    on_side = max((on_end + 1) % 4, (on_end - 1) % 4, key=lambda corner: abs(around[corner, short]))
    across = np.append(np.linspace(-half[short], half[short], 2001)[1:-1], around[on_end, short])
    along = np.copysign(np.sqrt(across**2 + half[long] ** 2 - half[short] ** 2), around[on_side, long])
    best = np.argmin((across - around[on_end, short]) ** 2 + (along - around[on_side, long]) ** 2)
    fitted = np.empty((4, 2))
    fitted[on_end, [long, short]] = half[long], across[best]
    fitted[on_side, [long, short]] = along[best], np.copysign(half[short], around[on_side, short])
    fitted[(on_end + 2) % 4], fitted[(on_side + 2) % 4] = -fitted[on_end], -fitted[on_side]
    return fitted + centre


def inside(points: Matrix, box: Boxes) -> Mask:
    return np.all((points >= box[:2] - 1e-3) & (points <= box[2:] + 1e-3), axis=1)
