"""A training run as it happens: a curve for each measure that it reports."""

from typing import Any

from PySide6.QtWidgets import QWidget

from ada_gui.core.model import Model
from ada_gui.core.progress import Step
from ada_gui.gui.theme import series
from ada_gui.gui.widgets.layout import card, column, row
from ada_gui.gui.widgets.plots import LazyPlot, Plot
from ada_gui.gui.widgets.text import Label

MEASURES = {
    "lift loss": ("Step", "The error of the small network that turns the backbone's patches into boxes."),
    "objective": (
        "Pass",
        "What θ is chosen to minimise. For ADA, the mean value of the games plus the L2 term.",
    ),
    "feature mismatch": (
        "Pass",
        "How far the adversary's boxes are from the annotations in their features. It need not reach zero.",
    ),
}


class CurveCard(QWidget):
    def __init__(self, name: str, color: str) -> None:
        super().__init__()
        axis, meaning = MEASURES[name]
        self.points: list[tuple[float, float]] = []
        self._color, self._by_pass = color, axis == "Pass"
        self.plot = LazyPlot(lambda: Plot(axis), self._draw)
        self.plot.setMinimumHeight(110)
        self.latest = Label("", "section")
        heading = row(Label(name.capitalize(), "section"), None, self.latest)
        self.setLayout(column(card(heading, Label(meaning, "muted", wrap=True), (self.plot, 1))))

    def add(self, step: int, value: float) -> None:
        self.show_points([*self.points, (len(self.points) + 1 if self._by_pass else step, value)])

    def show_points(self, points: list[tuple[float, float]]) -> None:
        self.points = points
        self.latest.setText(f"{points[-1][1]:.4f}" if points else "")
        self.plot.redraw()

    def _draw(self, plot: Plot) -> None:
        if not plot.listDataItems():
            dots = {"symbol": "o", "symbolSize": 5, "symbolBrush": self._color, "symbolPen": None}
            options: dict[str, Any] = dots if self._by_pass else {}
            plot.curve(color=self._color, **options)
        plot.listDataItems()[0].setData([x for x, _ in self.points], [y for _, y in self.points])
        for side in ("left", "bottom"):
            plot.getAxis(side).setStyle(showValues=bool(self.points))


class TrainingCurves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.curves = {name: CurveCard(name, series(place)) for place, name in enumerate(MEASURES)}
        lift, objective, mismatch = self.curves.values()
        self.setLayout(column((lift, 1), (row((objective, 1), (mismatch, 1)), 1)))

    def start(self, *, with_lift: bool) -> None:
        for curve in self.curves.values():
            curve.show_points([])
        self.curves["lift loss"].setVisible(with_lift)

    def add(self, step: Step) -> None:
        for name in step.measures.keys() & self.curves.keys():
            self.curves[name].add(step.done, step.measures[name])

    def show_model(self, model: Model | None) -> None:
        """The curves that a model's file keeps."""
        self.start(with_lift=False)
        if model is not None:
            self.curves["objective"].show_points(list(enumerate(model.training.objective, 1)))
            self.curves["feature mismatch"].show_points(list(enumerate(model.training.feature_mismatch, 1)))
