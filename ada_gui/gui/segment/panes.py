"""One picture four ways, zoomed together, and its diverse solutions."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QCheckBox, QGridLayout, QListWidget, QListWidgetItem, QWidget

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Image
from ada_gui.core.masks import VOID, Labels, resize_nearest
from ada_gui.gui.state import State
from ada_gui.gui.theme import ORANGE, SKY
from ada_gui.gui.widgets.decoding import load_picture
from ada_gui.gui.widgets.layout import column, panel, row
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.pyramid import Pyramid, to_qimage
from ada_gui.gui.widgets.text import ElidedLabel, Label, tooltip

if TYPE_CHECKING:
    from ada_gui.workflows.segment.corpus import Corpus

LONGEST_SIDE = 1280
"""Masks are shown reduced to this, so that the slider keeps up with the hand."""
MASK_OPACITY = 200
THUMBNAIL_HEIGHT = 46
NEITHER = "#ffffff"
VEIL = (128, 128, 128, 56)
"""Flips are often a pixel wide. Grey mutes a bright picture behind them, without blackening a dark one."""


@dataclass(frozen=True, eq=False)
class Shown:
    picture: Pyramid
    ids: Indices
    rows: Indices
    solutions: Indices
    truth: Labels | None

    @classmethod
    def load(cls, corpus: "Corpus", index: int, photo: Image | None) -> "Shown":
        image, (ids, rows, solutions), truth = (
            corpus.data.images[index],
            corpus.regions(index),
            corpus.truth(index),
        )
        scale = min(LONGEST_SIDE / max(image.width, image.height), 1)
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        picture = load_picture(photo) if photo else Pyramid.of(np.full((1, 1, 3), 96, np.uint8))
        picture = replace(picture, size=(image.width, image.height))
        truth = None if truth is None else resize_nearest(truth, size)
        return cls(picture, resize_nearest(ids, size), rows, solutions, truth)


class Panes(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.shown: Shown | None = None
        self.layers: dict[str, NDArray[np.uint8] | None] = {}
        self._palette = np.zeros((VOID + 1, 4), np.uint8)
        self._labels: tuple[Indices, Indices] | None = None
        self._lane = state.lane(lasting=True)
        self.views = {name: PictureView(state) for name in ("picture", "truth", "map", "decoded")}
        self.titles = {name: ElidedLabel("", "section") for name in self.views}
        self.titles["picture"].setText("Picture")
        self.show_flips = QCheckBox("Show flips")
        self.show_flips.setChecked(True)
        self.show_flips.setToolTip(
            tooltip(
                "What the decoder changed: blue where it mended the argmax, orange where it spoiled it, "
                "else white."
            )
        )
        self.show_flips.toggled.connect(self._paint)
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(8)
        for place, (name, view) in enumerate(self.views.items()):
            heading = row((self.titles[name], 1), *([self.show_flips] if name == "picture" else []))
            self.titles[name].setMinimumHeight(self.show_flips.sizeHint().height())
            grid.addLayout(column(heading, (view, 1), gap=2), *divmod(place, 2))
            grid.setColumnStretch(place % 2, 1)
            view.setAccessibleName(name)
            for other in self.views.values():
                view.looked.connect(other.follow)
        self.solutions = QListWidget()
        self.solutions.setFlow(QListWidget.Flow.LeftToRight)
        self.solutions.setFixedHeight(THUMBNAIL_HEIGHT + 24)
        self.solutions.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.solutions.setAccessibleName("Diverse solutions")
        self.solutions.currentRowChanged.connect(self._paint)
        tip = (
            "DivMBest's labellings, each unlike those before it. Choose one to see it in place of the argmax."
        )
        self._strip = panel(
            column(Label("The argmax and the diverse solutions", "section", tip=tip), self.solutions, gap=2)
        )
        self._strip.hide()
        self.setLayout(column((grid, 1), self._strip))

    def show_picture(self, corpus: "Corpus", index: int, photo: Image | None) -> None:
        self._palette[: len(corpus.legend)] = np.insert(corpus.legend.rgb(), 3, MASK_OPACITY, axis=1)
        self._lane.request(
            lambda _: Shown.load(corpus, index, photo),
            self._arrive,
            on_error=lambda why: self.clear(why.message),
        )

    def show_labels(self, start: Indices, labels: Indices, decoder: str) -> None:
        """The corpus's argmax labels, and those of a decoder at some point of its flips."""
        self._labels = start, labels
        self.titles["decoded"].setText(f"Decoded: {decoder}")
        self._paint()

    def clear(self, message: str = "") -> None:
        self._lane.cancel()
        self.shown = None
        for view in self.views.values():
            view.show_image(None)
        self.views["picture"].message = message

    def _arrive(self, shown: Shown) -> None:
        assert self._labels is not None
        chosen, self.shown = self.solutions.currentRow(), None
        for view in self.views.values():
            view.set_picture(shown.picture)
        self.solutions.clear()
        self._strip.setVisible(len(shown.solutions) > 0)
        width, height = shown.picture.size
        size = min(max(THUMBNAIL_HEIGHT * width // height, 8), 160), THUMBNAIL_HEIGHT
        small = resize_nearest(shown.ids, (2 * size[0], 2 * size[1]))
        for number, labels in enumerate([self._labels[0][shown.rows], *shown.solutions]):
            thumbnail = QPixmap.fromImage(to_qimage(self._palette[labels[small], :3]))
            thumbnail.setDevicePixelRatio(2)
            item = QListWidgetItem(self.solutions)
            item.setData(Qt.ItemDataRole.DecorationRole, thumbnail)
            item.setToolTip(f"Solution {number}" if number else "Argmax")
        self.shown = shown
        self.solutions.setCurrentRow(min(max(chosen, 0), len(shown.solutions)))
        self._paint()

    def _paint(self) -> None:
        shown = self.shown
        if shown is None or self._labels is None:
            return
        start, decoded = (labels[shown.rows].astype(np.uint8)[shown.ids] for labels in self._labels)
        number = self.solutions.currentRow()
        self.titles["truth"].setText("Truth" if shown.truth is not None else "Truth: no mask")
        self.titles["map"].setText(
            f"Diverse solution {number} of {len(shown.solutions)}" if number > 0 else "Argmax"
        )
        self.layers = {
            "picture": _flips(start, decoded, shown.truth) if self.show_flips.isChecked() else None,
            "truth": None if shown.truth is None else self._palette[shown.truth],
            "map": self._palette[shown.solutions[number - 1][shown.ids] if number > 0 else start],
            "decoded": self._palette[decoded],
        }
        for name, view in self.views.items():
            view.set_layer(self.layers[name])


def _flips(start: Labels, decoded: Labels, truth: Labels | None) -> NDArray[np.uint8]:
    verdict = 1 if truth is None else 1 + (decoded == truth) + 2 * (start == truth)
    colours = [VEIL, *(QColor(name).toTuple() for name in (NEITHER, SKY, ORANGE))]
    return np.array(colours, np.uint8)[np.where(start != decoded, verdict, 0)]
