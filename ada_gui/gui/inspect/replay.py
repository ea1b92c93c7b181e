"""Algorithm 1, round by round, with its bounds closing in on the value."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QAbstractSlider, QWidget

from ada_gui.gui.inspect.matrices import number
from ada_gui.gui.inspect.session import InspectSession
from ada_gui.gui.theme import ADVERSARY, PREDICTOR, colors, faded
from ada_gui.gui.widgets.layout import column, icon_button, row, set_icon
from ada_gui.gui.widgets.text import ElidedLabel, Label, count, tooltip
from ada_gui.solver.equilibrium import Round

ROUND_MS = 600
ALGORITHM = (
    "The solver starts from one box. In each round it solves the small game so far, and each player adds "
    "its best reply from all the boxes, until neither can do better."
)
BOUNDS = (
    "Blue: the most that the predictor can be made to pay. Orange: the least that the adversary is sure to "
    "win. The game's value lies between them, so it is solved when they meet. Click or drag to pick a round."
)


class Bounds(QAbstractSlider):
    def __init__(self) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(56)
        self.setMaximumHeight(150)
        self.setToolTip(tooltip(BOUNDS))
        self.setAccessibleName("Round of Algorithm 1")
        self.rounds: Sequence[Round] = ()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.rounds:
            return
        theme, area, first = colors(), self._area(), self.rounds[0]
        span = first.upper - first.lower

        def point(place: int, value: float) -> QPointF:
            height = (value - first.lower) / span if span > 1e-9 else 0.5
            return QPointF(
                area.left() + area.width() * place / max(self.maximum(), 1),
                area.bottom() - area.height() * height,
            )

        upper = [point(place, moment.upper) for place, moment in enumerate(self.rounds)]
        lower = [point(place, moment.lower) for place, moment in enumerate(self.rounds)]
        now = self.value()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(theme.muted, 0.14))
            painter.drawPolygon(QPolygonF(upper[: now + 1] + lower[now::-1]))
            painter.setPen(QPen(QColor(theme.accent if self.hasFocus() else theme.faint), 1))
            painter.drawLine(QPointF(upper[now].x(), 0), QPointF(upper[now].x(), self.height()))
            for points, color in ((lower, ADVERSARY), (upper, PREDICTOR)):
                for part, opacity in ((points[now:], 0.25), (points[: now + 1], 1)):
                    painter.setPen(QPen(faded(color, opacity), 2))
                    painter.drawPolyline(part)
                painter.setBrush(QColor(color))
                painter.drawEllipse(points[now], 2.5, 2.5)
            painter.setPen(QColor(theme.muted))
            for value, end in ((first.upper, upper[0]), (first.lower, lower[0])):
                words = QRectF(0, end.y() - 10, area.left() - 8, 20)
                painter.drawText(
                    words, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, number(value)
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area = self._area()
        self.setValue(round((event.position().x() - area.left()) / area.width() * self.maximum()))

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(self.fontMetrics().horizontalAdvance("−0.000") + 10, 8, -6, -8)


class Replay(QWidget):
    def __init__(self, session: InspectSession) -> None:
        super().__init__()
        self._session = session
        self._timer = QTimer(self, interval=ROUND_MS)
        self._timer.timeout.connect(lambda: self.step(1))
        self.bounds = Bounds()
        self.bounds.valueChanged.connect(session.set_round)
        self.words = ElidedLabel("", "muted")
        self.first = icon_button("first", "First round", lambda: session.set_round(0))
        self.back = icon_button("back", "Previous round ( , )", lambda: self.step(-1))
        self.play = icon_button("play", "Play or pause the rounds (Alt+P)", self.toggle)
        self.forward = icon_button("forward", "Next round ( . )", lambda: self.step(1))
        self.last = icon_button("last", "The equilibrium", lambda: session.set_round(None))
        buttons = row(self.first, self.back, self.play, self.forward, self.last, gap=2)
        title = Label("Algorithm 1", "section", tip=ALGORITHM)
        self.setLayout(column(row(title, (self.words, 1), buttons), (self.bounds, 1), gap=4))
        session.changed.connect(self._refresh)
        session.opened.connect(self._pause)

    def step(self, rounds: int) -> None:
        self._session.set_round(self.bounds.value() + rounds)

    def toggle(self) -> None:
        if self._timer.isActive():
            self._pause()
            return
        if self._session.round is None:
            self._session.set_round(0)
        if self._session.round is not None:
            self._timer.start()
            set_icon(self.play, "pause")

    def _pause(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            set_icon(self.play, "play")

    def _refresh(self) -> None:
        game, now = self._session.game, self._session.round
        if now is None:
            self._pause()
        if game is None:
            return
        self.bounds.rounds = rounds = game.equilibrium.rounds
        self.bounds.blockSignals(True)
        self.bounds.setRange(0, len(rounds) - 1)
        self.bounds.setValue(len(rounds) - 1 if now is None else now)
        self.bounds.blockSignals(False)
        self.bounds.update()
        if now is None:
            self.words.setText(f"solved in {count(len(rounds), 'round')}")
        else:
            bounds = f"{number(rounds[now].lower)} to {number(rounds[now].upper)}"
            self.words.setText(f"round {now + 1} of {len(rounds)}: {bounds}")
