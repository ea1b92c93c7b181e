"""A dataset at a glance. Every bar and cell knows which annotations it counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.boxes import area, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.workflows.compare import Comparison

GRID = 12
"""Box centres are counted in this many rows and columns."""

_SIDES = (8, 16, 32, 64, 128, 256, 512)
_SHAPES = {
    "taller than 1:4": 1 / 4,
    "1:4 to 1:2": 1 / 2,
    "1:2 to 4:5": 4 / 5,
    "about square": 5 / 4,
    "5:4 to 2:1": 2,
    "2:1 to 4:1": 4,
    "wider than 4:1": np.inf,
}


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    caption: str
    names: Sequence[str]
    values: Vector | Indices
    bins: Indices
    """Per annotation, the bar that counts it, or -1."""
    priority: Vector | None = None
    """Per annotation, what puts it first when its bar is opened."""

    def rows(self, bar: int) -> Indices:
        rows = np.flatnonzero(self.bins == bar)
        return rows if self.priority is None else rows[np.argsort(-self.priority[rows], kind="stable")]

    def text(self, bar: int) -> str:
        return f"{self.values[bar]:.2f}" if self.values.dtype.kind == "f" else f"{self.values[bar]:,}"


@dataclass(frozen=True)
class Overview:
    classes: Chart
    sizes: Chart
    shapes: Chart
    positions: Chart
    """`GRID` × `GRID` cells, row by row."""
    ambiguity: Chart
    """No bars until there has been an audit."""


def overview(dataset: Dataset, ambiguity: Vector) -> Overview:
    annotations = dataset.annotations
    sides = [
        f"under {_SIDES[0]} px",
        *(f"{side} to {2 * side} px" for side in _SIDES[:-1]),
        f"over {_SIDES[-1]} px",
    ]
    side = np.digitize(np.sqrt(area(annotations.boxes)), _SIDES)
    width, height = sizes(annotations.boxes).clip(1e-9).T
    shape = np.digitize(width / height, list(_SHAPES.values())[:-1])
    counts = np.bincount(annotations.label, minlength=len(dataset.classes))
    names, values, bins = _by_class(dataset, counts, counts > 0)
    return Overview(
        Chart("Classes", "Boxes of each class.", names, values, bins),
        _counted("Box sizes", "The side of a square of the same area.", sides, side),
        _counted("Box shapes", "Width to height.", list(_SHAPES), shape),
        _positions(dataset),
        _ambiguity(dataset, ambiguity),
    )


def ambiguity_by_class(dataset: Dataset, ambiguity: Vector) -> dict[str, float]:
    """The mean over each class's judged boxes, most ambiguous first."""
    chart = _ambiguity(dataset, ambiguity)
    return dict(zip(chart.names, chart.values.tolist(), strict=True))


def disagreement_chart(comparison: Comparison) -> Chart:
    dataset = comparison.dataset
    classes = [comparison.by_class.get(name) for name in dataset.classes]
    disputed = np.array([each.disputed if each and each.first else 0 for each in classes], np.intp)
    caption = "Boxes of each class, in either label set, that the other does not agree with."
    return Chart("Disagreement", caption, *_by_class(dataset, disputed, disputed > 0))


def _counted(title: str, caption: str, names: list[str], bins: Indices) -> Chart:
    return Chart(title, caption, names, np.bincount(bins[bins >= 0], minlength=len(names)), bins)


def _by_class(
    dataset: Dataset, values: np.ndarray, shown: np.ndarray
) -> tuple[list[str], np.ndarray, Indices]:
    """The shown classes' names and values, largest first, and each annotation's place among them."""
    order = np.flatnonzero(shown)[np.argsort(-values[shown], kind="stable")]
    place = np.full(len(values), -1)
    place[order] = np.arange(len(order))
    return [dataset.classes[label] for label in order], values[order], place[dataset.annotations.label]


def _positions(dataset: Dataset) -> Chart:
    frames, boxes = dataset.image_sizes[dataset.annotations.image], dataset.framed_boxes
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 / frames.clip(1)
    column, row = (centres * GRID).astype(np.intp).clip(0, GRID - 1).T
    cells = np.where((frames > 0).all(axis=1), row * GRID + column, -1)
    names = [f"row {row + 1}, column {column + 1}" for row in range(GRID) for column in range(GRID)]
    return _counted("Box positions", "Where in its picture each box's centre is.", names, cells)


def _ambiguity(dataset: Dataset, ambiguity: Vector) -> Chart:
    judged, count = ~np.isnan(ambiguity), len(dataset.classes)
    labels = dataset.annotations.label[judged]
    boxes = np.bincount(labels, minlength=count)
    means = np.bincount(labels, ambiguity[judged], count) / boxes.clip(1)
    names, values, bins = _by_class(dataset, means, boxes > 0)
    caption = "How far careful annotators could differ: the mean expected loss of the class's games."
    return Chart("Ambiguity", caption, names, values, np.where(judged, bins, -1), ambiguity)
