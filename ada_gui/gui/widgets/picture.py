"""A picture with boxes over it, and one box that can be dragged."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication

from ada_gui.core.boxes import Box, as_box, as_boxes
from ada_gui.gui.state import State
from ada_gui.gui.widgets.grips import (
    Grip,
    box_at,
    cursor_for,
    dragged,
    draw_handles,
    grip_at,
    nudge,
)
from ada_gui.gui.widgets.overlays import Overlay, draw_overlays, rectangle
from ada_gui.gui.widgets.pyramid import Pyramid, to_qimage
from ada_gui.gui.widgets.viewer import Viewer


@dataclass
class _Drag:
    start: QPointF
    region: QRectF
    grip: Grip | None = None
    """None for a pan."""
    box: Box = (0, 0, 0, 0)
    moved: bool = False


class PictureView(Viewer):
    """A drag pans and a double click fits. The mouse, or `nudge`'s keys, change the editable box."""

    box_dragged = Signal(object)
    """The editable `Box`, at every move of the mouse."""
    box_edited = Signal(object)
    """The editable `Box`, when a drag or a key press has ended."""
    hovered = Signal(object)
    """An overlay's key, or None."""
    clicked = Signal(object)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.overlays: Sequence[Overlay] = ()
        self.editable: Box | None = None
        self._editable_style = Overlay((0, 0, 0, 0))
        self._layer: QImage | None = None
        self._drag: _Drag | None = None
        self._hovered: Hashable | None = None

    def reset(self, picture: Pyramid | None, size: tuple[int, int]) -> None:
        self.overlays, self.editable, self._layer, self._drag = (), None, None, None
        super().reset(picture, size)

    def set_overlays(self, overlays: Sequence[Overlay]) -> None:
        self.overlays = overlays
        self.update()

    def set_layer(self, rgba: NDArray[np.uint8] | None) -> None:
        """Stretch a (height, width, 4) heat map or mask of any size over the picture."""
        self._layer = None if rgba is None else to_qimage(rgba)
        self.update()

    def set_editable(self, overlay: Overlay | None) -> None:
        self.editable = overlay.box if overlay else None
        self._editable_style = overlay or self._editable_style
        if overlay is None:
            self._drag = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw_picture(painter)
            if not self.has_frame:
                return
            to_screen, area = self.to_screen(), QRectF(self.rect())
            if self._layer is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.drawImage(to_screen.mapRect(self.bounds), self._layer)
            if self.editable is None:
                draw_overlays(painter, self.overlays, to_screen, area)
                return
            editable = replace(self._editable_style, box=self.editable)
            draw_overlays(painter, [*self.overlays, editable], to_screen, area)
            draw_handles(painter, to_screen.mapRect(rectangle(editable.box)), editable.color)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.has_frame:
            return
        self._drag = drag = _Drag(event.position(), self.region)
        if event.button() == Qt.MouseButton.LeftButton and self.editable is not None:
            drag.grip, drag.box = self._grip_at(event.position()), self.editable

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        if drag is None:
            grip = self._grip_at(event.position())
            self.setCursor(cursor_for(grip) if grip else Qt.CursorShape.ArrowCursor)
            self._hover(self._key_at(event.position(), inside=False))
            return
        travel = event.position() - drag.start
        drag.moved = drag.moved or travel.manhattanLength() >= QApplication.startDragDistance()
        if not drag.moved:
            return
        shift = travel / self.to_screen().m11()
        if drag.grip is None:
            self.look_at(drag.region.translated(-shift))
        else:
            self._edit(drag.box, drag.grip, shift)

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
        if self.editable is not None and (step := nudge(event, self.to_screen().m11())):
            self._edit(self.editable, *step)
            self.box_edited.emit(self.editable)
        else:
            super().keyPressEvent(event)

    def _edit(self, box: Box, grip: Grip, shift: QPointF) -> None:
        self.editable = as_box(dragged(as_boxes(box), grip, shift, self.bounds)[0])
        self.update()
        self.box_dragged.emit(self.editable)

    def _grip_at(self, point: QPointF) -> Grip | None:
        if self.editable is None:
            return None
        return grip_at(self.to_screen().mapRect(rectangle(self.editable)), point)

    def _key_at(self, point: QPointF, *, inside: bool) -> Hashable | None:
        keyed = [overlay for overlay in self.overlays if overlay.key is not None]
        boxes = as_boxes([overlay.box for overlay in keyed])
        index = box_at(boxes, self.to_picture(point), self.to_screen().m11(), inside=inside)
        return None if index is None else keyed[index].key

    def _hover(self, key: Hashable | None) -> None:
        if key != self._hovered:
            self._hovered = key
            self.hovered.emit(key)
