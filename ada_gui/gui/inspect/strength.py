"""The constraint's strength, on a strip that shows what the adversary plays at each strength."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider

from ada_gui.core.arrays import Matrix
from ada_gui.core.boxes import paired_iou
from ada_gui.gui.inspect.scales import OVERLAP, colorize
from ada_gui.gui.theme import colors, faded
from ada_gui.gui.widgets.pyramid import to_qimage
from ada_gui.gui.widgets.text import tooltip
from ada_gui.workflows.inspect.game import PLAYED, Board
from ada_gui.workflows.inspect.variations import STRENGTHS

LEVELS = 48
TIP = (
    "A factor on the model's weights θ: drag it, or use the arrows. A weak constraint lets the adversary "
    "roam; a strong one pins it to the box that looks most like the class.\n\n"
    "Each band is one box, as tall as its weight in p at that strength. The paler it is, the more "
    "it overlaps the annotation (at test time, the best box)."
)


class StrengthStrip(QAbstractSlider):
    def __init__(self) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(0, len(STRENGTHS) - 1)
        self.setValue(len(STRENGTHS) // 2)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setMinimumHeight(56)
        self.setMaximumHeight(120)
        self.setToolTip(tooltip(TIP))
        self.setAccessibleName("Strength")
        self._bands: QImage | None = None

    @property
    def strength(self) -> float:
        return round(float(STRENGTHS[self.value()]), 9)

    def show_sweep(self, sweep: Matrix, board: Board) -> None:
        """`sweep` is (strengths, boxes)."""
        played = np.flatnonzero(sweep.max(axis=0) > PLAYED)
        reference = 0 if board.annotated else board.potentials.argmax()
        overlaps = paired_iou(board.boxes[reference], board.boxes[played])
        order = np.argsort(-overlaps, kind="stable")
        heights = (np.arange(LEVELS)[::-1] + 0.5) / LEVELS
        bands = np.array(
            [np.searchsorted(tops, heights) for tops in sweep[:, played[order]].cumsum(axis=1)]
        ).T
        pixels = colorize(overlaps[order][bands], OVERLAP)
        pixels[1:][bands[1:] != bands[:-1], 3] = 60
        self._bands = to_qimage(pixels)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, strip = colors(), self._strip()
        with QPainter(self) as painter:
            painter.fillRect(strip, QColor(theme.raised))
            if self._bands is not None:
                painter.drawImage(strip, self._bands)
            painter.setPen(QColor(theme.muted))
            for strength, name in ((0.25, "¼"), (0.5, "½"), (1, "1"), (2, "2"), (4, "4")):
                x = self._x(self.maximum() * math.log(strength / STRENGTHS[0], STRENGTHS[-1] / STRENGTHS[0]))
                painter.drawText(
                    QRectF(x - 20, strip.bottom() + 4, 40, 20), Qt.AlignmentFlag.AlignHCenter, name
                )
            below = QRectF(strip.left(), strip.bottom() + 4, strip.width(), 20)
            painter.drawText(below, Qt.AlignmentFlag.AlignLeft, "free")
            painter.drawText(below, Qt.AlignmentFlag.AlignRight, "pinned")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            x = self._x(self.value())
            painter.setPen(QPen(faded(theme.panel, 0.9), 1.5))
            painter.setBrush(QColor(theme.accent if self.hasFocus() else theme.text))
            painter.drawRoundedRect(QRectF(QPointF(x - 3, 0), QPointF(x + 3, strip.bottom() + 4)), 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.setValue(int(event.position().x() / self.width() * len(STRENGTHS)))

    def _strip(self) -> QRectF:
        return QRectF(0, 4, self.width(), self.height() - self.fontMetrics().height() - 8)

    def _x(self, step: float) -> float:
        return (step + 0.5) / len(STRENGTHS) * self.width()
