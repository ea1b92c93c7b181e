"""Scored boxes on a dataset's images, from one of our models or from any other detector."""

from dataclasses import dataclass
from functools import cached_property

from ada_gui.core.arrays import Boxes, Indices, Vector, freeze_arrays, group_rows
from ada_gui.core.dataset import Problem


@dataclass(frozen=True, eq=False)
class Detections:
    """One row per box. The indices belong to the dataset that the detections were made or read for."""

    image: Indices
    label: Indices
    boxes: Boxes
    scores: Vector
    unmatched: int = 0
    """How many detections in the file matched no image or class; `problems` says why."""
    problems: tuple[Problem, ...] = ()

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def __len__(self) -> int:
        return len(self.image)

    @cached_property
    def _rows_by_image(self) -> tuple[Indices, Indices]:
        return group_rows(self.image, int(self.image.max(initial=-1)) + 1)

    def rows_of(self, image: int) -> Indices:
        order, starts = self._rows_by_image
        return order[starts[image] : starts[image + 1]] if image + 1 < len(starts) else order[:0]
