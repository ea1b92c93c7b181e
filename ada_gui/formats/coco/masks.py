"""COCO's masks, as polygons or as run lengths, fitted to a box."""

from typing import Any

import numpy as np

from ada_gui.core.arrays import Boxes, Indices
from ada_gui.formats.writing import outlines
from ada_gui.formats.writing.plan import tidy


def rectangle(box: Boxes) -> list[list[float]]:
    return [list(map(tidy, outlines.corners(box).ravel()))]


def fit_mask(mask: Any, box: Boxes) -> tuple[Any, float] | None:
    """The mask stretched to fill the box, in the form that it had, and its area. None if it has no shape."""
    try:
        return _fit_runs(mask, box) if isinstance(mask, dict) else _fit_polygons(mask, box)
    except (KeyError, TypeError, ValueError):
        return None


def _fit_polygons(mask: list[Any], box: Boxes) -> tuple[Any, float] | None:
    parts = [np.array(part, float).reshape(-1, 2) for part in (mask if isinstance(mask[0], list) else [mask])]
    if not outlines.can_stretch(points := np.concatenate(parts)):
        return None
    parts = np.split(outlines.stretch(points, box), np.cumsum(list(map(len, parts)))[:-1])
    area = sum(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in (part.T for part in parts))
    return [[tidy(value, 2) for value in part.ravel()] for part in parts], tidy(area, 2)


def _fit_runs(mask: dict[str, Any], box: Boxes) -> tuple[Any, float] | None:
    (height, width), packed = mask["size"], isinstance(mask["counts"], str)
    runs = _unpack(mask["counts"]) if packed else mask["counts"]
    if sum(runs) != height * width:
        return None
    # The runs go down the columns, so the first axis is x.
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height)
    x1, y1, x2, y2 = box.round().clip(0, [width, height, width, height]).astype(int)
    if not pixels.any() or x2 <= x1 or y2 <= y1:
        return None
    fitted = np.zeros_like(pixels)
    xs, ys = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    # A new pixel is set if any that it covers was, so that thin parts still reach the box's sides.
    part = pixels[xs[0] : xs[-1] + 1, ys[0] : ys[-1] + 1]
    for axis, length in enumerate((x2 - x1, y2 - y1)):
        part = np.logical_or.reduceat(part, np.arange(length) * part.shape[axis] // length, axis)
    fitted[x1:x2, y1:y2] = part
    edges: Indices = np.flatnonzero(np.diff(fitted.ravel(), prepend=False))
    runs = np.diff(edges, prepend=0, append=fitted.size).tolist()
    return mask | {"counts": _pack(runs) if packed else runs}, int(fitted.sum())


def _unpack(text: str) -> list[int]:
    """Five bits a letter, low ones first, in two's complement; from the fourth on, less the last but one."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            runs.append(value - (1 << shift if code & 16 else 0) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _pack(runs: list[int]) -> str:
    letters = []
    for index, run in enumerate(runs):
        value = run - (runs[index - 2] if index > 2 else 0)
        while not -16 <= value < 16:
            letters.append(chr(48 + (value & 31 | 32)))
            value >>= 5
        letters.append(chr(48 + (value & 31)))
    return "".join(letters)
