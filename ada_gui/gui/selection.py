"""Which image and box are in hand, and keeping hold of them while the labels change."""

from dataclasses import dataclass

from ada_gui.core.boxes import area
from ada_gui.core.dataset import Dataset


@dataclass(frozen=True)
class Selection:
    image: int
    annotation: int | None = None
    """A row of the dataset's annotations."""

    @classmethod
    def of(cls, dataset: Dataset, image: int, annotation: int | None = None) -> "Selection":
        """An annotation, or else the image's first sound one. An image past the end is the last."""
        image, boxes = min(int(image), len(dataset.images) - 1), dataset.annotations
        if annotation is None and len(rows := dataset.rows_of(image)):
            unfit = boxes.difficult[rows] | boxes.crowd[rows] | (area(boxes.boxes[rows]) <= 0)
            annotation = rows[unfit.argmin()]
        return cls(image, None if annotation is None else int(annotation))

    def key(self, dataset: Dataset) -> int | None:
        return None if self.annotation is None else int(dataset.annotations.keys[self.annotation])
