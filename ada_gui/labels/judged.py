"""The labels as some findings saw them, in the terms of the labels as they are now."""

import numpy as np
from msgspec.structs import replace

from ada_gui.core.boxes import as_box
from ada_gui.labels.decisions import Changes, Decision, LabelledBox, Target, decision_between
from ada_gui.labels.renumbering import class_names_now
from ada_gui.labels.review import Review
from ada_gui.labels.working import WorkingClasses


class Judged:
    """`review` is as it was then, and `now` is the live one.

    A review's decisions start from the source. But an audit may doubt a box that was corrected before it ran,
    and "keep" must then keep the correction. So a queue's decisions start from the box as it was judged.
    """

    def __init__(self, review: Review, now: Review, classes: tuple[str, ...]) -> None:
        """`classes` are the findings': those of that time, and any that only the suggestions use."""
        self.review, self.now, self._classes = review, now, classes
        self.dataset, self.pictures = review.working, review.pictures
        self._named: tuple[WorkingClasses | None, list[str | None]] = None, []

    @property
    def names(self) -> list[str | None]:
        """What each class is called now; None if it has been deleted."""
        if self._named[0] is not self.now.class_list:
            self._named = self.now.class_list, class_names_now(self.now, self.dataset, self._classes)
        return self._named[1]

    def name(self, label: int) -> str:
        return self.names[label] or self._classes[label]

    def box_at(self, row: int) -> LabelledBox:
        annotations = self.dataset.annotations
        return LabelledBox(self.name(annotations.label[row]), as_box(annotations.boxes[row]))

    def box(self, key: int) -> LabelledBox | None:
        """One that was not there then is as the source has it."""
        row = self.dataset.annotations.row_of(key)
        return self.now.as_read(key) if row is None else self.box_at(row)

    def boxes_on(self, image: int) -> dict[int, LabelledBox]:
        """By key. `image` counts as in the source."""
        rows = [
            row
            for index in np.flatnonzero(self.pictures == image).tolist()
            for row in self.dataset.rows_of(index)
        ]
        return {int(self.dataset.annotations.keys[row]): self.box_at(row) for row in rows}

    def target_now(self, target: Target) -> Target | None:
        """A finding's target, counted as in the source. None for a class that the source lacks."""
        if target.type == "image":
            return Target("image", int(self.pictures[target.at]))
        if target.type == "class" and self.dataset.classes != self.now.dataset.classes:
            ids, wanted = self.now.dataset.class_ids, self.dataset.class_ids[target.at]
            return Target("class", ids.index(wanted)) if wanted in ids else None
        return target

    def since(self, target: Target) -> Decision | None:
        """What has been decided since."""
        decision = self.now.decisions.get(target)
        if not self._was_edited(target):
            return decision
        finding = decision.finding if decision else ""
        change = decision_between(self.box(target.at), self.now.as_decided(target.at), finding)
        if change.edits:
            return change
        return Decision(decision.then) if decision and decision.then else None

    def from_source(self, changes: Changes) -> Changes:
        """The inverse of `since`: the changes as the review takes them."""
        return {t: self._from_source(t, d) if self._was_edited(t) else d for t, d in changes.items()}

    def _from_source(self, target: Target, decision: Decision | None) -> Decision:
        before, read = self.box(target.at), self.now.as_read(target.at)
        if decision and decision.edits:
            return decision_between(read, decision.applied_to(before), decision.finding)
        earlier = decision_between(read, before, self.review.decisions[target].finding)
        return replace(earlier, then=decision.action) if decision else earlier

    def _was_edited(self, target: Target) -> bool:
        then = self.review.decisions.get(target) if target.type == "box" else None
        return then is not None and then.edits and self.dataset.annotations.row_of(target.at) is not None
