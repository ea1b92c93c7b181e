"""The one decoder: the window and the features see the same pixels."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, ImageFile
from PIL import Image as Pillow

from ada_gui.core.arrays import Pixels
from ada_gui.core.dataset import Image
from ada_gui.core.picture_files import DAMAGE, open_picture

Size = tuple[int, int]

_STRIP_PIXELS = 1 << 22
_SIXTEEN_BITS = re.compile(r"RGB[AX]?;16[BLN]")
_TURNS = {
    2: Pillow.Transpose.FLIP_LEFT_RIGHT,
    3: Pillow.Transpose.ROTATE_180,
    4: Pillow.Transpose.FLIP_TOP_BOTTOM,
    5: Pillow.Transpose.TRANSPOSE,
    6: Pillow.Transpose.ROTATE_270,
    7: Pillow.Transpose.TRANSVERSE,
    8: Pillow.Transpose.ROTATE_90,
}
_TURNED_BACK = {6: 8, 8: 6}
"""Every other turn undoes itself."""


@dataclass(frozen=True)
class Header:
    """What a picture's file says about its frame."""

    stored: Size
    orientation: int
    """EXIF's 1 to 8. Any other value counts as 1."""

    @property
    def upright(self) -> Size:
        return (self.stored[1], self.stored[0]) if self.orientation >= 5 else self.stored

    def keeps_stored_frame(self, declared: Size) -> bool:
        """Whether labels of this size were drawn by a tool that ignored the picture's rotation."""
        return same_shape(declared, self.stored) and not same_shape(declared, self.upright)


def same_shape(a: Size, b: Size) -> bool:
    """Whether one size is the other, rescaled and rounded to whole pixels."""
    return abs(a[0] * b[1] - a[1] * b[0]) < min(max(*a, *b), 0.05 * a[0] * b[1])


def read_header(path: str | Path) -> Header:
    with open_picture(path) as file:
        return header_of(file)


def read_pixels(image: Image, size: Size | None = None) -> Pixels:
    """The picture in its labels' frame, as 8-bit RGB, resized to (width, height) if that is given."""
    declared = image.width, image.height
    with open_picture(image.path) as file:
        header = header_of(file)
        keeps_stored = header.keeps_stored_frame(declared)
        if file.format == "TIFF":  # which Pillow turns upright by itself
            turn = _TURNED_BACK.get(header.orientation, header.orientation) if keeps_stored else 1
        else:
            turn = 1 if keeps_stored else header.orientation
        width, height = (size or declared)[:: -1 if turn >= 5 else 1]
        if size:
            # A JPEG decodes at 1/2, 1/4 or 1/8 for a fraction of the cost. Stopping at twice the wanted
            # size leaves the last step to the bicubic filter, so that the result barely differs.
            file.draft(None, (2 * width, 2 * height))
        picture = _as_eight_bits(file, image.path)
    del file  # Each step lets go of the last one's pixels, so that at most two copies exist.
    if picture.size != (width, height):
        picture = picture.resize((width, height), Pillow.Resampling.BICUBIC, reducing_gap=3)
    if turn in _TURNS:
        picture = picture.transpose(_TURNS[turn])
    pixels = np.empty((picture.height, picture.width, 3), np.uint8)
    for rows, strip in _strips(picture):
        pixels[rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def is_cut_short(path: str | Path) -> bool:
    """Whether a JPEG or a PNG lacks its end, as after a broken download."""
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 8))
        if file.read().endswith((b"\xff\xd9", b"IEND\xaeB`\x82")):
            return False
    data = Path(path).read_bytes()  # some cameras put more after the end
    if data.startswith(b"\xff\xd8"):
        return data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")  # no end mark after the last scan
    return data.startswith(b"\x89PNG") and b"IEND" not in data


