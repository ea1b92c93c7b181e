"""The left-hand pane: the dataset's images, which here can also be sorted by ambiguity."""

import numpy as np
from PySide6.QtCore import Signal

from ada_gui.core.arrays import Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.words import listed
from ada_gui.gui.state import State
from ada_gui.gui.widgets.browser import PictureBrowser
from ada_gui.gui.widgets.layout import card, column, row
from ada_gui.gui.widgets.text import Label, count, tooltip
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView

SIGNS = {"Most ambiguous first": -1, "Least ambiguous first": 1}
ORDER_TIP = "Ambiguity is the expected loss of an image's most ambiguous annotation, from 0 to 1."
BADGE_TIP = (
    "A badge is the expected loss of the image's most ambiguous annotation. The audit measures it with "
    "models of its own, so it can differ from the game on show, which the model in use plays. "
    "Dataset > Measure Ambiguity measures it with that model."
)


class ImageList(PictureBrowser):
    ambiguity_wanted = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state, TileView(state))
        self.measured: Vector | None = None
        """The ambiguity that the model in use gave. Any other in the state is an audit's."""
        self._awaited_order = ""
        self.order.addItems(list(SIGNS))
        self.order.setToolTip(tooltip(ORDER_TIP))
        self.badges = Label("", "muted", wrap=True, tip=BADGE_TIP)
        controls = column(self.search, row((self.classes, 1), (self.splits, 1), gap=6), self.order, gap=6)
        self.setLayout(
            column(card(controls, (self.tiles, 1), column(self.badges, self.total, gap=2), margin=8))
        )
        state.ambiguity_changed.connect(self._follow_ambiguity)

    def reorder(self) -> None:
        if self.order.currentText() in SIGNS and self._state.ambiguity is None:
            self._awaited_order = self.order.currentText()
            self.order.setCurrentIndex(0)
            self.ambiguity_wanted.emit()
        super().reorder()

    def relist(self) -> None:
        self.badges.setText(f"Badges: {self._ambiguity_source()} ambiguity")
        self.badges.setVisible(self._state.given_ambiguity is not None)
        super().relist()

    def sort_key(self, dataset: Dataset) -> np.ndarray | None:
        sign = SIGNS.get(self.order.currentText())
        if sign is None or self._state.image_ambiguity is None:
            return super().sort_key(dataset)
        return sign * self._state.image_ambiguity

    def select(self, image: int) -> None:
        """At the annotation that put the image here: of the class wanted, and the most ambiguous."""
        dataset, wanted = self._state.dataset, self.filter.holding
        assert dataset is not None
        rows = dataset.rows_of(image)
        if wanted is not None:
            rows = rows[dataset.annotations.label[rows] == dataset.classes.index(wanted)]
        if len(rows) and SIGNS.get(self.order.currentText()) == -1 and self._state.ambiguity is not None:
            self._state.select(image, rows[np.nan_to_num(self._state.ambiguity[rows], nan=-1).argmax()])
        else:
            self._state.select(image, rows[dataset.targets[rows].argmax()] if wanted and len(rows) else None)

    def tile(self, dataset: Dataset, image: int) -> Tile:
        picture, labels = dataset.images[image], dataset.annotations.label[dataset.rows_of(image)]
        ambiguity = self._state.image_ambiguity
        badge = "" if ambiguity is None or np.isnan(ambiguity[image]) else f"{ambiguity[image]:.2f}"
        detail = listed([dataset.classes[label] for label in dict.fromkeys(labels.tolist())]) or "no boxes"
        facts = [picture.name, f"{picture.width} × {picture.height}, {count(len(labels), 'box')}", detail]
        if badge:
            facts.append(f"{self._ambiguity_source().capitalize()} ambiguity, at its highest here: {badge}")
        return Tile(picture, picture.short_name, detail, badge=badge, tip="\n".join(facts))

    def _follow_ambiguity(self) -> None:
        awaited, self._awaited_order = self._awaited_order, ""
        if self._state.given_ambiguity is None:
            if self.order.currentText() in SIGNS:
                self.order.setCurrentIndex(0)
        elif awaited and self.order.currentIndex() == 0:
            self.order.setCurrentText(awaited)
            self.reorder()
            return
        self.relist()

    def _ambiguity_source(self) -> str:
        return "this model's" if self._state.given_ambiguity is self.measured else "the audit's"
