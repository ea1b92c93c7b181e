"""Where the reviewer is: the filtered list, and the current item in it."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from ada_gui.core.arrays import Indices
from ada_gui.gui.review.session import ReviewSession
from ada_gui.labels.decisions import Target
from ada_gui.workflows.review import Filter, Queue
from ada_gui.workflows.review.chances import ranked
from ada_gui.workflows.review.items import Item


class Listing(QObject):
    """An item stays where it is once it has been decided. Only those still to come change places."""

    listed = Signal()
    moved = Signal()
    reranked = Signal()

    def __init__(self, session: ReviewSession, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.positions: Indices = np.empty(0, np.intp)
        """Positions in the queue, in the order shown."""
        self._queue: Queue | None = None
        """The one that was listed. The state has the next a moment before this hears of it."""
        self.index = -1
        self.threshold = 0.0

    @property
    def queue(self) -> Queue:
        assert self._queue is not None
        return self._queue

    @property
    def position(self) -> int | None:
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
        if len(self.positions) and self.queue.can_learn and not wanted.scoped:
            self.positions = ranked(self.queue, self.positions)
        self.index = int(self.queue.is_open(self.positions).argmax()) if len(self.positions) else -1
        self.threshold = wanted.threshold
        self.listed.emit()
        self.moved.emit()

    def rerank(self, wanted: Filter) -> None:
        """Follow the queue's new chances, from after the item in hand."""
        if wanted.scoped or self._queue is not self._session.queue:
            return
        if self.index < 0:
            self.relist(wanted)
            return
        past, ahead = np.split(self.positions, [self.index + 1])
        risen = ahead[:0] if wanted.every_box else np.setdiff1d(self.queue.select(wanted), self.positions)
        self.positions = np.r_[past, ranked(self.queue, np.r_[risen[self.queue.is_open(risen)], ahead])]
        self.reranked.emit()

    def move_to(self, index: int) -> None:
        self.index = min(max(index, 0), len(self.positions) - 1)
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

    def go_to(self, target: Target) -> None:
        """Its row in the list, which it joins if it has none."""
        if (position := self.queue.position_of(target)) not in self.positions:
            self.positions = np.append(self.positions, position)
            self.listed.emit()
        self.move_to(int((self.positions == position).argmax()))

    def revisit(self, target: Target) -> None:
        """A drawn box comes and goes with its step of the history."""
        if not self.queue.has(target):
            return
        position = self.queue.position_of(target)
        if position not in self.positions and (pattern := self.queue.pattern_of(position)) in self.positions:
            self.go_to(self.queue.item(pattern).target)
        elif self.queue.item(position).kind != "drawn" or target in self.queue.review.decisions:
            self.go_to(target)
        else:
            self.positions = self.positions[self.positions != position]
            self.listed.emit()
            self.move_to(self.index)
