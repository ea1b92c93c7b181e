"""The left-hand pane: the dataset's images, searched, filtered and sorted."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.words import listed
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.state import State
from ada_gui.gui.widgets.layout import card, choice, column, row
from ada_gui.gui.widgets.text import Label, count
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView

ORDERS = (
    ("Dataset order", "dataset"),
    ("Most ambiguous first", "ambiguous"),
    ("Least ambiguous first", "clear"),
    ("Most boxes first", "boxes"),
)
ANY, UNANNOTATED = -1, -2
BADGE_TIP = (
    "A badge is the expected loss of the image's most ambiguous annotation. The audit measures it with "
    "models of its own, so it can differ from the game on show, which the model in use plays. "
    "Dataset > Measure Ambiguity measures it with that model."
)


class ImageList(QWidget):
    ambiguity_wanted = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.listed: Indices = np.arange(0)
        """The images in the list, as indices into the dataset."""
        self.measured: Vector | None = None
        """The ambiguity that the model in use gave. Any other in the state is an audit's."""
        self._names: list[str] | None = None
        self.search = QLineEdit(placeholderText="Search by name", clearButtonEnabled=True)
        self.classes = choice(tip="Only the images that hold this class")
        self.splits = choice(tip="Only the images of this split")
        self.order = choice(
            ORDERS, tip="Ambiguity is the expected loss of an image's most ambiguous annotation, from 0 to 1."
        )
        self.tiles = TileView(state)
        self.tiles.empty_text = "No image matches. Clear the search or the filters."
        self.tiles.setAccessibleName("Images")
        self.total = Label("", "muted")
        self.badges = Label("", "muted", wrap=True, tip=BADGE_TIP)
        controls = column(self.search, row((self.classes, 1), (self.splits, 1), gap=6), self.order, gap=6)
        self.setLayout(
            column(card(controls, (self.tiles, 1), column(self.badges, self.total, gap=2), margin=8))
        )
        self.setFocusProxy(self.tiles)

        self.search.textEdited.connect(self._filter)
        self.search.returnPressed.connect(self.tiles.setFocus)
        self.classes.activated.connect(self._filter)
        self.splits.activated.connect(self._filter)
        self.order.activated.connect(self._reorder)
        self.tiles.current_changed.connect(self._select)
        state.dataset_changed.connect(self._reset)
        state.ambiguity_changed.connect(self._follow_ambiguity)
        state.selection_changed.connect(self._follow_selection)
        FollowLabels(state, self, lambda _: self._follow_labels())
        self._reset()

    def neighbour(self, step: int) -> int | None:
        """The row this far from the current one, if there is one."""
        place = self.tiles.current + step
        return place if 0 <= place < len(self.listed) else None

    def step(self, step: int) -> None:
        if (place := self.neighbour(step)) is not None:
            self._select(place)

    def _reset(self) -> None:
        self.search.clear()
        self.order.setCurrentIndex(0)
        for box in (self.classes, self.splits):
            box.setCurrentIndex(0)
        self._follow_labels()

    def _follow_labels(self) -> None:
        dataset, self._names = self._state.dataset, None
        chosen = {box: box.currentText() for box in (self.classes, self.splits)}
        self.classes.clear()
        self.splits.clear()
        self.classes.addItem("All classes", ANY)
        self.splits.addItem("All splits")
        if dataset is not None:
            for label in sorted(
                range(len(dataset.classes)), key=lambda label: dataset.classes[label].casefold()
            ):
                self.classes.addItem(dataset.classes[label], label)
            self.splits.addItems(list(dataset.splits))
        self.classes.addItem("No annotation", UNANNOTATED)
        self.splits.setVisible(self.splits.count() > 2)
        for box, text in chosen.items():
            box.setCurrentIndex(max(box.findText(text), 0))
        self._relist()

    def _reorder(self) -> None:
        if self.order.currentData() in ("ambiguous", "clear") and self._state.ambiguity is None:
            self.order.setProperty("wanted", self.order.currentIndex())
            self.order.setCurrentIndex(0)
            self.ambiguity_wanted.emit()
        self._filter(from_top=True)

    def _follow_ambiguity(self) -> None:
        self._follow_labels()
        wanted = self.order.property("wanted")
        self.order.setProperty("wanted", None)
        if self._state.ambiguity is None and self.order.currentData() != "boxes":
            self.order.setCurrentIndex(0)
        elif wanted and self.order.currentIndex() == 0:
            self.order.setCurrentIndex(wanted)
            self._filter(from_top=True)
            return
        self._relist()

    def _filter(self, *_: object, from_top: bool = False) -> None:
        self._relist()
        if len(self.listed):
            self._select(0 if from_top else max(self.tiles.current, 0))

    def _relist(self) -> None:
        self.listed = self._matching() if self._state.dataset else np.arange(0)
        self.tiles.set_tiles(len(self.listed), self._tile)
        everything = len(self._state.dataset.images) if self._state.dataset else 0
        part = f"{len(self.listed):,} of " if len(self.listed) < everything else ""
        self.total.setText(part + count(everything, "image"))
        self.badges.setText(f"Badges: {self._ambiguity_source()} ambiguity")
        self.badges.setVisible(self._state.ambiguity is not None)
        self._follow_selection()

    def _ambiguity_source(self) -> str:
        return "this model's" if self._state.given_ambiguity is self.measured else "the audit's"

    def _matching(self) -> Indices:
        dataset, ambiguity = self._state.dataset, self._state.image_ambiguity
        assert dataset is not None
        size, annotations, label = len(dataset.images), dataset.annotations, self.classes.currentData()
        owners = annotations.image[annotations.label == label] if label >= 0 else annotations.image
        boxes = np.bincount(owners, minlength=size)
        kept = np.ones(size, bool) if label == ANY else (boxes > 0) != (label == UNANNOTATED)
        if self.splits.currentIndex() > 0:
            kept &= np.bincount(dataset.splits[self.splits.currentText()], minlength=size) > 0
        if words := self.search.text().strip().casefold():
            self._names = self._names or [image.name.casefold() for image in dataset.images]
            kept &= np.array([words in name for name in self._names], bool)
        keys: dict[str, np.ndarray] = {"boxes": -boxes}
        if ambiguity is not None:
            keys |= {"ambiguous": -ambiguity, "clear": ambiguity}
        listed, key = np.flatnonzero(kept), keys.get(self.order.currentData())
        return listed if key is None else listed[np.argsort(key[listed], kind="stable")]

    def _select(self, place: int) -> None:
        """Select an image at the annotation that put it here: of the class wanted, and the most ambiguous."""
        dataset, ambiguity, image = self._state.dataset, self._state.ambiguity, int(self.listed[place])
        assert dataset is not None
        rows, label = dataset.rows_of(image), self.classes.currentData()
        if label >= 0:
            rows = rows[dataset.annotations.label[rows] == label]
        merit = dataset.targets[rows].astype(float)
        if ambiguity is not None and self.order.currentData() == "ambiguous":
            merit = np.nan_to_num(ambiguity[rows], nan=-1)
        self._state.select(image, rows[merit.argmax()] if len(rows) else None)

    def _follow_selection(self) -> None:
        selection = self._state.selection
        places = np.flatnonzero(self.listed == selection.image) if selection else self.listed[:0]
        self.tiles.set_current(int(places[0]) if len(places) else -1)

    def _tile(self, place: int) -> Tile:
        dataset, ambiguity, index = self._state.dataset, self._state.image_ambiguity, self.listed[place]
        assert dataset is not None
        image, labels = dataset.images[index], dataset.annotations.label[dataset.rows_of(index)]
        names = [dataset.classes[label] for label in dict.fromkeys(labels.tolist())]
        known = ambiguity is not None and not np.isnan(ambiguity[index])
        badge = f"{ambiguity[index]:.2f}" if ambiguity is not None and known else ""
        detail = listed(names) or "no annotation"
        facts = [image.name, f"{image.width} × {image.height}, {count(len(labels), 'box', 'boxes')}", detail]
        if badge:
            facts.append(f"{self._ambiguity_source().capitalize()} ambiguity, at its highest here: {badge}")
        tip = "\n".join(facts)
        return Tile(image, image.short_name, detail, badge=badge, tip=tip)
