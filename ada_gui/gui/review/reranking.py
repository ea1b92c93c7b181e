"""After each decision, what is still to come is ranked again on a thread."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from ada_gui.core.arrays import Vector
from ada_gui.gui.review.session import ReviewSession
from ada_gui.workflows.review.chances import lesson_of, rescore


class Reranking(QObject):
    learned = Signal()
    """The queue has new chances."""

    def __init__(self, session: ReviewSession, wanted: Callable[[], bool], parent: QObject) -> None:
        """`wanted` says whether anyone is looking."""
        super().__init__(parent)
        self._session, self._wanted, self._lane = session, wanted, session.state.lane(self)
        session.decided.connect(self.start)

    def start(self) -> None:
        queue = self._session.queue
        if queue is None or not queue.can_learn or not self._wanted():
            return
        lesson = lesson_of(queue)

        def take(chances: Vector) -> None:
            if queue is self._session.queue:
                rescore(queue, lesson.positions, chances)
                self.learned.emit()

        self._lane.request(lambda _: lesson.learn(), take)
