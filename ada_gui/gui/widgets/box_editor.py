"""The geometry of dragging a box by its sides, corners or middle."""

from PySide6.QtCore import QPointF, QRectF, Qt

from ada_gui.core.boxes import Box

Grip = tuple[bool, bool, bool, bool]
"""Which of x1, y1, x2, y2 follow the mouse."""
WHOLE: Grip = (True, True, True, True)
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


def dragged(box: Box, grip: Grip, dx: float, dy: float, width: float, height: float) -> Box:
    """The box after a drag: inside the picture, and never thinner than a pixel."""
    x1, x2 = _dragged_span(box[0], box[2], grip[0], grip[2], dx, width)
    y1, y2 = _dragged_span(box[1], box[3], grip[1], grip[3], dy, height)
    return x1, y1, x2, y2


def handles(frame: QRectF) -> list[QPointF]:
    roomy = min(frame.width(), frame.height()) > 40
    xs, ys = (
        (frame.left(), frame.center().x(), frame.right()),
        (frame.top(), frame.center().y(), frame.bottom()),
    )
    return [
        QPointF(x, y)
        for i, x in enumerate(xs)
        for j, y in enumerate(ys)
        if (i, j) != (1, 1) and (roomy or 1 not in (i, j))
    ]


def _dragged_span(
    low: float, high: float, low_moves: bool, high_moves: bool, shift: float, limit: float
) -> tuple[float, float]:
    if low_moves and high_moves:
        shift = min(max(shift, -low), limit - high)
    low, high = sorted((low + shift * low_moves, high + shift * high_moves))
    low = min(max(low, 0.0), limit - 1)
    return low, max(min(high, limit), low + 1)
