"""Precision against recall, and each figure against the IoU threshold. A click asks for the pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.arrays import Vector
from ada_gui.gui.evaluate.sheets import Finder, Sheet
from ada_gui.gui.state import State
from ada_gui.gui.theme import colors, series
from ada_gui.gui.widgets.layout import choice, column, row
from ada_gui.gui.widgets.plots import Plot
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
        self._sheets: Sequence[Sheet] = ()
        self._lane = state.lane()
        self.classes.activated.connect(self._refresh)
        self._plots = row()
        self.setLayout(column(row(self.classes, (self.readout, 1)), (self._plots, 1)))
        self.setContentsMargins(0, 8, 0, 0)

    @cached_property
    def precision(self) -> TracePlot:
        """Built when first drawn, as is `by_iou`: plots are slow to build, and this tab may never be seen."""
        return self._place(TracePlot("Recall (%)", "Precision (%)"), 0, 100)

    @cached_property
    def by_iou(self) -> TracePlot:
        plot = TracePlot("IoU threshold", "Percent", legend=True)
        plot.plotItem.legend.setOffset((8, -8))
        return self._place(plot, IOU_STEPS[0], IOU_STEPS[-1])

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def show_sheets(self, sheets: Sequence[Sheet]) -> None:
        chosen, self._sheets = self.classes.currentText(), sheets
        self.classes.clear()
        if sheets:
            evaluation = sheets[0].card.evaluation
            self.classes.addItem("All classes", None)
            for label in np.flatnonzero(evaluation.matching.wanted).tolist():
                self.classes.addItem(evaluation.dataset.classes[label], label)
            self.classes.setCurrentIndex(max(self.classes.findText(chosen), 0))
        self._refresh()

    def show_class(self, label: int | None) -> None:
        self.classes.setCurrentIndex(0 if label is None else max(self.classes.findData(label), 0))
        self._refresh()

    def _place(self, plot: TracePlot, left: float, right: float) -> TracePlot:
        plot.setXRange(left, right, padding=0.03)
        plot.described.connect(self.readout.setText)
        self._plots.addWidget(plot)
        return plot

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        sheets, label = self._sheets, self.classes.currentData()
        self._lane.request(
            lambda _: [sheet.card.curve(label) for sheet in sheets],
            lambda curves: self._draw(sheets, curves, label),
        )

    def _draw(self, sheets: Sequence[Sheet], curves: Sequence[Curve], label: int | None) -> None:
        self.precision.reset()
        self.by_iou.reset()
        named = set()
        for run, (sheet, curve) in enumerate(zip(sheets, curves, strict=True)):
            self.precision.add(self._precision_trace(curve, run, label), run)
            if (kept := np.count_nonzero(curve.scores >= sheet.card.min_score)) > 0:
                x, y = 100 * curve.recall[kept - 1], 100 * curve.precision[kept - 1]
                self.precision.plot(
                    [x], [y], symbol="o", symbolSize=9, symbolPen=None, symbolBrush=series(run)
                )
            for key, values in sheet.card.evaluation.by_iou.items():
                trace = self._iou_trace(
                    key, class_mean(values) if label is None else values[:, label], run, label
                )
                self.by_iou.add(trace, run, STYLES[key], "" if key in named else term(key).title)
                named.add(key)
        self.by_iou.restyle()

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
