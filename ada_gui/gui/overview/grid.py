"""The pictures with their boxes."""

from dataclasses import replace
from typing import get_args

import numpy as np
from PySide6.QtCore import Qt

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Dataset
from ada_gui.core.states import PictureState, state_of
from ada_gui.core.words import listed
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.state import State
from ada_gui.gui.theme import YELLOW
from ada_gui.gui.widgets.browser import PictureBrowser
from ada_gui.gui.widgets.layout import button, card, choice, column, row
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.text import Label, count, literal
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView
from ada_gui.workflows.contents import PictureFilter

SIDE = 224
SHAPES = (0.5, 1.0)
"""The least and the most height of a tile, as a share of its width."""
SAMPLE = 200
DENSE = 12
"""With more boxes than this, a thumbnail's lines are thin."""
AMOUNTS = {
    "Any count": None,
    "1 box": (1, 1),
    "2 to 5 boxes": (2, 5),
    "6 to 20 boxes": (6, 20),
    "Over 20 boxes": (21, np.inf),
}
SIZES = {"Any size": None, "Small boxes": (0, 32), "Medium boxes": (32, 96), "Large boxes": (96, np.inf)}


class PictureGrid(PictureBrowser):
    def __init__(self, state: State) -> None:
        super().__init__(state, TileView(state, "grid", SIDE))
        self._only: Indices | None = None
        """In the source, so that they outlast a dropped picture."""
        self.amounts = choice(((name, name) for name in AMOUNTS), tip="Only the images with this many boxes")
        self.sizes = choice(
            ((name, name) for name in SIZES), tip="Only the images with such a box, by COCO's sizes"
        )
        states = [("Any state", None), *((name.capitalize(), name) for name in get_args(PictureState))]
        self.states = choice(states, tip="Only the images that are labelled this far")
        self.scope = button("", lambda: self.set_filter(PictureFilter()), "link", tip="Show every image")
        self.scope.hide()
        boxes = (self.classes, self.amounts, self.sizes, self.splits, self.states, self.order)
        for box in (self.amounts, self.sizes, self.states):
            box.activated.connect(lambda: self.apply_filter())
        advice = Label("Enter or a double click opens a picture in the editor.", "muted")
        filters = row(*((each, 1) for each in (self.search, *boxes)), gap=6)
        self.setLayout(
            column(card(filters, (self.tiles, 1), row(self.total, self.scope, None, advice), margin=8))
        )
        state.findings_changed.connect(self.tiles.refresh)

    @property
    def filter(self) -> PictureFilter:
        boxes, size = AMOUNTS[self.amounts.currentData()], SIZES[self.sizes.currentData()]
        return replace(super().filter, boxes=boxes, size=size, state=self.states.currentData())

    def set_filter(self, wanted: PictureFilter) -> None:
        self._clear()
        super().set_filter(wanted)

    def show_only(self, images: Indices, title: str) -> None:
        """These pictures, in this order."""
        self.order.setCurrentIndex(0)
        self.set_filter(PictureFilter())
        self._only = self._state.source_images[images]
        self.scope.setText(
            f"{literal(self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, 300))}  ×"
        )
        self.scope.show()
        self.reorder()

    def narrowed(self, matching: Indices) -> Indices:
        if self._only is None:
            return matching
        in_source = self._state.source_images
        return np.searchsorted(in_source, self._only[np.isin(self._only, in_source[matching])])

    def _clear(self) -> None:
        self._only = None
        self.scope.hide()
        for box in (self.amounts, self.sizes, self.states):
            box.setCurrentIndex(0)

    def _start_over(self) -> None:
        self._clear()
        super()._start_over()

    def relist(self) -> None:
        if (dataset := self._state.dataset) is not None and dataset.images:
            shapes = [image.height / max(image.width, 1) for image in dataset.images[:SAMPLE]]
            self.tiles.shape = float(np.clip(np.median(shapes), *SHAPES))
        super().relist()

    def tile(self, dataset: Dataset, image: int) -> Tile:
        own, wanted = dataset.annotations.take(dataset.rows_of(image)), self.filter.holding
        labels, width = own.label.tolist(), 1 if len(own) > DENSE else 2
        colors = list(class_colors(self._state).values())
        overlays = [
            Overlay(tuple(box), colors[label], width=2 if wanted else width)
            for box, label in zip(own.boxes.tolist(), labels, strict=True)
            if wanted in (None, dataset.classes[label])
        ]
        picture, findings = dataset.images[image], len(self._state.edits.findings(image))
        boxes = count(len(labels), "box") if labels else "No boxes"
        if (progress := state_of(dataset, image)) != "done":
            boxes = f"{progress.capitalize()}, {boxes}" if labels else progress.capitalize()
        names = listed([dataset.classes[label] for label in dict.fromkeys(labels)])
        tip = f"{picture.name}\n{picture.width} × {picture.height}, {boxes.lower()}\n{names}".strip()
        badge = count(findings, "finding") if findings else ""
        detail = f"{boxes}: {names}" if names else boxes
        return Tile(picture, picture.short_name, detail, None, overlays, badge, YELLOW, tip)
