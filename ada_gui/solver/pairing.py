"""Pairing two sets of boxes, the best overlaps first, without ever listing all the pairs that overlap."""

import numpy as np

from ada_gui.core.arrays import Boxes, Indices
from ada_gui.solver.compiling import compiled

SAME_PLACE_IOU = 0.5
"""From here on, boxes of two classes can pair up."""
SAME_OBJECT_IOU = 0.1
"""From here on, boxes of one class can."""

Side = tuple[Indices, Indices, Boxes]
"""Each box's image, label and corners."""


def pair_boxes(ours: Side, theirs: Side) -> Indices:
    """For each of our boxes, the row of its partner or -1.

    One class in one place pairs first, then two classes in one place, then one class loosely placed. Within
    each the higher IoU goes first, and of equals the earlier rows.
    """
    image, label, boxes = (np.concatenate(columns) for columns in zip(ours, theirs, strict=True))
    count = len(ours[0])
    group = 2 * image + (np.arange(len(image)) >= count)
    order = np.lexsort((boxes[:, 0], group))
    starts = np.searchsorted(group[order], np.arange(2 * image.max(initial=0) + 3))
    found = _pair(group[order], starts, label[order].astype(np.intp), boxes[order].astype(np.float64), order)
    partners = np.empty(len(order), np.intp)
    partners[order] = np.where(found >= 0, order[found] - count, -1)
    return partners[:count]


@compiled()
def _pair(group: Indices, starts: Indices, label: Indices, boxes: Boxes, row: Indices) -> Indices:
    """Follows each box to its favourite until two are each other's, which no later pair can undo."""
    partner, free = np.full(len(row), -1), np.ones(len(row), np.bool_)
    lefts, chain = boxes[:, 0].copy(), np.empty(len(row), np.intp)
    for first in range(len(row)):
        chain[0], length = first, int(free[first])
        while length:
            box = chain[length - 1]
            other_side = group[box] ^ 1
            best = _favourite(box, starts[other_side], starts[other_side + 1], lefts, label, boxes, row, free)
            if best < 0:
                free[box], length = False, length - 1
            elif length > 1 and best == chain[length - 2]:
                partner[box], partner[best] = best, box
                free[box], free[best], length = False, False, length - 2
            else:
                chain[length], length = best, length + 1
    return partner


@compiled(error_model="numpy")
def _favourite(
    box: int,
    start: int,
    end: int,
    lefts: np.ndarray,
    label: Indices,
    boxes: Boxes,
    row: Indices,
    free: np.ndarray,
) -> int:
    """The best free box in start..end. The search spreads from the box's left side while one could win."""
    x1, y1, x2, y2 = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
    area, middle = (x2 - x1) * (y2 - y1), start + np.searchsorted(lefts[start:end], x1)
    best, best_score, reach = -1, 0.0, (x2 - x1) * (1 / SAME_OBJECT_IOU - 1) + 1e-6
    for distance in range(end - start):
        within_reach = False
        for other in (middle + distance, middle - 1 - distance):
            if not start <= other < end or abs(lefts[other] - x1) > reach:
                continue
            within_reach = True
            height = min(y2, boxes[other, 3]) - max(y1, boxes[other, 1])
            width = min(x2, boxes[other, 2]) - max(x1, boxes[other, 0])
            if not free[other] or height <= 0 or width <= 0:
                continue
            own = (boxes[other, 2] - boxes[other, 0]) * (boxes[other, 3] - boxes[other, 1])
            overlap = width * height / (area + own - width * height)
            alike, in_place = label[other] == label[box], overlap >= SAME_PLACE_IOU
            score = overlap + 2 * in_place + alike
            allowed = in_place or (alike and overlap >= SAME_OBJECT_IOU)
            if allowed and (score > best_score or (score == best_score and row[other] < row[best])):
                best, best_score = other, score
                reach = (x2 - x1) * (1 / (overlap if alike else SAME_PLACE_IOU) - 1) + 1e-6
        if not within_reach:
            break
    return best
