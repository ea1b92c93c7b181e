"""How one tile is painted."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from ada_gui.gui.theme import INK, NO_PICTURE, colors
from ada_gui.gui.widgets.overlays import draw_overlays, fitting, rectangle
from ada_gui.gui.widgets.tile import Tile


class TilePainter:
    """It keeps the thumbnail with its boxes drawn on, so that crowded pictures scroll as well as any."""

    def __init__(self, tile: Tile) -> None:
        self.tile = tile
        self._drawn = QPixmap()
        self._drawn_for: object = None

    def draw_thumbnail(self, painter: QPainter, frame: QRectF, pixels: QImage | None, *, tried: bool) -> None:
        """`tried` tells a picture that cannot be read from one that is yet to be."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors().canvas))
        painter.drawRoundedRect(frame, 4, 4)
        # Labels that came without their pictures can still be looked at.
        if pixels is not None or (tried and self.tile.overlays):
            ratio = painter.deviceTransform().m11()
            if self._drawn_for != (wanted := (frame.size(), ratio, pixels and pixels.cacheKey())):
                self._drawn, self._drawn_for = (
                    self._compose(QRectF(QPointF(), frame.size()), ratio, pixels),
                    wanted,
                )
            painter.drawPixmap(frame.topLeft().toPoint(), self._drawn)
        elif tried:
            painter.setPen(QColor(colors().muted))
            painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, "No\npicture")

    def draw_words(self, painter: QPainter, words: QRectF) -> None:
        """`words` is the first of two lines."""
        tile, theme, line = self.tile, colors(), words.height()
        below = words.translated(0, line)
        if tile.badge:
            chip = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(tile.badge) + 10, line)
            chip.moveTopRight(below.topRight())
            below.setRight(chip.left() - 4)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(tile.badge_color or theme.raised))
            painter.drawRoundedRect(chip, 4, 4)
            painter.setPen(QColor(INK if tile.badge_color else theme.text))
            painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, tile.badge)
        for text, area, color, cut_at in (
            (tile.caption, words, theme.text, Qt.TextElideMode.ElideMiddle),
            (tile.detail, below, theme.muted, Qt.TextElideMode.ElideRight),
        ):
            painter.setPen(QColor(color))
            shown = painter.fontMetrics().elidedText(text, cut_at, int(area.width()))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)

    def _compose(self, frame: QRectF, ratio: float, pixels: QImage | None) -> QPixmap:
        drawn, region = QPixmap((frame.size() * ratio).toSize()), rectangle(self.tile.cut[1])
        drawn.setDevicePixelRatio(ratio)
        drawn.fill(Qt.GlobalColor.transparent)
        to_screen = fitting(region, frame)
        with QPainter(drawn) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if pixels is None:
                painter.fillRect(to_screen.mapRect(region), QColor(NO_PICTURE))
            else:
                painter.drawImage(to_screen.mapRect(region), pixels)
            draw_overlays(painter, self.tile.overlays, to_screen, frame)
        return drawn
