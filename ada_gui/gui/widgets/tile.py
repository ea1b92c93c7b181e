"""One thumbnail or crop: what it shows, and how its pixels are made."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image as Pillow
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from ada_gui.core.arrays import Pixels
from ada_gui.core.boxes import Box
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.gui.widgets.decoding import decode
from ada_gui.gui.widgets.overlays import Overlay, rectangle
from ada_gui.gui.widgets.pyramid import to_qimage

Cut = tuple[Image, Box]
"""A picture, and the part of it to show."""
BATCH_SECONDS = 0.04


@dataclass(frozen=True)
class Tile:
    image: Image
    caption: str = ""
    detail: str = ""
    """A second, quieter line."""
    crop: Box | None = None
    """Show only this box and its surroundings."""
    overlays: Sequence[Overlay] = ()
    badge: str = ""
    """A word or a figure on a chip."""
    badge_color: str = ""
    tip: str = ""

    @property
    def cut(self) -> Cut:
        whole = (0.0, 0.0, float(max(self.image.width, 1)), float(max(self.image.height, 1)))
        if self.crop is None:
            return self.image, whole
        x1, y1, x2, y2 = self.crop
        margin = max(0.15 * max(x2 - x1, y2 - y1), 4)
        part = QRectF(x1, y1, x2 - x1, y2 - y1).adjusted(-margin, -margin, margin, margin) & rectangle(whole)
        return self.image, whole if part.isEmpty() else (part.left(), part.top(), part.right(), part.bottom())


def render_cuts(cuts: Sequence[Cut], side: int) -> dict[Cut, QImage | None]:
    """As many of the cuts as one moment allows, each within a square of this side; None if unreadable."""
    start = time.monotonic()
    done: dict[Cut, QImage | None] = {}
    for image in dict.fromkeys(image for image, _ in cuts):
        boxes = [box for other, box in cuts if other == image]
        try:
            pixels = decode(image, side / min(max(x2 - x1, y2 - y1) for x1, y1, x2, y2 in boxes))
        except ImageError:
            done |= {(image, box): None for box in boxes}
            continue
        done |= {(image, box): _thumbnail(pixels, image, box, side) for box in boxes}
        if time.monotonic() - start > BATCH_SECONDS:
            break
    return done


def _thumbnail(pixels: Pixels, image: Image, box: Box, side: int) -> QImage:
    across, down = pixels.shape[1] / max(image.width, 1), pixels.shape[0] / max(image.height, 1)
    part = rectangle((box[0] * across, box[1] * down, box[2] * across, box[3] * down)).toAlignedRect()
    crop = Pillow.fromarray(pixels[part.top() : part.bottom() + 1, part.left() : part.right() + 1])
    crop.thumbnail((side, side))
    return to_qimage(np.asarray(crop))
