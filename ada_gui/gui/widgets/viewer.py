"""A picture of any size, with zoom and pan."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.boxes import Box
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, track
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State
from ada_gui.gui.theme import NO_PICTURE, colors
from ada_gui.gui.widgets.decoding import kept_picture, load_picture
from ada_gui.gui.widgets.overlays import fitting, rectangle
from ada_gui.gui.widgets.pyramid import Pyramid

ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
LEAST_CONTEXT = 96
"""Pixels of the picture. A tiny box that fills the view cannot be recognised."""


class Viewer(QWidget):
    """The wheel zooms. With the focus, + and - zoom, 0 fits and the arrows pan. Subclasses draw the boxes."""

    loaded = Signal()
    """The picture has arrived, has become sharper, or has failed."""
    looked = Signal(QRectF)
    """The part of the picture in view, for a second view to `follow`."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 90)
        self.setAccessibleName("Picture")
        self.image: Image | None = None
        self.picture: Pyramid | None = None
        self.message = ""
        """Why there is no picture."""
        self.bounds = self.region = QRectF(0, 0, 1, 1)
        self._wants_full = False
        self._lane, self._ahead = state.lane(self), state.lane(self)

    @property
    def has_frame(self) -> bool:
        """Whether boxes can be shown. Without their picture they can still be judged, on a plain ground."""
        return self.picture is not None or (self.image is not None and bool(self.message))

    def show_image(self, image: Image | None) -> None:
        """Decode a dataset's picture on a thread. A different picture clears the boxes and the zoom."""
        if image is None or image != self.image:
            self.reset(None, (image.width, image.height) if image else (1, 1))
        self.image, self._wants_full = image, False
        if image is not None:
            # Drawn at once if it was prefetched, so that stepping through images never shows a blank frame.
            self.picture = kept_picture(image) or self.picture
            self._lane.request(lambda _: load_picture(image), self._arrive, on_error=self._fail)
            self.update()

    def set_picture(self, picture: Pyramid) -> None:
        """Show pixels that are at hand."""
        self.reset(picture, picture.size)

    def prefetch(self, images: Sequence[Image]) -> None:
        """Decode the pictures that may be shown next, most likely first."""

        def work(progress: Progress) -> None:
            for image in track(images, "", progress):
                with suppress(ImageError):  # It is reported if the picture is shown.
                    load_picture(image)

        self._ahead.request(work)

    def reset(self, picture: Pyramid | None, size: tuple[int, int]) -> None:
        """Extend it to forget what was drawn over the last picture."""
        self._lane.cancel()
        self.picture, self.image, self.message = picture, None, ""
        self.bounds = QRectF(0, 0, max(size[0], 1), max(size[1], 1))
        self.fit()

    def fit(self) -> None:
        self.look_at(self.bounds)

    def follow(self, region: QRectF) -> None:
        self.region = QRectF(region)
        self.update()

    def look_at(self, region: QRectF) -> None:
        self.region = QRectF(self.bounds if region.isEmpty() else region)
        x, y = self.region.center().toTuple()
        self.region.moveCenter(
            QPointF(min(max(x, 0), self.bounds.width()), min(max(y, 0), self.bounds.height()))
        )
        self.update()
        self.looked.emit(self.region)

    def zoom_to(self, box: Box, margin: float = 0.5) -> None:
        """Fill the view with a box and this share of its size on every side, within the picture."""
        frame, shape = rectangle(box) & self.bounds, self.area().size()
        least = (frame.size() * (1 + 2 * margin)).expandedTo(QSizeF(LEAST_CONTEXT, LEAST_CONTEXT))
        size = shape.scaled(least, Qt.AspectRatioMode.KeepAspectRatioByExpanding).boundedTo(
            self.bounds.size()
        )
        centre, spare = rectangle(box).center(), self.bounds.size() - size
        left = min(max(centre.x() - size.width() / 2, 0), spare.width())
        top = min(max(centre.y() - size.height() / 2, 0), spare.height())
        self.look_at(QRectF(QPointF(left, top), size))

    def reveal(self, box: Box) -> None:
        """Pan to a box that is not wholly in view, and zoom out if it does not fit."""
        seen, frame = self.seen(), rectangle(box) & self.bounds
        if frame.width() > seen.width() or frame.height() > seen.height():
            self.zoom_to(box, 0.1)
        elif not frame.isEmpty() and not seen.adjusted(-1, -1, 1, 1).contains(frame):
            self.look_at(self.region.translated(frame.center() - self.region.center()))

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        """`about`, a point of the widget, stays where it is."""
        fixed, seen = self.region.center() if about is None else self.to_picture(about), self.seen()
        size: QSizeF = seen.size() / factor
        if size.width() >= self.bounds.width() and size.height() >= self.bounds.height():
            self.fit()
        elif factor < 1 or min(size.width(), size.height()) > 8:
            self.look_at(QRectF(fixed + (seen.topLeft() - fixed) / factor, size))

    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(8, 8, -8, -8)

    def seen(self) -> QRectF:
        """The region, grown to the widget's shape."""
        return self.to_screen().inverted()[0].mapRect(self.area())

    def to_screen(self) -> QTransform:
        return fitting(self.region, self.area())

    def to_picture(self, point: QPointF) -> QPointF:
        return self.to_screen().inverted()[0].map(point)

    def draw_picture(self, painter: QPainter, tones: NDArray[np.uint8] | None = None) -> None:
        area, to_screen = QRectF(self.rect()), self.to_screen()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colors().canvas))
        painter.drawRoundedRect(area, 8, 8)
        if self.picture is not None:
            self.picture.draw(painter, to_screen, area, tones)
            if self.picture.scale < min(to_screen.m11() * self.devicePixelRatioF(), 1):
                self._sharpen()
            return
        if self.has_frame:
            area &= to_screen.mapRect(self.bounds)
            painter.fillRect(area, QColor(NO_PICTURE))
        painter.setPen(QColor("#ffffff" if self.has_frame else colors().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(area.adjusted(24, 0, -24, 0), flags, self.message)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0015 ** event.angleDelta().y(), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in ARROWS and self.region != self.bounds:
            self.look_at(self.region.translated(QPointF(*ARROWS[key]) * 40 / self.to_screen().m11()))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom(0.8 if key == Qt.Key.Key_Minus else 1.25)
        elif key == Qt.Key.Key_0:
            self.fit()
        else:
            super().keyPressEvent(event)

    def _sharpen(self) -> None:
        if (image := self.image) is not None and not self._wants_full:
            self._wants_full = True
            self._lane.request(lambda _: load_picture(image, in_full=True), self._arrive)

    def _arrive(self, picture: Pyramid) -> None:
        if picture is not self.picture:
            self.picture, self.message = picture, ""
            self.update()
        self.loaded.emit()

    def _fail(self, failure: Failure) -> None:
        self.picture, self.message = None, failure.message
        self.update()
        self.loaded.emit()
