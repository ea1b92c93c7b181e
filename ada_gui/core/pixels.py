"""The one decoder: the window and the features see the same pixels."""

import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, ImageFile
from PIL import Image as Pillow

from ada_gui.core.arrays import Pixels
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError

MAX_PIXELS = 250_000_000
SUFFIXES = frozenset(
    [
        ".avif",
        ".bmp",
        ".gif",
        ".jfif",
        ".jp2",
        ".jpe",
        ".jpeg",
        ".jpg",
        ".pgm",
        ".png",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    ]
)

# Left to itself, Pillow warns from 89 megapixels on, and refuses a file that has lost its last byte.
Pillow.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("error", Pillow.DecompressionBombWarning)
ImageFile.LOAD_TRUNCATED_IMAGES = True

Size = tuple[int, int]

_DECODERS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "JPEG2000", "AVIF")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, KeyError, TypeError, struct.error)
_TURNS = {
    2: Pillow.Transpose.FLIP_LEFT_RIGHT,
    3: Pillow.Transpose.ROTATE_180,
    4: Pillow.Transpose.FLIP_TOP_BOTTOM,
    5: Pillow.Transpose.TRANSPOSE,
    6: Pillow.Transpose.ROTATE_270,
    7: Pillow.Transpose.TRANSVERSE,
    8: Pillow.Transpose.ROTATE_90,
}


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
        return _header(file)


def read_pixels(image: Image, size: Size | None = None) -> Pixels:
    """The picture in its labels' frame, as 8-bit RGB, resized to (width, height) if that is given."""
    declared = image.width, image.height
    wanted = size or declared
    with open_picture(image.path) as file:
        header = _header(file)
        orientation = 1 if header.keeps_stored_frame(declared) else header.orientation
        if size:
            # A JPEG decodes at 1/2, 1/4 or 1/8 for a fraction of the cost. Stopping at twice the wanted
            # size leaves the last step to the bicubic filter, so that the result barely differs.
            width, height = size[::-1] if orientation >= 5 else size
            file.draft(None, (2 * width, 2 * height))
        picture = _as_rgb(file)
    if orientation in _TURNS:
        picture = picture.transpose(_TURNS[orientation])
    return np.array(picture.resize(wanted, Pillow.Resampling.BICUBIC, reducing_gap=3))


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


@contextmanager
def open_picture(path: str | Path) -> Iterator[ImageFile.ImageFile]:
    """Pillow's view of a file, whatever its extension says. Any damage becomes an `ImageError`."""
    too_large = ImageError(f"{path}: has over {MAX_PIXELS // 10**6} megapixels. Cut it into tiles.")
    try:
        with Pillow.open(path, formats=_DECODERS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise too_large
            yield file
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning) as error:
        raise too_large from error
    except Pillow.UnidentifiedImageError as error:
        raise ImageError(f"{path}: is not a picture, or is damaged. Replace it.") from error
    except FileNotFoundError as error:
        raise ImageError(f"{path}: no such picture. Restore it, or name the picture folder.") from error
    except _DAMAGE as error:
        raise ImageError(f"{path}: cannot be read as a picture ({error}). Replace it.") from error


def _header(file: ImageFile.ImageFile) -> Header:
    # Pillow turns a TIFF upright by itself, and would decode a whole PNG in search of late EXIF data.
    if file.format == "TIFF" or "exif" not in file.info:
        return Header(file.size, 1)
    try:
        orientation = file.getexif().get(ExifTags.Base.Orientation)
    except _DAMAGE:
        orientation = None
    return Header(file.size, orientation if isinstance(orientation, int) and orientation in _TURNS else 1)


def _as_rgb(picture: Pillow.Image) -> Pillow.Image:
    if picture.mode[0] in "IF":
        # Pillow's own conversion would clip at 255. Many cameras fill only 12 of their 16 bits.
        values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0).clip(0)
        whites = (1, 255, 4095, 65535) if picture.mode == "F" else (255, 4095, 65535)
        white = next((white for white in whites if values.max() <= white), values.max())
        picture = Pillow.fromarray((values * (255 / white)).round().astype(np.uint8))
    elif picture.has_transparency_data:
        picture = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