def header_of(file: ImageFile.ImageFile) -> Header:
    # Pillow would decode a whole PNG in search of late EXIF data.
    if file.format != "TIFF" and "exif" not in file.info:
        return Header(file.size, 1)
    try:
        exif = file.getexif()
    except DAMAGE:
        return Header(file.size, 1)
    orientation = exif.get(ExifTags.Base.Orientation)
    tiff = file.format == "TIFF"
    stored = (exif[ExifTags.Base.ImageWidth], exif[ExifTags.Base.ImageLength]) if tiff else file.size
    return Header(stored, orientation if isinstance(orientation, int) and orientation in _TURNS else 1)


def _strips(picture: Pillow.Image) -> Iterator[tuple[slice, Pillow.Image]]:
    """Some rows at a time: handing numpy a whole picture takes three more copies of it."""
    step = _STRIP_PIXELS // picture.width + 1
    if step >= picture.height:
        yield slice(0, picture.height), picture
        return
    for top in range(0, picture.height, step):
        bottom = min(top + step, picture.height)
        yield slice(top, bottom), picture.crop((0, top, picture.width, bottom))


def _as_eight_bits(file: ImageFile.ImageFile, path: str) -> Pillow.Image:
    """The picture in the mode L or RGB."""
    deep = any(_SIXTEEN_BITS.search(str(tile.args)) for tile in file.tile)
    file.load()
    picture: Pillow.Image = file
    if file.mode[0] in "IF":
        return _scale_grey(file)
    if deep and not _histograms(file)[:, 16:].any():
        _widen_twelve_bits(file, path)
    if picture.has_transparency_data:
        layer = picture if picture.mode == "RGBA" else picture.convert("RGBA")
        picture = Pillow.new("RGB", layer.size, "white")
        picture.paste(layer, mask=layer)
    return picture if picture.mode in ("L", "RGB") else picture.convert("RGB")


def _scale_grey(picture: Pillow.Image) -> Pillow.Image:
    """Pillow's own conversion would clip at 255. Many cameras fill only 12 of their 16 bits."""

    def values(strip: Pillow.Image) -> NDArray[np.float32]:
        return np.nan_to_num(np.asarray(strip, np.float32), posinf=0, neginf=0).clip(0)

    brightest = max(values(strip).max() for _, strip in _strips(picture))
    whites = (1, 255, 4095, 65535) if picture.mode == "F" else (255, 4095, 65535)
    white = next((white for white in whites if brightest <= white), brightest)
    grey = np.empty((picture.height, picture.width), np.uint8)
    for rows, strip in _strips(picture):
        grey[rows] = (values(strip) * (255 / white)).round()
    return Pillow.fromarray(grey)


def _widen_twelve_bits(high: Pillow.Image, path: str) -> None:
    """Scale colours that fill at most 12 of their 16 bits, in place.

    Pillow keeps only a colour's high byte. Told that the bytes are in the other order, it gives the low one.
    """
    white = 4095 if _histograms(high)[:, 1:].any() else 255
    with open_picture(path) as low:
        low.tile = [tile._replace(args=_other_byte(tile.args)) for tile in low.tile]
        low.load()
        for (rows, upper), (_, lower) in zip(_strips(high), _strips(low), strict=True):
            values = np.asarray(upper, np.float32) * 256 + np.asarray(lower)
            scaled = (values * (255 / white)).round().clip(0, 255).astype(np.uint8)
            high.paste(Pillow.fromarray(scaled), (0, rows.start))


def _histograms(picture: Pillow.Image) -> NDArray[np.intp]:
    """(3, 256), of red, green and blue."""
    return np.reshape(picture.histogram(), (-1, 256))[:3]


def _other_byte(args: Any) -> Any:
    """A decoder's arguments, which are or begin with a layout such as `RGB;16B`."""
    if not isinstance(args, str):
        return (_other_byte(args[0]), *args[1:])
    order = sys.byteorder[0].upper() if args[-1] == "N" else args[-1]
    return args[:-1] + ("B" if order == "L" else "L")
