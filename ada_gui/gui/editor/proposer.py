"""The editor's assistant at work, off the GUI thread: proposing, snapping, learning and choosing."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Signal

from ada_gui.core.arrays import Vector
from ada_gui.core.boxes import Box
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress
from ada_gui.core.recipe import Recipe
from ada_gui.gui.editor.session import EditorSession
from ada_gui.gui.jobs import Failure
from ada_gui.labels.decisions import ACCEPTED
from ada_gui.labels.proposals import Proposal, looked_at
from ada_gui.workflows.proposing.assistant import Assistant
from ada_gui.workflows.proposing.order import considered, gists_of, most_instructive
from ada_gui.workflows.proposing.whole import Detector, proposals_on

GISTS_AT_ONCE = 25


class Proposer(QObject):
    """What is learned in the background is used from the next picture on, or when the user asks."""

    changed = Signal()

    def __init__(self, session: EditorSession, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._state = session, (state := session.state)
        self._looking, self._snapping, self._learning, self._scouting = (state.lane(self) for _ in range(4))
        self._start_over()
        state.dataset_changed.connect(self._start_over)
        state.detections_changed.connect(self.propose_again)
        session.listed.connect(self._follow)
        for lane in (self._looking, self._learning):
            lane.changed.connect(self.changed)

    def _start_over(self) -> None:
        self.assistant = self._in_hand = Assistant()
        self.wanted, self.error = True, ""
        self._asked: tuple[Image | None, object] = None, None
        self._gists: dict[Image, Vector | None] = {}
        self._upcoming: Image | None = None
        self._prepared: tuple[Image, Recipe] | None = None
        self._studied: Dataset | None = None

    @property
    def is_on(self) -> bool:
        """A picture that is done is edited by hand alone."""
        return self.wanted and not self.error and self._session.is_open

    @property
    def is_looking(self) -> bool:
        return self._looking.busy

    @property
    def is_learning(self) -> bool:
        return self._learning.busy

    @property
    def knows_more(self) -> bool:
        """Than it did when this picture's proposals were made."""
        return self.is_on and self._state.detections is None and self.assistant.lift is not self._in_hand.lift

    @property
    def source(self) -> Assistant | Detector:
        return self.assistant if self._state.detections is None else Detector(self._state.detections)

    def toggle(self) -> None:
        self.wanted, self.error = not self.wanted or bool(self.error), ""
        if not self.wanted:
            for lane in (self._snapping, self._learning, self._scouting):
                lane.cancel()
            self._studied = None
        self.propose_again()

    def propose_again(self) -> None:
        self._asked = None, None
        self._session.refresh()

    def snap(self, drawn: Box, then: Callable[[Box], object]) -> None:
        """`then` is not called if the user has gone on to another picture."""
        session, dataset, assistant = self._session, self._state.dataset, self.assistant
        assert dataset is not None
        image, index = session.image, session.index
        self._snapping.start(
            "",
            lambda _: assistant.suited_to(dataset).snap(dataset, index, drawn),
            lambda box: then(box) if session.image == image else None,
            on_error=self._fail,
        )

    def next_picture(self) -> int | None:
        """The one that will teach most; or, within the overview's filter, the next that is not done."""
        dataset, session = self._state.dataset, self._session
        assert dataset is not None
        pictures = session.pictures()
        if not self.wanted or len(pictures) < len(dataset.images):
            place = int((pictures == session.index).argmax())
            later = (
                int(at) for at in (*pictures[place + 1 :], *pictures[:place]) if not dataset.complete[at]
            )
            return next(later, None)
        if self._upcoming not in (None, session.image) and self._upcoming in dataset.images:
            index = dataset.images.index(self._upcoming)  # Its features are ready.
            if not dataset.complete[index]:
                return index
        return most_instructive(dataset, self._gists, [session.index])

    def _follow(self) -> None:
        """Another picture is looked at anew, and so is this one for a class that is found by its examples."""
        session, dataset = self._session, self._state.dataset
        if dataset is None or not self.is_on:
            self._looking.cancel()
            self._asked = None, None
            session.set_proposals(())
            return
        if self._asked[0] != session.image:
            self._in_hand = self.assistant
        own = (row for row in session.rows if self._state.edits.origin(row.key) != ACCEPTED)
        asked = session.image, (dataset.classes, [row for row in own if row.name not in self._in_hand.known])
        if asked != self._asked:
            self._asked = asked
            self._look(dataset, session.index)

    def _look(self, dataset: Dataset, index: int) -> None:
        source = self._in_hand if self._state.detections is None else self.source

        def work(_: Progress) -> tuple[Assistant | Detector, list[Proposal]]:
            ready = source
            if isinstance(source, Assistant):
                (ready := source.suited_to(dataset)).prepare(dataset.images[index])
            with suppress(ImageError):  # The editor says so in place of the picture.
                return ready, proposals_on(ready, dataset, index)
            return ready, []

        def show(result: tuple[Assistant | Detector, list[Proposal]]) -> None:
            if isinstance(ready := result[0], Assistant):
                self.assistant = ready if self.assistant is source else self.assistant
                self._in_hand = ready
            self._session.set_proposals(result[1])
            # Only now, since the user waits for the proposals and not for these.
            self._learn()
            self._scout()

        self._looking.request(work, show, on_error=self._fail)

    def _learn(self) -> None:
        state, assistant = self._state, self.assistant
        if self._learning.busy or state.dataset is self._studied or state.detections is not None:
            return
        if state.dataset is None or not state.dataset.complete.any():
            return
        self._studied, dataset = state.dataset, looked_at(state.edits.review)
        job = self._learning.request(
            lambda progress: assistant.learn(dataset, progress=progress),
            partial(self._take, assistant),
            on_error=self._fail,
        )
        job.ended.connect(lambda: self._learn() if self.is_on else None)

    def _take(self, before: Assistant, after: Assistant) -> None:
        if after is not before:
            self.assistant = after
        self.changed.emit()

    def _scout(self) -> None:
        """Get the next picture's features ready, and compare some more of the pictures."""
        dataset, assistant = self._state.dataset, self.assistant
        if self._scouting.busy or self.is_looking or dataset is None or not self.is_on:
            return
        if self._state.detections is not None:  # Then no picture teaches anything.
            return
        index = self.next_picture() if self._gists else None
        self._upcoming = upcoming = None if index is None else dataset.images[index]
        images = (dataset.images[at] for at in considered(dataset).tolist())
        if upcoming and (upcoming, assistant.recipe) != self._prepared:
            self._prepared = upcoming, assistant.recipe
            job = self._scouting.request(partial(assistant.prepare, upcoming), on_error=self._fail)
        elif unseen := [image for image in images if image not in self._gists][:GISTS_AT_ONCE]:
            job = self._scouting.request(partial(gists_of, unseen), self._gists.update, on_error=self._fail)
        else:
            return
        job.ended.connect(self._scout)

    def _fail(self, failure: Failure) -> None:
        """Labelling goes on by hand."""
        self.error = failure.message
        if not failure.expected:
            self._state.failed.emit("Proposing", failure)
        self._session.refresh()
