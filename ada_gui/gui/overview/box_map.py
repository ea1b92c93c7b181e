"""A map of the boxes, on which those that look alike lie together. A lasso takes some into Review's grid."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.overview.searching import Search
from ada_gui.gui.state import State
from ada_gui.gui.theme import colors
from ada_gui.gui.widgets.empty import EmptyState
from ada_gui.gui.widgets.layout import button, card, choice, row
from ada_gui.gui.widgets.plots import Plot
from ada_gui.gui.widgets.text import Label, count

if TYPE_CHECKING:
    from ada_gui.workflows.similar import Appearances

MOST_DOTS = 20_000
"""More are not drawn, but a lasso takes them all the same."""


class LassoPlot(Plot):
    lassoed = Signal(object)
    """(n, 2) corners."""

    def __init__(self) -> None:
        super().__init__()
        self.showGrid(x=False, y=False)
        for side in ("left", "bottom"):
            self.hideAxis(side)
        self.dots, self._rope = pg.ScatterPlotItem(pen=None), pg.PlotCurveItem()
        self._corners: list[tuple[float, float]] = []
        self.addItem(self.dots)
        self.addItem(self._rope, ignoreBounds=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._corners = []
        self._extend(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._corners:
            self._extend(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        corners, self._corners = np.array(self._corners), []
        self._rope.clear()
        if len(corners) > 2:
            self.lassoed.emit(corners)

    def _extend(self, event: QMouseEvent) -> None:
        point = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
        self._corners.append((point.x(), point.y()))
        self._rope.setData(
            *np.array([*self._corners, self._corners[0]]).T, pen=pg.mkPen(colors().text, width=2)
        )


class BoxMap(QStackedWidget):
    def __init__(self, state: State, search: Search) -> None:
        super().__init__()
        self._state, self._search, self._lane = state, search, state.lane()
        self.keys: Indices = np.arange(0)
        self.places: Matrix = np.empty((0, 2))
        self.plot, self.empty = LassoPlot(), EmptyState()
        self.classes = choice(tip="A map of one class tells its kinds apart")
        self.classes.setMinimumWidth(180)
        tip = "The boxes that are least like the others of their class"
        self.oddest = button("Oddest Boxes", self.show_oddest, tip=tip)
        advice = Label("Drag around some boxes to see them in Review's grid.", "muted")
        self.addWidget(card(self.empty))
        self.addWidget(card(row(self.classes, self.oddest, None, advice), (self.plot, 1), margin=8))
        words = "Boxes that look alike lie together. It takes the pictures' features, as an audit does."
        self.empty.say("A map of the boxes", words, ("Draw the Map", self.draw))
        self.classes.activated.connect(self.draw)
        self.plot.lassoed.connect(self._take)
        state.dataset_changed.connect(lambda: self.setCurrentIndex(0))
        FollowLabels(state, self, lambda _: self.draw() if self.currentIndex() else None)

    def showEvent(self, event: QShowEvent) -> None:
        if not self.currentIndex() and self._search.known is not None:
            self.draw()

    def draw(self) -> None:
        self._search.with_appearances(self._lay_out)

    def show_oddest(self) -> None:
        """Of the chosen class, or a few of each."""
        name = self.classes.currentData()

        def find(known: "Appearances") -> Indices:
            classes = known.dataset.classes
            each = [known.oddest_boxes(label) for label, own in enumerate(classes) if name in (None, own)]
            rows = np.concatenate([np.arange(0), *(some if name else some[:8] for some in each)])
            return known.dataset.annotations.keys[rows]

        def show(keys: Indices) -> None:
            self._state.boxes_requested.emit(keys, f"Oddest of {name or 'each class'}")

        self._search.with_appearances(lambda known: self._lane.request(lambda _: find(known), show))

    def _lay_out(self, known: "Appearances") -> None:
        dataset, chosen = known.dataset, self.classes.currentData()
        self.classes.clear()
        for name in (None, *(name for name, boxes in dataset.class_counts().items() if boxes)):
            self.classes.addItem(name or "All classes", name)
        self.classes.setCurrentIndex(max(self.classes.findData(chosen), 0))
        chosen, labels = self.classes.currentData(), dataset.annotations.label
        rows = np.flatnonzero(labels == dataset.classes.index(chosen)) if chosen else np.arange(len(labels))
        brushes = np.array([pg.mkBrush(f"{color}b0") for color in class_colors(self._state).values()], object)

        def show(places: Matrix) -> None:
            self.keys, self.places = dataset.annotations.keys[rows], places
            drawn = np.random.default_rng(0).permutation(len(rows))[:MOST_DOTS]
            size = 9 if len(rows) < 500 else 5
            self.plot.dots.setData(pos=places[drawn], brush=brushes[labels[rows[drawn]]], size=size)
            self.setCurrentIndex(1)

        self._lane.request(lambda _: known.box_map(rows) if len(rows) else np.empty((0, 2)), show)

    def _take(self, corners: Matrix) -> None:
        from matplotlib.path import Path

        if len(keys := self.keys[Path(corners).contains_points(self.places)]):
            self._state.boxes_requested.emit(keys, f"{count(len(keys), 'box')} from the map")
