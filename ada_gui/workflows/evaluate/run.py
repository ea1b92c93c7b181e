"""What a detector made of a dataset, before any of it is scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError
from ada_gui.core.recipe import Recipe
from ada_gui.core.subsets import positions, with_classes
from ada_gui.core.words import count, listed


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    dataset: Dataset
    """Only the images and classes that are scored."""
    detections: Detections
    scope: str
    """A sentence that says which images those are."""
    notes: tuple[str, ...] = ()
    """What was left out, and why."""
    localized: Mapping[str, Detections] = field(default_factory=dict)
    """A model's one box per image and class, by decoder, its default first."""
    best_iou: Vector | None = None
    """Per annotation, the best IoU in a model's label space."""
    seen: Mask | None = None
    """Per image, whether the model was trained on it."""
    recipe: Recipe | None = None
    """Of the model that made the detections, if it was one of ours."""

    def on_images(self, images: Indices) -> "Run":
        return self._moved(self.dataset.subset(images), images, np.arange(len(self.dataset.classes)))

    def on_classes(self, names: Sequence[str]) -> "Run":
        """The run as if the dataset had only these classes."""
        dataset = self.dataset
        labels = np.unique(dataset.labels_of(names))
        return self._moved(with_classes(dataset, labels), np.arange(len(dataset.images)), labels)

    def _moved(self, dataset: Dataset, images: Indices, labels: Indices) -> "Run":
        new_image = positions(images, len(self.dataset.images))
        new_label = positions(labels, len(self.dataset.classes))

        def moved(boxes: Detections) -> Detections:
            image, label = new_image[boxes.image], new_label[boxes.label]
            kept = (image >= 0) & (label >= 0)
            return replace(
                boxes,
                image=image[kept],
                label=label[kept],
                boxes=boxes.boxes[kept],
                scores=boxes.scores[kept],
            )

        before = self.dataset.annotations
        remaining = (new_image[before.image] >= 0) & (new_label[before.label] >= 0)
        return replace(
            self,
            dataset=dataset,
            detections=moved(self.detections),
            localized={decoder: moved(boxes) for decoder, boxes in self.localized.items()},
            best_iou=None if self.best_iou is None else self.best_iou[remaining],
            seen=None if self.seen is None else self.seen[images],
        )


def covering_split(dataset: Dataset, detections: Detections) -> str | None:
    """The smallest split that holds every detection, if it is less than the whole dataset."""
    detected = np.unique(detections.image)
    covering = [
        name
        for name, members in dataset.splits.items()
        if len(detected) and len(members) < len(dataset.images) and np.isin(detected, members).all()
    ]
    return min(covering, key=lambda name: len(dataset.splits[name]), default=None)


def common_ground(first: Run, second: Run) -> tuple[Run, Run]:
    """Two runs on one dataset, cut to the images and classes that both were scored on, in the same order."""
    theirs = {(image.id, image.path): index for index, image in enumerate(second.dataset.images)}
    partner = np.array([theirs.get((image.id, image.path), -1) for image in first.dataset.images], np.intp)
    images = np.flatnonzero(partner >= 0)
    classes = [name for name in first.dataset.classes if name in second.dataset.classes]
    if not len(images) or not classes:
        raise AdaError(
            f"{first.name} and {second.name} share no {'class' if len(images) else 'image'}, so they cannot "
            "be compared. Evaluate both on the same split and classes."
        )

    def cut(run: Run, kept: Indices) -> Run:
        scope = run.scope
        if len(kept) < max(len(first.dataset.images), len(second.dataset.images)):
            scope = f"The {count(len(kept), 'image')} that both runs were scored on."
        notes = run.notes
        if len(classes) < len(run.dataset.classes):
            notes += (f"Only the classes that both runs have are compared: {listed(classes)}.",)
        return replace(run.on_images(kept).on_classes(classes), scope=scope, notes=notes)

    return cut(first, images), cut(second, partner[images])
