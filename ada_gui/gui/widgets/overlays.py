"""Boxes drawn over a picture, the same at every size."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from ada_gui.core.boxes import Box
from ada_gui.gui.theme import ANNOTATION, faded


@dataclass(frozen=True)
class Overlay:
    box: Box
    color: str = ANNOTATION
    label: str = ""
    width: float = 2.0
    """In screen pixels."""
    opacity: float = 1.0
    dashed: bool = False
    fill: float = 0.0
    """The opacity of the inside."""
    key: Hashable | None = None
    """What `hovered` and `clicked` report. Without one, the mouse ignores the box."""


def rectangle(box: Box) -> QRectF:
    return QRectF(QPointF(box[0], box[1]), QPointF(box[2], box[3]))


def to_qimage(pixels: NDArray[np.uint8]) -> QImage:
    """A copy of (height, width, 3) RGB or (height, width, 4) RGBA, in the form that Qt paints fastest."""
    height, width, channels = pixels.shape
    pixels = np.ascontiguousarray(pixels)
    given, fast = {
        3: (QImage.Format.Format_RGB888, QImage.Format.Format_RGB32),
        4: (QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied),
    }[channels]
    return QImage(pixels.data, width, height, width * channels, given).convertToFormat(fast)


def fitting(region: QRectF, area: QRectF) -> QTransform:
    """The map that centres a region in an area, as large as fits."""
    scale = max(min(area.width() / region.width(), area.height() / region.height()), 1e-6)
    shift = area.center() - region.center() * scale
    return QTransform(scale, 0, 0, scale, shift.x(), shift.y())


def draw_overlays(
    painter: QPainter, overlays: Sequence[Overlay], to_screen: QTransform, area: QRectF
) -> None:
    """Later overlays are drawn on top, and have first call on room for their labels."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    frames = [to_screen.mapRect(rectangle(overlay.box)) for overlay in overlays]
    # Qt walks every dash of a line, however far off screen it runs.
    near = area.adjusted(-20, -20, 20, 20)
    for overlay, frame in zip(overlays, frames, strict=True):
        if frame.adjusted(-1, -1, 1, 1).intersects(near):
            _draw_frame(painter, overlay, frame if near.contains(frame) else frame & near)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    taken: list[QRectF] = []
    for overlay, frame in zip(reversed(overlays), reversed(frames), strict=True):
        if overlay.label and frame.intersects(area):
            _draw_label(painter, overlay, frame & area, area, taken)
    painter.restore()


def _draw_frame(painter: QPainter, overlay: Overlay, frame: QRectF) -> None:
    if overlay.fill:
        painter.fillRect(frame, faded(overlay.color, overlay.fill))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # A dark rim keeps a light line visible on a light photo.
    rim = QPen(faded("#000000", 0.25 * overlay.opacity), overlay.width + 2)
    line = QPen(faded(overlay.color, overlay.opacity), overlay.width)
    if overlay.dashed:
        for pen in (rim, line):
            pen.setDashPattern([7 / pen.widthF(), 5 / pen.widthF()])
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    for pen in (rim, line):
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        painter.drawRect(frame)


def _draw_label(
    painter: QPainter, overlay: Overlay, frame: QRectF, area: QRectF, taken: list[QRectF]
) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(overlay.label, Qt.TextElideMode.ElideRight, 220)
    width, height = metrics.horizontalAdvance(text) + 8, metrics.height() + 1
    for top in (frame.top() - height - 3, frame.bottom() + 3, frame.top() + 3, frame.bottom() - height - 3):
        for left in (frame.left(), frame.right() - width):
            tag = QRectF(max(area.left(), min(left, area.right() - width)), top, width, height)
            if area.top() <= top <= area.bottom() - height and not any(map(tag.intersects, taken)):
                taken.append(tag)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(faded(overlay.color, max(overlay.opacity, 0.8)))
                painter.drawRoundedRect(tag, 3, 3)
                painter.setPen(QColor("#10141a"))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
                return
