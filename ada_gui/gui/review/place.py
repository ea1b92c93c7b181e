"""Where the reviewer is: the filtered list, the current item in it, and any other box that was clicked."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from ada_gui.core.arrays import Indices
from ada_gui.gui.review.session import Session
from ada_gui.labels.decisions import Target
from ada_gui.workflows.review import Filter, Queue
from ada_gui.workflows.review.items import Item


class Place(QObject):
    """The list changes only with the filter, so an item stays where it is once it has been decided."""

    listed = Signal()
    moved = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.positions: Indices = np.empty(0, np.intp)
        """Positions in the queue, in the order shown."""
        self._queue: Queue | None = None
        """The one that was listed. The state has the next a moment before this hears of it."""
        self.index = -1
        self.threshold = 0.0
        self.picked: int | None = None
        """A position that stands in for the current one until it is decided or the reviewer moves on."""
        session.state.edits.step_revisited.connect(self._revisit)

    @property
    def queue(self) -> Queue:
        assert self._queue is not None
        return self._queue

    @property
    def position(self) -> int | None:
        if self.picked is not None:
            return self.picked
        return int(self.positions[self.index]) if self.index >= 0 else None

    @property
    def item(self) -> Item | None:
        return None if self.position is None else self.queue.item(self.position, self.threshold)

    def item_at(self, index: int) -> Item:
        return self.queue.item(int(self.positions[index]), self.threshold)

    def relist(self, wanted: Filter) -> None:
        """Start at the first item that is still open, which is where an earlier sitting ended."""
        self._queue = self._session.queue
        self.positions = self.positions[:0] if self._queue is None else self.queue.select(wanted)
        self.index = int(self.queue.is_open(self.positions).argmax()) if len(self.positions) else -1
        self.picked, self.threshold = None, wanted.threshold
        self.listed.emit()
        self.moved.emit()

    def move_to(self, index: int) -> None:
        self.index, self.picked = min(max(index, 0), len(self.positions) - 1), None
        self.moved.emit()

    def step(self, by: int) -> None:
        self.move_to(self.index + by)

    def advance(self, past: int) -> None:
        """On to the next open item, round to the top if need be."""
        is_open = self.queue.is_open(self.positions)
        if is_open[past + 1 :].any():
            self.move_to(past + 1 + int(is_open[past + 1 :].argmax()))
        else:
            self.move_to(int(is_open.argmax()) if is_open.any() else past + 1)

    def pick(self, target: Target) -> None:
        position = self.queue.position_of(target)
        self.picked = None if self.index >= 0 and position == self.positions[self.index] else position
        self.moved.emit()

    def include(self, target: Target) -> None:
        """Pick a box that was just drawn, and list it."""
        if (position := self.queue.position_of(target)) not in self.positions:
            self.positions = np.append(self.positions, position)
            self.index = max(self.index, 0)
            self.listed.emit()
        self.pick(target)

    def go_to(self, target: Target) -> None:
        """Its row in the list, if it has one."""
        rows = np.flatnonzero(self.positions == self.queue.position_of(target))
        if len(rows):
            self.move_to(int(rows[0]))
        else:
            self.pick(target)

    def _revisit(self, target: Target) -> None:
        """A drawn box comes and goes with its step of the history."""
        if not self.queue.has(target):
            return
        position = self.queue.position_of(target)
        if self.queue.item(position).kind != "drawn":
            self.go_to(target)
        elif target in self.queue.review.decisions:
            self.include(target)
        else:
            self.positions = self.positions[self.positions != position]
            self.index, self.picked = min(self.index, len(self.positions) - 1), None
            self.listed.emit()
            self.moved.emit()
