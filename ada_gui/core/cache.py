"""The feature cache: one atomic entry per image, keyed by the picture's content and the recipe."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import platformdirs

from ada_gui.core.archive import DamagedArchive, read_arrays, write_arrays
from ada_gui.core.arrays import Arrays
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError


def cache_root() -> Path:
    # A subfolder, so that clearing never touches other files in a folder that the user chose.
    chosen = os.environ.get("ADA_CACHE_DIR") or platformdirs.user_cache_dir("ada", appauthor=False)
    return Path(chosen) / "ada-features"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@lru_cache(maxsize=1 << 17)
def _content_digest(path: str, *unchanged_while: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def file_digest(path: str | Path) -> str:
    """A name for a file's bytes. The file is read again only after it changes."""
    status = os.stat(path)
    return _content_digest(str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def image_digest(image: Image) -> str:
    """Equal for identical picture files, wherever they are."""
    try:
        return file_digest(image.path)
    except OSError as error:
        raise ImageError(
            f"{image.path}: {error.strerror}. Restore it, or name the picture folder."
        ) from error


@dataclass(frozen=True)
class Shelf:
    """The entries of one recipe. `detail` tells apart several entries of one image, such as crops."""

    name: str

    def path(self, image: Image, detail: object = None) -> Path:
        # The declared size decides how a picture with an EXIF rotation is turned.
        key = digest(image_digest(image), image.width, image.height, detail)
        return cache_root() / self.name / key[:2] / f"{key}.npz"

    def has(self, image: Image, detail: object = None) -> bool:
        return self.path(image, detail).is_file()

    def put(self, image: Image, arrays: Arrays, detail: object = None) -> None:
        write_arrays(self.path(image, detail), arrays, durable=False)

    def get(self, image: Image, detail: object = None) -> Arrays | None:
        """The entry, unless it is absent or damaged."""
        try:
            return read_arrays(self.path(image, detail))
        except (FileNotFoundError, DamagedArchive):
            return None

    def fetch(self, image: Image, compute: Callable[[], Arrays], detail: object = None) -> Arrays:
        """The entry, computed and stored first if need be."""
        if (arrays := self.get(image, detail)) is None:
            arrays = compute()
            self.put(image, arrays, detail)
        return arrays


def cache_sizes() -> dict[str, int]:
    """Bytes on each shelf."""
    return {
        shelf.name: sum(entry.stat().st_size for entry in shelf.rglob("*.npz"))
        for shelf in sorted(cache_root().glob("*/"))
    }


def clear_cache(shelf: str | None = None) -> None:
    """Delete one shelf, or all of them."""
    for folder in cache_root().glob("*/"):
        if shelf in (None, folder.name):
            shutil.rmtree(folder)
