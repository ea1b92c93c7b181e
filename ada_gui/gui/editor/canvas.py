"""The editor's picture. It says what the hand did to which box; whoever listens changes the labels."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication

from ada_gui.core.arrays import Boxes
from ada_gui.core.boxes import as_box, as_boxes
from ada_gui.gui.editor.box_viewer import BoxViewer
from ada_gui.gui.state import State
from ada_gui.gui.widgets.grips import FAR_CORNER, WHOLE, Grip, box_at, cursor_for, dragged, grip_at, nudge
from ada_gui.gui.widgets.overlays import Overlay, rectangle
from ada_gui.gui.widgets.pyramid import Pyramid

Button = Qt.MouseButton
EXTENDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
DECIMALS = 2


@dataclass
class _Gesture:
    kind: Literal["pan", "edit", "draw", "sweep", "nudge"]
    start: QPointF
    """In the widget. `anchor` is the same point in the picture, which stays true if the wheel turns."""
    anchor: QPointF
    grip: Grip = FAR_CORNER
    boxes: Boxes = field(default_factory=lambda: as_boxes(()))
    """What is in the hand, where it is now."""
    moved: bool = False

    @property
    def lifts(self) -> bool:
        return self.moved and self.kind in ("edit", "nudge")


class Canvas(BoxViewer):
    """A drag moves or resizes the box under it, and on bare ground pans; with Shift it selects several."""

    chosen = Signal(object)
    """The set of keys that the user wants selected."""
    moved = Signal(object)
    """A dict from key to `Box`, once the mouse or the key is let go."""
    drawn = Signal(object)
    """A new `Box`."""
    pointed = Signal(object)
    """A `Box` of no size, where the pen clicked while `snaps` was set."""
    activated = Signal()
    """A double click on a box, which is selected."""
    menu_requested = Signal(QPoint)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.pen: Overlay | None = None
        """While there is one, a drag or two clicks draw a box in its style."""
        self.snaps = False
        """Whether a click of the pen points at an object, rather than at the first of two corners."""
        self._gesture: _Gesture | None = None
        self._mouse: QPointF | None = None

    def set_boxes(
        self,
        overlays: Sequence[Overlay],
        selected: Collection[Hashable] = (),
        notes: Sequence[Overlay] = (),
        locked: Collection[Hashable] = (),
    ) -> None:
        before = self.overlays, self._selected_keys()
        super().set_boxes(overlays, selected, notes, locked)
        holds_boxes = self._gesture is not None and self._gesture.kind in ("edit", "nudge")
        if holds_boxes and (overlays is not before[0] or self._selected_keys() != before[1]):
            self.cancel()

    def reset(self, picture: Pyramid | None, size: tuple[int, int]) -> None:
        self._gesture = None
        super().reset(picture, size)

    def set_pen(self, pen: Overlay | None) -> None:
        self.pen = pen
        self.cancel()

    def cancel(self) -> bool:
        """Drop whatever is in the hand, and say whether there was anything."""
        gesture, self._gesture = self._gesture, None
        self._point()
        return gesture is not None

    def paintEvent(self, event: QPaintEvent) -> None:
        gesture = self._gesture
        with QPainter(self) as painter:
            self.draw_still(painter, gesture is not None and gesture.lifts)
            if not self.has_frame:
                return
            if self.pen is not None and self._mouse is not None:
                self.draw_crosshair(painter, self._mouse)
            if gesture is None:
                if (index := self._target()[0]) is not None and index not in self.selected:
                    self.draw_over(painter, [replace(self.overlays[index], fill=0.15, urgent=True)])
            elif gesture.lifts:
                self.draw_selected(painter, gesture.boxes)
            elif len(gesture.boxes):
                style = self.pen or Overlay((0, 0, 0, 0), width=1, dashed=True)
                self.draw_over(painter, [replace(style, box=as_box(gesture.boxes[0]), fill=0.15)])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._mouse = point = event.position()
        if not self.has_frame or self._gesture is not None:
            return
        gesture, (index, grip) = _Gesture("pan", point, self.to_picture(point)), self._target()
        if event.button() == Button.LeftButton:
            if self.pen is not None:
                gesture.kind = "draw"
            elif event.modifiers() & EXTENDING:
                gesture.kind = "sweep"
            elif index is not None:
                self._take(index)
                if grip is not None:
                    gesture.kind, gesture.grip = "edit", grip
        self._gesture = gesture

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._mouse, gesture = event.position(), self._gesture
        if gesture is None or gesture.kind == "nudge":
            self._point()
            return
        gesture.moved |= (self._mouse - gesture.start).manhattanLength() >= QApplication.startDragDistance()
        shift = self.to_picture(self._mouse) - gesture.anchor
        if gesture.moved and gesture.kind == "pan":
            self.look_at(self.region.translated(-shift))
        elif gesture.moved:
            start = self.boxes[self.selected] if gesture.kind == "edit" else gesture.anchor.toTuple() * 2
            gesture.boxes = dragged(as_boxes(start), gesture.grip, shift, self.bounds)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture = self._gesture
        if gesture is None or gesture.kind == "nudge":
            return
        if gesture.kind != "pan" and event.button() != Button.LeftButton:
            self.cancel()
            return
        self.mouseMoveEvent(event)
        if gesture.kind == "draw" and not gesture.moved:
            if self.snaps and self.cancel() and self.bounds.contains(gesture.anchor):
                self.pointed.emit(gesture.anchor.toTuple() * 2)
            return
        self.cancel()
        if gesture.moved:
            self._finish(gesture)
        else:
            self._click(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._mouse = event.position()
        if self.pen is not None or event.button() != Button.LeftButton or event.modifiers() & EXTENDING:
            self.mousePressEvent(event)
        elif (index := self._target()[0]) is not None:
            self._take(index)
            self.activated.emit()
        else:
            self.fit()

    def leaveEvent(self, event: QEvent) -> None:
        self._mouse = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step, gesture = nudge(event, self.to_screen().m11()), self._gesture
        if step and self._can_move() and (gesture is None or gesture.kind == "nudge"):
            # A key that is held down makes one edit, when it is let go.
            boxes = dragged(gesture.boxes if gesture else self.boxes[self.selected], *step, self.bounds)
            self._gesture = _Gesture("nudge", QPointF(), QPointF(), boxes=boxes, moved=True)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.pen and self.has_frame:
            seen = self.seen() & self.bounds
            box = QRectF(QPointF(), seen.size() / 5)
            box.moveCenter(seen.center())
            self.drawn.emit(as_box(np.round([*box.topLeft().toTuple(), *box.bottomRight().toTuple()])))
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._end_nudge()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._end_nudge()
        self.cancel()

    def _end_nudge(self) -> None:
        if (gesture := self._gesture) is not None and gesture.kind == "nudge":
            self.cancel()
            self._finish(gesture)

    def _finish(self, gesture: _Gesture) -> None:
        boxes = gesture.boxes.round(DECIMALS)
        if gesture.kind == "draw":
            # A drag that stays in the margin around the picture leaves only a sliver along its edge.
            if (boxes[0, 2:] - boxes[0, :2]).min() > 1:
                self.drawn.emit(as_box(boxes[0]))
        elif gesture.kind == "sweep":
            inside = (self.boxes[:, :2] >= boxes[0, :2]) & (self.boxes[:, 2:] <= boxes[0, 2:])
            swept = {self.overlays[index].key for index in np.flatnonzero(inside.all(axis=1)).tolist()}
            self.chosen.emit(self._selected_keys() | swept)
        elif gesture.lifts and not np.array_equal(gesture.boxes, self.boxes[self.selected]):
            keys = (self.overlays[index].key for index in self.selected)
            self.moved.emit(dict(zip(keys, map(tuple, boxes.tolist()), strict=True)))

    def _click(self, event: QMouseEvent) -> None:
        index = self._target()[0]
        keys = set() if index is None else {self.overlays[index].key}
        if event.button() == Button.LeftButton:
            self.chosen.emit(self._selected_keys() ^ keys if event.modifiers() & EXTENDING else keys)
        elif event.button() == Button.RightButton:
            if index is not None:
                self._take(index)
            self.menu_requested.emit(event.globalPosition().toPoint())

    def _take(self, index: int) -> None:
        if index not in self.selected:
            self.chosen.emit({self.overlays[index].key})

    def _selected_keys(self) -> set[Hashable]:
        return {self.overlays[index].key for index in self.selected}

    def _can_move(self) -> bool:
        return len(self.selected) > 0 and self._selected_keys().isdisjoint(self.locked)

    def _target(self) -> tuple[int | None, Grip | None]:
        """The box under the mouse, and how a drag would hold it: not at all, where it should pan."""
        if self._mouse is None or self.pen is not None:
            return None, None
        to_screen = self.to_screen()
        if len(self.selected) == 1 and self._can_move():
            grip = grip_at(to_screen.mapRect(rectangle(as_box(self.boxes[self.selected[0]]))), self._mouse)
            if grip is not None and grip != WHOLE:
                return int(self.selected[0]), grip
        index = box_at(self.boxes, self.to_picture(self._mouse), to_screen.m11())
        if index is None:
            return None, None
        frame, key = to_screen.mapRect(rectangle(as_box(self.boxes[index]))), self.overlays[index].key
        if index in self.selected and len(self.selected) > 1:
            return index, WHOLE if self._can_move() else None
        if key in self.locked or frame.contains(QRectF(self.rect())):
            return index, None
        return index, grip_at(frame, self._mouse) or WHOLE

    def _point(self) -> None:
        grip = self._target()[1]
        plain = cursor_for(grip) if grip else Qt.CursorShape.ArrowCursor
        self.setCursor(Qt.CursorShape.CrossCursor if self.pen else plain)
        self.update()
