"""Workflows on threads. Every callback runs on the GUI thread, and never for a job that was cancelled."""

import logging
import time
import traceback
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QDeadlineTimer, QObject, QThread, Signal

from ada_gui.core.errors import Cancelled, explain
from ada_gui.core.progress import Progress, Step

T = TypeVar("T")
REPORT_INTERVAL = 0.05
STACK_BYTES = 16 << 20
"""macOS gives a thread 512 kB, too little for the compiler behind numba."""

log = logging.getLogger("ada")


def fraction_done(step: Step) -> float | None:
    """Of the whole job if that is known, or else of the stage."""
    if step.share is not None:
        return step.share
    return step.done / step.total if step.total else None


class Failure:
    """Why a job failed, in words. It keeps no traceback object, so the job's memory is freed at once."""

    def __init__(self, error: BaseException) -> None:
        explanation = explain(error)
        self.expected = explanation is not None
        self.message = explanation or f"{type(error).__name__}: {error}"
        self.details = "" if self.expected else "".join(traceback.format_exception(error))
        if not self.expected:
            log.error("%s", self.details)


class Job(QThread):
    """One call of `work(progress)`. Start it through `Jobs` or a `Lane`."""

    stepped = Signal(object)
    """A `Step`. Those with measures or a warning all arrive; the rest are thinned."""
    succeeded = Signal(object)
    failed = Signal(object)
    """A `Failure`."""
    ended = Signal()
    """Always, and last: after success, failure or cancelling."""
    _reported = Signal(object)

    def __init__(self, title: str, work: Callable[[Progress], Any]) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self.title = title
        self.cancelled = False
        self.created = time.monotonic()
        self.step = Step(title)
        self._work = work
        self._result: Any = None
        self._failure: Failure | None = None
        self._last_sent = (0.0, "")
        self._stretch_start = (self.created, 0.0)
        self._reported.connect(self._relay)

    def cancel(self) -> None:
        self.cancelled = True

    def seconds_left(self) -> float | None:
        """Of the job if its steps have a share, or else of the stage, once there is enough to go by."""
        since, then = self._stretch_start
        elapsed, now = time.monotonic() - since, fraction_done(self.step)
        if elapsed < 1 or now is None or now <= then:
            return None
        return elapsed / (now - then) * (1 - now)

    def run(self) -> None:
        try:
            self._result = self._work(self._progress)
        except Cancelled:
            self.cancelled = True
        except Exception as error:
            self._failure = Failure(error)

    def conclude(self) -> None:
        """Tell the listeners how the job went, once its thread has stopped."""
        result, self._result = self._result, None
        del self._work
        if not self.cancelled:
            if self._failure is None:
                self.succeeded.emit(result)
            else:
                self.failed.emit(self._failure)
        self.ended.emit()
        self.deleteLater()

    def _progress(self, step: Step) -> None:
        if self.cancelled:
            raise Cancelled
        now = time.monotonic()
        when, stage = self._last_sent
        if step.warning:
            self._reported.emit(step)
        elif step.measures or step.stage != stage or now - when > REPORT_INTERVAL:
            self._last_sent = (now, step.stage)
            self._reported.emit(step)

    def _relay(self, step: Step) -> None:
        if self.cancelled:
            return
        if not step.warning:
            new_stage = step.stage != self.step.stage or step.done < self.step.done
            if new_stage and None in (step.share, self.step.share):
                self._stretch_start = (time.monotonic(), fraction_done(step) or 0.0)
            self.step = step
        self.stepped.emit(step)


class Jobs(QObject):
    """Runs jobs one at a time, in the order asked."""

    changed = Signal()
    """A job started, was cancelled or ended."""
    stepped = Signal(object)
    failed = Signal(str, object)
    """The title and `Failure` of a job that has no `on_error` of its own."""
    stopped = Signal(str)
    """The title of a running job that ended by being cancelled."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.current: Job | None = None
        self._waiting: deque[Job] = deque()
        self._closed = False

    @property
    def busy(self) -> bool:
        return self.current is not None

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        *,
        on_error: Callable[[Failure], object] | None = None,
    ) -> Job:
        """Run `work(progress)` on a thread, then hand its result to `on_done`."""
        job = Job(title, work)
        if on_done is not None:
            job.succeeded.connect(lambda result: on_done(result))
        job.failed.connect(lambda why: on_error(why) if on_error else self.failed.emit(title, why))
        job.stepped.connect(self.stepped)
        job.finished.connect(self._finish)
        if not self._closed:
            self._waiting.append(job)
            self._advance()
        return job

    def cancel(self) -> None:
        """Stop the running job at its next report, drop its result, and forget the waiting ones."""
        self._drop_waiting()
        if self.current is not None:
            self.current.cancel()
            self.changed.emit()

    def close(self) -> None:
        """Cancel everything and accept nothing more."""
        self._closed = True
        self.cancel()

    def wait(self, seconds: float) -> bool:
        """Block until the running thread stops. False if it has not by then."""
        return self.current is None or self.current.wait(QDeadlineTimer(int(seconds * 1000)))

    def _drop_waiting(self) -> None:
        while self._waiting:
            job = self._waiting.popleft()
            job.cancel()
            job.conclude()

    def _advance(self) -> None:
        if self.current is None and self._waiting:
            self.current = self._waiting.popleft()
            self.current.start()
        self.changed.emit()

    def _finish(self) -> None:
        job, self.current = self.current, None
        assert job is not None
        job.wait()
        if job.cancelled:
            self.stopped.emit(job.title)
        job.conclude()
        self._advance()


class Lane(Jobs):
    """Short work where only the latest request counts."""

    def request(
        self,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        *,
        on_error: Callable[[Failure], object] | None = None,
        interrupt: bool = True,
        title: str = "",
    ) -> Job:
        """Replace whatever was asked before.

        With `interrupt=False` the running request still delivers, so that a drag keeps drawing even when the
        mouse is faster than the work.
        """
        if interrupt:
            self.cancel()
        else:
            self._drop_waiting()
        return self.start(title, work, on_done, on_error=on_error)
