"""Every change to the working labels goes through here, as one step of one undo history."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from ada_gui.core.boxes import Box
from ada_gui.core.errors import AdaError, explain
from ada_gui.labels import editing, proposals
from ada_gui.labels.decisions import ORIGINS, Changes, Target
from ada_gui.labels.proposals import Proposal
from ada_gui.labels.states import finish_pictures, reopen_pictures, seek_if_late

if TYPE_CHECKING:
    from ada_gui.gui.state import State
    from ada_gui.labels.decisions import Rater
    from ada_gui.labels.review import Plan, Review
    from ada_gui.workflows.review.deciding import Planned
    from ada_gui.workflows.review.items import Item, Verdict


class _Step(QUndoCommand):
    """A review is a map of decisions, so every step swaps some of its entries."""

    def __init__(self, apply: Callable[["Plan"], None], review: "Review", plan: "Plan") -> None:
        super().__init__()
        self._apply, self._before, self._after = apply, review.reverse(plan), plan
        self.review, self.target = review, next(iter(plan))

    def redo(self) -> None:
        self._apply(self._after)

    def undo(self) -> None:
        self._apply(self._before)


class EditHistory(QObject):
    """Images count as in `state.dataset`, and boxes go by their keys."""

    recorded = Signal(object, object)
    """A review, and the targets whose decisions have changed."""
    revisited = Signal(int, object)
    """The image and key, or None, of a step that was undone or redone."""
    step_revisited = Signal(object)
    """Its `Target`."""

    def __init__(self, state: "State") -> None:
        super().__init__(state)
        self._state = state
        self.history = QUndoStack(self)
        self.reviews: dict[Rater | None, Review] = {}
        """The dataset's own, under None, and that of each rater who has been compared."""
        self.load_error = ""
        """Why the saved review cannot be read. Until it is mended or set aside, nothing can be edited."""
        self.save_error = ""

    def start_over(self, review: "Review | None", load_error: str = "") -> None:
        self.reviews = {None: review} if review else {}
        self.load_error, self.save_error = load_error, ""
        self.history.clear()

    @property
    def ready(self) -> bool:
        return bool(self.reviews) and not self.load_error

    @property
    def review(self) -> "Review":
        return self.reviews[None]

    @property
    def unsaved(self) -> list["Review"]:
        return [review for review in self.reviews.values() if review.unsaved]

    def add(self, image: int, boxes: Iterable[Box], names: Sequence[str]) -> list[int]:
        changes = editing.add_boxes(self.review, self._state.source_image(image), boxes, names)
        self.decide({**changes, **seek_if_late(self.review, names)})
        return [target.at for target in changes]

    def accept_proposals(self, image: int, offered: Sequence[Proposal]) -> list[int]:
        changes = proposals.accept(self.review, self._state.source_image(image), offered)
        self.decide(changes)
        return [target.at for target in changes]

    def correct_proposals(
        self, image: int, changed: Mapping[Proposal, Proposal], moved: Mapping[int, Box] = {}
    ) -> list[int]:
        """Each becomes a label as it was changed. Labels that were dragged along are `moved`."""
        changes = proposals.correct(self.review, self._state.source_image(image), changed)
        self.decide({**changes, **editing.move_boxes(self.review, moved)})
        return [target.at for target in changes]

    def reject_proposals(self, image: int, offered: Sequence[Proposal], deleted: Iterable[int] = ()) -> None:
        changes = proposals.reject(self.review, self._state.source_image(image), offered)
        self.decide({**changes, **editing.delete_boxes(self.review, deleted)})

    def finish(self, image: int, offered: Sequence[Proposal] = ()) -> None:
        review, picture = self.review, self._state.source_image(image)
        self.decide({**finish_pictures(review, [picture]), **proposals.accept(review, picture, offered)})

    def reopen(self, image: int) -> None:
        self.decide(reopen_pictures(self.review, [self._state.source_image(image)]))

    def origin(self, key: int) -> str:
        """How a new box came to be; nothing for one of the source's."""
        decision = self.review.decisions.get(Target("box", int(key)))
        return decision.finding if decision and decision.finding in ORIGINS else ""

    def move(self, boxes: Mapping[int, Box]) -> None:
        self.decide(editing.move_boxes(self.review, boxes))

    def relabel(self, keys: Iterable[int], name: str) -> None:
        self.decide(editing.relabel_boxes(self.review, keys, name))

    def delete(self, keys: Iterable[int]) -> None:
        self.decide(editing.delete_boxes(self.review, keys))

    def revert(self, image: int) -> None:
        self.decide(editing.revert_image(self.review, self._state.source_image(image)))

    def is_changed(self, key: int) -> bool:
        decision = self.review.decisions.get(Target("box", int(key)))
        return decision is not None and decision.edits and not self._state.showing_source

    def findings(self, image: int) -> list["Item"]:
        """The flagged ones that are not decided yet."""
        state, queue = self._state, self._state.queue
        if queue is None or queue.review is not self.review:
            return []
        return queue.undecided_on(state.source_image(image), state.threshold)

    def accept(self, *items: "Item") -> None:
        from ada_gui.workflows.review.items import accept

        self._give(items, accept)

    def reject(self, *items: "Item") -> None:
        from ada_gui.workflows.review.items import keep

        self._give(items, keep)

    def decide(self, changes: Changes, review: "Review | None" = None) -> None:
        review = review or self.review
        self.record(review.plan(changes), review)

    def carry_out(self, planned: "Planned", review: "Review") -> None:
        self.record(planned.plan, review)
        if planned.note:
            self._state.notify(planned.note)

    def record(self, plan: "Plan", review: "Review") -> None:
        """Undoing the step returns to its first target."""
        if not self.ready:
            self._state.notify(f"Nothing can be edited until the saved review is mended. {self.load_error}")
        elif new := {t: entry for t, entry in plan.items() if entry.decision != review.decisions.get(t)}:
            self.history.push(_Step(lambda plan: self._apply(review, plan), review, new))
            self._state.changed.emit()

    def undo(self) -> None:
        self._revisit(self.history.index() - 1, self.history.undo)

    def redo(self) -> None:
        self._revisit(self.history.index(), self.history.redo)

    def refresh(self) -> None:
        """Take in what other windows have decided on the same labels."""
        for review in self.reviews.values() if self.ready else ():
            with suppress(AdaError, OSError):  # It is said when the dataset is next opened.
                if changed := review.refresh():
                    self.recorded.emit(review, changed)

    def snapshot(self, review: "Review | None" = None) -> "Review":
        """The review as it is on the disk, for a job to read."""
        self.refresh()
        return (review or self.review).snapshot()

    def save_again(self) -> None:
        for review in self.unsaved:
            self._apply(review, {})

    def _give(self, items: Iterable["Item"], verdict: "Verdict") -> None:
        from ada_gui.workflows.review.deciding import plan_verdict

        if (queue := self._state.queue) is not None:
            self.carry_out(plan_verdict(queue, queue.review, items, verdict), queue.review)

    def _apply(self, review: "Review", plan: "Plan") -> None:
        try:
            review.record(plan)
            self.save_error = ""
        except (OSError, AdaError) as error:
            self.save_error = explain(error) or str(error)
        self.recorded.emit(review, list(plan))

    def _revisit(self, index: int, move: Callable[[], None]) -> None:
        step = self.history.command(index)
        move()
        if isinstance(step, _Step):
            target, queue = step.target, self._state.queue
            if queue is not None and queue.review is step.review:
                self.step_revisited.emit(target)
            if (image := self._state.shown_image(step.review.targets.image_of(target))) is not None:
                self.revisited.emit(image, target.at if target.type == "box" else None)
        self._state.changed.emit()
