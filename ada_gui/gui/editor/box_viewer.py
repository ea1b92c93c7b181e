"""How the editor's picture is painted: its boxes, those that are selected, and those in the hand."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPixmap

from ada_gui.core.arrays import Boxes, Indices
from ada_gui.core.boxes import as_boxes
from ada_gui.gui.state import State
from ada_gui.gui.theme import colors, faded
from ada_gui.gui.widgets.grips import draw_handles
from ada_gui.gui.widgets.overlays import Overlay, draw_overlays, rectangle
from ada_gui.gui.widgets.pyramid import Pyramid
from ada_gui.gui.widgets.viewer import Viewer


class BoxViewer(Viewer):
    """What stands still is painted once and kept, so a hover or a drag costs the same among 2,000 boxes."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.overlays: Sequence[Overlay] = ()
        """Those with a key, which can be selected."""
        self.boxes: Boxes = as_boxes(())
        self.notes: Sequence[Overlay] = ()
        """Drawn over the boxes, and ignored by the mouse."""
        self.selected: Indices = np.arange(0)
        """Indices into `overlays`."""
        self.locked: Collection[Hashable] = ()
        """Keys of boxes that can be selected but not dragged."""
        self.named = True
        """Whether the boxes at rest show their labels."""
        self._tones: NDArray[np.uint8] | None = None
        self._still: QPixmap | None = None
        self._still_view: object = None

    def set_boxes(
        self,
        overlays: Sequence[Overlay],
        selected: Collection[Hashable] = (),
        notes: Sequence[Overlay] = (),
        locked: Collection[Hashable] = (),
    ) -> None:
        if overlays is not self.overlays:
            self.overlays, self.boxes = overlays, as_boxes([overlay.box for overlay in overlays])
        self.notes, self.locked = notes, locked
        self.selected = np.flatnonzero([overlay.key in selected for overlay in overlays])
        self.redraw()

    def set_tones(self, tones: NDArray[np.uint8] | None) -> None:
        self._tones = tones
        self.redraw()

    def reset(self, picture: Pyramid | None, size: tuple[int, int]) -> None:
        self.set_boxes(())
        super().reset(picture, size)

    def redraw(self) -> None:
        self._still = None
        self.update()

    def draw_still(self, painter: QPainter, lifted: bool) -> None:
        """The picture and its boxes; without the selected ones, if they are `lifted` into the hand."""
        ratio = self.devicePixelRatioF()
        view = (self.size(), ratio, self.to_screen(), self.picture, self.message, colors(), lifted)
        if self._still is None or view != self._still_view:
            self._still, self._still_view = QPixmap(self.size() * ratio), view
            self._still.setDevicePixelRatio(ratio)
            self._still.fill(colors().window)
            with QPainter(self._still) as layer:
                layer.setFont(self.font())
                self.draw_picture(layer, self._tones)
                if self.has_frame:
                    self._draw_boxes(layer, lifted)
        painter.drawPixmap(0, 0, self._still)

    def draw_selected(self, painter: QPainter, boxes: Boxes, under: Sequence[Overlay] = ()) -> None:
        """The selected boxes at these places, over others whose labels make room for theirs."""
        overlays = [self.overlays[index] for index in self.selected]
        raised = [
            Overlay(tuple(box), each.color, each.label, 3, 1, each.dashed, 0.18, urgent=len(boxes) == 1)
            for each, box in zip(overlays, boxes.tolist(), strict=True)
        ]
        self.draw_over(painter, [*under, *raised])
        if len(raised) == 1 and overlays[0].key not in self.locked:
            draw_handles(painter, self.to_screen().mapRect(rectangle(raised[0].box)), "#ffffff")

    def draw_over(self, painter: QPainter, overlays: Sequence[Overlay]) -> None:
        draw_overlays(painter, overlays, self.to_screen(), QRectF(self.rect()))

    def draw_crosshair(self, painter: QPainter, point: QPointF) -> None:
        x, y = point.toTuple()
        lines = [QLineF(0, y, self.width(), y), QLineF(x, 0, x, self.height())]
        for color, style in (("#000000", Qt.PenStyle.SolidLine), ("#ffffff", Qt.PenStyle.DashLine)):
            painter.setPen(QPen(faded(color, 0.7), 1, style))
            painter.drawLines(lines)

    def _draw_boxes(self, painter: QPainter, lifted: bool) -> None:
        chosen = set(self.selected.tolist())
        resting = [overlay for index, overlay in enumerate(self.overlays) if index not in chosen]
        if not self.named:
            resting = [replace(overlay, label="") for overlay in resting]
        if lifted:
            self.draw_over(painter, [*resting, *self.notes])
        else:
            self.draw_selected(painter, self.boxes[self.selected], [*resting, *self.notes])
