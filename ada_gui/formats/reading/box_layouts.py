"""Telling from many boxes what their four numbers mean, where the file does not say."""

import numpy as np

from ada_gui.core.arrays import Boxes, Matrix
from ada_gui.core.boxes import from_xywh
from ada_gui.formats.files.contents import BadFile
from ada_gui.formats.reading.draft import Draft, Rows

WORDS = {"xywh": "a corner and a size", "xyxy": "two corners", "centre": "a centre and a size"}
_LARGEST = 1.5


def to_corners(values: Matrix, layout: str) -> Boxes:
    with np.errstate(invalid="ignore", over="ignore"):
        if layout == "centre":
            return np.hstack([values[:, :2] - values[:, 2:] / 2, values[:, :2] + values[:, 2:] / 2])
        return from_xywh(values) if layout == "xywh" else values


def are_shares(values: Matrix) -> bool:
    """Whether (n, 4) numbers are shares of the picture: most boxes are under 1.5, and some not whole."""
    small = values[(np.abs(values) <= _LARGEST).all(axis=1)]
    drawn = np.isfinite(values).all(axis=1) & values.any(axis=1)
    return bool(2 * small.any(axis=1).sum() > drawn.sum() and (small % 1).any())


def guess_layout(values: Matrix, frames: Matrix, usual: str | None) -> str | None:
    """The layout in which boxes are the right way round and inside their frames; None if several are.

    `frames` is NaN where a size is unknown. The `usual` layout stands unless the boxes speak against it.
    """
    faults = {}
    for layout in ("xywh", "xyxy", "centre") if are_shares(values) else ("xywh", "xyxy"):
        boxes = to_corners(values, layout)
        low, high = boxes[:, :2], boxes[:, 2:]
        faults[layout] = int(
            ((high < low) | (high > 1.05 * frames) | (low < -0.05 * frames)).any(axis=1).sum()
        )
    best = min(faults, key=faults.__getitem__)
    if usual:
        # Corners in reverse order are a common slip, so it takes many to overturn a format of corners.
        slips = max(1, 0.5 * len(values)) if usual == "xyxy" else 0.1 * len(values)
        return best if faults[usual] - faults[best] > slips else usual
    if abs(faults["xywh"] - faults["xyxy"]) > 0.05 * len(values):
        return best
    # Sizes are seldom all larger than their box's distance from the corner.
    return "xyxy" if len(values) >= 30 else None


def settle_layout(draft: Draft, rows: Rows, frames: Matrix) -> None:
    """Turn the rows that are `unsure` into corners. `frames` holds each entry's size, or NaN."""
    unsure = np.flatnonzero(rows["unsure"])
    if not len(unsure):
        return
    values = rows["corners"][unsure]
    sizes = np.where(rows["relative"][unsure, None], 1, frames[rows["entry"][unsure]])
    layout = guess_layout(values, sizes, draft.usual_layout)
    if layout is None:
        cause = "has too few boxes to tell whether they end in a size or in a corner. Use VOC, COCO or YOLO."
        raise BadFile(draft.source, cause)
    if draft.usual_layout and layout != draft.usual_layout:
        template = "Its boxes are read as {}: as {}, they would not fit their pictures."
        draft.log.add(draft.source, template, WORDS[layout], WORDS[draft.usual_layout])
        draft.revisable = False
    rows["corners"][unsure] = to_corners(values, layout)
