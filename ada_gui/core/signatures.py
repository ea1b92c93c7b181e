"""What a picture is known again by, however it was saved, scaled, turned or cut.

Models store these records, so their meaning must never change.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

KEYPOINTS, STORED_KEYPOINTS = 128, 64
"""For each picture: in the cache, and in a model."""
SHADES = 16
KEYPOINT = np.dtype(
    [("even", "<u8"), ("odd", "<u8"), ("x", "u1"), ("y", "u1"), ("angle", "u1"), ("size", "u1")]
)
"""`even` and `odd` are 128 bits of appearance; a mirror leaves the first as it is, and inverts the second.

`x`, `y` and `angle` are in 256ths of the picture's sides and of a turn. `size` is a logarithm, and 0 in an
unused place.
"""
SIZE_STEPS = 32
"""By how much `size` grows when a keypoint doubles."""

Signatures = NDArray[Any]
"""For each picture its `digest`, its `keypoints`, the most telling first, and 16 x 16 grey `shades`."""


def blank_signatures(pictures: int = 0, keypoints: int = STORED_KEYPOINTS) -> Signatures:
    fields = [("digest", "S24"), ("keypoints", KEYPOINT, keypoints), ("shades", "u1", (SHADES, SHADES))]
    return np.zeros(pictures, fields)


def resized(signatures: Signatures, keypoints: int) -> Signatures:
    """With room for this many keypoints each."""
    result = blank_signatures(len(signatures), keypoints)
    kept = signatures["keypoints"][:, :keypoints]
    result["digest"], result["shades"] = signatures["digest"], signatures["shades"]
    result["keypoints"][:, : kept.shape[1]] = kept
    return result
