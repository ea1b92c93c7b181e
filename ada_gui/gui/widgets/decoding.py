"""Pictures decoded for the screen, on worker threads."""

import os
from contextlib import suppress
from functools import lru_cache

from PySide6.QtGui import QImage

from ada_gui.core.dataset import Image
from ada_gui.core.pixels import read_pixels
from ada_gui.gui.widgets.overlays import to_qimage

LONGEST_SIDE = 4096
"""A larger photo is shown reduced, to keep painting quick and memory bounded."""


def decode(image: Image, scale: float = 1.0) -> QImage:
    """The picture at up to this share of its size. Raises `ImageError`."""
    scale = min(scale, 1.0, LONGEST_SIDE / max(image.width, image.height, 1))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return to_qimage(read_pixels(image, size))


def file_stamp(image: Image) -> tuple[int, int] | None:
    """Changes when the picture's file does; None once it is gone."""
    with suppress(OSError):
        status = os.stat(image.path)
        return status.st_size, status.st_mtime_ns
    return None


def full_picture(image: Image) -> QImage:
    """`decode`, with the last few pictures kept for as long as their files stay the same."""
    return _kept_picture(image, file_stamp(image))


@lru_cache(maxsize=8)
def _kept_picture(image: Image, stamp: object) -> QImage:
    return decode(image)
