"""A training run as it happens: a curve for each measure that it reports."""

from typing import Any

from PySide6.QtWidgets import QWidget

from ada_gui.core.model import Model
from ada_gui.core.progress import Step
from ada_gui.gui.theme import series
from ada_gui.gui.widgets.layout import card, column, row
from ada_gui.gui.widgets.plots import Plot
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


class Curve(QWidget):
    def __init__(self, name: str, color: str) -> None:
        super().__init__()
        axis, meaning = MEASURES[name]
        self.points: list[tuple[float, float]] = []
        self.plot = Plot(axis)
        self.plot.setMinimumHeight(110)
        dots: dict[str, Any] = (
            {"symbol": "o", "symbolSize": 5, "symbolBrush": color, "symbolPen": None}
            if axis == "Pass"
            else {}
        )
        self._line = self.plot.curve(color=color, **dots)
        self.latest = Label("", "section")
        heading = row(Label(name.capitalize(), "section"), None, self.latest)
        self.setLayout(column(card(heading, Label(meaning, "muted", wrap=True), (self.plot, 1))))
        self._by_pass = axis == "Pass"

    def add(self, step: int, value: float) -> None:
        self.show_points([*self.points, (len(self.points) + 1 if self._by_pass else step, value)])

    def show_points(self, points: list[tuple[float, float]]) -> None:
        self.points = points
        self._line.setData([x for x, _ in points], [y for _, y in points])
        self.latest.setText(f"{points[-1][1]:.4f}" if points else "")
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setStyle(showValues=bool(points))


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.curves = {name: Curve(name, series(place)) for place, name in enumerate(MEASURES)}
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
