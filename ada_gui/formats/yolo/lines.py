"""What a row of a YOLO text file holds: a box or an outline, and whatever a model adds after it."""

import math
from collections.abc import Iterable
from typing import Literal

from ada_gui.formats.files.contents import bounds, read_head
from ada_gui.formats.files.paths import is_picture
from ada_gui.formats.files.shapes import corners_of
from ada_gui.formats.files.text_rows import LARGEST_SHARE, class_index, numbered_lines, parse_row

Shape = Literal["box", "confidence", "keypoints", "polygon"]


def text_kind(file: str) -> Literal["yolo", "list", "empty", "other"]:
    """What a .txt file holds, going by its first lines."""
    lines = [line for _, line in numbered_lines(read_head(file))]
    for line in lines[:3]:
        word, values = parse_row(line)
        if is_picture(line.strip()):
            return "list"
        if len(values) >= 4 and not math.isnan(sum(values[:4])):
            shares = max(values[:4]) <= LARGEST_SHARE and not word.endswith(":")
            # An index with a box in pixels is YOLO gone wrong, which its reader will say.
            return "yolo" if shares or (class_index(word) is not None and len(values) == 4) else "other"
    return "other" if lines else "empty"


def first_rows(files: Iterable[str]) -> list[list[float]]:
    """The numbers after the class, in the first whole lines of some files."""
    lines = (line for file in files for _, line in numbered_lines(read_head(file))[:20] if len(line) < 4000)
    return [values for _, values in map(parse_row, lines) if len(values) >= 4]


def shape_of(values: list[float], keypoints: int) -> Shape:
    """What the numbers after the class are. `keypoints` is how many of them the config says are keypoints."""
    extra = len(values) - 4
    if extra < 2 and not keypoints:
        return "confidence" if extra else "box"
    if keypoints and extra in (0, keypoints, keypoints + 1):
        return "keypoints" if extra else "box"
    visibility = set(values[6::3])
    if extra % 3 == 0 and visibility <= {0, 1, 2} and (extra % 2 or 2 in visibility or not any(values[4:])):
        return "keypoints"
    return "polygon" if extra >= 2 else "confidence"


def are_tracked(rows: list[list[float]], keypoints: int) -> bool:
    """Whether these rows end in a track's number, as those of Ultralytics' `track` do."""
    longer = [values for values in rows if len(values) > 4 + keypoints]
    if not longer or not all(values[-1] >= 1 and values[-1].is_integer() for values in longer):
        return False
    if not keypoints and all(shape_of(values, 0) == "keypoints" for values in longer):
        return False
    # A last number of 1 may as well be full confidence, or a point on the picture's lower edge.
    return any(values[-1] > 1 for values in longer) or all(_is_scored_box(values[:-1]) for values in longer)


def _is_scored_box(values: list[float]) -> bool:
    return len(values) == 5 and all(-0.01 <= value <= 1.01 for value in box_of(values, "box"))


def box_of(values: list[float], shape: Shape) -> list[float]:
    if shape == "polygon":
        end = len(values) // 2 * 2  # an odd one out is a confidence
        return bounds(values[:end:2], values[1:end:2])
    return corners_of(values[:4], "centre")
