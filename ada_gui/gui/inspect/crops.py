"""Parts of the picture side by side: the crops of p's boxes, and the paper's Figures 2 and 4."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ada_gui.core.boxes import Box
from ada_gui.gui.theme import ADVERSARY, colors
from ada_gui.gui.widgets.overlays import Overlay, draw_overlays, fitting, rectangle
from ada_gui.gui.widgets.pyramid import Pyramid

GAP = 8


@dataclass(frozen=True)
class Crop:
    region: Box
    caption: str
    overlays: Sequence[Overlay] = ()
    key: int | None = None


class Crops(QWidget):
    """One row of `slots` equal places or, without `slots`, the grid that shows the crops largest."""

    hovered = Signal(object)

    def __init__(self, slots: int = 0) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setMinimumHeight(70)
        self.slots = slots
        self.crops: Sequence[Crop] = ()
        self._picture: Pyramid | None = None
        self._lit: int | None = None

    def show_crops(self, picture: Pyramid | None, crops: Sequence[Crop]) -> None:
        self._picture, self.crops = picture, crops if picture else ()
        self.update()

    def light(self, key: int | None) -> None:
        if key != self._lit:
            self._lit = key
            self.update()

    def cells(self) -> list[QRectF]:
        """Each crop's place, without its caption."""
        count, caption = len(self.crops), self.fontMetrics().height() + 4
        if not count:
            return []

        def cell(columns: int) -> QRectF:
            rows = 1 if self.slots else math.ceil(count / columns)
            return QRectF(
                0, 0, (self.width() + GAP) / columns - GAP, (self.height() + GAP) / rows - GAP - caption
            )

        region = rectangle(self.crops[0].region)
        columns = self.slots or max(range(1, count + 1), key=lambda n: fitting(region, cell(n)).m11())
        first = cell(columns)
        if not self.slots:
            first.setHeight(fitting(region, first).mapRect(region).height())
        across, down = first.width() + GAP, first.height() + GAP + caption
        top = 0 if self.slots else (self.height() + GAP - math.ceil(count / columns) * down) / 2
        cells = []
        for place in range(min(count, self.slots or count)):
            line, column = divmod(place, columns)
            unused = 0 if self.slots else max((line + 1) * columns - count, 0)
            cells.append(first.translated((column + unused / 2) * across, top + line * down))
        return cells

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._picture is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            for crop, cell in zip(self.crops, self.cells(), strict=False):
                if self.slots:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(colors().canvas))
                    painter.drawRoundedRect(cell, 5, 5)
                region = rectangle(crop.region)
                to_screen = fitting(region, cell)
                frame = to_screen.mapRect(region)
                self._picture.draw(painter, to_screen, frame)
                draw_overlays(painter, crop.overlays, to_screen, frame)
                if crop.key is not None and crop.key == self._lit:
                    painter.setPen(QPen(QColor(ADVERSARY), 3))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(cell.adjusted(1.5, 1.5, -1.5, -1.5), 4, 4)
                painter.setPen(QColor(colors().text))
                words = QRectF(cell.left(), cell.bottom() + 3, cell.width(), self.fontMetrics().height())
                text = self.fontMetrics().elidedText(
                    crop.caption, Qt.TextElideMode.ElideRight, int(cell.width())
                )
                painter.drawText(words, Qt.AlignmentFlag.AlignHCenter, text)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        places = zip(self.crops, self.cells(), strict=False)
        self.hovered.emit(next((crop.key for crop, cell in places if cell.contains(event.position())), None))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)
