"""A picture's signature: SIFT on a small grey square, with each description cut down to 128 bits."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Matrix
from ada_gui.core.dataset import Image
from ada_gui.core.pixels import read_pixels
from ada_gui.core.resources import resource
from ada_gui.core.signatures import KEYPOINTS, SHADES, SIZE_STEPS, Signatures, blank_signatures

Grey = NDArray[np.uint8]

BASIS = "keypoint-basis.npy"
SIDE = 160
READ_SIDE = 320
PLAIN_SPREAD = 2
"""The standard deviation of a plain border, after JPEG."""
CELLS = 4
"""Keypoints are taken from a grid's cells in turn, so that no busy corner or caption has them all."""
MIRROR = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()
"""The order in which a mirror puts SIFT's 4 x 4 x 8 bins."""


def grey_content(image: Image) -> tuple[Grey, tuple[float, float, float, float]]:
    """The picture, small and without its plain borders; and where that lies, in shares of its sides."""
    grey = cv2.cvtColor(read_pixels(image, (READ_SIDE, READ_SIDE)), cv2.COLOR_RGB2GRAY)
    left, top, right, bottom = 0, 0, READ_SIDE, READ_SIDE
    for _ in range(2):  # Padding may hide a border of the picture's own.
        part = grey[top:bottom, left:right]
        rows, columns = (np.flatnonzero(part.std(axis, np.float32) > PLAIN_SPREAD) for axis in (1, 0))
        if min(len(rows), len(columns)) < READ_SIDE // 8:
            break
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
    frame = left / READ_SIDE, top / READ_SIDE, right / READ_SIDE, bottom / READ_SIDE
    return np.asarray(grey[top:bottom, left:right]), frame


def grey_square(image: Image) -> Grey:
    """Made square, a stretched copy is the same picture again."""
    square = cv2.resize(grey_content(image)[0], (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.normalize(square, square, 0, 255, cv2.NORM_MINMAX))


def sift(square: Grey) -> tuple[Matrix, Matrix]:
    """(n, 4) x, y, angle and size, and (n, 128) descriptions, the most telling first."""
    for elongation in (10, 100):  # A drawing with few corners must make do with its edges.
        finder = cv2.SIFT.create(3 * KEYPOINTS, 3, 0.008, elongation, 1.6, enable_precise_upscale=True)
        found, descriptions = finder.detectAndCompute(square, None)
        if len(found) >= KEYPOINTS // 2:
            break
    if not found:
        return np.empty((0, 4)), np.empty((0, 128))
    table = np.array([(*each.pt, each.angle, each.size, each.response) for each in found])
    table[:, :2] = (table[:, :2] + 0.5) / SIDE
    order = np.argsort(-table[:, 4] * table[:, 3], kind="stable")
    cell = (table[order, :2] * CELLS).astype(int) @ (1, CELLS)
    turn = np.tril(cell[:, None] == cell).sum(axis=1)
    kept = order[np.argsort(turn, kind="stable")[:KEYPOINTS]]
    bins = np.asarray(descriptions)[kept]
    return table[kept, :4], np.sqrt(bins / bins.sum(axis=1, keepdims=True).clip(1))


@cache
def _basis() -> Matrix:
    return np.load(resource(BASIS)).astype(np.float32)


def signature_of(image: Image) -> Signatures:
    """One record, less its digest."""
    square, signature = grey_square(image), blank_signatures(1, KEYPOINTS)
    signature["shades"] = cv2.resize(square, (SHADES, SHADES), interpolation=cv2.INTER_AREA)
    places, descriptions = sift(square)
    used = signature["keypoints"][0, : len(places)]
    bits = descriptions @ _basis()[:-1] > _basis()[-1]
    used["even"], used["odd"] = np.packbits(bits, axis=1).view("<u8").T
    used["x"], used["y"] = (places[:, :2].T * 256).clip(0, 255)
    used["angle"] = (places[:, 2] * 256 / 360).round() % 256
    used["size"] = (1 + SIZE_STEPS * np.log2(places[:, 3])).round().clip(1, 255)
    return signature
