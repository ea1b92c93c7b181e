"""Where the queue's findings come from: the last audit, a new one, a file or a comparison."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.core.words import count
from ada_gui.gui.jobs import Failure, Job
from ada_gui.gui.state import State
from ada_gui.labels.decisions import Changes

if TYPE_CHECKING:
    from ada_gui.labels.review import Review
    from ada_gui.workflows.compare import Comparison
    from ada_gui.workflows.review import Queue


class Loaded(NamedTuple):
    queue: "Queue"
    comparison: "Comparison | None" = None


class ReviewSession(QObject):
    """Loaded at start-up, so its jobs import the workflows."""

    reset = Signal()
    """Another queue, or none."""
    decided = Signal()
    audit_is_long = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.state = state
        self.comparison: Comparison | None = None
        self.in_use = False
        """Whether the reviewer has turned to an item since the running job began, and is still there."""
        self.waiting: Loaded | None = None
        """Findings that came while the queue was in use. Swapping them in could turn a key on another box."""
        self._recipe = FAST
        self._audit: Job | None = None
        self._lane = state.lane()
        state.dataset_changed.connect(self._start_over)
        state.findings_changed.connect(self.decided)

    @property
    def queue(self) -> "Queue | None":
        return self.state.queue

    @property
    def auditing(self) -> bool:
        return self._audit is not None and self._audit is self.state.jobs.current

    def decide(self, changes: Changes) -> None:
        assert self.queue is not None
        self.state.edits.decide(self.queue.judged.from_source(changes), self.queue.review)

    def show_last_audit(self) -> None:
        review = self.state.edits.review.snapshot()

        def load(progress: Progress) -> Loaded:
            from ada_gui.workflows.review.auditing import last_queue

            return Loaded(last_queue(review, progress))

        self._lane.request(load, self._arrive, on_error=self._fail)

    def audit(self, agreed: Recipe | None = None) -> None:
        """Unless the user has agreed to a recipe's cost, a long extraction is not begun but put to them."""
        recipe = self._recipe = agreed or self._recipe
        (review, judged), detections = self._snapshots(), self.state.detections

        def run(progress: Progress) -> Loaded | None:
            from ada_gui.workflows.prepare import extraction_cost
            from ada_gui.workflows.review.auditing import audit_and_remember, make_queue

            if not agreed and extraction_cost(judged.working, recipe).is_long:
                return None
            findings = audit_and_remember(judged, detections=detections, recipe=recipe, progress=progress)
            return Loaded(make_queue(review, judged, findings, progress))

        self._audit = self._start("Auditing", run)
        self.state.changed.emit()

    def open_findings(self, path: Path) -> None:
        review = self.state.edits.snapshot()

        def read(progress: Progress) -> Loaded:
            from ada_gui.labels.findings_file import read_findings
            from ada_gui.workflows.review.auditing import make_queue, remember

            source = review.with_only(())
            findings = read_findings(path, source.working)
            remember(source, findings, progress)
            return Loaded(make_queue(review, source, findings, progress))

        self._start(f"Reading {path.name}", read)

    def compare(
        self, title: str, run: Callable[[Dataset, Progress], "Comparison"], *, raters: bool = False
    ) -> None:
        """Raters are compared as the file has them, and another label set with the labels in use."""
        review, judged = self._snapshots()
        dataset = review.dataset if raters else judged.working
        known = {rater: each.snapshot() for rater, each in self.state.edits.reviews.items() if rater}

        def work(progress: Progress) -> Loaded:
            from ada_gui.workflows.review import Queue, open_review

            comparison = run(dataset, progress)
            if (rater := comparison.rater) is None:
                return Loaded(Queue(review, comparison.findings, judged=judged), comparison)
            theirs = known.get(rater) or open_review(dataset, rater=rater)
            return Loaded(Queue(theirs, comparison.findings), comparison)

        self._start(title, work)

    def show_waiting(self) -> None:
        if self.waiting is not None:
            self._arrive(self.waiting)

    def start_new_review(self) -> None:
        """In place of one that cannot be read, which is kept under another name."""
        from ada_gui.labels.store import StoredJournals

        assert self.state.source is not None
        StoredJournals(self.state.source, None).set_aside_unreadable()
        self.state.reload_requested.emit()

    def _snapshots(self) -> tuple["Review", "Review"]:
        """The review, and the one whose working labels are on show."""
        review = self.state.edits.snapshot()
        return review, review.with_only(()) if self.state.showing_source else review

    def _start(self, title: str, work: Callable[[Progress], Loaded | None]) -> Job:
        """Fill the queue from another source of findings. Decisions stay as they are."""
        source = self.state.source

        def finish(loaded: Loaded | None) -> None:
            if loaded is None:
                self.audit_is_long.emit()
                return
            flagged = len(loaded.queue.findings.flagged())
            judged = f". {coverage}" if (coverage := loaded.queue.findings.coverage) else ""
            self.state.notify(f"{title}: done, with {count(flagged, 'finding')} to review{judged}")
            if self.state.source is not source:  # The labels were saved and read again meanwhile.
                self.show_last_audit()
            elif self.in_use:
                self.waiting = loaded
                self.decided.emit()
            else:
                self._arrive(loaded)

        self.in_use = False
        return self.state.jobs.start(title, work, finish)

    def _start_over(self) -> None:
        self.comparison = self.waiting = None
        self._recipe = FAST
        self.reset.emit()
        if self.state.edits.ready:
            self.show_last_audit()

    def _arrive(self, loaded: Loaded) -> None:
        self._lane.cancel()
        queue, self.comparison, self.waiting = *loaded, None
        queue.follow(self.state.edits.reviews.setdefault(queue.review.rater, queue.review))
        if not np.isnan(queue.findings.ambiguity).all():
            self.state.set_ambiguity(queue.findings.ambiguity, queue.dataset)
        self.state.queue = queue
        self.reset.emit()
        self.state.findings_changed.emit()
        self.in_use = False
        self.state.changed.emit()

    def _fail(self, failure: Failure) -> None:
        self.state.failed.emit("Opening the review", failure)
