"""The figures of a decoded corpus: its mean IoU, the IoU of each class, and the plots."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ada_gui.gui.segment.plots import Plots
from ada_gui.gui.widgets.layout import card, column, row, splitter
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.segment.model import Study

if TYPE_CHECKING:
    from ada_gui.solver.segment import Decoder
    from ada_gui.workflows.segment.outcome import Scores

TIPS = {
    "Argmax": "The true mean IoU when every pixel takes its most probable class.",
    "Decoded": "The true mean IoU after the decoder's flips, up to the slider.",
    "Surrogate gain": "The mean IoU that the probabilities themselves expect. The decoders raise this.",
}
DIGITS, MOST_DIGITS = 2, 4
"""Decoding often gains only tenths of a point."""


def percent(value: float, sign: str = "", digits: int = DIGITS) -> str:
    return "–" if math.isnan(value) else f"{100 * value:{sign}z.{digits}f}"


def change(before: float, after: float) -> str:
    """The difference of the two figures as they are shown, so that a row adds up."""
    return percent((round(100 * float(after), DIGITS) - round(100 * float(before), DIGITS)) / 100, "+")


def interval(low: float, high: float) -> str:
    """With enough digits to tell its ends apart, or empty if it has no width."""
    for digits in range(DIGITS, MOST_DIGITS + 1):
        if (start := percent(low, "+", digits)) != (end := percent(high, "+", digits)):
            return f" (95% interval {start} to {end})"
    return ""


class ScoresPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figures = {name: Label("–", "figure", tip=tip) for name, tip in TIPS.items()}
        self.verdict = Label("", "muted", wrap=True)
        self.table = QTableWidget(0, 4)
        self.table.setHorizontalHeaderLabels(["Class", "Argmax", "Decoded", "Change"])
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

        self.plots = Plots()
        figures = row(
            *(
                column(Label(name, "muted", tip=TIPS[name]), label, gap=0)
                for name, label in self.figures.items()
            )
        )
        parts = (card(figures, self.verdict, (self.table, 1)), 390), (card(self.plots, margin=6), 250)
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
        self.plots.show_scores(scores, study)

    def show_point(self, scores: "Scores", decoder: "Decoder", point: int) -> None:
        one, scored = scores.decoders[decoder], scores.reliability is not None
        curve = one.curve
        truth = curve.mean_iou if scored else np.full(len(curve.gain), np.nan)
        for label, value in zip(
            self.figures.values(), (truth[0], truth[point], curve.gain[point]), strict=True
        ):
            label.setText(percent(value))
        self.plots.mark(curve.gain[point], curve.mean_iou[point])
        for index, (before, after) in enumerate(zip(*curve.iou[[0, point]], strict=True)):
            for place, text in enumerate((percent(before), percent(after), change(before, after)), 1):
                self.table.item(index, place).setText(text)  # type: ignore[union-attr]
        verdict = "" if scored else "Without masks there is no true IoU."
        if one.interval is not None:
            verdict = f"All flips: {change(truth[0], truth[-1])} over the argmax{interval(*one.interval)}."
        self.verdict.setText(verdict)
        self.verdict.setToolTip(
            tooltip(f"The interval comes from resampling the pictures. {scores.corpus.tuning}")
        )


def _alignment(place: int) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignVCenter | (
        Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
    )
