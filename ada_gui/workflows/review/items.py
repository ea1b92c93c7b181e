"""One entry of the queue, and what each key makes of it."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ada_gui.core.boxes import Box, as_box, as_boxes
from ada_gui.core.dataset import Image
from ada_gui.core.review import Decision, Target
from ada_gui.workflows.review.decisions import Mark, mark_after

_LEAST_CONTEXT = 96
"""Pixels. A tiny box that fills the view cannot be recognised."""

KIND_NAMES = {
    "misplaced": "Misplaced",
    "wrong_class": "Wrong class",
    "spurious": "Spurious",
    "missing": "Missing",
    "class_case": "Class spelling",
    "split_leak": "In two splits",
    "identical_image": "Identical image",
    "empty": "Empty box",
    "duplicate": "Duplicate box",
    "out_of_frame": "Out of frame",
    "drawn": "New box",
    "unflagged": "Not flagged",
}


@dataclass(frozen=True, slots=True)
class Item:
    """A finding, a plain fault, or a box that has neither."""

    kind: str
    score: float | None
    """None for plain faults, which are certain, and for boxes that were not judged."""
    target: Target
    image: int
    annotation: int | None
    label: str
    box: Box | None
    """The annotation's box or the suggested addition; None if the item is about a whole image."""
    reason: str
    suggestion: Decision | None = None
    twin: int | None = None

    @property
    def is_box(self) -> bool:
        return self.target.type in ("annotation", "addition")

    def before(self) -> Mark | None:
        return Mark(self.target, self.label, self.box) if self.box and self.annotation is not None else None

    def after(self, decision: Decision | None) -> Mark | None:
        return mark_after(Mark(self.target, self.label, self.box), decision) if self.box else None

    def pending(self, current: Decision | None) -> Decision | None:
        """What is shown as the outcome: the decision if there is one, otherwise the suggestion."""
        return self.suggestion if current is None or current.action == "skip" else current


def accept(item: Item, current: Decision | None) -> Decision | None:
    """Take the suggestion, unless the reviewer has already improved on it."""
    if current and current.action in ("change", "add"):
        return current
    return item.suggestion or keep(item, current)


def is_drawn(decision: Decision | None) -> bool:
    return decision is not None and (decision.action, decision.finding) == ("add", "drawn")


def is_offer(item: Item, current: Decision | None) -> bool:
    """Whether keeping the labels as they are leaves this box out. One that the reviewer drew is theirs."""
    theirs = is_drawn(current) or (item.kind == "drawn" and current is not None and current.edits)
    return item.target.type == "addition" and not theirs


def keep(item: Item, current: Decision | None) -> Decision:
    if current and item.target.type == "addition" and not is_offer(item, current):
        return current
    return Decision("keep", finding=item.kind)


def skip(item: Item, current: Decision | None) -> Decision:
    """Put an open item off. Passing over a decided one must not undo the work."""
    return current or Decision("skip", finding=item.kind)


def delete(item: Item, current: Decision | None) -> Decision | None:
    if item.target.type == "annotation":
        return Decision("delete", finding=item.kind)
    if item.target.type == "addition":
        return Decision("keep", finding=item.kind)
    return item.suggestion if item.target.type == "image" else current


def reopen(item: Item, current: Decision | None) -> None:
    return None


def relabel(item: Item, current: Decision | None, label: str) -> Decision | None:
    """Another class. A suggested box that was never accepted does not come along."""
    if item.target.type == "class":
        return Decision("merge", label, finding=item.kind) if label != item.label else keep(item, current)
    if not item.is_box:
        return current
    moved = current.box if current else None
    if item.target.type == "addition":
        return Decision("add", label, moved or item.box, finding="drawn" if is_drawn(current) else item.kind)
    if label == item.label and moved is None:
        return keep(item, current)
    return Decision("change", None if label == item.label else label, moved, finding=item.kind)


def reshape(item: Item, current: Decision | None, box: Box) -> Decision:
    """Another box, with the class that was shown on it while it was dragged."""
    shown = item.pending(current)
    if shown and shown.action in ("change", "add"):
        return replace(shown, box=box)
    if item.target.type == "addition":
        return Decision("add", item.label, box, finding=item.kind)
    return Decision("change", box=box, finding=item.kind)


def surroundings(boxes: list[Box], image: Image, aspect: float, margin: float) -> Box:
    """A part of the picture around these boxes, with this width to height as far as the picture allows."""
    frame, shape = np.array([image.width, image.height], float).clip(1), np.array([aspect, 1])
    if not boxes:
        return as_box([0, 0, *frame])
    corners = as_boxes(boxes).reshape(-1, 2).clip(0, frame)
    low, high = corners.min(axis=0), corners.max(axis=0)
    size = np.minimum(max(((high - low) * (1 + 2 * margin) / shape).max(), _LEAST_CONTEXT) * shape, frame)
    start = ((low + high - size) / 2).clip(0, frame - size)
    return as_box([*start, *(start + size)])


def outcome_in_words(item: Item, decision: Decision | None) -> str:
    """Such as "move the box" or "relabel as cat"."""
    if decision is None or not decision.edits:
        return "leave it out" if item.target.type == "addition" else "leave it as it is"
    return decision.in_words(item.target.type)
