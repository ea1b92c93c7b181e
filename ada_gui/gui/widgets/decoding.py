"""Pictures decoded for the screen, on worker threads."""

import os
from collections import OrderedDict
from contextlib import suppress
from threading import Lock

from PySide6.QtGui import QImage

from ada_gui.core.dataset import Image
from ada_gui.core.pixels import read_pixels
from ada_gui.gui.widgets.overlays import to_qimage

LONGEST_SIDE = 4096
"""A larger photo is shown reduced, to keep painting quick and memory bounded."""
KEPT_PICTURES = 8

_kept: OrderedDict[tuple[Image, object], QImage] = OrderedDict()
_keeping = Lock()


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
    key = (image, file_stamp(image))
    picture = _kept.get(key) or decode(image)
    with _keeping:
        _kept[key] = picture
        _kept.move_to_end(key)
        if len(_kept) > KEPT_PICTURES:
            _kept.popitem(last=False)
    return picture


def kept_picture(image: Image) -> QImage | None:
    """What `full_picture` would return, if that takes no decoding."""
    return _kept.get((image, file_stamp(image)))
