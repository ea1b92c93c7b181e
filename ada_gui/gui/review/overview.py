"""The dataset at a glance."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from ada_gui.core.words import listed
from ada_gui.gui.review.charts import Bars, ChartView, HeatMap
from ada_gui.gui.review.session import Session
from ada_gui.gui.widgets.layout import column, row
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.overview import Chart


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


class OverviewPage(QWidget):
    opened = Signal(object, int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.cards = {name: ChartCard(Bars()) for name in ("classes", "ambiguity", "sizes", "shapes")}
        self.cards["positions"] = ChartCard(HeatMap())
        classes, ambiguity, sizes, shapes, positions = self.cards.values()
        for each in self.cards.values():
            each.view.opened.connect(self.opened)
        geometry = column((row((sizes, 1), (shapes, 1)), 1), (positions, 1))
        self.setLayout(row((classes, 1), (ambiguity, 1), (geometry, 2)))
        self.setFocusProxy(classes.view)

    def refresh(self) -> None:
        charts, queue = self._session.overview, self._session.queue
        for name, each in self.cards.items():
            each.set_chart(getattr(charts, name) if charts else None)
        card, not_judged = self.cards["ambiguity"], queue.ranking.not_judged if queue else {}
        if charts and not charts.ambiguity.names and not self._session.comparison:
            card.caption.setText("Run an audit to see how far careful annotators could differ on each class.")
        card.note.setText(f"Not judged in full: {listed(list(not_judged))}.")
        card.note.setToolTip(
            tooltip("\n".join(f"{name}: {why}" for name, why in list(not_judged.items())[:30]))
        )
        card.note.setVisible(bool(not_judged))
