"""Whether two pictures that lie on each other are one picture, or something has moved between them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Mask, Matrix
from ada_gui.vision.signatures import Grey

GREATEST_CHANGE = 0.24
"""In units of a picture's contrast. Altered copies stay under it, and one small thing that moves does not."""
WITHIN = 0.985
TONES = 32
MARGIN = np.ones((11, 11), np.uint8)
SLIP = np.ones((3, 3), np.uint8)
"""The keypoints' map is right to about a pixel."""


def _without_fill(grey: Grey) -> Grey:
    """1, but for the plain corners that turning a picture leaves."""
    height, width = grey.shape
    filled = np.zeros((height + 2, width + 2), np.uint8)
    for corner in ((0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)):
        cv2.floodFill(grey.copy(), filled, corner, (0,), (6,), (6,), cv2.FLOODFILL_FIXED_RANGE | 4)
    return (filled[1:-1, 1:-1] == 0).astype(np.uint8)


def _unexplained(source: NDArray[Any], target: NDArray[Any], shared: Mask) -> float:
    """The most by which the target differs from the source, whatever was done to their tones."""
    bins = (source[shared] * (TONES / 256)).astype(np.intp)
    counts = np.bincount(bins, minlength=TONES)
    tones, becomes = (np.bincount(bins, each[shared], TONES)[counts > 0] for each in (source, target))
    curve = np.interp(np.arange(256), tones / counts[counts > 0], becomes / counts[counts > 0])
    expected = curve.astype(np.float32)[source.astype(np.uint8)]
    # Each colour takes a change of tone in its own way, which shows as a slow drift.
    weight = shared.astype(np.float32)
    expected += cv2.blur((target - expected) * weight, (15, 15)) / (cv2.blur(weight, (15, 15)) + 1e-3)
    beyond = np.maximum(
        np.maximum(target - cv2.dilate(expected, SLIP), cv2.erode(expected, SLIP) - target),
        np.maximum(expected - cv2.dilate(target, SLIP), cv2.erode(target, SLIP) - expected),
    )
    # Brightening burns out highlights, which no curve brings back, so it is allowed more.
    contrast = target[shared].std() + 1.5 * abs(target[shared].mean() - source[shared].mean()) + 20
    return float(cv2.blur(beyond.clip(0) * weight, (2, 2)).max() / contrast)


def is_one_picture(first: Grey, second: Grey, affine: Matrix) -> bool:
    """`affine` lays the first on the second, in shares of their sides."""
    mapping = np.vstack([affine, (0, 0, 1)])
    to_shares = [
        np.array([[1 / w, 0, 0.5 / w], [0, 1 / h, 0.5 / h], [0, 0, 1]])
        for h, w in (first.shape, second.shape)
    ]
    mapping = np.linalg.inv(to_shares[1]) @ mapping @ to_shares[0]
    if abs(np.linalg.det(mapping)) > 1:  # They are compared at the coarser one's size.
        first, second, mapping = second, first, np.linalg.inv(mapping)
    turned = np.sort(abs(mapping[:2, :2]), axis=None)[1] > 0.02
    inside = [_without_fill(each) if turned else np.ones_like(each) for each in (first, second)]
    size, scale = second.shape[::-1], abs(np.linalg.det(mapping)) ** 0.5
    frame, content = (
        cv2.warpAffine(each, mapping[:2], size, flags=cv2.INTER_NEAREST)
        for each in (np.ones_like(first), inside[0])
    )
    # A copy adds nothing to its original. If each shows something new, the camera has most likely moved.
    within = frame[inside[1] > 0].sum() > WITHIN * inside[1].sum()
    within |= content.sum() > WITHIN * inside[0].sum() * scale**2
    core = cv2.erode(cv2.bitwise_and(content, inside[1]), MARGIN, borderValue=(0,)) > 0
    if core.mean() < 0.05:
        return False
    ours = cv2.warpAffine(cv2.GaussianBlur(first.astype(np.float32), (0, 0), 1 / scale), mapping[:2], size)
    theirs = cv2.GaussianBlur(second.astype(np.float32), (0, 0), 1)
    allowed = GREATEST_CHANGE if within else GREATEST_CHANGE / 2
    return _unexplained(ours, theirs, core) < allowed or _unexplained(theirs, ours, core) < allowed
