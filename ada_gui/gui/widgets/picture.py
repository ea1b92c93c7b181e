"""A picture with zoom and pan, boxes over it, and one box that can be edited."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from ada_gui.core.boxes import Box
from ada_gui.core.dataset import Image
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State
from ada_gui.gui.theme import colors
from ada_gui.gui.widgets.box_editor import REACH, WHOLE, Grip, cursor_for, dragged, grip_at, handles
from ada_gui.gui.widgets.decoding import full_picture, kept_picture
from ada_gui.gui.widgets.overlays import Overlay, draw_overlays, fitting, rectangle, to_qimage

ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
FAR_CORNER: Grip = (False, False, True, True)


@dataclass
class _Drag:
    start: QPointF
    region: QRectF
    grip: Grip | None = None
    """None for a pan."""
    box: Box = (0, 0, 0, 0)
    moved: bool = False


class PictureView(QWidget):
    """The wheel zooms, a drag pans and a double click fits.

    With the focus, + and - zoom, 0 fits, Shift+arrows move the editable box and Ctrl+Shift+arrows resize it.
    """

    box_dragged = Signal(object)
    """The editable `Box`, at every move of the mouse."""
    box_edited = Signal(object)
    """The editable `Box`, when a drag or a key press has ended."""
    hovered = Signal(object)
    """An overlay's key, or None."""
    clicked = Signal(object)
    loaded = Signal()
    looked = Signal(QRectF)
    """The part of the picture in view, for a second view to `follow`."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 90)
        self.setAccessibleName("Picture")
        self.picture: QImage | None = None
        self.overlays: Sequence[Overlay] = ()
        self.editable: Box | None = None
        self.message = ""
        self.drawing = False
        """While set, a drag draws a new editable box."""
        self._editable_style = Overlay((0, 0, 0, 0))
        self._image: Image | None = None
        self._bounds = self._region = QRectF(0, 0, 1, 1)
        self._layer: QImage | None = None
        self._smooth_layer = True
        self._drag: _Drag | None = None
        self._hovered: Hashable | None = None
        self._lane = state.lane(self)

    def show_image(self, image: Image | None) -> None:
        """Decode a dataset's picture on a thread. A different picture clears the boxes and the zoom."""
        if image is None or image != self._image:
            self._reset(None, (image.width, image.height) if image else (1, 1))
        self._image = image
        if image is not None:
            # Drawn at once if it was prefetched, so that stepping through images never shows a blank frame.
            self.picture = kept_picture(image) or self.picture
            self._lane.request(lambda _: full_picture(image), self._arrive, on_error=self._fail)

    def set_picture(self, picture: QImage | NDArray[np.uint8], size: tuple[int, int] | None = None) -> None:
        """Show pixels that are at hand. `size` is the boxes' frame, if it is not that of the pixels."""
        picture = picture if isinstance(picture, QImage) else to_qimage(picture)
        self._reset(picture, size or (picture.width(), picture.height()))

    def set_overlays(self, overlays: Sequence[Overlay]) -> None:
        self.overlays = overlays
        self.update()

    def set_layer(self, rgba: NDArray[np.uint8] | None, *, smooth: bool = True) -> None:
        """Stretch a (height, width, 4) heat map or mask of any size over the picture."""
        self._layer, self._smooth_layer = None if rgba is None else to_qimage(rgba), smooth
        self.update()

    def set_editable(self, overlay: Overlay | None) -> None:
        self.editable = overlay.box if overlay else None
        self._editable_style = overlay or self._editable_style
        if overlay is None:
            self._drag = None
        self.update()

    def fit(self) -> None:
        self._look_at(self._bounds)

    def follow(self, region: QRectF) -> None:
        self._region = QRectF(region)
        self.update()

    def zoom_to(self, box: Box, margin: float = 0.5) -> None:
        """Fill the view with a box and this share of its size on every side."""
        frame = rectangle(box)
        dx, dy = max(frame.width() * margin, 16), max(frame.height() * margin, 16)
        self._look_at(frame.adjusted(-dx, -dy, dx, dy) & self._bounds)

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        """`about`, a point of the widget, stays where it is."""
        fixed = self._region.center() if about is None else self.to_picture(about)
        seen = self.to_screen().inverted()[0].mapRect(self._area())
        size: QSizeF = seen.size() / factor
        if size.width() >= self._bounds.width() and size.height() >= self._bounds.height():
            self.fit()
        elif factor < 1 or min(size.width(), size.height()) > 8:
            self._look_at(QRectF(fixed + (seen.topLeft() - fixed) / factor, size))

    def to_screen(self) -> QTransform:
        return fitting(self._region, self._area())

    def to_picture(self, point: QPointF) -> QPointF:
        return self.to_screen().inverted()[0].map(point)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            area = QRectF(self.rect())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors().canvas))
            painter.drawRoundedRect(area, 8, 8)
            if self.picture is None:
                painter.setPen(QColor(colors().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.adjusted(24, 0, -24, 0), flags, self.message)
                return
            to_screen = self.to_screen()
            frame = to_screen.mapRect(self._bounds)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, to_screen.m11() < 8)
            painter.drawImage(frame, self.picture)
            if self._layer is not None:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth_layer)
                painter.drawImage(frame, self._layer)
            overlays = list(self.overlays)
            if self.editable is not None:
                overlays.append(Overlay(**{**vars(self._editable_style), "box": self.editable}))
            draw_overlays(painter, overlays, to_screen, area)
            if self.editable is not None:
                painter.setPen(QColor("#10141a"))
                painter.setBrush(QColor(self._editable_style.color))
                for point in handles(to_screen.mapRect(rectangle(self.editable))):
                    painter.drawRect(QRectF(point.x() - 3.5, point.y() - 3.5, 7, 7))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0015 ** event.angleDelta().y(), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture is None:
            return
        self._drag = drag = _Drag(event.position(), self._region)
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self.drawing:
            x, y = self.to_picture(event.position()).toTuple()
            drag.grip, drag.box = FAR_CORNER, (x, y, x, y)
        elif self.editable is not None:
            drag.grip, drag.box = self._grip_at(event.position()), self.editable

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        if drag is None:
            grip = self._grip_at(event.position())
            plain = cursor_for(grip) if grip else Qt.CursorShape.ArrowCursor
            self.setCursor(Qt.CursorShape.CrossCursor if self.drawing else plain)
            self._hover(self._key_at(event.position(), inside=False))
            return
        travel = event.position() - drag.start
        drag.moved = drag.moved or travel.manhattanLength() >= QApplication.startDragDistance()
        if not drag.moved:
            return
        shift = travel / self.to_screen().m11()
        if drag.grip is None:
            self._look_at(drag.region.translated(-shift))
        else:
            self._edit(drag.box, drag.grip, shift.x(), shift.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag is None:
            return
        if not drag.moved:
            self.clicked.emit(self._key_at(event.position(), inside=True))
        elif drag.grip is not None:
            self.box_edited.emit(self.editable)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, held = event.key(), event.modifiers()
        if key in ARROWS and self.editable is not None and held & Qt.KeyboardModifier.ShiftModifier:
            step = max(1, round(2 / self.to_screen().m11()))
            grip = FAR_CORNER if held & Qt.KeyboardModifier.ControlModifier else WHOLE
            self._edit(self.editable, grip, ARROWS[key][0] * step, ARROWS[key][1] * step)
            self.box_edited.emit(self.editable)
        elif key in ARROWS and self._region != self._bounds:
            self._look_at(self._region.translated(QPointF(*ARROWS[key]) * 40 / self.to_screen().m11()))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom(0.8 if key == Qt.Key.Key_Minus else 1.25)
        elif key == Qt.Key.Key_0:
            self.fit()
        else:
            super().keyPressEvent(event)

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(8, 8, -8, -8)

    def _reset(self, picture: QImage | None, size: tuple[int, int]) -> None:
        self._lane.cancel()
        self.picture, self._image, self.message = picture, None, ""
        self.overlays, self.editable, self._layer, self._drag = (), None, None, None
        self._bounds = QRectF(0, 0, max(size[0], 1), max(size[1], 1))
        self.fit()

    def _arrive(self, picture: QImage) -> None:
        if picture is not self.picture:
            self.picture = picture
            self.update()
        self.loaded.emit()

    def _fail(self, failure: Failure) -> None:
        self.picture, self.message = None, failure.message
        self.update()

    def _look_at(self, region: QRectF) -> None:
        self._region = QRectF(self._bounds if region.isEmpty() else region)
        x, y = self._region.center().toTuple()
        self._region.moveCenter(
            QPointF(min(max(x, 0), self._bounds.width()), min(max(y, 0), self._bounds.height()))
        )
        self.update()
        self.looked.emit(self._region)

    def _edit(self, box: Box, grip: Grip, dx: float, dy: float) -> None:
        self.editable = dragged(box, grip, dx, dy, self._bounds.width(), self._bounds.height())
        self.update()
        self.box_dragged.emit(self.editable)

    def _grip_at(self, point: QPointF) -> Grip | None:
        if self.editable is None:
            return None
        return grip_at(self.to_screen().mapRect(rectangle(self.editable)), point)

    def _key_at(self, point: QPointF, *, inside: bool) -> Hashable | None:
        """The box with the nearest outline in reach; else, if asked, the smallest around the point."""
        keyed = [overlay for overlay in self.overlays if overlay.key is not None]
        if not keyed:
            return None
        boxes = np.array([overlay.box for overlay in keyed])
        spot = np.array(self.to_picture(point).toTuple())
        depth = np.minimum(spot - boxes[:, :2], boxes[:, 2:] - spot).min(axis=1) * self.to_screen().m11()
        if np.abs(depth).min() <= REACH:
            return keyed[np.abs(depth).argmin()].key
        if inside and (depth > 0).any():
            return keyed[np.where(depth > 0, (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), np.inf).argmin()].key
        return None

    def _hover(self, key: Hashable | None) -> None:
        if key != self._hovered:
            self._hovered = key
            self.hovered.emit(key)
