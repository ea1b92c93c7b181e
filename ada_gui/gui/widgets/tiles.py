"""A list or grid of thumbnails whose cost depends only on how many are on screen.

Qt's item views lay out every row, calling into Python for each, which takes seconds at 100,000 rows.
"""

from collections import OrderedDict
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from ada_gui.gui.state import State
from ada_gui.gui.theme import colors
from ada_gui.gui.widgets.text import tooltip
from ada_gui.gui.widgets.tile import Cut, Tile, render_cuts
from ada_gui.gui.widgets.tile_painter import TilePainter

KEPT_THUMBNAILS = 800
PAD = 5


class TileView(QAbstractScrollArea):
    """Click or use the arrows to choose; with `multiple`, Shift and Ctrl extend the choice."""

    current_changed = Signal(int)
    """Only for the user's own moves, not for `set_current`."""
    selection_changed = Signal()
    activated = Signal(int)
    """A double click, or Enter."""

    def __init__(
        self, state: State, mode: Literal["list", "grid"] = "list", side: int = 0, *, multiple: bool = False
    ) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setAutoFillBackground(False)
        self.count = 0
        self.current = -1
        self.selected: set[int] = set()
        self.empty_text = ""
        self.shape = 1.0
        """In a grid, a thumbnail's height as a share of its width."""
        self._grid, self._multiple = mode == "grid", multiple
        self._side = side or (128 if self._grid else 64)
        self._anchor = 0
        self._tile_at: Callable[[int], Tile] | None = None
        self._thumbnails: OrderedDict[Cut, QImage | None] = OrderedDict()
        self._painters: dict[int, TilePainter] = {}
        """Of the tiles on screen, by index."""
        self._lane = state.lane(self)
        self._lane.changed.connect(self.viewport().update)
        state.dataset_changed.connect(self._forget)

    def set_tiles(self, count: int, tile_at: Callable[[int], Tile] | None = None) -> None:
        """Start afresh. `tile_at` is called for the rows that come into view only."""
        self.count, self._tile_at = count, tile_at
        self.current, self.selected, self._anchor = -1, set(), 0
        self._update_range()
        self.verticalScrollBar().setValue(0)
        self.refresh()

    def extend_to(self, count: int) -> None:
        """More tiles, with the scrolling and the choice left as they are."""
        self.count = count
        self._update_range()
        self.refresh()

    def refresh(self) -> None:
        """Ask `tile_at` again."""
        self._painters = {}
        self.viewport().update()

    def set_current(self, index: int) -> None:
        """Select one row, or none with -1, and scroll to it."""
        self.current, self._anchor = index, max(index, 0)
        self.selected = {index} if index >= 0 else set()
        self._reveal()

    def cell_rect(self, index: int) -> QRect:
        """In the viewport."""
        columns, cell = self._cells()
        top = index // columns * cell.height() - self.verticalScrollBar().value()
        return QRect(QPoint(index % columns * cell.width(), top), cell)

    def index_at(self, point: QPoint) -> int:
        columns, cell = self._cells()
        line, place = (
            (point.y() + self.verticalScrollBar().value()) // cell.height(),
            point.x() // cell.width(),
        )
        index = line * columns + place
        return index if 0 <= place < columns and 0 <= index < self.count else -1

    def paintEvent(self, event: QPaintEvent) -> None:
        columns, cell = self._cells()
        top = self.verticalScrollBar().value()
        stop = ((top + self.viewport().height()) // cell.height() + 1) * columns
        missing = []
        with QPainter(self.viewport()) as painter:
            if not self.count or self._tile_at is None:
                painter.setPen(QColor(colors().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(12, 0, -12, 0), flags, self.empty_text)
                return
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            self._painters = {
                index: self._painters.get(index) or TilePainter(self._tile_at(index))
                for index in range(top // cell.height() * columns, min(stop, self.count))
            }
            for index, each in self._painters.items():
                cut = each.tile.cut
                if cut in self._thumbnails:
                    self._thumbnails.move_to_end(cut)
                else:
                    missing.append(cut)
                self._draw_cell(painter, index, each, cut)
        if missing and not self._lane.busy:
            side = round((cell.width() if self._grid else self._side) * self.devicePixelRatioF())
            self._lane.request(
                lambda _: render_cuts(missing, side),
                self._keep,
                on_error=lambda _: self._keep(dict.fromkeys(missing)),
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_range()

    def event(self, event: QEvent) -> bool:
        # With the focus, a list keeps its paging keys from the menus.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown))
            return event.isAccepted()
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._tile_at and (index := self.index_at(event.pos())) >= 0:
            tile = self._tile_at(index)
            QToolTip.showText(
                event.globalPos(), tooltip(tile.tip or f"{tile.caption}\n{tile.detail}".strip())
            )
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self.index_at(event.position().toPoint())) >= 0:
            self._choose(index, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (index := self.index_at(event.position().toPoint())) >= 0:
            self._choose(index, Qt.KeyboardModifier.NoModifier)
            self.activated.emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        columns, cell = self._cells()
        page = max(1, self.viewport().height() // cell.height()) * columns
        steps: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Up: -columns,
            Qt.Key.Key_Down: columns,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_Home: -self.count,
            Qt.Key.Key_End: self.count,
        }
        key, held = event.key(), event.modifiers()
        if key in steps and self.count:
            index = min(max(self.current + steps[key], 0), self.count - 1)
            self._choose(index, held & Qt.KeyboardModifier.ShiftModifier)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current >= 0:
            self.activated.emit(self.current)
        elif key == Qt.Key.Key_A and held & Qt.KeyboardModifier.ControlModifier and self._multiple:
            self.selected = set(range(self.count))
            self.viewport().update()
            self.selection_changed.emit()
        else:
            event.ignore()

    def _cells(self) -> tuple[int, QSize]:
        """How many columns there are, and the size of a cell."""
        width, text = max(self.viewport().width(), 1), 2 * self.fontMetrics().height()
        if not self._grid:
            return 1, QSize(width, max(self._side * 3 // 4, text) + 2 * PAD)
        columns = max(1, width // (self._side + 2 * PAD))
        return columns, QSize(width // columns, round(self._side * self.shape) + text + 3 * PAD)

    def _update_range(self) -> None:
        columns, cell = self._cells()
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, -(-self.count // columns) * cell.height() - height))
        bar.setPageStep(height)
        bar.setSingleStep(cell.height() // 3)

    def _reveal(self) -> None:
        if self.current >= 0:
            cell, bar = self.cell_rect(self.current), self.verticalScrollBar()
            bar.setValue(bar.value() + min(cell.top(), max(0, cell.bottom() + 1 - self.viewport().height())))
        self.viewport().update()

    def _choose(self, index: int, held: Qt.KeyboardModifier) -> None:
        if self._multiple and held & Qt.KeyboardModifier.ShiftModifier:
            self.selected = set(range(min(self._anchor, index), max(self._anchor, index) + 1))
        elif self._multiple and held & Qt.KeyboardModifier.ControlModifier:
            self.selected, self._anchor = self.selected ^ {index}, index
        else:
            self.selected, self._anchor = {index}, index
        moved, self.current = index != self.current, index
        self._reveal()
        self.selection_changed.emit()
        if moved:
            self.current_changed.emit(index)

    def _forget(self) -> None:
        self._thumbnails.clear()

    def _keep(self, thumbnails: dict[Cut, QImage | None]) -> None:
        self._thumbnails.update(thumbnails)
        while len(self._thumbnails) > KEPT_THUMBNAILS:
            self._thumbnails.popitem(last=False)

    def _draw_cell(self, painter: QPainter, index: int, tile: TilePainter, cut: Cut) -> None:
        theme, cell, line = colors(), QRectF(self.cell_rect(index)), painter.fontMetrics().height()
        if index in self.selected:
            focused = index == self.current and self.hasFocus()
            painter.setPen(QColor(theme.accent if focused else theme.selected))
            painter.setBrush(QColor(theme.selected))
            painter.drawRoundedRect(cell.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        inner = cell.adjusted(PAD, PAD, -PAD, -PAD)
        if self._grid:
            frame = QRectF(inner.left(), inner.top(), inner.width(), round(self._side * self.shape))
            words = QRectF(inner.left(), frame.bottom() + PAD, inner.width(), line)
        else:
            frame = QRectF(inner.left(), inner.top(), self._side, inner.height())
            words = QRectF(frame.right() + 8, inner.center().y() - line, inner.width() - self._side - 8, line)
        tile.draw_thumbnail(painter, frame, self._thumbnails.get(cut), tried=cut in self._thumbnails)
        tile.draw_words(painter, words)
