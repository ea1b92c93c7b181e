"""The one thing most worth doing with the dataset as it stands."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.states import states_in_words
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.widgets.empty import Offer
from ada_gui.gui.widgets.layout import button, column, row
from ada_gui.gui.widgets.text import Label, count
from ada_gui.workflows.review import Filter


class NextStep(QWidget):
    def __init__(self, state: State, draw: Callable[[], object]) -> None:
        super().__init__()
        self._state, self._draw = state, draw
        self._offers: list[Offer] = []
        self._open_findings = 0
        self.title, self.words = Label("", "heading", wrap=True), Label("", "muted", wrap=True)
        self.buttons = [
            button("", lambda: self._offers[0][1](), "primary"),
            button("", lambda: self._offers[1][1]()),
        ]
        self.setLayout(column(self.title, self.words, row(*self.buttons, None)))
        for signal in (state.findings_changed, state.dataset_changed):
            signal.connect(self._count)
        state.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._count()

    def _count(self) -> None:
        state, queue = self._state, self._state.queue
        if self.isVisible():
            wanted = Filter(threshold=state.threshold)
            self._open_findings = 0 if queue is None else int(queue.is_undecided(queue.select(wanted)).sum())
            self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible() or self._state.dataset is None:
            return
        title, words, self._offers = self._advice()
        self.title.setText(title)
        self.words.setText(words)
        for place, each in enumerate(self.buttons):
            each.setVisible(place < len(self._offers))
        for each, (text, _) in zip(self.buttons, self._offers, strict=False):
            each.setText(text)

    def _advice(self) -> tuple[str, str, list[Offer]]:
        state, dataset, waiting = self._state, self._state.dataset, self._open_findings
        assert dataset is not None

        def page(text: str, title: str) -> Offer:
            return text, partial(state.workspace_requested.emit, title)

        if state.edits.load_error:
            return "The saved review cannot be opened", state.edits.load_error, [page("See Why", "Review")]
        if not dataset.images:
            return (
                "No pictures",
                "Say where they are.",
                [("Locate Picture Folder…", state.pictures_requested.emit)],
            )
        if not len(dataset.annotations):
            words = "Click an object and type the name of its class. ADA proposes the others like it."
            return "No boxes yet", words, [("Draw the First Box", self._draw)]
        if not dataset.complete.all():
            request = EditRequest("Overview", int(dataset.complete.argmin()))
            offers = [("Go On Labelling", partial(state.editing_requested.emit, request))]
            words = f"{states_in_words(dataset)}. Dataset > Picture States changes which are done."
            return "Label the rest", words, [*offers, ("Audit", state.audit_requested.emit)]
        audited = state.queue is not None and bool(state.queue.findings.title)
        found = count(waiting, "Finding" if audited else "Plain Fault")
        review = [page(f"Review {found}", "Review")] if waiting else []
        if state.jobs.current is not None:
            return f"{state.jobs.current.title}…", "You can browse and edit meanwhile.", review
        if not audited:
            words = "An audit ranks the boxes that look misplaced, wrongly classed, spurious or missing."
            return "First, find the bad boxes", words, [("Audit", state.audit_requested.emit), *review]
        if waiting:
            return "Decide on the findings", "Worst first, with one key each.", review
        if state.queue is not None and (coverage := state.queue.findings.coverage) and not coverage.enough:
            return "Most boxes could not be judged", str(coverage), [page("See Why", "Review")]
        words = "Train and Evaluate use your corrections at once."
        return (
            "No finding is left",
            words,
            [page("Train a Model", "Train"), ("Audit Again", state.audit_requested.emit)],
        )
