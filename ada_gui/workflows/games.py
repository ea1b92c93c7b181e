"""Which boxes are in an annotation's game."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import as_boxes, intersection, iou, paired_iou, shift_sides
from ada_gui.core.dataset import Dataset
from ada_gui.core.recipe import Describer, Scene
from ada_gui.workflows.scenes import parts_holding

OVERLAP_IOU = 0.1
"""Below this a box is about something else. Over the whole picture, p strays to the background."""
REACH = np.array([-1, -1, 1, 1]) / OVERLAP_IOU
GAMES_AT_ONCE = 32


def kin_of(dataset: Dataset, row: int) -> Boxes:
    """The other instances of an annotation's class in its picture, flagged ones too."""
    rows, labels = dataset.rows_of(dataset.annotations.image[row]), dataset.annotations.label
    return dataset.framed_boxes[rows[(labels[rows] == labels[row]) & (rows != row)]]


def belongs_to(boxes: Boxes, annotation: Vector, kin: Boxes) -> Mask:
    """False for the boxes that fit another instance better."""
    return paired_iou(annotation, boxes) >= iou(boxes, kin).max(axis=1, initial=0)


def annotation_games(
    scene: Scene, annotations: Sequence[tuple[ArrayLike, ArrayLike]], *, keep: bool = False
) -> list[tuple[Boxes, Matrix]]:
    """For each box and its kin, boxes and features: y*, then those on it that fit none of them better.

    A picture's games are asked for together, since each call for features has a cost of its own.
    """
    owned, proposed = [], []
    for box, kin in annotations:
        annotation, others = as_boxes(box)[0], as_boxes(kin)
        # A box in the game is under ten times the annotation's size, so distant kin cannot claim it.
        others = others[intersection(shift_sides(annotation, REACH), others) > 0]
        near = scene.boxes_near(annotation)
        owned.append(np.vstack([annotation, near[_playing(near, annotation, others)]]))
        proposed.append(_playing(scene.proposals, annotation, others))
    described = np.split(scene.features(np.vstack(owned), keep=keep), np.cumsum(list(map(len, owned))))
    return [
        (np.vstack([own, scene.proposals[chosen]]), np.vstack([features, scene.proposal_features[chosen]]))
        for own, features, chosen in zip(owned, described, proposed, strict=False)
    ]


def games_of(
    describer: Describer, dataset: Dataset, rows: Indices, *, keep: bool = False
) -> Iterator[tuple[int, Boxes, Matrix]]:
    """The games of some of one picture's annotations, each in its own part of the picture."""
    image = dataset.images[dataset.annotations.image[rows[0]]]
    for part, own in parts_holding(describer.recipe, image, dataset.framed_boxes[rows]):
        yield from games_in(describer.scene(image, part), dataset, rows[own], keep=keep)


def games_in(
    scene: Scene, dataset: Dataset, rows: Indices, *, keep: bool = False
) -> Iterator[tuple[int, Boxes, Matrix]]:
    """A few at a time, so that a crowd fits in memory."""
    for start in range(0, len(rows), GAMES_AT_ONCE):
        batch = rows[start : start + GAMES_AT_ONCE].tolist()
        annotations = [(dataset.framed_boxes[row], kin_of(dataset, row)) for row in batch]
        for row, game in zip(batch, annotation_games(scene, annotations, keep=keep), strict=True):
            yield row, *game


def _playing(boxes: Boxes, annotation: Vector, kin: Boxes) -> Mask:
    return (paired_iou(annotation, boxes) >= OVERLAP_IOU) & belongs_to(boxes, annotation, kin)
