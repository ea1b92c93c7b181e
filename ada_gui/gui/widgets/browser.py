"""The dataset's pictures, searched, filtered and sorted. The current one is the window's selection."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Dataset
from ada_gui.gui.state import LabelChange, State
from ada_gui.gui.widgets.layout import choice
from ada_gui.gui.widgets.text import Label, count
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView
from ada_gui.workflows.contents import PictureFilter

ORDERS = (("Dataset order", "dataset"), ("Most boxes first", "most"), ("Fewest boxes first", "fewest"))
BARE = 0
"""In the list of classes, where every other value is a name or None."""


class PictureBrowser(QWidget):
    """Subclasses lay the parts out and make the tiles. After an edit, the list waits to be shown anew."""

    relisted = Signal()

    def __init__(self, state: State, tiles: TileView) -> None:
        super().__init__()
        self._state, self.tiles = state, tiles
        self.listed: Indices = np.arange(0)
        """Indices into the dataset's images."""
        self._names: list[str] = []
        self._stale = True
        self.search = QLineEdit(placeholderText="Search by name", clearButtonEnabled=True)
        self.classes = choice(tip="Only the images that hold this class")
        self.splits = choice(tip="Only the images of this split")
        self.order = choice(ORDERS, tip="The order of the images")
        self.splits.hide()
        self.total = Label("", "muted")
        tiles.empty_text = "No image matches. Clear the search or the filters."
        tiles.setAccessibleName("Images")
        self.setFocusProxy(tiles)

        self.search.textEdited.connect(lambda: self.apply_filter())
        self.search.returnPressed.connect(tiles.setFocus)
        self.classes.activated.connect(lambda: self.apply_filter())
        self.splits.activated.connect(lambda: self.apply_filter())
        self.order.activated.connect(lambda: self.reorder())
        tiles.current_changed.connect(lambda place: self.select(int(self.listed[place])))
        state.dataset_changed.connect(self._start_over)
        state.labels_changed.connect(self._follow_labels)
        state.selection_changed.connect(self._follow_selection)

    @property
    def filter(self) -> PictureFilter:
        wanted = self.classes.currentData()
        holding = wanted if isinstance(wanted, str) else None
        return PictureFilter(self.search.text(), holding, wanted == BARE, self.splits.currentData())

    def set_filter(self, wanted: PictureFilter) -> None:
        self.search.setText(wanted.words)
        _choose(self.classes, BARE if wanted.bare else wanted.holding)
        _choose(self.splits, wanted.split)
        self.apply_filter()

    def neighbour(self, step: int) -> int | None:
        """The image this far from the current one, if there is one."""
        place = self.tiles.current + step
        return int(self.listed[place]) if 0 <= place < len(self.listed) else None

    def step(self, step: int) -> None:
        if (image := self.neighbour(step)) is not None:
            self.select(image)

    def select(self, image: int) -> None:
        self._state.select(image)

    def tile(self, dataset: Dataset, image: int) -> Tile:
        raise NotImplementedError

    def narrowed(self, matching: Indices) -> Indices:
        """Which of the pictures that match the filter are listed, and in what order."""
        return matching

    def sort_key(self, dataset: Dataset) -> np.ndarray | None:
        """Per image, lowest first."""
        sign = {"most": -1, "fewest": 1}.get(self.order.currentData())
        return None if sign is None else sign * self.filter.box_counts(dataset)

    def reorder(self) -> None:
        self.apply_filter(from_top=True)

    def apply_filter(self, *, from_top: bool = False) -> None:
        self.relist()
        if len(self.listed):
            self.select(int(self.listed[0 if from_top else max(self.tiles.current, 0)]))

    def relist(self) -> None:
        dataset, self._stale = self._state.dataset, not self.isVisible()
        self.listed = np.arange(0)
        if dataset is not None and not self._stale:
            self._offer_filters(dataset)
            if self.search.text() and not self._names:
                self._names = [image.name.casefold() for image in dataset.images]
            self.listed = self.narrowed(self.filter.pictures(dataset, self._names))
            if (key := self.sort_key(dataset)) is not None:
                self.listed = self.listed[np.argsort(key[self.listed], kind="stable")]
            part = f"{len(self.listed):,} of " if len(self.listed) < len(dataset.images) else ""
            self.total.setText(part + count(len(dataset.images), "image"))
        self.tiles.set_tiles(len(self.listed), self._tile_at)
        self._follow_selection()
        self.relisted.emit()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self.relist()

    def _tile_at(self, place: int) -> Tile:
        assert self._state.dataset is not None
        return self.tile(self._state.dataset, int(self.listed[place]))

    def _offer_filters(self, dataset: Dataset) -> None:
        names = [(name, name) for name in sorted(dataset.classes, key=str.casefold)]
        _refill(self.classes, [("All classes", None), *names, ("No boxes", BARE)])
        _refill(self.splits, [("All splits", None), *((name, name) for name in dataset.splits)])
        self.splits.setVisible(len(dataset.splits) > 0)

    def _start_over(self) -> None:
        self._names = []
        self.search.clear()
        for box in (self.classes, self.splits, self.order):
            box.setCurrentIndex(0)
        self.relist()

    def _follow_labels(self, change: LabelChange) -> None:
        self._stale = True
        if change.renumbered:
            self._names = []
            self.relist()
        self.tiles.refresh()

    def _follow_selection(self) -> None:
        selection = self._state.selection
        places = np.flatnonzero(self.listed == selection.image) if selection else self.listed[:0]
        self.tiles.set_current(int(places[0]) if len(places) else -1)


def _choose(box: QComboBox, value: object) -> None:
    box.setCurrentIndex(next((place for place in range(box.count()) if box.itemData(place) == value), 0))


def _refill(box: QComboBox, options: Sequence[tuple[str, object]]) -> None:
    if [text for text, _ in options] != [box.itemText(place) for place in range(box.count())]:
        chosen = box.currentData()
        box.clear()
        for text, value in options:
            box.addItem(text, value)
        _choose(box, chosen)
