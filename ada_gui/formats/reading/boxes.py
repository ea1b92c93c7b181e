"""Checking the boxes that were read, and bringing them to ADA's convention."""

import numpy as np

from ada_gui.core.arrays import Boxes, Mask, Matrix
from ada_gui.formats.files.contents import MAX_COORDINATE
from ada_gui.formats.reading.draft import Draft, Rows


def numeric_rows(draft: Draft, rows: Rows, corners: Boxes) -> Mask:
    if corners.min(initial=0) > -MAX_COORDINATE and corners.max(initial=0) < MAX_COORDINATE:
        return np.ones(len(rows), bool)
    usable: Mask = np.all(np.abs(corners) < MAX_COORDINATE, axis=1)
    _report(draft, rows[~usable], "Skipped a {!r} box in {}: a coordinate is absent or is not a number.")
    return usable


def pixel_boxes(draft: Draft, rows: Rows, boxes: Boxes, frames: Matrix, *, from_one: bool) -> Boxes:
    """The rows' corners, changed in place. `frames` holds the size of each row's image.

    With `from_one`, corners are pixel numbers from 1, both ends included.
    """
    relative = np.flatnonzero(rows["relative"])
    boxes[relative] *= np.tile(frames[relative], 2)
    x1, y1, x2, y2 = boxes.T
    thin = np.flatnonzero((x2 <= x1) | (y2 <= y1))
    dragged = thin[(boxes[thin, 2:] < boxes[thin, :2]).any(axis=1)]
    _report(draft, rows[dragged], "A {!r} box in {} has its corners in reverse order; they were swapped.")
    boxes[dragged] = np.sort(boxes[dragged].reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    flat = "is only one pixel wide or high" if from_one else "has no width or no height"
    _report(
        draft, rows[thin[(boxes[thin, 2:] == boxes[thin, :2]).any(axis=1)]], f"A {{!r}} box in {{}} {flat}."
    )
    if from_one:
        low = boxes[:, :2]
        from_zero = (low >= 0) & (low < 1)
        template = "A {!r} box in {} starts at pixel 0, where VOC counts from 1; it is put at the edge."
        _report(draft, rows[from_zero.any(axis=1)], template)
        low[:] = np.where(from_zero, 0, low - 1)
    # Tools disagree by a pixel on where a picture ends, which is not worth a word.
    beyond = np.flatnonzero((x1 < -1) | (y1 < -1) | (x2 > frames[:, 0] + 1) | (y2 > frames[:, 1] + 1))
    outside = ((boxes[beyond, 2:] <= 0) | (boxes[beyond, :2] >= frames[beyond])).any(axis=1)
    _report(draft, rows[beyond[outside]], "A {!r} box in {} lies outside the picture.")
    _report(draft, rows[beyond[~outside]], "A {!r} box in {} reaches past the picture's edge.")
    return boxes


def _report(draft: Draft, rows: Rows, template: str) -> None:
    names = list(draft.labels) if len(rows) else []
    for index, label in zip(rows["entry"].tolist(), rows["label"].tolist(), strict=True):
        entry = draft.entries[index]
        draft.log.add(entry.file, template, names[label], entry.name)
