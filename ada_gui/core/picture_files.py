"""Which files are pictures, and opening one with Pillow within ADA's limits."""

import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image as Pillow
from PIL import ImageFile

from ada_gui.core.errors import ImageError

MAX_PIXELS = 250_000_000
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif"}
    | {".pgm", ".ppm", ".jp2", ".avif", ".heic", ".heif"}
)
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, KeyError, TypeError, struct.error)
"""What Pillow's decoders raise."""

_DECODERS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "JPEG2000", "AVIF")


class _Leniency:
    """Left to itself, Pillow warns from 89 megapixels on, and refuses a file that has lost its last byte.

    It has only process-wide settings for both. They are ours while some thread has a picture open, and the
    host program's again afterwards.
    """

    def __init__(self) -> None:
        self._lock, self._open = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._open:
                self._before = Pillow.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES
                Pillow.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = 2 * MAX_PIXELS, True
            self._open += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._open -= 1
            if not self._open:
                Pillow.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES = self._before


_LENIENCY = _Leniency()


@contextmanager
def open_picture(path: str | Path) -> Iterator[ImageFile.ImageFile]:
    """Pillow's view of a file, whatever its extension says. Any damage becomes an `ImageError`."""
    too_large = ImageError(f"{path}: has over {MAX_PIXELS // 10**6} megapixels. Cut it into tiles.")
    try:
        with _LENIENCY, _identify(path) as file:
            file.filename = ""  # or Pillow maps a raw TIFF into memory, and scrambles it if it is turned
            if file.width * file.height > MAX_PIXELS:
                raise too_large
            yield file
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning) as error:
        raise too_large from error
    except Pillow.UnidentifiedImageError as error:
        raise ImageError(f"{path}: is not a picture, or is damaged. Replace it.") from error
    except FileNotFoundError as error:
        raise ImageError(f"{path}: no such picture. Restore it, or name the picture folder.") from error
    except (*DAMAGE, RuntimeError) as error:
        raise ImageError(f"{path}: cannot be read as a picture ({error}). Replace it.") from error


def _identify(path: str | Path) -> ImageFile.ImageFile:
    try:
        return Pillow.open(path, formats=_DECODERS)
    except Pillow.UnidentifiedImageError:
        import pi_heif  # and not its Pillow plugin, which would be the host program's too

        if not pi_heif.is_supported(path):
            raise
        return pi_heif.HeifImageFile(path)
