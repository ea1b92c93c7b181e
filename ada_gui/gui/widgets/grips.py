"""The geometry of dragging a box by its sides, corners or middle."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter

from ada_gui.core.arrays import Boxes
from ada_gui.core.boxes import area
from ada_gui.gui.theme import INK
from ada_gui.gui.widgets.viewer import ARROWS

Grip = tuple[bool, bool, bool, bool]
"""Which of x1, y1, x2, y2 follow the mouse."""
WHOLE: Grip = (True, True, True, True)
FAR_CORNER: Grip = (False, False, True, True)
REACH = 7
"""In screen pixels."""


def grip_at(frame: QRectF, point: QPointF) -> Grip | None:
    if not frame.adjusted(-REACH, -REACH, REACH, REACH).contains(point):
        return None
    # A small box keeps a middle by which it can be moved.
    across, down = min(REACH, frame.width() / 3), min(REACH, frame.height() / 3)
    grip = (
        point.x() < frame.left() + across,
        point.y() < frame.top() + down,
        point.x() > frame.right() - across,
        point.y() > frame.bottom() - down,
    )
    return grip if any(grip) else WHOLE


def cursor_for(grip: Grip) -> Qt.CursorShape:
    left, top, right, bottom = grip
    if grip == WHOLE:
        return Qt.CursorShape.SizeAllCursor
    if (left or right) and (top or bottom):
        return Qt.CursorShape.SizeFDiagCursor if left == top else Qt.CursorShape.SizeBDiagCursor
    return Qt.CursorShape.SizeHorCursor if left or right else Qt.CursorShape.SizeVerCursor


def box_at(boxes: Boxes, point: QPointF, zoom: float, *, inside: bool = True) -> int | None:
    """The box with the nearest outline in reach; else, if asked, the smallest around the point."""
    if not len(boxes):
        return None
    spot = np.array(point.toTuple())
    depth = np.minimum(spot - boxes[:, :2], boxes[:, 2:] - spot).min(axis=1) * zoom
    smallest = int(np.where(depth > 0, area(boxes), np.inf).argmin())
    nearest = int(np.abs(depth).argmin())
    # In a crowd of tiny boxes, a neighbour's outline is always in reach.
    within = inside and depth[smallest] > 0
    if abs(depth[nearest]) <= REACH and not (within and depth[smallest] <= 2 * REACH):
        return nearest
    return smallest if within else None


def dragged(boxes: Boxes, grip: Grip, shift: QPointF, bounds: QRectF) -> Boxes:
    """The boxes after a drag: never thinner than a pixel, and never pushed out of the picture."""
    step, limit = np.array(shift.toTuple()), np.array(bounds.size().toTuple())
    if grip == WHOLE:
        low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
        return boxes + np.tile(step.clip(np.minimum(-low, 0), np.maximum(limit - high, 0)), 2)
    corners = np.sort((boxes + np.tile(step, 2) * grip).reshape(-1, 2, 2), axis=1)
    low = corners[:, 0].clip(0, limit - 1)
    return np.hstack([low, np.maximum(np.minimum(corners[:, 1], limit), low + 1)])


def nudge(event: QKeyEvent, zoom: float) -> tuple[Grip, QPointF] | None:
    """Shift+arrows move a box and Ctrl+Shift+arrows resize it, by a step that can be seen at this zoom."""
    held = event.modifiers()
    if event.key() not in ARROWS or not held & Qt.KeyboardModifier.ShiftModifier:
        return None
    grip = FAR_CORNER if held & Qt.KeyboardModifier.ControlModifier else WHOLE
    return grip, QPointF(*ARROWS[event.key()]) * max(1, round(2 / zoom))


def draw_handles(painter: QPainter, frame: QRectF, color: str) -> None:
    side = min(frame.width(), frame.height())
    half = 3.5 if side > 20 else 2.5
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(QColor(INK))
    painter.setBrush(QColor(color))
    for i, x in enumerate((frame.left(), frame.center().x(), frame.right())):
        for j, y in enumerate((frame.top(), frame.center().y(), frame.bottom())):
            if (i, j) != (1, 1) and (side > 40 or 1 not in (i, j)):
                painter.drawRect(QRectF(x - half, y - half, 2 * half, 2 * half))
