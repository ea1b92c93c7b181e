"""The overview's charts. A click, or Enter, opens the boxes behind a bar or a cell."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ada_gui.gui.theme import colors, faded
from ada_gui.gui.widgets.text import tooltip
from ada_gui.workflows.overview import GRID, Chart


class ChartView(QWidget):
    opened = Signal(object, int)
    """The `Chart`, and which of its bars."""
    stepped = Signal(QPointF)
    """Where the keys have moved to."""
    columns = 1

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.chart: Chart | None = None
        self._marked = -1

    def set_chart(self, chart: Chart | None) -> None:
        self.chart, self._marked = chart, -1
        self.setAccessibleName(chart.title if chart else "")
        self.update()

    def cell(self, index: int) -> QRectF:
        raise NotImplementedError

    def draw(self, painter: QPainter, chart: Chart, index: int, share: float) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.chart is None:
            return
        top = float(self.chart.values.max(initial=0)) or 1.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index in range(len(self.chart.names)):
                if self.cell(index).intersects(QRectF(event.rect())):
                    self.draw(painter, self.chart, index, self.chart.values[index] / top)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._mark(self._index_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._mark(self._index_at(event.position()))
        self._open()

    def leaveEvent(self, event: QEvent) -> None:
        self._mark(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Up: -self.columns,
            Qt.Key.Key_Down: self.columns,
        }
        if event.key() in steps and self.chart:
            self._mark(min(max(self._marked + steps[event.key()], 0), len(self.chart.names) - 1))
            self.stepped.emit(self.cell(self._marked).center())
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open()
        else:
            super().keyPressEvent(event)

    def _index_at(self, point: QPointF) -> int:
        bars = range(len(self.chart.names) if self.chart else 0)
        return next((index for index in bars if self.cell(index).contains(point)), -1)

    def _mark(self, index: int) -> None:
        self._marked, chart = index, self.chart
        filled = chart is not None and index >= 0 and chart.values[index] > 0
        self.setCursor(Qt.CursorShape.PointingHandCursor if filled else Qt.CursorShape.ArrowCursor)
        self.setToolTip(tooltip(f"{chart.names[index]}: {chart.text(index)}" if chart and index >= 0 else ""))
        self.update()

    def _open(self) -> None:
        if self.chart and self._marked >= 0 and len(self.chart.rows(self._marked)):
            self.opened.emit(self.chart, self._marked)


class Bars(ChartView):
    def set_chart(self, chart: Chart | None) -> None:
        super().set_chart(chart)
        self.setMinimumHeight(round(self.cell(len(chart.names) if chart else 0).top()))

    def cell(self, index: int) -> QRectF:
        height = self.fontMetrics().height() + 7
        return QRectF(0, index * height, self.width(), height)

    def draw(self, painter: QPainter, chart: Chart, index: int, share: float) -> None:
        theme, cell, metrics = colors(), self.cell(index), painter.fontMetrics()
        names, figures = min(cell.width() * 0.38, 150), metrics.horizontalAdvance("000,000") + 8
        painter.setPen(Qt.PenStyle.NoPen)
        if index == self._marked:
            painter.setBrush(QColor(theme.selected))
            painter.drawRoundedRect(cell, 4, 4)
        if share > 0:
            length = max((cell.width() - names - figures) * share, 2)
            painter.setBrush(QColor(theme.accent))
            painter.drawRoundedRect(QRectF(names, cell.center().y() - 5, length, 10), 2, 2)
        inside, middle = cell.adjusted(4, 0, -4, 0), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(theme.text))
        name = metrics.elidedText(chart.names[index], Qt.TextElideMode.ElideRight, int(names) - 10)
        painter.drawText(inside, middle | Qt.TextFlag.TextSingleLine, name)
        painter.setPen(QColor(theme.muted))
        painter.drawText(inside, middle | Qt.AlignmentFlag.AlignRight, chart.text(index))


class HeatMap(ChartView):
    columns = GRID

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(8 * GRID, 8 * GRID)

    def cell(self, index: int) -> QRectF:
        side = min(self.width(), self.height()) // GRID
        left, top = (self.width() - GRID * side) // 2, (self.height() - GRID * side) // 2
        return QRectF(left + index % GRID * side, top + index // GRID * side, side, side)

    def draw(self, painter: QPainter, chart: Chart, index: int, share: float) -> None:
        theme = colors()
        painter.setPen(QPen(QColor(theme.text), 1.5) if index == self._marked else QPen(Qt.PenStyle.NoPen))
        # The root keeps sparse cells visible beside a crowded centre.
        painter.setBrush(faded(theme.accent, share**0.5) if share else QColor(theme.raised))
        painter.drawRoundedRect(self.cell(index).adjusted(1, 1, -1, -1), 2, 2)
