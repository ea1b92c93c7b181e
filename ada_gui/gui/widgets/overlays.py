"""Boxes drawn over a picture, the same at every size."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QTransform

from ada_gui.core.arrays import Boxes
from ada_gui.core.boxes import Box, as_boxes, intersection, sizes
from ada_gui.gui.theme import ANNOTATION, INK, faded

MOST_LABELS = 120
"""With more labelled boxes than this in view, their labels would hide the picture."""
LABEL_SCALE = 0.9
MOST_HIDDEN = 0.3
"""The share of a small box that the label of another may cover."""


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
    urgent: bool = True
    """Whether its label is worth hiding a small neighbour for."""


def rectangle(box: Box) -> QRectF:
    return QRectF(QPointF(box[0], box[1]), QPointF(box[2], box[3]))


def swatch(color: str, *, dashed: bool = False) -> QIcon:
    """A small box, for a legend or a button."""
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        pen = QPen(QColor(color), 6, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.MiterJoin)
        if dashed:
            pen.setDashPattern([2, 1])
        painter.setPen(pen)
        painter.drawRect(QRectF(6, 9, 36, 30))
    return QIcon(pixmap)


def fitting(region: QRectF, area: QRectF) -> QTransform:
    """The map that centres a region in an area, as large as fits."""
    scale = max(min(area.width() / region.width(), area.height() / region.height()), 1e-6)
    shift = area.center() - region.center() * scale
    return QTransform(scale, 0, 0, scale, shift.x(), shift.y())


def draw_overlays(
    painter: QPainter, overlays: Sequence[Overlay], to_screen: QTransform, area: QRectF
) -> None:
    """Later styles are drawn on top, and later overlays have first call on room for their labels."""
    origin = np.array([to_screen.dx(), to_screen.dy()] * 2)
    frames = as_boxes([overlay.box for overlay in overlays]) * to_screen.m11() + origin
    low, high = np.array(area.topLeft().toTuple()), np.array(area.bottomRight().toTuple())
    shown = np.flatnonzero(((frames[:, 2:] >= low) & (frames[:, :2] <= high)).all(axis=1)).tolist()
    # Qt walks every dash of a line, however far off screen it runs.
    frames = frames.clip(np.tile(low - 20, 2), np.tile(high + 20, 2))
    styles: dict[tuple[object, ...], list[int]] = {}
    for index in shown:
        each = overlays[index]
        styles.setdefault((each.color, each.width, each.opacity, each.dashed, each.fill), []).append(index)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for indices in styles.values():
        _draw_frames(painter, overlays[indices[0]], frames[indices])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    labelled = [index for index in reversed(shown) if overlays[index].label]
    if len(labelled) > MOST_LABELS:
        labelled = [index for index in labelled if overlays[index].urgent]
    if len(labelled) <= MOST_LABELS:
        labelled.sort(key=lambda index: not overlays[index].urgent)
        _draw_labels(painter, [overlays[index] for index in labelled], frames[labelled], frames[shown], area)
    painter.restore()


def _draw_frames(painter: QPainter, style: Overlay, frames: Boxes) -> None:
    def rectangles(outset: float) -> list[QRectF]:
        grown = np.hstack([frames[:, :2] - outset, sizes(frames) + 2 * outset])
        return [QRectF(*each) for each in grown.tolist()]

    if style.fill:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(style.color, style.fill))
        painter.drawRects(rectangles(0))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # A dark rim keeps a light line visible on a light photo.
    rim, line = faded("#000000", 0.3 * style.opacity), faded(style.color, style.opacity)
    if style.dashed:
        for color, width in ((rim, style.width + 2), (line, style.width)):
            pen = QPen(color, width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.MiterJoin)
            pen.setDashPattern([7 / width, 5 / width])
            painter.setPen(pen)
            painter.drawRects(rectangles(0))
        return
    # Qt draws a line of one device pixel many times faster than a wider one, so a frame is made of rings.
    pixel = 1 / painter.deviceTransform().m11()
    # A quarter of a pixel in, no rounding error can tip a ring onto its neighbour.
    frames, rings = ((frames / pixel).round() + 0.25) * pixel, max(round(style.width / pixel), 1)
    for ring in range(rings + 1):
        painter.setPen(QPen(rim if ring == rings else line, 0))
        painter.drawRects(rectangles((ring - rings // 2) * pixel))


def _draw_labels(
    painter: QPainter, overlays: Sequence[Overlay], frames: Boxes, others: Boxes, area: QRectF
) -> None:
    """Each goes beside its box, where it hides no other label and no small object; or else is left out."""
    font = painter.font()
    font.setPointSizeF(font.pointSizeF() * LABEL_SCALE)
    painter.setFont(font)
    metrics, height = painter.fontMetrics(), painter.fontMetrics().height()
    taken: list[QRectF] = []
    named: dict[str, list[QRectF]] = {}
    """By text, the surroundings of the labels drawn. There, colour is enough to name a narrow box."""
    small = others[(sizes(others) < 4 * height).any(axis=1)]
    room = MOST_HIDDEN * sizes(small).prod(axis=1)
    for overlay, frame in zip(overlays, frames.tolist(), strict=True):
        text = metrics.elidedText(overlay.label, Qt.TextElideMode.ElideRight, 220)
        box, size = rectangle(frame) & area, QSizeF(metrics.horizontalAdvance(text) + 8, height)
        near = named.setdefault(text, [])
        if not overlay.urgent and box.width() < size.width() and any(map(box.intersects, near)):
            continue
        lift = 3 if overlay.urgent else 0  # Clear of any handles.
        free = (
            tag
            for tag in _places_beside(box.adjusted(0, -lift, 0, lift), size, area)
            if not any(map(tag.intersects, taken))
        )
        if not overlay.urgent:
            free = (tag for tag in free if (intersection(small, np.array(tag.getCoords())) <= room).all())
        if (tag := next(free, None)) is not None:
            taken.append(tag)
            near.append(tag.adjusted(-height, -2 * height, height, 2 * height))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(overlay.color, max(overlay.opacity, 0.8)))
            painter.drawRoundedRect(tag, 3, 3)
            painter.setPen(QColor(INK))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


def _places_beside(frame: QRectF, size: QSizeF, area: QRectF) -> Iterator[QRectF]:
    width, height = size.toTuple()
    tops = [frame.top() - height - 1, frame.bottom() + 2]
    if frame.height() > 3 * height:  # Inside a smaller box, the label would hide the object.
        tops += [frame.top() + 2, frame.bottom() - height - 2]
    for top in tops:
        for left in (frame.left() - 1, frame.right() - width + 1):
            if area.top() <= top <= area.bottom() - height:
                yield QRectF(QPointF(max(area.left(), min(left, area.right() - width)), top), size)
