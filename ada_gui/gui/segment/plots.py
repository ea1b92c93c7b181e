"""The plots of a decoded corpus: the paper's two, and the reliability diagram."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QStackedWidget, QTabWidget

from ada_gui.gui.theme import GREY, series
from ada_gui.gui.widgets.empty import EmptyState
from ada_gui.gui.widgets.plots import LazyPlot, Plot
from ada_gui.gui.widgets.text import tooltip
from ada_gui.workflows.segment.model import Study

if TYPE_CHECKING:
    from ada_gui.workflows.segment.outcome import Scores


class Plots(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self._scores: Scores | None = None
        self._study: Study | None = None
        self._marker = pg.ScatterPlotItem(size=12, brush=None, pen=pg.mkPen(GREY, width=2))
        self.flips = LazyPlot(lambda: Plot("Surrogate gain", "True mean IoU", legend=True), self._draw_flips)
        self.reliability = LazyPlot(
            lambda: Plot("Confidence", "Accuracy", legend=True), self._draw_reliability
        )
        self.study = LazyPlot(
            lambda: Plot("Diverse solutions, M", "3-fold mean IoU", legend=True), self._draw_study
        )
        self._study_page = QStackedWidget()
        self._study_page.addWidget(
            EmptyState("", "Train with the paper recipe to see how its IoU depends on M.")
        )
        self._study_page.addWidget(self.study)
        for page, name, tip in (
            (self.flips, "Flips", "Whether the true IoU follows the surrogate gain as flips are made."),
            (self.reliability, "Reliability", "Calibrated probabilities lie on the diagonal."),
            (self._study_page, "Solutions", "Cross-validated IoU against the number of diverse solutions."),
        ):
            self.setTabToolTip(self.addTab(page, name), tooltip(tip))

    def show_scores(self, scores: "Scores", study: Study | None) -> None:
        self._scores, self._study = scores, study
        for tab in (0, 1):
            self.setTabEnabled(tab, scores.reliability is not None)
        if scores.reliability is not None:
            self.setCurrentIndex(0)
        self._study_page.setCurrentIndex(study is not None)
        for plot in (self.flips, self.reliability, self.study):
            plot.redraw()

    def mark(self, gain: float, mean_iou: float) -> None:
        """Ring a point of the flips."""
        self._marker.setData([100 * gain], [100 * mean_iou])

    def _draw_flips(self, plot: Plot) -> None:
        plot.clear()
        plot.plotItem.legend.setOffset((8, 1))
        plot.plotItem.legend.setColumnCount(2)
        scores = self._scores
        if scores is None or scores.reliability is None:
            return
        plot.addItem(self._marker)
        for index, name in enumerate(("best", "greedy")):
            curve = scores.decoders[name].curve  # type: ignore[index]
            plot.curve(100 * curve.gain, 100 * curve.mean_iou, color=series(index), name=name)
        truths = 100 * np.concatenate([one.curve.mean_iou for one in scores.decoders.values()])
        room_for_legend = 0.3 * np.ptp(truths) + 0.01
        plot.setYRange(truths.min(), truths.max() + room_for_legend)

    def _draw_reliability(self, plot: Plot) -> None:
        plot.clear()
        plot.plotItem.legend.setOffset((-8, -4))
        if self._scores is not None and (bins := self._scores.reliability) is not None:
            plot.curve((0, 1), (0, 1), color=GREY, dashed=True)
            plot.curve(bins.confidence, bins.accuracy, name=f"error {bins.error:.1%}", **_dots(series(0)))

    def _draw_study(self, plot: Plot) -> None:
        plot.clear()
        plot.plotItem.legend.setOffset((-8, -4))
        if (study := self._study) is not None:
            for index, (name, values) in enumerate(
                (("with O2P scores", study.with_scores), ("histograms", study.histograms))
            ):
                plot.curve(study.solutions, 100 * np.array(values), name=name, **_dots(series(index)))
            plot.getAxis("bottom").setTicks([[(m, str(m)) for m in study.solutions]])


def _dots(colour: str) -> dict[str, Any]:
    return {"color": colour, "symbol": "o", "symbolSize": 6, "symbolBrush": colour, "symbolPen": None}
