"""The pictures with their boxes."""

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.states import state_of
from ada_gui.core.words import listed
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.state import State
from ada_gui.gui.theme import YELLOW
from ada_gui.gui.widgets.browser import PictureBrowser
from ada_gui.gui.widgets.layout import card, column, row
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.text import Label, count
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView

SIDE = 224
SHAPES = (0.5, 1.0)
"""The least and the most height of a tile, as a share of its width."""
SAMPLE = 200
DENSE = 12
"""With more boxes than this, a thumbnail's lines are thin."""


class PictureGrid(PictureBrowser):
    def __init__(self, state: State) -> None:
        super().__init__(state, TileView(state, "grid", SIDE))
        for box in (self.classes, self.splits, self.order):
            box.setMinimumWidth(140)
        self.search.setMaximumWidth(220)
        advice = Label("Enter or a double click opens a picture in the editor.", "muted")
        filters = row(self.search, self.classes, self.splits, self.order, None, gap=6)
        self.setLayout(column(card(filters, (self.tiles, 1), row(self.total, None, advice), margin=8)))
        state.findings_changed.connect(self.tiles.refresh)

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
