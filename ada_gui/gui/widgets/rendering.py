"""A widget, or part of one, as the bytes of a picture file."""

from PySide6.QtCore import QBuffer, QPoint, QRect
from PySide6.QtGui import QImage, QImageWriter, QPaintDevice, QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget


def png_of(widget: QWidget, area: QRect | None = None, scale: float | None = None) -> bytes:
    area, scale = area or widget.rect(), scale or widget.devicePixelRatioF()
    canvas, buffer = QImage(area.size() * scale, QImage.Format.Format_RGB32), QBuffer()
    canvas.setDevicePixelRatio(scale)
    _render(widget, area, canvas)
    QImageWriter(buffer, b"png").write(canvas)
    return bytes(buffer.data().data())


def svg_of(widget: QWidget, area: QRect) -> bytes:
    canvas, buffer = QSvgGenerator(), QBuffer()
    canvas.setOutputDevice(buffer)
    canvas.setSize(area.size())
    canvas.setViewBox(QRect(QPoint(), area.size()))
    canvas.setResolution(widget.logicalDpiX())
    _render(widget, area, canvas)
    return bytes(buffer.data().data())


def _render(widget: QWidget, area: QRect, canvas: QPaintDevice) -> None:
    with QPainter(canvas) as painter:
        widget.render(painter, QPoint(), QRegion(area))
