"""Which boxes are in an annotation's game."""

from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Boxes, Mask, Matrix, Vector
from ada_gui.core.boxes import as_boxes, iou, paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.recipe import Scene

OVERLAP_IOU = 0.1
"""Below this a box is about something else. Over the whole picture, p strays to the background."""
GAMES_AT_ONCE = 32


@runtime_checkable
class _Dense(Protocol):
    def boxes_near(self, box: Vector) -> Boxes: ...


def boxes_near(scene: Scene, box: Vector) -> Boxes:
    """More boxes around an annotation, where the recipe can describe any box cheaply; else none."""
    return scene.boxes_near(box) if isinstance(scene, _Dense) else np.empty((0, 4))


def rivals_of(dataset: Dataset, row: int) -> Boxes:
    """The other instances of an annotation's class in its picture, flagged ones too."""
    rows, labels = dataset.rows_of(dataset.annotations.image[row]), dataset.annotations.label
    return dataset.framed_boxes[rows[(labels[rows] == labels[row]) & (rows != row)]]


def belongs_to(boxes: Boxes, annotation: Vector, rivals: Boxes) -> Mask:
    """False for the boxes that fit another instance better."""
    return paired_iou(annotation, boxes) >= iou(boxes, rivals).max(axis=1, initial=0)


def annotation_games(
    scene: Scene, annotations: Sequence[tuple[ArrayLike, ArrayLike]], *, keep: bool = False
) -> list[tuple[Boxes, Matrix]]:
    """For each box and its rivals, boxes and features: y*, then those on it that fit no rival better.

    A picture's games are asked for together, since each call for features has a cost of its own.
    """
    owned, proposed = [], []
    for box, rivals in annotations:
        annotation, others = as_boxes(box)[0], as_boxes(rivals)
        near = boxes_near(scene, annotation)
        owned.append(np.vstack([annotation, near[_playing(near, annotation, others)]]))
        proposed.append(_playing(scene.proposals, annotation, others))
    described = np.split(scene.features(np.vstack(owned), keep=keep), np.cumsum(list(map(len, owned))))
    return [
        (np.vstack([own, scene.proposals[chosen]]), np.vstack([features, scene.proposal_features[chosen]]))
        for own, features, chosen in zip(owned, described, proposed, strict=False)
    ]


def games_of(
    scene: Scene, dataset: Dataset, rows: Sequence[int], *, keep: bool = False
) -> Iterator[tuple[int, Boxes, Matrix]]:
    """The games of some of one picture's annotations, a few at a time so that a crowd fits in memory."""
    for start in range(0, len(rows), GAMES_AT_ONCE):
        batch = rows[start : start + GAMES_AT_ONCE]
        annotations = [(dataset.framed_boxes[row], rivals_of(dataset, row)) for row in batch]
        for row, game in zip(batch, annotation_games(scene, annotations, keep=keep), strict=True):
            yield row, *game


def _playing(boxes: Boxes, annotation: Vector, rivals: Boxes) -> Mask:
    return (paired_iou(annotation, boxes) >= OVERLAP_IOU) & belongs_to(boxes, annotation, rivals)
