"""What the page says when something needs attention, or when there is nothing to show."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ada_gui.gui import dialogs
from ada_gui.gui.review.files import ReviewFiles
from ada_gui.gui.review.filters import FilterBar
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.widgets.empty import Banner, EmptyState, Offer
from ada_gui.gui.widgets.layout import column
from ada_gui.gui.widgets.text import count
from ada_gui.workflows.review.chances import errors_left

_LISTED = 5000


class Notices(QWidget):
    def __init__(self, session: ReviewSession, files: ReviewFiles, filters: FilterBar) -> None:
        super().__init__()
        self._session, self._files, self._filters = session, files, filters
        self._banners = [Banner() for _ in range(5)]
        self.coverage, self.waiting, self.stale, self.outdated, self.finished = self._banners
        self.setLayout(column(*self._banners, gap=4))

    def refresh(self, done: int, skipped: int, listed: int) -> None:
        session, queue = self._session, self._session.queue
        coverage = queue.findings.coverage if queue else None
        why = ("Classes not judged", self._list_unjudged) if queue and queue.findings.not_judged else None
        text = str(coverage or "")
        if queue and queue.can_learn and coverage and coverage.enough:
            flagged, others = map(round, errors_left(queue, self._filters.filter.threshold))
            text += f" It expects about {count(flagged, 'more error')} in what is flagged"
            text += f", and {others:,} under the minimum score."
        self.coverage.say(text, why, calm=bool(coverage and coverage.enough))
        text = "New findings are ready." if session.waiting else ""
        self.waiting.say(text, ("Show them", session.show_waiting), calm=True)
        stale = len(queue.review.stale) if queue else 0
        lapsed = count(stale, "decision no longer applies", "decisions no longer apply")
        self.stale.say(
            f"The labels have changed, and {lapsed}." if stale else "", ("Show which", self._list_stale)
        )
        outdated = queue.findings.outdated if queue else 0
        text = f"The labels have changed since the audit, which leaves out {count(outdated, 'finding')}."
        self.outdated.say(text if outdated else "", ("Audit again", self._files.audit))
        if done and skipped and done + skipped == listed and self._filters.filter.state != "skipped":
            show = partial(self._filters.choose, self._filters.state, "skipped")
            self.finished.say(f"Only what you skipped is left: {skipped:,}.", ("List them", show), calm=True)
        else:
            text = "Everything in this list is decided." if 0 < done == listed else ""
            self.finished.say(text, ("Export…", self._files.export), calm=True)
        self.setVisible(any(not banner.isHidden() for banner in self._banners))

    def _list_unjudged(self) -> None:
        reasons = self._session.queue.findings.not_judged if self._session.queue else {}
        lines = [f"{name}: {why}." for name, why in reasons.items()]
        details = "\n".join(lines[:_LISTED]) if len(lines) > 5 else ""
        dialogs.tell(self, "Classes Not Judged in Full", "\n\n".join(lines[:5]), details=details)

    def _list_stale(self) -> None:
        stale = self._session.queue.review.stale if self._session.queue else []
        lines = list(map(str, stale[:_LISTED]))
        text = (
            "They stay in the review, are left out of an export, and apply again if the labels change back."
        )
        details = "\n".join(lines) if len(lines) > 5 else ""
        dialogs.tell(self, "Decisions That No Longer Apply", "\n\n".join([text, *lines[:5]]), details=details)


def explain_empty(empty: EmptyState, session: ReviewSession, files: ReviewFiles, filters: FilterBar) -> None:
    title, text, offers = _why_empty(session, files, filters)
    if (title, text) != (empty.title.text(), empty.text.text()):
        empty.say(title, text, *offers)


def _why_empty(
    session: ReviewSession, files: ReviewFiles, filters: FilterBar
) -> tuple[str, str, list[Offer]]:
    queue, wanted, state = session.queue, filters.filter, session.state
    browse: Offer = ("Browse every box", filters.show_every_box)
    if state.edits.load_error:
        offers: list[Offer] = [
            ("Try again", state.reload_requested.emit),
            ("Start a new review", session.start_new_review),
        ]
        return "The saved review cannot be opened", state.edits.load_error, offers
    if queue is None:
        return "", "Opening the review…", []
    if not len(queue):
        return (
            "This dataset has no boxes",
            "Draw some in the editor, or let Dataset > Predict write a copy that the model has labelled.",
            [("Open the Editor", partial(state.workspace_requested.emit, "Editor"))],
        )
    if (wanted.kind, wanted.label, wanted.state) != (None, None, None) or wanted.scoped:
        return "Nothing passes these filters", "", [("Clear the filters", lambda: filters.show_only(None))]
    if session.auditing:
        return (
            "Looking for bad boxes",
            "The findings will appear here. The rest of ADA works meanwhile.",
            [browse],
        )
    if session.comparison:
        return "No disagreement is this large", "Lower the score to see finer ones.", [browse]
    if (coverage := queue.findings.coverage) and not coverage.enough:
        text = "Nothing is flagged, but that does not mean that the labels are right. Look through some."
        return "Most boxes could not be judged", text, [browse]
    if len(queue.findings):
        return (
            "Nothing is flagged",
            f"No finding scores {wanted.threshold:.2f} or more. Lower the score to see weaker ones.",
            [browse],
        )
    text = (
        "An audit learns from these labels alone, then ranks the boxes that look misplaced, wrongly classed, "
        "spurious or missing. You decide on each with one key. Your files stay as they are until you save."
    )
    return "Find bad boxes", text, [("Audit", files.audit), ("Open findings…", files.open_findings), browse]
