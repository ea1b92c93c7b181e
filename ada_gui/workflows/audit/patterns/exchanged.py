"""Labels that belong to another picture."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector
from ada_gui.core.boxes import as_box
from ada_gui.core.dataset import Dataset
from ada_gui.labels.findings import Finding, Pattern
from ada_gui.workflows.audit.patterns.batches import CONVINCING, RUN_COST, SURE, best_batch, tempered
from ada_gui.workflows.audit.patterns.sightings import Discovery, Sightings, fit_odds, rows_on

STEPS = (1, -1, 2, -2)
MOST_STRAYS = 100
"""The pictures that their labels fit worst, of which each is tried with every other's labels."""


class _Homes:
    """The picture that each picture's labels seem to belong to."""

    def __init__(self, dataset: Dataset, seen: Sightings) -> None:
        self._dataset, self._seen, self._image = dataset, seen, dataset.annotations.image
        self.home = np.arange(len(dataset.images))
        self.boxes = dataset.annotations.boxes.copy()
        """Each annotation as it lies there."""
        self._fit = fit_odds(seen, self._image, self.boxes)
        # Labels in pixels land as they are on a picture of another size, and labels in shares are stretched.
        self._ways = (False, True) if np.ptp(dataset.image_sizes, axis=0).any() else (False,)

    @property
    def moved(self) -> Mask:
        return self.home != np.arange(len(self.home))

    def find_slips(self, orders: list[Indices]) -> None:
        """Runs of pictures that each have the labels of the one a step or two on."""
        every, trials = np.arange(len(self._image)), []
        for order, step, way in product(orders, STEPS, self._ways):
            to = np.roll(order, -step)[np.argsort(order)]
            trials.append((best_batch(self._gain(every, to, way), [order]), to, way))
        for batch, to, way in sorted(trials, key=lambda trial: -trial[0].odds):
            if batch.odds > CONVINCING and not self.moved[batch.pictures].any():
                self._move(batch.pictures, to[batch.pictures], way)

    def find_strays(self) -> None:
        """Labels that fit nothing so far, tried on the pictures that are left without labels that fit."""
        pictures, seen = len(self.home), self._seen
        fit = tempered(self._image, self._fit - self._fit.mean(), pictures)
        rows = rows_on(self._dataset, np.argsort(fit, kind="stable")[: min(MOST_STRAYS, (fit < 0).sum())])
        # A picture that its labels fit wants no others, which in a video may well fit it too.
        wanting = np.setdiff1d(np.arange(pictures), self.home[fit > 0])
        wanting = wanting[np.argsort(-np.bincount(seen.image, seen.score, pictures)[wanting], kind="stable")]
        for other, way in product(wanting[:MOST_STRAYS].tolist(), self._ways):
            odds = self._gain(rows, np.full(pictures, other), way)
            if odds.max() > RUN_COST:
                self._move(np.array([odds.argmax()]), np.array([other]), way)

    def _carried(self, rows: Indices, to: Indices, stretched: bool) -> Boxes:
        size, source = self._dataset.image_sizes, self._image[rows]
        ratio = size[to[source]] / size[source].clip(1) if stretched else np.ones((len(rows), 2))
        return (self._dataset.annotations.boxes[rows] * np.tile(ratio, 2)).clip(
            0, np.tile(size[to[source]], 2)
        )

    def _gain(self, rows: Indices, to: Indices, stretched: bool) -> Vector:
        there = fit_odds(self._seen, to[self._image[rows]], self._carried(rows, to, stretched))
        return tempered(self._image[rows], there - self._fit[rows], len(self.home)) * self._dataset.done

    def _move(self, pictures: Indices, to: Indices, stretched: bool) -> None:
        self.home[pictures], rows = to, rows_on(self._dataset, pictures)
        self.boxes[rows] = self._carried(rows, self.home, stretched)
        self._fit[rows] = fit_odds(self._seen, self.home[self._image[rows]], self.boxes[rows])


def exchanged(dataset: Dataset, seen: Sightings, orders: list[Indices]) -> Iterator[Discovery]:
    homes = _Homes(dataset, seen)
    homes.find_slips(orders)
    homes.find_strays()
    reason = "The labels of these pictures fit other pictures, as when a list of files has slipped."
    pattern = Pattern("other_picture", reason, "move the labels to the pictures that they fit")
    yield Discovery(pattern, list(_moves(dataset, homes)))


def _moves(dataset: Dataset, homes: _Homes) -> Iterator[Finding]:
    annotations = dataset.annotations
    for here in np.flatnonzero(homes.moved).tolist():
        rows, there = dataset.rows_of(here), int(homes.home[here])
        rows = rows[~annotations.crowd[rows]]
        gone = f"This picture's labels fit {dataset.images[there].short_name}."
        come = f"This box is among the labels of {dataset.images[here].short_name}, which fit this picture."
        for row, box in zip(rows.tolist(), homes.boxes[rows], strict=True):
            label = int(annotations.label[row])
            yield Finding("spurious", SURE, here, row, as_box(annotations.boxes[row]), label, gone)
            if (box[2:] > box[:2]).all():
                yield Finding("missing", SURE, there, None, as_box(box), label, come)
