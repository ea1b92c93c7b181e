"""Text files with a box on each line, as YOLO and many evaluation scripts write them."""

import math
import re

import numpy as np

from ada_gui.core.arrays import Boxes, Matrix
from ada_gui.core.boxes import from_xywh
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
    values = list(map(number, words))
    start = 1
    while start < len(words) - 4 and math.isnan(values[start - 1]) and math.isnan(values[start]):
        start += 1
    return " ".join(words[:start]), values[start:]


def is_blank(line: str) -> bool:
    return not line.strip(" \t,;\xa0\x1a") or line.lstrip().startswith("#")


def class_index(word: str) -> int | None:
    """`0` or `0.0` as an index; None for a name."""
    value = number(word)
    return int(value) if value.is_integer() else None


def from_centres(values: Matrix) -> Boxes:
    return np.concatenate([values[..., :2] - values[..., 2:] / 2, values[..., :2] + values[..., 2:] / 2], -1)


def pixel_layout(values: Matrix, frames: Matrix | None) -> str | None:
    """Whether rows of four pixel numbers are "xywh" or "xyxy"; None if they could be either."""
    ordered = (values[:, 2:] >= values[:, :2]).all(axis=1)
    if ordered.mean() < 0.95:
        return "xywh"
    # Sizes are seldom all larger than their box's distance from the corner.
    if len(values) >= 30 or (frames is not None and (from_xywh(values)[:, 2:] > 1.1 * frames).any()):
        return "xyxy"
    return None
