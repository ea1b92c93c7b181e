"""G_loss + G_phi = G as heat maps, with f beside the rows and p above the columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QToolTip, QWidget

from ada_gui.core.arrays import Mask, Matrix, Vector
from ada_gui.gui.inspect.scales import DIVERGING, SEQUENTIAL, Scale, colorize
from ada_gui.gui.inspect.session import UNLIT, Lit
from ada_gui.gui.theme import ADVERSARY, PREDICTOR, colors, faded
from ada_gui.gui.widgets.pyramid import to_qimage
from ada_gui.gui.widgets.text import tooltip
from ada_gui.gui.widgets.viewer import ARROWS
from ada_gui.workflows.inspect.game import PLAYED, Game

BARS = 26
GAP = 18
HEAD, FOOT = 22, 28
SIGNS = ("", "+ ", "= ")
SUBSCRIPTS = ("ℓ", "Φ", "")
NAMES = ("loss", "potential", "payoff")
MEANINGS = (
    "How wrong the predictor's box (row) is, if the adversary's box (column) is the truth.",
    "How much more the adversary's box (column) looks like the class than the annotation does. "
    "The predictor has no say in it, so all rows are equal.",
    "Loss plus potential: what the predictor pays the adversary. The blue bars are the predictor's "
    "weights f, and the orange bars the adversary's weights p. Dots mark the pairs that are played. "
    "The annotation y* is the first row and the first column.",
)


@dataclass(frozen=True)
class MatrixMap:
    values: Matrix
    scale: Scale
    low: float
    high: float

    def image(self, values: Matrix) -> QImage:
        return to_qimage(colorize(values, self.scale, self.low, self.high))


class Matrices(QWidget):
    """The mouse, or the arrows once it has the focus, light a cell."""

    lit = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("The game's matrices")
        self.game: Game | None = None
        self._maps: list[MatrixMap] = []
        self._strategies: Sequence[Vector] = ()
        self._entered: tuple[Mask, Mask] | None = None
        self._cell: Lit = UNLIT

    def minimumSizeHint(self) -> QSize:
        return QSize(380, 180)

    def show_game(self, game: Game, round_number: int | None = None) -> None:
        """In a replayed round, rows and columns that have not been played yet are veiled."""
        self.game = game
        payoff, reach = game.g_loss + game.g_phi, float(np.abs(game.psi[game.shown]).max()) or 1.0
        self._maps = [
            MatrixMap(game.g_loss, SEQUENTIAL, 0, float(game.g_loss.max()) or 1.0),
            MatrixMap(game.g_phi, DIVERGING, -reach, reach),
            MatrixMap(payoff, SEQUENTIAL, float(payoff.min()), float(payoff.max())),
        ]
        moments = [game.equilibrium] if round_number is None else game.equilibrium.rounds[: round_number + 1]
        history = np.array([(moment.predictor, moment.adversary) for moment in moments])[..., game.shown]
        self._strategies = list(history[-1])
        rows, columns = history.max(axis=0) > PLAYED
        self._entered = None if round_number is None else (rows, columns)
        self.light(UNLIT)

    def light(self, lit: Lit) -> None:
        shown = self.game.shown.tolist() if self.game else []
        row, column = (shown.index(box) if box in shown else None for box in lit)
        self._cell = (row, column)
        self.update()

    def frames(self) -> list[QRectF]:
        """Where the three matrices are: in a row or, given the room, two small ones beside a large G."""
        width, height = self.width() - 1, self.height() - 1
        in_row = min((width - 2 * GAP - BARS) / 3, height - HEAD - BARS - FOOT)
        spare = HEAD + FOOT + 4
        large = min((width - GAP - BARS + (spare - BARS) / 2) / 1.5, height - HEAD - BARS - FOOT)
        small = (large + BARS - spare) / 2
        if large < 1.45 * in_row:
            left, top = (width - 3 * in_row - 2 * GAP - BARS) / 2, (height - in_row + HEAD + BARS - FOOT) / 2
            return [QRectF(left + place * (in_row + GAP), top, in_row, in_row) for place in range(3)]
        left, top = (width - small - large - GAP - BARS) / 2, (height - large - BARS + HEAD - FOOT) / 2
        return [
            QRectF(left, top, small, small),
            QRectF(left, top + small + spare, small, small),
            QRectF(left + small + GAP, top + BARS, large, large),
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.game is None:
            return
        frames = [QRectF(frame.toRect()) for frame in self.frames()]
        with QPainter(self) as painter:
            for place, (frame, heat) in enumerate(zip(frames, self._maps, strict=True)):
                self._draw_matrix(painter, frame, heat)
                raised = frame.top() == frames[2].top()
                self._draw_title(painter, frame.translated(0, -BARS * raised), place)
                self._draw_scale(painter, frame, heat)
            self._draw_strategies(painter, frames[2])
            if self.game.board.annotated:
                painter.setPen(QColor(colors().muted))
                painter.drawText(frames[2].topLeft() + QPointF(3 - GAP, 9), "y*")
            for frame in frames:
                self._draw_cross(painter, frame)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._report(self._cell_at(event.position())[1])

    def leaveEvent(self, event: QEvent) -> None:
        self.lit.emit(UNLIT)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS or self.game is None:
            super().keyPressEvent(event)
            return
        moves = zip(self._cell, ARROWS[event.key()][::-1], strict=True)
        row, column = (0 if at is None else (at + step) % len(self.game.shown) for at, step in moves)
        self._report((row, column))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            place = self._cell_at(QPointF(event.pos()))[0]
            QToolTip.showText(event.globalPos(), "" if place is None else tooltip(MEANINGS[place]), self)
            return True
        return super().event(event)

    def _report(self, cell: Lit) -> None:
        if self.game is not None:
            self.lit.emit(tuple(None if at is None else int(self.game.shown[at]) for at in cell))

    def _cell_at(self, point: QPointF) -> tuple[int | None, Lit]:
        """Which matrix the point belongs to, and its row and column. On a bar it has only one of the two."""
        size = len(self.game.shown) if self.game else 0
        for place, frame in enumerate(self.frames()):
            bars = BARS if place == 2 else 0
            if frame.adjusted(0, -HEAD - bars, bars, 0).contains(point):
                shares = (
                    (point.y() - frame.top()) / frame.height(),
                    (point.x() - frame.left()) / frame.width(),
                )
                row, column = (int(share * size) if 0 <= share < 1 else None for share in shares)
                return place, (row, column)
        return None, UNLIT

    def _draw_matrix(self, painter: QPainter, frame: QRectF, heat: MatrixMap) -> None:
        pixels = colorize(heat.values, heat.scale, heat.low, heat.high)
        if self._entered is not None:
            pixels[~np.outer(*self._entered), 3] = 60
        painter.drawImage(frame, to_qimage(pixels))
        painter.setPen(QColor(colors().border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(frame.adjusted(-1, -1, 0, 0))
        step = frame.width() / len(pixels)
        if step < 36:
            return
        for (row, column), value in np.ndenumerate(heat.values):
            painter.setPen(
                QColor("#10141a" if pixels[row, column, :3] @ [0.3, 0.59, 0.11] > 125 else "white")
            )
            cell = QRectF(frame.left() + column * step, frame.top() + row * step, step, step)
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, number(float(value), 2))

    def _draw_title(self, painter: QPainter, frame: QRectF, place: int) -> None:
        """The symbol, then the lit cell's value, or else the matrix's name."""
        painter.save()
        row, column = self._cell
        lit = row is not None and column is not None
        words = number(float(self._maps[place].values[row, column])) if lit else NAMES[place]
        bold = QFont(self.font())
        bold.setBold(True)
        pen = QPointF(frame.left(), frame.top() - 8)
        for text, font, drop, color in (
            (SIGNS[place], self.font(), 0, colors().muted),
            ("G", bold, 0, colors().text),
            (SUBSCRIPTS[place], _smaller(bold), 3, colors().text),
            (f"  {words}", self.font(), 0, colors().text if lit else colors().muted),
        ):
            painter.setFont(font)
            painter.setPen(QColor(color))
            painter.drawText(pen + QPointF(0, drop), text)
            pen += QPointF(painter.fontMetrics().horizontalAdvance(text), 0)
        painter.restore()

    def _draw_scale(self, painter: QPainter, frame: QRectF, heat: MatrixMap) -> None:
        bar = QRectF(frame.left(), frame.bottom() + 6, frame.width(), 5)
        painter.drawImage(bar, heat.image(np.linspace(heat.low, heat.high, 64)[None]))
        painter.setFont(_smaller(self.font()))
        painter.setPen(QColor(colors().muted))
        words = QRectF(bar.left(), bar.bottom() + 1, bar.width(), FOOT - 12)
        painter.drawText(words, Qt.AlignmentFlag.AlignLeft, number(heat.low, 2))
        painter.drawText(words, Qt.AlignmentFlag.AlignRight, number(heat.high, 2))
        if heat.scale is DIVERGING:
            painter.drawText(words, Qt.AlignmentFlag.AlignHCenter, "0")
        painter.setFont(self.font())

    def _draw_strategies(self, painter: QPainter, frame: QRectF) -> None:
        predictor, adversary = self._strategies
        step, unit = frame.width() / len(predictor), (BARS - 4) / max(predictor.max(), adversary.max())
        rows, columns = np.flatnonzero(predictor > PLAYED), np.flatnonzero(adversary > PLAYED)
        thickness = min(max(step - 1, 1), 16)
        inset = (step - thickness) / 2
        for row in rows:
            bar = QRectF(
                frame.right() + 3, frame.top() + row * step + inset, max(predictor[row] * unit, 1), thickness
            )
            painter.fillRect(bar, QColor(PREDICTOR))
        for column in columns:
            length = max(adversary[column] * unit, 1)
            bar = QRectF(frame.left() + column * step + inset, frame.top() - 3 - length, thickness, length)
            painter.fillRect(bar, QColor(ADVERSARY))
        painter.setPen(QColor(ADVERSARY))
        painter.drawText(QPointF(frame.right() + 5, frame.top() - 9), "p")
        painter.setPen(QColor(PREDICTOR))
        painter.drawText(QPointF(frame.right() + 7, frame.bottom() + 15), "f")
        if 3 < step < 36 and len(rows) * len(columns) <= 400:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(faded("#000000", 0.55), 0.8))
            painter.setBrush(QColor("white"))
            for row in rows:
                for column in columns:
                    middle = frame.topLeft() + QPointF(column + 0.5, row + 0.5) * step
                    painter.drawEllipse(middle, min(step / 3.2, 3), min(step / 3.2, 3))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _draw_cross(self, painter: QPainter, frame: QRectF) -> None:
        (row, column), step = self._cell, frame.width() / len(self._strategies[0])
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if row is not None:
            painter.setPen(QPen(QColor(PREDICTOR), 2))
            painter.drawRect(QRectF(frame.left(), frame.top() + row * step, frame.width(), step))
        if column is not None:
            painter.setPen(QPen(QColor(ADVERSARY), 2))
            painter.drawRect(QRectF(frame.left() + column * step, frame.top(), step, frame.height()))


def number(value: float, digits: int = 3) -> str:
    """With a true minus sign, and none on zero."""
    return f"{value:z.{digits}f}".replace("-", "−")


def _smaller(font: QFont) -> QFont:
    small = QFont(font)
    small.setPointSizeF(font.pointSizeF() * 0.85)
    return small
