"""Bytes, text and numbers from other people's files, within stated limits."""

import json
import math
import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from ada_gui.core.errors import AdaError

MAX_FILE_BYTES = 4 << 30
"""For COCO and CSV, which are read piece by piece."""
MAX_DOCUMENT_BYTES = 512 << 20
"""For XML, LabelMe and text files, which are parsed whole."""
MAX_BOXES_PER_IMAGE = 100_000
MAX_CLASSES = 100_000
MAX_FILES = 5_000_000
MAX_COORDINATE = 1e9


class BadFile(AdaError):
    """One file cannot be used. Among others it is reported and skipped; alone, it ends the load."""

    def __init__(self, file: str | os.PathLike[str], cause: str) -> None:
        self.file, self.cause = os.fspath(file), " ".join(cause.split())
        super().__init__(f"{self.file}: {self.cause}")


def check_size(file: str, limit: int) -> None:
    if os.path.getsize(file) > limit:
        raise BadFile(file, f"is larger than the limit of {limit >> 20:,} MB. Split it into several files.")


def read_bytes(file: str, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    try:
        check_size(file, limit)
        with open(file, "rb") as stream:
            return stream.read()
    except OSError as error:
        raise BadFile(file, f"cannot be read ({error.strerror}).") from error


def _first_bytes(file: str) -> bytes:
    try:
        with open(file, "rb") as stream:
            return stream.read(1 << 14)
    except OSError:
        return b""


def encoding_of(file: str) -> str:
    """UTF-8, or UTF-16 as PowerShell and Excel write it. The codec takes off any byte-order mark."""
    return json.detect_encoding(_first_bytes(file))


def read_head(file: str) -> str:
    """Enough of a file to tell its format; nothing if it cannot be read."""
    head = _first_bytes(file)
    return head.decode(json.detect_encoding(head), "replace")


@contextmanager
def _decoding(file: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise BadFile(file, "is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    except OSError as error:
        raise BadFile(file, f"cannot be read ({error.strerror}).") from error


@contextmanager
def open_text(file: str, limit: int = MAX_DOCUMENT_BYTES) -> Iterator[TextIO]:
    with _decoding(file):
        check_size(file, limit)
        with open(file, encoding=encoding_of(file), newline="") as stream:
            yield stream


def read_utf8(file: str, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """A file's text as UTF-8 with no byte-order mark, for the parsers that take bytes."""
    data = read_bytes(file, limit)
    with _decoding(file):
        return data if (encoding := json.detect_encoding(data)) == "utf-8" else data.decode(encoding).encode()


def read_text(file: str, limit: int = MAX_DOCUMENT_BYTES) -> str:
    data = read_bytes(file, limit)
    with _decoding(file):
        return visible(data.decode(json.detect_encoding(data)))


def read_lines(file: str) -> list[str]:
    """The lines that hold something, stripped."""
    return [line for line in map(str.strip, read_text(file).splitlines()) if line]


def visible(text: str) -> str:
    """Without byte-order marks and zero-width spaces, which get in when files are joined or text pasted."""
    return text.replace("\ufeff", "").replace("\u200b", "")


def tidy_name(name: str) -> str:
    """One spelling for class names that look the same on the screen; nothing for a blank one."""
    name = name.encode(errors="replace").decode()  # a YAML escape can make half a character
    return unicodedata.normalize("NFC", visible(name)).replace("\xa0", " ").strip()


def number(value: object) -> float:
    """`210`, `"210.0"` or `"210,5"` as a number; NaN for anything else."""
    try:
        if isinstance(value, str):
            text = value if value.isascii() else visible(value)
            return math.nan if "_" in text else float(text.replace(",", "."))
        return float(value) if isinstance(value, int | float) else math.nan
    except (ValueError, OverflowError):
        return math.nan


def side(value: object) -> int:
    """A declared width or height; 0 if it is absent or senseless."""
    if type(value) is int and 0 < value < 1_000_000_000:
        return value
    length = number(value)
    return round(length) if 1 <= length < MAX_COORDINATE else 0


def flag(value: object) -> bool:
    return number(value) > 0 or str(value).strip().lower() in ("true", "yes")


def bounds(xs: list[float], ys: list[float]) -> list[float]:
    """The box around some points; NaN if there are none, or if one is not a number."""
    if not xs or len(xs) != len(ys) or math.isnan(sum(xs) + sum(ys)):
        return [math.nan] * 4
    return [min(xs), min(ys), max(xs), max(ys)]
