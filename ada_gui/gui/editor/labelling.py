"""The editor's card for a dataset that is still being labelled, and its commands."""

import time

from PySide6.QtWidgets import QProgressBar, QWidget

from ada_gui.core.states import state_counts, state_of
from ada_gui.core.words import count, listed
from ada_gui.gui.editor.bulk import review_in_bulk
from ada_gui.gui.editor.proposer import Proposer
from ada_gui.gui.editor.session import EditorSession
from ada_gui.gui.widgets.fields import check_box
from ada_gui.gui.widgets.layout import button, column, row
from ada_gui.gui.widgets.text import Label
from ada_gui.workflows.proposing.whole import Detector

GLANCE_SECONDS = 0.4
"""A key pressed twice must not vouch for a picture that nobody has seen."""


class LabellingCard(QWidget):
    def __init__(self, session: EditorSession, proposer: Proposer) -> None:
        super().__init__()
        self._session, self._proposer, self._state = session, proposer, session.state
        self._moved_on = 0.0
        self.status, self.tally = Label("", "section"), Label("", "muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(6)
        self.doing, self.quality = Label("", "muted", wrap=True), Label("", "muted", wrap=True)
        for label, lines in ((self.doing, 2), (self.quality, 3)):  # The lists below must stay where they are.
            label.setMinimumHeight(lines * self.fontMetrics().lineSpacing())
        self.done = button("", self.finish, "primary")
        self.switch = check_box("Propose and snap  (P)", True)
        self.switch.clicked.connect(proposer.toggle)
        self.bulk = button("Accept in bulk…", self.review_in_bulk, "link", tip="Shift+A")
        heading = row(self.status, None, self.tally)
        parts = heading, self.bar, self.doing, self.done, self.quality, self.switch, row(self.bulk, None)
        self.setLayout(column(*parts, gap=6))
        session.listed.connect(self._refresh)
        proposer.changed.connect(self._refresh)

    def finish(self) -> None:
        """Accept what is proposed, vouch for the picture, and go to the next."""
        session, state = self._session, self._state
        if time.monotonic() - self._moved_on < GLANCE_SECONDS:
            return
        if self._proposer.is_looking:
            state.notify("The proposals for this picture are on their way. P turns them off.")
            return
        following = self._proposer.next_picture()
        if session.is_open:
            state.edits.finish(session.index, session.proposals)
        if following is None:
            state.notify("That was the last picture. Save or export the labels from the File menu.")
        else:
            self._moved_on = time.monotonic()
            state.select(following)

    def review_in_bulk(self) -> None:
        review_in_bulk(self._state, self._proposer.source, self)

    def _refresh(self) -> None:
        session, proposer, dataset = self._session, self._proposer, self._state.dataset
        if dataset is None or session.image is None:
            return
        done = state_counts(dataset)["done"]
        self.status.setText(state_of(dataset, session.index).capitalize())
        self.tally.setText(f"{done:,} of {len(dataset.images):,} done")
        self.bar.setRange(0, len(dataset.images))
        self.bar.setValue(done)
        verb = (
            "Accept All, Next"
            if session.proposals
            else "Done, Next"
            if session.rows
            else "Nothing Here, Next"
        )
        self.done.setText(f"{verb if session.is_open else 'Next to Label'}  (Space)")
        self.doing.setText(self._doing())
        self.switch.setChecked(proposer.wanted and not proposer.error)
        source = proposer.source
        self.quality.setText(str(source.quality(dataset) if isinstance(source, Detector) else source.quality))
        self.bulk.setEnabled(isinstance(source, Detector) or bool(source.known))

    def _doing(self) -> str:
        session, proposer, dataset = self._session, self._proposer, self._state.dataset
        assert dataset is not None
        if not session.is_open:
            return "Shift+Space marks it as not done."
        if proposer.error or not proposer.wanted:
            return proposer.error or "Draw a box on every object."
        if not len(dataset.annotations) and self._state.detections is None:
            return (
                "Getting ready. You can draw meanwhile."
                if proposer.is_looking
                else "Draw one box, and ADA proposes the others like it."
            )
        if proposer.is_looking:
            return "Looking…"
        words = count(len(session.proposals), "proposal") if session.proposals else "No proposals"
        if dataset.done[session.index]:
            words += f" of {listed(list(dataset.unsought), 3)}"
        if self._state.detections is not None:
            return f"{words}, from the detections that are open."
        if proposer.knows_more:
            return f"{words}. It has learned since: Ctrl+P asks again."
        return f"{words}. Learning…" if proposer.is_learning else f"{words}."
