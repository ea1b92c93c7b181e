"""Which boxes are in an annotation's game."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from ada_gui.core.arrays import Boxes, Mask, Matrix, Vector
from ada_gui.core.boxes import as_boxes, iou, paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.recipe import Scene

OVERLAP_IOU = 0.1
"""Below this a box is about something else. Over the whole picture, p strays to the background."""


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


def annotation_game(
    scene: Scene, box: ArrayLike, rivals: ArrayLike = (), *, keep: bool = False
) -> tuple[Boxes, Matrix]:
    """Boxes and features: y* first, then the boxes that overlap it and fit no rival better."""
    annotation, others = as_boxes(box)[0], as_boxes(rivals)

    def playing(boxes: Boxes) -> Mask:
        return (paired_iou(annotation, boxes) >= OVERLAP_IOU) & belongs_to(boxes, annotation, others)

    near, proposed = boxes_near(scene, annotation), playing(scene.proposals)
    own = np.vstack([annotation, near[playing(near)]])
    features = np.concatenate([scene.features(own, keep=keep), scene.proposal_features[proposed]])
    return np.concatenate([own, scene.proposals[proposed]]), features
