"""The figures of a decoded corpus: IoU by class, the paper's two plots and the reliability diagram."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QTableWidget, QTableWidgetItem, QTabWidget, QWidget

from ada_gui.gui.theme import GREY, series
from ada_gui.gui.widgets.empty import EmptyState
from ada_gui.gui.widgets.layout import card, column, row, splitter
from ada_gui.gui.widgets.plots import Plot
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.segment.model import Study

if TYPE_CHECKING:
    from ada_gui.solver.segment import Decoder
    from ada_gui.workflows.segment.outcome import Scores

TIPS = {
    "MAP": "The true mean IoU when every pixel takes its most probable class.",
    "Decoded": "The true mean IoU after the decoder's flips, up to the slider.",
    "Surrogate gain": "The mean IoU that the probabilities themselves expect. The decoders raise this.",
}


def percent(value: float, sign: str = "") -> str:
    return "–" if math.isnan(value) else f"{100 * value:{sign}z.1f}"


def _dots(colour: str) -> dict[str, Any]:
    return {"color": colour, "symbol": "o", "symbolSize": 6, "symbolBrush": colour, "symbolPen": None}


class Results(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figures = {name: Label("–", "figure", tip=tip) for name, tip in TIPS.items()}
        self.verdict = Label("", "muted", wrap=True)
        self.table = QTableWidget(0, 4)
        self.table.setHorizontalHeaderLabels(["Class", "MAP", "Decoded", "Change"])
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.setTabKeyNavigation(False)
        self.table.setShowGrid(False)
        self.table.setAccessibleName("IoU by class")
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.table.horizontalHeader()
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("Decoded") + 22)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for place in range(4):
            self.table.horizontalHeaderItem(place).setTextAlignment(_alignment(place))  # type: ignore[union-attr]

        self.flips = Plot("Surrogate gain", "True mean IoU", legend=True)
        self.reliability = Plot("Confidence", "Accuracy", legend=True)
        self.study = Plot("Diverse solutions, M", "3-fold mean IoU", legend=True)
        for plot in (self.reliability, self.study):
            plot.plotItem.legend.setOffset((-8, -4))
        self.flips.plotItem.legend.setOffset((8, 1))
        self.flips.plotItem.legend.setColumnCount(2)
        self.marker = pg.ScatterPlotItem(size=12, brush=None, pen=pg.mkPen(GREY, width=2))
        self._no_study = EmptyState("", "Train with the paper recipe to see how its IoU depends on M.")
        self._study_page = QStackedWidget()
        self._study_page.addWidget(self._no_study)
        self._study_page.addWidget(self.study)
        self.tabs = QTabWidget()
        for page, name, tip in (
            (self.flips, "Flips", "Whether the true IoU follows the surrogate gain as flips are made."),
            (self.reliability, "Reliability", "Calibrated probabilities lie on the diagonal."),
            (self._study_page, "Solutions", "Cross-validated IoU against the number of diverse solutions."),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(page, name), tooltip(tip))
        figures = row(
            *(
                column(Label(name, "muted", tip=TIPS[name]), label, gap=0)
                for name, label in self.figures.items()
            )
        )
        parts = (card(figures, self.verdict, (self.table, 1)), 390), (card(self.tabs, margin=6), 250)
        self.setLayout(column(splitter("segment-results", *parts, vertical=True)))

    def show_scores(self, scores: "Scores", study: Study | None) -> None:
        legend = scores.corpus.legend
        self.table.setRowCount(len(legend))
        for index, (name, colour) in enumerate(zip(legend.names, legend.colours, strict=True)):
            for place in range(4):
                item = QTableWidgetItem(name if place == 0 else "")
                item.setTextAlignment(_alignment(place))
                item.setToolTip(tooltip(name))
                item.setData(Qt.ItemDataRole.DecorationRole, QColor(colour) if place == 0 else None)
                self.table.setItem(index, place, item)
        for plot in (self.flips, self.reliability, self.study):
            plot.clear()
        self.flips.addItem(self.marker)
        for tab in (0, 1):
            self.tabs.setTabEnabled(tab, scores.reliability is not None)
        if (bins := scores.reliability) is not None:
            self.tabs.setCurrentIndex(0)
            for index, name in enumerate(("best", "greedy")):
                curve = scores.decoders[name].curve  # type: ignore[index]
                self.flips.curve(100 * curve.gain, 100 * curve.mean_iou, color=series(index), name=name)
            truths = 100 * np.concatenate([one.curve.mean_iou for one in scores.decoders.values()])
            room_for_legend = 0.3 * np.ptp(truths) + 0.01
            self.flips.setYRange(truths.min(), truths.max() + room_for_legend)
            self.reliability.curve((0, 1), (0, 1), color=GREY, dashed=True)
            self.reliability.curve(
                bins.confidence, bins.accuracy, name=f"error {bins.error:.1%}", **_dots(series(0))
            )
        self._study_page.setCurrentIndex(study is not None)
        if study is not None:
            for index, (name, values) in enumerate(
                (("with O2P scores", study.with_scores), ("histograms", study.histograms))
            ):
                self.study.curve(study.solutions, 100 * np.array(values), name=name, **_dots(series(index)))
            self.study.getAxis("bottom").setTicks([[(m, str(m)) for m in study.solutions]])

    def show_point(self, scores: "Scores", decoder: "Decoder", point: int) -> None:
        one, scored = scores.decoders[decoder], scores.reliability is not None
        curve = one.curve
        truth = curve.mean_iou if scored else np.full(len(curve.gain), np.nan)
        for label, value in zip(
            self.figures.values(), (truth[0], truth[point], curve.gain[point]), strict=True
        ):
            label.setText(percent(value))
        self.marker.setData([100 * curve.gain[point]], [100 * curve.mean_iou[point]])
        for index, (before, after) in enumerate(zip(*curve.iou[[0, point]], strict=True)):
            for place, text in enumerate((percent(before), percent(after), percent(after - before, "+")), 1):
                self.table.item(index, place).setText(text)  # type: ignore[union-attr]
        verdict = "" if scored else "Without masks there is no true IoU."
        if one.interval is not None:
            low, high = (percent(end, "+") for end in one.interval)
            verdict = (
                f"All flips: {percent(truth[-1] - truth[0], '+')} over MAP (95% interval {low} to {high})."
            )
        self.verdict.setText(verdict)
        self.verdict.setToolTip(
            tooltip(f"The interval comes from resampling the pictures. {scores.corpus.tuning}")
        )


def _alignment(place: int) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignVCenter | (
        Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
    )
