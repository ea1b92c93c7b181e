"""A picture at every halving of its size, so that drawing it costs the same at any zoom."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from ada_gui.core.arrays import Pixels

SMALLEST_SIDE = 256
BAND_ROWS = 256
"""Pillow holds the GIL while it copies pixels in and out, so a large picture is halved a band at a time."""
BLOCKY_ZOOM = 8
"""From here on the user is looking at single pixels, which smoothing would hide."""


def to_qimage(pixels: NDArray[np.uint8]) -> QImage:
    """A copy of (height, width, 3) RGB or (height, width, 4) RGBA, in the form that Qt paints fastest."""
    height, width, channels = pixels.shape
    pixels = np.ascontiguousarray(pixels)
    given, fast = {
        3: (QImage.Format.Format_RGB888, QImage.Format.Format_RGB32),
        4: (QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied),
    }[channels]
    return QImage(pixels.data, width, height, width * channels, given).convertToFormat(fast)


@dataclass(frozen=True, eq=False)
class Pyramid:
    levels: tuple[Pixels, ...]
    """Largest first."""
    size: tuple[int, int]
    """The boxes' frame, which the first level fills whatever its own size."""

    @classmethod
    def of(cls, pixels: Pixels, size: tuple[int, int] | None = None) -> "Pyramid":
        levels = [pixels]
        while max(levels[-1].shape) > 2 * SMALLEST_SIDE:
            levels.append(_halved(levels[-1]))
        width, height = size or pixels.shape[1::-1]
        return cls(tuple(levels), (max(width, 1), max(height, 1)))

    @property
    def scale(self) -> float:
        """The first level's pixels for each of the frame's. Below 1 it is a preview."""
        return max(self.levels[0].shape[:2]) / max(self.size)

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self.levels)

    def draw(
        self, painter: QPainter, to_screen: QTransform, area: QRectF, tones: NDArray[np.uint8] | None = None
    ) -> None:
        """Paint what falls in an area of the screen. `tones` says what each of the 256 values becomes."""
        zoom = to_screen.m11() * painter.deviceTransform().m11()
        halvings = int(np.clip(np.log2(self.scale / zoom), 0, len(self.levels) - 1))
        level, step = self.levels[halvings], 2**halvings
        height, width = self.levels[0].shape[:2]
        placed = QTransform.fromScale(step * self.size[0] / width, step * self.size[1] / height) * to_screen
        area = area & to_screen.mapRect(QRectF(0, 0, *self.size))
        if area.isEmpty():
            return
        # One more pixel on every side gives the smoothing its neighbours.
        part = placed.inverted()[0].mapRect(area).toAlignedRect().adjusted(-1, -1, 1, 1)
        left, top = max(part.left(), 0), max(part.top(), 0)
        pixels = level[top : part.bottom() + 1, left : part.right() + 1]
        if tones is not None:
            pixels = np.asarray(Pillow.fromarray(pixels).point(tones.tolist() * 3))
        painter.save()
        painter.setClipRect(area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, placed.m11() < BLOCKY_ZOOM)
        painter.drawImage(placed.mapRect(QRectF(left, top, *pixels.shape[1::-1])), to_qimage(pixels))
        painter.restore()


def _halved(pixels: Pixels) -> Pixels:
    bands = (pixels[top : top + BAND_ROWS] for top in range(0, len(pixels), BAND_ROWS))
    return np.concatenate([np.asarray(Pillow.fromarray(band).reduce(2)) for band in bands])
