"""Where copies of one picture carry different labels. At least one of them is wrong."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix
from ada_gui.core.boxes import Box, area, as_box, clip, paired_iou
from ada_gui.core.dataset import Dataset

SAME_BOX_IOU = 0.7
MOSTLY_SHOWN = 0.8
"""A box that a crop has cut more than this may rightly have been dropped."""


class Disagreement(NamedTuple):
    """Between a box of one copy and what another has in its place."""

    kind: Literal["missing", "class", "place"]
    row: int
    other_image: int
    other_row: int | None
    box: Box
    """Where `row` falls on the other copy."""

    def in_words(self, dataset: Dataset) -> str:
        rows, classes = dataset.annotations, dataset.classes
        name, here = classes[rows.label[self.row]], dataset.images[rows.image[self.row]].short_name
        there = dataset.images[self.other_image].short_name
        if self.other_row is None:
            return f"A {name} box on {here} is missing on {there}."
        if self.kind == "class":
            return f"A {name} on {here} is a {classes[rows.label[self.other_row]]} on {there}."
        return f"A {name} box is drawn differently on {here} and on {there}."


def _carried(boxes: Boxes, mapping: Matrix) -> Boxes:
    corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ mapping[:2, :2].T + mapping[:2, 2]
    return np.c_[corners.min(axis=1), corners.max(axis=1)]


def _between(
    dataset: Dataset, here: int, there: int, placements: Matrix, paired_too: bool
) -> Iterator[Disagreement]:
    from ada_gui.solver.pairing import pair_boxes

    rows, (ours, theirs) = dataset.annotations, map(dataset.rows_of, (here, there))
    size, their_size = (np.diag([*dataset.image_sizes[image], 1.0]) for image in (here, there))
    mapping = their_size @ np.linalg.inv(placements[there]) @ placements[here] @ np.linalg.inv(size)
    whole = _carried(dataset.framed_boxes[ours], mapping)
    boxes = clip(whole, *dataset.image_sizes[there])
    partners = pair_boxes(
        (np.zeros_like(ours), rows.label[ours], boxes),
        (np.zeros_like(theirs), rows.label[theirs], dataset.framed_boxes[theirs]),
    )
    # A box grows when its picture is turned, by as much as each tool sees fit.
    upright = np.sort(abs(mapping[:2, :2]), axis=None)[1] < 0.03 * abs(mapping[:2, :2]).max()
    shown = (area(boxes) > MOSTLY_SHOWN * area(whole)) & dataset.targets[ours]
    for row, box, partner in zip(ours[shown].tolist(), boxes[shown], partners[shown].tolist(), strict=True):
        other = int(theirs[partner]) if partner >= 0 else None
        if other is None:
            if dataset.complete[there]:
                yield Disagreement("missing", row, there, None, as_box(box))
        elif paired_too and rows.label[other] != rows.label[row]:
            yield Disagreement("class", row, there, other, as_box(box))
        elif paired_too and upright and paired_iou(box, dataset.framed_boxes[other]) < SAME_BOX_IOU:
            yield Disagreement("place", row, there, other, as_box(box))


def find_disagreements(dataset: Dataset, copies: Indices, placements: Matrix) -> Iterator[Disagreement]:
    """Of each copy with the first. Its boxes are carried over as the picture was scaled, turned or cut."""
    first, *others = copies.tolist()
    for other in others:
        if dataset.image_sizes[[first, other]].all():
            yield from _between(dataset, first, other, placements, paired_too=True)
            yield from _between(dataset, other, first, placements, paired_too=False)
