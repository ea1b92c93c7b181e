"""Charts of the boxes, each bar leading to its own in the grid."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from ada_gui.core.arrays import Indices
from ada_gui.core.words import listed
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.review.charts import Bars, ChartView, HeatMap
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.widgets.layout import column, row
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.overview import Chart, Overview, disagreement_chart, overview


class ChartCard(QFrame):
    def __init__(self, view: ChartView) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.view, self.title = view, Label("", "section")
        self.caption, self.note = Label("", "muted", wrap=True), Label("", "warning", wrap=True)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(view)
        scroll.setFocusProxy(view)
        for part in (view, scroll.viewport()):
            part.setAutoFillBackground(False)
        view.stepped.connect(lambda point: scroll.ensureVisible(0, round(point.y())))
        self.setLayout(column(self.title, self.caption, (scroll, 1), self.note, margin=12, gap=6))
        self.note.hide()

    def set_chart(self, chart: Chart | None) -> None:
        self.view.set_chart(chart)
        self.title.setText(chart.title if chart else "")
        self.caption.setText(chart.caption if chart else "")


class ChartPage(QWidget):
    opened = Signal(object, str)
    """The keys of a bar's boxes, and its name."""

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session = session
        self.cards = {name: ChartCard(Bars()) for name in ("classes", "ambiguity", "sizes", "shapes")}
        self.cards["positions"] = ChartCard(HeatMap())
        classes, ambiguity, sizes, shapes, positions = self.cards.values()
        for each in self.cards.values():
            each.view.opened.connect(self._open)
        geometry = column((row((sizes, 1), (shapes, 1)), 1), (positions, 1))
        self.setLayout(row((classes, 1), (ambiguity, 1), (geometry, 2)))
        self.setFocusProxy(classes.view)
        self._lane = session.state.lane()
        self._keys: Indices = np.arange(0)
        FollowLabels(session.state, self, lambda _: self.refresh())

    def refresh(self) -> None:
        state, comparison = self._session.state, self._session.comparison
        dataset = comparison.dataset if comparison else state.dataset
        if dataset is None or self._session.queue is None:
            return
        ambiguity = None if comparison else state.ambiguity

        def chart(_: object) -> Overview:
            charts = overview(
                dataset, np.full(len(dataset.annotations), np.nan) if ambiguity is None else ambiguity
            )
            return replace(charts, ambiguity=disagreement_chart(comparison)) if comparison else charts

        self._lane.request(chart, partial(self._show, dataset.annotations.keys))

    def _open(self, chart: Chart, bar: int) -> None:
        self.opened.emit(self._keys[chart.rows(bar)], f"{chart.title}: {chart.names[bar]}")

    def _show(self, keys: Indices, charts: Overview) -> None:
        self._keys, queue = keys, self._session.queue
        for name, each in self.cards.items():
            each.set_chart(getattr(charts, name) if charts else None)
        card, not_judged = self.cards["ambiguity"], queue.findings.not_judged if queue else {}
        if charts and not charts.ambiguity.names and not self._session.comparison:
            card.caption.setText("Run an audit to see how far careful annotators could differ on each class.")
        card.note.setText(f"Not judged in full: {listed(list(not_judged))}.")
        card.note.setToolTip(
            tooltip("\n".join(f"{name}: {why}" for name, why in list(not_judged.items())[:30]))
        )
        card.note.setVisible(bool(not_judged))
