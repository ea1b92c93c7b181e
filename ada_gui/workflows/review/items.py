"""One entry of the queue, and what each key makes of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ada_gui.core.boxes import Box, as_box, as_boxes, paired_iou
from ada_gui.core.dataset import Image
from ada_gui.labels.decisions import ORIGINS, Decision, LabelledBox, Target
from ada_gui.labels.findings import KINDS, Finding

NO_REPAIR = "Nothing is suggested: adjust the box yourself, or keep it"
_LEAST_CONTEXT = 96
"""Pixels. A tiny box that fills the view cannot be recognised."""
_ROUNDING = 0.02
"""Pixels that a side can move on its way through a findings file."""


@dataclass(frozen=True, slots=True)
class Item:
    """A finding, a plain fault, or a box that has neither."""

    kind: str
    score: float | None
    """None for plain faults, which are certain, and for boxes that were not judged."""
    target: Target
    image: int
    """In the source."""
    label: str
    box: Box | None
    """The annotation's box or the suggested addition; None if the item is about a whole image."""
    reason: str
    suggestion: Decision | None = None
    offered: bool = False
    """Whether the box is one that might be added, and not one that was there."""
    twin: int | None = None
    pattern: int = -1
    """The one that it is, or is a member of."""

    @property
    def is_pattern(self) -> bool:
        return self.target.type == "pattern"

    @property
    def is_box(self) -> bool:
        return self.target.type == "box"

    @property
    def key(self) -> int | None:
        return self.target.at if self.is_box else None

    @property
    def lacks_repair(self) -> bool:
        """It is flagged, but the reviewer must say what is right."""
        return self.kind in KINDS and self.suggestion is None

    def before(self) -> LabelledBox | None:
        return LabelledBox(self.label, self.box) if self.box and not self.offered else None

    def after(self, decision: Decision | None) -> LabelledBox | None:
        return decision.applied_to(self.before()) if decision else self.before()

    def pending(self, current: Decision | None) -> Decision | None:
        """What is shown as the outcome: the decision if there is one, otherwise the suggestion."""
        return self.suggestion if current is None or current.action == "skip" else current


Verdict = Callable[[Item, Decision | None], Decision | None]


def state_of(decision: Decision | None) -> str:
    if decision is None:
        return "open"
    return {"skip": "skipped", "keep": "kept"}.get(decision.action, "corrected")


def suggestion_of(finding: Finding, label: str, was: LabelledBox) -> Decision | None:
    """What accepting a finding on a box decides, or None if that would change nothing.

    `label` is the name of the class that it suggests.
    """
    box, kind = as_box(np.round(finding.box, 2)), finding.kind
    if kind == "spurious":
        return Decision("delete", finding=kind)
    if kind == "wrong_class" and label != was.label:
        elsewhere = paired_iou(np.array(box), np.array(was.box)) < 0.99
        return Decision("change", label, box if elsewhere else None, finding=kind)
    moved = np.abs(np.subtract(box, was.box)).max() > _ROUNDING
    return Decision("change", box=box, finding=kind) if moved else None


def accept(item: Item, current: Decision | None) -> Decision | None:
    """Take the suggestion, unless the reviewer has already improved on it, or there is none to take."""
    if item.lacks_repair or (current and current.action in ("change", "add")):
        return current
    return item.suggestion or keep(item, current)


def is_drawn(decision: Decision | None) -> bool:
    return decision is not None and decision.action == "add" and decision.finding in ORIGINS


def is_offer(item: Item, current: Decision | None) -> bool:
    """Whether keeping the labels as they are leaves this box out. One that the reviewer drew is theirs."""
    theirs = is_drawn(current) or (item.kind == "drawn" and current is not None and current.edits)
    return item.offered and not theirs


def keep(item: Item, current: Decision | None) -> Decision:
    if current and item.offered and not is_offer(item, current):
        return current
    return Decision("keep", finding=item.kind)


def skip(item: Item, current: Decision | None) -> Decision:
    """Put an open item off. Passing over a decided one must not undo the work."""
    return current or Decision("skip", finding=item.kind)


def delete(item: Item, current: Decision | None) -> Decision | None:
    if item.is_box:
        return Decision("keep" if item.offered else "delete", finding=item.kind)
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
    if item.offered:
        return Decision(
            "add",
            label,
            moved or item.box,
            finding=current.finding if current and is_drawn(current) else item.kind,
        )
    if label == item.label and moved is None:
        return keep(item, current)
    return Decision("change", None if label == item.label else label, moved, finding=item.kind)


def reshape(item: Item, current: Decision | None, box: Box) -> Decision:
    """Another box, with the class that was shown on it while it was dragged."""
    shown = item.pending(current)
    if shown and shown.action in ("change", "add"):
        return replace(shown, box=box)
    if item.offered:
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
    """Such as "Suggested: move the box" or "Decided: relabel as cat"."""
    if (outcome := item.pending(decision)) is None:
        return NO_REPAIR if item.lacks_repair else ""
    as_it_is = "leave it out" if item.offered else "leave it as it is"
    words = outcome.in_words(item.target.type) if outcome.edits else as_it_is
    return f"{'Decided' if outcome is decision else 'Suggested'}: {words}"
