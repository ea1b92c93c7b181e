"""The actions that ask for a file first. Loaded at start-up, so the workflows are imported when they run."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.progress import Progress
from ada_gui.gui import dialogs
from ada_gui.gui.review.long_audit import LongAuditDialog
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.shell.files import LABEL_FILES
from ada_gui.gui.widgets.text import count
from ada_gui.labels.journal import SUFFIX

if TYPE_CHECKING:
    from ada_gui.workflows.compare import Comparison
    from ada_gui.workflows.review import Review

REVIEWS = f"ADA reviews (*{SUFFIX})"


class ReviewFiles:
    def __init__(self, session: ReviewSession, window: QWidget, show: Callable[[], object]) -> None:
        self._session, self._state, self._window, self._show = session, session.state, window, show
        session.audit_is_long.connect(lambda: LongAuditDialog(session, window).open())

    def audit(self) -> None:
        if self._state.ready and self._state.edits.ready:
            self._show()
            self._session.audit()

    def open_findings(self) -> None:
        if path := dialogs.choose_file(self._window, "Open Findings", "Findings (*.json)"):
            self._show()
            self._session.open_findings(path)

    def compare_with_file(self) -> None:
        self._compare(dialogs.choose_file(self._window, "Compare With an Annotation File", LABEL_FILES))

    def compare_with_folder(self) -> None:
        self._compare(dialogs.choose_folder(self._window, "Compare With a Dataset"))

    def compare_raters(self) -> None:
        from ada_gui.gui.review.rater_dialog import choose_raters

        self._show()
        choose_raters(self._session, self._window)

    def export(self) -> None:
        from ada_gui.gui.review.export_dialog import CorrectedExportDialog

        assert self._session.queue is not None
        CorrectedExportDialog(self._state, self._session.queue.review, self._window).open()

    def save_report(self) -> None:
        queue, comparison = self._session.queue, self._session.comparison
        assert queue is not None
        name = f"{queue.dataset.source.stem}-{'comparison' if comparison else 'audit'}.html"
        path = dialogs.choose_save(self._window, "Save Audit Report", name, "Web page (*.html)")
        if path is None:
            return
        threshold = self._state.threshold

        def write(progress: Progress) -> None:
            from ada_gui.workflows.report import write_report

            write_report(queue, path, threshold=threshold, comparison=comparison, progress=progress)

        self._state.io.start(f"Saving {path.name}", write, lambda _: self._state.notify(f"Saved {path}"))

    def save_review(self, review: "Review | None" = None) -> bool:
        assert self._session.queue is not None
        review = review or self._session.queue.review
        path = dialogs.choose_save(
            self._window, "Save Review As", review.dataset.source.stem + SUFFIX, REVIEWS
        )
        if path is None:
            return False
        try:
            self._state.edits.snapshot(review).save_copy(path)
        except (OSError, AdaError) as error:
            dialogs.tell(self._window, "Saving the review failed", explain(error) or str(error), error=True)
            return False
        self._state.notify(f"Saved a copy of the review as {path}")
        return True

    def import_review(self) -> None:
        queue = self._session.queue
        assert queue is not None
        path = dialogs.choose_file(self._window, "Import Review", REVIEWS)
        if path is None:
            return

        review, edits = queue.review, self._state.edits

        def take(other: "Review") -> None:
            if review not in edits.reviews.values():
                return
            ours = {t: d for t, d in review.decisions.items() if d.action != "skip"}
            new = {target: decision for target, decision in other.decisions.items() if target not in ours}
            clashes = sum(
                ours.get(target, decision) != decision for target, decision in other.decisions.items()
            )
            edits.decide(new, review)
            lines, stale = [f"Imported {count(len(new), 'decision')}."], other.stale
            if clashes:
                lines.append(f"Yours were kept where the two differ: {clashes:,}.")
            if stale:
                lines.append(f"Left out because the labels have changed: {len(stale):,}.")
            self._session.reset.emit()
            details = "\n".join(map(str, stale[:5000]))
            dialogs.tell(self._window, "Import Review", " ".join(lines), details=details)

        self._state.io.start(f"Reading {path.name}", lambda _: review.read_other(path), take)

    def _compare(self, path: Path | None) -> None:
        if path is None:
            return

        def run(dataset: Dataset, progress: Progress) -> "Comparison":
            from ada_gui.workflows.compare import compare, open_other

            return compare(dataset, open_other(path, dataset, progress=progress), progress=progress)

        self._show()
        self._session.compare(f"Comparing with {path.name}", run)
