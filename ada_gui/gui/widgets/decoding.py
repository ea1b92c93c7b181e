"""Pictures decoded for the screen, on worker threads."""

import os
from collections import OrderedDict
from contextlib import suppress
from threading import Lock

from ada_gui.core.arrays import Pixels
from ada_gui.core.dataset import Image
from ada_gui.core.pixels import read_pixels
from ada_gui.gui.widgets.pyramid import Pyramid

PREVIEW_SIDE = 2560
"""A larger picture is first decoded at this size, and in full only once someone looks closer."""
KEPT_BYTES = 600 << 20
"""Enough for one picture of 100 megapixels beside its neighbours' previews."""
KEPT_PICTURES = 12

_kept: OrderedDict[tuple[Image, object], Pyramid] = OrderedDict()
_keeping = Lock()


def decode(image: Image, scale: float) -> Pixels:
    """The picture at up to this share of its size. Raises `ImageError`."""
    scale = min(scale, 1.0)
    return read_pixels(image, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))


def file_stamp(image: Image) -> tuple[int, int] | None:
    """Changes when the picture's file does; None once it is gone."""
    with suppress(OSError):
        status = os.stat(image.path)
        return status.st_size, status.st_mtime_ns
    return None


def load_picture(image: Image, *, in_full: bool = False) -> Pyramid:
    """The last few pictures are kept for as long as their files stay the same."""
    key, size = (image, file_stamp(image)), (image.width, image.height)
    picture = _kept.get(key)
    if picture is None or (in_full and picture.scale < 1):
        picture = Pyramid.of(decode(image, 1 if in_full else PREVIEW_SIDE / max(*size, 1)), size)
    with _keeping:
        if key in _kept and _kept[key].scale > picture.scale:
            picture = _kept[key]
        _kept[key] = picture
        _kept.move_to_end(key)
        while len(_kept) > KEPT_PICTURES or (
            len(_kept) > 1 and sum(each.nbytes for each in _kept.values()) > KEPT_BYTES
        ):
            _kept.popitem(last=False)
    return picture


def kept_picture(image: Image) -> Pyramid | None:
    """What `load_picture` would return, if that takes no decoding."""
    return _kept.get((image, file_stamp(image)))
