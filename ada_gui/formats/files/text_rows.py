"""Text files with a box on each line, as YOLO and many evaluation scripts write them."""

import math
import re
from contextlib import suppress

from ada_gui.formats.files.contents import number

LARGEST_SHARE = 2.0
"""A coordinate beyond this is in pixels, and not a share of the picture."""

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_DECIMAL_COMMA = re.compile(r"[^,]*(,\d[^,]*)?")


def split_row(line: str) -> list[str]:
    """The words of a line, whether spaces, commas or semicolons part them."""
    words = line.replace(";", " ").split()
    if "," in line and not (len(words) >= 5 and all(map(_DECIMAL_COMMA.fullmatch, words))):
        return [word for word in _SEPARATOR.split(line.strip()) if word]
    return words


def parse_row(line: str) -> tuple[str, list[float]]:
    """The class, which may be a name of several words, and the numbers after it."""
    words = split_row(line)
    if "_" not in line:
        with suppress(ValueError, IndexError):  # the usual row, at C speed
            return words[0], list(map(float, words))[1:]
    values = list(map(number, words))
    start = 1
    while start < len(words) - 4 and math.isnan(values[start - 1]) and math.isnan(values[start]):
        start += 1
    return " ".join(words[:start]), values[start:]


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are neither blank nor comments, each with its place in the file."""
    return [(place, line) for place, line in enumerate(text.splitlines()) if not is_blank(line)]


def is_blank(line: str) -> bool:
    return not line.strip(" \t,;\xa0\x1a") or line.lstrip().startswith("#")


def class_index(word: str) -> int | None:
    """`0` or `0.0` as an index; None for a name."""
    value = number(word)
    return int(value) if value.is_integer() else None
