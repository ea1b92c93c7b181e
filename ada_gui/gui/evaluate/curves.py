"""Precision against recall, and each figure against the IoU threshold. A click asks for the pictures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.arrays import Vector
from ada_gui.gui.evaluate.figures import Finder, RunFigures
from ada_gui.gui.state import State
from ada_gui.gui.theme import colors, series
from ada_gui.gui.widgets.layout import choice, column, row
from ada_gui.gui.widgets.plots import LazyPlot, Plot
from ada_gui.gui.widgets.text import ElidedLabel
from ada_gui.solver.metrics import Curve, class_mean
from ada_gui.workflows.evaluate.cases import figure_cases
from ada_gui.workflows.evaluate.evaluation import IOU_STEPS
from ada_gui.workflows.evaluate.scorecard import percent, term

MOST_POINTS = 400
HINT = "Click a curve to see its pictures."
STYLES = {
    "ap": Qt.PenStyle.SolidLine,
    "top1": Qt.PenStyle.DashLine,
    "top1_f": Qt.PenStyle.DashDotLine,
    "oracle": Qt.PenStyle.DotLine,
}


@dataclass(frozen=True, eq=False)
class Trace:
    x: Vector
    y: Vector
    describe: Callable[[int], str]
    choose: Callable[[int], None]


class TracePlot(Plot):
    """The mouse picks the nearest point of any curve; Left and Right walk one, Up and Down change it."""

    described = Signal(str)

    def __init__(self, x_label: str, y_label: str, *, legend: bool = False) -> None:
        super().__init__(x_label, y_label, legend=legend)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(f"{y_label} against {x_label}")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setRange(xRange=(0, 1), yRange=(0, 100), padding=0.03)
        self.traces: list[Trace] = []
        self._picked = (0, 0)
        self._ring = pg.ScatterPlotItem(size=13, brush=None)
        self.reset()

    def reset(self) -> None:
        self.clear()
        self.traces = []
        self._ring.clear()
        self._ring.setZValue(1)
        self.addItem(self._ring)

    def add(self, trace: Trace, run: int, style: Qt.PenStyle = Qt.PenStyle.SolidLine, name: str = "") -> None:
        if np.isfinite(trace.x + trace.y).any():
            self.traces.append(trace)
            line = self.curve(trace.x, trace.y, color=series(run), name=name)
            line.setPen(pg.mkPen(series(run), width=2, style=style))

    def spot(self, x: float, y: float) -> QPointF:
        """Where a point of the data is in the widget."""
        return QPointF(self.mapFromScene(self.plotItem.vb.mapViewToScene(QPointF(x, y))))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.traces:
            self._point_at(*self._nearest(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.traces:
            self._pick(*self._nearest(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def leaveEvent(self, event: QEvent) -> None:
        self._ring.clear()
        self.described.emit(HINT)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves = {
            Qt.Key.Key_Left: (0, -1),
            Qt.Key.Key_Right: (0, 1),
            Qt.Key.Key_Up: (-1, 0),
            Qt.Key.Key_Down: (1, 0),
        }
        if event.key() not in moves or not self.traces:
            event.ignore()
            return
        across, along = moves[Qt.Key(event.key())]
        trace = (self._picked[0] + across) % len(self.traces)
        points = len(self.traces[trace].x)
        self._pick(trace, int(np.clip(self._picked[1] + along * max(points // 40, 1), 0, points - 1)))

    def _nearest(self, position: QPointF) -> tuple[int, int]:
        box = self.plotItem.vb
        point, (per_x, per_y) = box.mapSceneToView(self.mapToScene(position.toPoint())), box.viewPixelSize()
        distances = [
            np.hypot((each.x - point.x()) / per_x, (each.y - point.y()) / per_y) for each in self.traces
        ]
        trace = int(np.argmin([np.nanmin(each) for each in distances]))
        return trace, int(np.nanargmin(distances[trace]))

    def _point_at(self, trace: int, point: int) -> None:
        chosen = self.traces[trace]
        self._ring.setData([chosen.x[point]], [chosen.y[point]], pen=pg.mkPen(colors().text, width=1.5))
        self.described.emit(chosen.describe(point))

    def _pick(self, trace: int, point: int) -> None:
        self._picked = (trace, point)
        self._point_at(trace, point)
        self.traces[trace].choose(point)


class Curves(QWidget):
    asked = Signal(object, int)
    score_chosen = Signal(float)

    def __init__(self, state: State) -> None:
        super().__init__()
        self.classes = choice(tip="The class whose curves are drawn")
        self.classes.setMinimumWidth(160)
        self.readout = ElidedLabel(HINT, "muted")
        self._shown: Sequence[RunFigures] = ()
        self._lane = state.lane()
        self.classes.activated.connect(self._refresh)
        self._curves: Sequence[tuple[RunFigures, Curve]] = ()
        self._label: int | None = None
        self.precision = LazyPlot(
            lambda: self._plot("Recall (%)", "Precision (%)", (0, 100)), self._draw_precision
        )
        self.by_iou = LazyPlot(
            lambda: self._plot("IoU threshold", "Percent", IOU_STEPS[[0, -1]], legend=True), self._draw_by_iou
        )
        self.setLayout(column(row(self.classes, (self.readout, 1)), (row(self.precision, self.by_iou), 1)))
        self.setContentsMargins(0, 8, 0, 0)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def show_runs(self, shown: Sequence[RunFigures]) -> None:
        chosen, self._shown = self.classes.currentText(), shown
        self.classes.clear()
        if shown:
            evaluation = shown[0].card.evaluation
            self.classes.addItem("All classes", None)
            for label in np.flatnonzero(evaluation.matching.wanted).tolist():
                self.classes.addItem(evaluation.dataset.classes[label], label)
            self.classes.setCurrentIndex(max(self.classes.findText(chosen), 0))
        self._refresh()

    def show_class(self, label: int | None) -> None:
        self.classes.setCurrentIndex(0 if label is None else max(self.classes.findData(label), 0))
        self._refresh()

    def _plot(self, x_label: str, y_label: str, span: Iterable[float], *, legend: bool = False) -> TracePlot:
        plot = TracePlot(x_label, y_label, legend=legend)
        plot.setXRange(*span, padding=0.03)
        plot.described.connect(self.readout.setText)
        return plot

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        shown, label = self._shown, self.classes.currentData()

        def draw(curves: Sequence[tuple[RunFigures, Curve]]) -> None:
            self._curves, self._label = curves, label
            self.precision.redraw()
            self.by_iou.redraw()

        self._lane.request(lambda _: [(figures, figures.card.curve(label)) for figures in shown], draw)

    def _draw_precision(self, plot: TracePlot) -> None:
        plot.reset()
        for run, (figures, curve) in enumerate(self._curves):
            plot.add(self._precision_trace(curve, run, self._label), run)
            if (kept := np.count_nonzero(curve.scores >= figures.card.min_score)) > 0:
                x, y = 100 * curve.recall[kept - 1], 100 * curve.precision[kept - 1]
                plot.plot([x], [y], symbol="o", symbolSize=9, symbolPen=None, symbolBrush=series(run))

    def _draw_by_iou(self, plot: TracePlot) -> None:
        plot.reset()
        plot.plotItem.legend.setOffset((8, -8))
        named, label = set(), self._label
        for run, (figures, _) in enumerate(self._curves):
            for key, values in figures.card.evaluation.by_iou.items():
                trace = self._iou_trace(
                    key, class_mean(values) if label is None else values[:, label], run, label
                )
                plot.add(trace, run, STYLES[key], "" if key in named else term(key).title)
                named.add(key)
        plot.restyle()

    def _precision_trace(self, curve: Curve, run: int, label: int | None) -> Trace:
        # Evenly spaced along the line, since most detections crowd into its low-scoring tail.
        length = np.hypot(np.diff(curve.recall, prepend=0), np.diff(curve.precision, prepend=1)).cumsum()
        points = np.unique(np.searchsorted(length, np.linspace(0, length.max(initial=0), MOST_POINTS)))
        points = points[points < len(length)]
        scores, precision, recall, f1 = (
            each[points] for each in (curve.scores, curve.precision, curve.recall, curve.f1)
        )

        def describe(at: int) -> str:
            figures = (
                f"precision {percent(precision[at])}, recall {percent(recall[at])}, F1 {percent(f1[at])}"
            )
            return f"Score from {scores[at]:.3g}: {figures}"

        def choose(at: int) -> None:
            self.score_chosen.emit(float(scores[at]))
            self.asked.emit(_finder("f1", label), run)

        return Trace(100 * recall, 100 * precision, describe, choose)

    def _iou_trace(self, key: str, values: Vector, run: int, label: int | None) -> Trace:
        return Trace(
            IOU_STEPS,
            100 * values,
            lambda at: f"{term(key).title} at IoU {IOU_STEPS[at]:g}: {percent(values[at])}",
            lambda at: self.asked.emit(_finder(f"{key}@{IOU_STEPS[at]}", label), run),
        )


def _finder(key: str, label: int | None) -> Finder:
    return lambda cards, run: figure_cases(cards[run], key, label)
