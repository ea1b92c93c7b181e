"""The one owner of the review: where its findings come from, its decisions, and their undo history."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.findings import DEFAULT_THRESHOLD
from ada_gui.core.progress import Progress
from ada_gui.core.ranking import Ranking
from ada_gui.core.review import Rater, Target
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State
from ada_gui.gui.widgets.text import count

if TYPE_CHECKING:
    from ada_gui.gui.review.loading import Loaded
    from ada_gui.workflows.compare import Comparison
    from ada_gui.workflows.overview import Overview
    from ada_gui.workflows.review import Queue, Review
    from ada_gui.workflows.review.decisions import Changes, Plan

Source = Callable[[Dataset, Progress], "Ranking | Comparison"]


class _Decide(QUndoCommand):
    """A review is a map of decisions, so every step swaps some of its entries."""

    def __init__(self, session: "Session", before: "Plan", after: "Plan", focus: Target | None) -> None:
        super().__init__()
        self._session, self._before, self._after, self.focus = session, before, after, focus

    def redo(self) -> None:
        self._session.apply(self._after)

    def undo(self) -> None:
        self._session.apply(self._before)


class Session(QObject):
    reset = Signal()
    """Another queue, or none."""
    decided = Signal()
    revisited = Signal(object)
    """The `Target` of a step that was undone or redone."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.state = state
        self.queue: Queue | None = None
        self.overview: Overview | None = None
        self.comparison: Comparison | None = None
        self.load_error = ""
        self.save_error = ""
        self.in_use = False
        """Whether the reviewer has turned to an item since the running job began, and is still there."""
        self.waiting: Loaded | None = None
        """Findings that came while the queue was in use. Swapping them in could turn a key on another box."""
        self.history = QUndoStack(self)
        self._reviews: dict[Rater | None, Review] = {}
        self._lane = state.lane()
        state.dataset_changed.connect(self._start_over)
        for signal in (self.reset, self.decided):
            signal.connect(lambda: vars(self).pop("corrections", None))

    @property
    def unsaved(self) -> list["Review"]:
        return [review for review in self._reviews.values() if review.unsaved]

    @property
    def own_review(self) -> "Review | None":
        """That of the whole dataset, even while a rater's is showing."""
        return self._reviews.get(None)

    @cached_property
    def corrections(self) -> int:
        return (
            sum(decision.edits for decision in self.own_review.decisions.values()) if self.own_review else 0
        )

    def show_last_audit(self) -> None:
        def stored(dataset: Dataset, progress: Progress) -> Ranking:
            from ada_gui.gui.review.loading import stored_ranking

            return stored_ranking(dataset)

        self._lane.request(self._work(stored), self._arrive, on_error=self._fail)

    def audit(self) -> None:
        detections = self.state.detections

        def run(dataset: Dataset, progress: Progress) -> Ranking:
            from ada_gui.workflows.review import audit_and_remember

            return audit_and_remember(dataset, detections=detections, progress=progress)[1]

        self.start("Auditing", run)

    def open_findings(self, path: Path) -> None:
        def read(dataset: Dataset, progress: Progress) -> Ranking:
            from ada_gui.formats.findings import read_findings
            from ada_gui.workflows.review.store import remember_audit

            ranking = read_findings(path, dataset)
            remember_audit(dataset, ranking, progress)
            return ranking

        self.start(f"Reading {path.name}", read)

    def start(self, title: str, source: Source) -> None:
        """Fill the queue from another source of findings. Decisions stay as they are."""

        def finish(loaded: "Loaded") -> None:
            flagged = int((loaded.ranking.score >= DEFAULT_THRESHOLD).sum())
            self.state.notify(f"{title}: done, with {count(flagged, 'finding')} to review")
            if self.in_use:
                self.waiting = loaded
                self.decided.emit()
            else:
                self._arrive(loaded)

        self.in_use = False
        self.state.jobs.start(title, self._work(source), finish)

    def show_waiting(self) -> None:
        if self.waiting is not None:
            self._arrive(self.waiting)

    def start_new_review(self) -> None:
        """In place of one that cannot be read, which is kept under another name."""
        from ada_gui.workflows.review.decisions import review_path

        assert self.state.dataset is not None
        path = review_path(self.state.dataset)
        if path.exists():
            path.rename(path.with_stem(f"{path.stem}-set-aside-{time.strftime('%Y%m%d-%H%M%S')}"))
        self.show_last_audit()

    def decide(self, changes: "Changes", focus: Target | None = None) -> None:
        assert self.queue is not None
        self.record(self.queue.review.plan(changes), focus)

    def record(self, plan: "Plan", focus: Target | None) -> None:
        """One step of the history. Undoing it returns to `focus`."""
        assert self.queue is not None
        review = self.queue.review
        if new := {t: entry for t, entry in plan.items() if entry.decision != review.decisions.get(t)}:
            self.history.push(_Decide(self, review.reverse(new), new, focus))
            self.state.changed.emit()

    def undo(self) -> None:
        self._revisit(self.history.index() - 1, self.history.undo)

    def redo(self) -> None:
        self._revisit(self.history.index(), self.history.redo)

    def apply(self, plan: "Plan") -> None:
        queue = self.queue
        assert queue is not None
        self._saving(lambda: queue.record(plan))

    def save_again(self) -> None:
        for review in self.unsaved:
            self._saving(review.save)

    def _saving(self, act: Callable[[], object]) -> None:
        try:
            act()
            self.save_error = ""
        except (OSError, AdaError) as error:
            self.save_error = explain(error) or str(error)
        self.decided.emit()

    def _revisit(self, index: int, move: Callable[[], None]) -> None:
        step = self.history.command(index)
        move()
        if isinstance(step, _Decide) and step.focus is not None:
            self.revisited.emit(step.focus)
        self.state.changed.emit()

    def _work(self, source: Source) -> Callable[[Progress], "Loaded"]:
        dataset, reviews = self.state.dataset, self._reviews
        assert dataset is not None

        def work(progress: Progress) -> "Loaded":
            from ada_gui.gui.review.loading import load

            return load(dataset, source(dataset, progress), reviews, progress)

        return work

    def _start_over(self) -> None:
        self.queue = self.overview = self.comparison = self.waiting = None
        self.load_error = self.save_error = ""
        self._reviews = {}
        self.history.clear()
        self.reset.emit()
        if self.state.dataset is not None:
            self.show_last_audit()

    def _arrive(self, loaded: "Loaded") -> None:
        self._lane.cancel()
        review = self._reviews.setdefault(loaded.review.rater, loaded.review)
        if self.comparison or loaded.comparison:
            self.history.clear()
        self.queue, self.overview, self.comparison = (
            loaded.queue_over(review),
            loaded.overview,
            loaded.comparison,
        )
        self.load_error, self.waiting = "", None
        if not np.isnan(loaded.ranking.ambiguity).all():
            self.state.set_ambiguity(loaded.ranking.ambiguity)
        self.reset.emit()
        self.in_use = False
        self.state.changed.emit()

    def _fail(self, failure: Failure) -> None:
        self.load_error = failure.message
        self.reset.emit()
        if not failure.expected:
            self.state.failed.emit("Opening the review", failure)
