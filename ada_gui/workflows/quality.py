"""Pictures that are blank, dark or blurred."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ada_gui.core.arrays import Mask, Matrix, Vector
from ada_gui.core.cache import Shelf
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, silent, track

SHELF = Shelf("quality")
SIDE, STRIDE = 400, 6
BLANK_RANGE = 8
DARK_LEVEL = 50
"""Of 255, for all but the brightest twentieth of a picture."""
BLURRED = 0.3
"""The steepest steps between neighbouring pixels, as a share of those across `STRIDE` pixels."""
UNUSUAL = 0.6
"""A dark or blurred picture is also under this share of the dataset's median: a night camera is no fault."""


def _measure(image: Image) -> Vector:
    """Its range of levels, its brightness and its sharpness."""
    scale = min(SIDE / max(image.width, image.height, 1), 1)
    pixels = read_pixels(image, (max(round(scale * image.width), 1), max(round(scale * image.height), 1)))
    # The strongest colour, so that a picture under blue water is not dark.
    light = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]).astype(np.int16)
    grey = pixels.sum(axis=2, dtype=np.int16)

    def steepest(stride: int) -> float:
        steps = np.r_[
            (grey[stride:] - grey[:-stride]).ravel(), (grey[:, stride:] - grey[:, :-stride]).ravel(), 0
        ]
        return float(np.percentile(abs(steps), 99.98))

    levels = np.ptp(pixels.reshape(-1, 3).T.copy(), axis=1).max()
    return np.array([levels, np.percentile(light, 95), (steepest(1) + 1) / (steepest(STRIDE) + 1)])


def measure_pictures(images: Sequence[Image], progress: Progress = silent) -> Matrix:
    """(pictures, 3); NaN for one that cannot be read."""
    measures = np.full((len(images), 3), np.nan)
    for index, image in enumerate(track(images, "Looking at the pictures", progress)):
        with suppress(ImageError, OSError):  # With no cache to write to, they are measured anew each time.
            entry = SHELF.get(image)
            measures[index] = entry["measures"] if entry else _measure(image)
            if not entry:
                SHELF.put(image, {"measures": measures[index]})
    return measures


def poor_pictures(measures: Matrix) -> dict[str, Mask]:
    """Each picture under at most one of blank, dark and blurred."""
    levels, brightness, sharpness = measures.T
    blank, usual = levels <= BLANK_RANGE, measures[levels > BLANK_RANGE]
    _, usual_brightness, usual_sharpness = np.median(usual, axis=0) if len(usual) else (0, 0, 0)
    dark = ~blank & (brightness < min(DARK_LEVEL, UNUSUAL * usual_brightness))
    blurred = ~blank & ~dark & (sharpness < min(BLURRED, UNUSUAL * usual_sharpness))
    return {"blank": blank, "dark": dark, "blurred": blurred}
