"""Carrying what was worked out on earlier labels over to the labels as they are now."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.dataset import Dataset, Id
from ada_gui.core.detections import Detections
from ada_gui.core.names import find_labels
from ada_gui.labels.decisions import CLASS_LIST, Decision
from ada_gui.labels.identity import find_images

if TYPE_CHECKING:  # The window loads this module at start-up, and a review needs the formats.
    from ada_gui.labels.review import Review


def class_names_now(review: "Review", then: Dataset, names: Sequence[str] = ()) -> list[str | None]:
    """What the classes of earlier labels are called now, or None. `names` may go on past their own."""
    source, classes = review.dataset, review.class_list
    by_id: dict[Id | None, str | None] = dict(zip(source.class_ids, classes.of_source, strict=True))
    renamed = dict((review.decisions.get(CLASS_LIST) or Decision("arrange")).renamed)
    ids = [*then.class_ids, *[None] * len(names)]
    return [
        by_id[class_id] if class_id in by_id else name if name in classes.names else renamed.get(name, name)
        for name, class_id in zip(names or then.classes, ids, strict=False)
    ]


def per_box(values: Vector, keys: Indices, dataset: Dataset) -> Vector:
    """Values that go with these keys, for each of the dataset's boxes; NaN for the others."""
    by_key = np.full(max(keys.max(initial=0), dataset.annotations.keys.max(initial=0)) + 1, np.nan)
    by_key[keys] = values
    return by_key[dataset.annotations.keys]


def renumbered(
    detections: Detections, then: Dataset, names: Sequence[str | None], now: Dataset
) -> Detections:
    """`names` are what `then`'s classes have become. What is on no picture or class of `now` is left out."""
    image, label = detections.image, find_labels(now.classes, names)[detections.label]
    if then.images is not now.images:
        image = find_images(now.images, then.images)[image]
    kept = (image >= 0) & (label >= 0)
    if kept.all() and np.array_equal(image, detections.image) and np.array_equal(label, detections.label):
        return detections
    boxes, scores = detections.boxes[kept], detections.scores[kept]
    return replace(detections, image=image[kept], label=label[kept], boxes=boxes, scores=scores)
