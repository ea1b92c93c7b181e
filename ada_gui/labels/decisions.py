"""What the user can decide, and about what."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from ada_gui.core.boxes import Box
from ada_gui.labels.identity import ImageAnchor

Action = Literal[
    "keep", "skip", "change", "add", "delete", "merge", "arrange", "finish", "reopen", "search", "move"
]
TargetType = Literal["pattern", "box", "image", "class", "classes", "state", "search", "split"]
"""A pattern is only a row of the queue. What is decided on it is recorded for each of its members."""


class Target(NamedTuple):
    """What a decision is about."""

    type: TargetType
    at: int = 0
    """A box's key, or the index of an image or a class in the source. A `state` or `split` is an image's."""


CLASS_LIST = Target("classes")
SEARCH = Target("search")

ORIGINS = DRAWN, ACCEPTED, CORRECTED, IN_BULK = "drawn", "accepted", "corrected", "accepted in bulk"
"""How a new box came to be, as its decision's `finding`. All but the first began as a proposal."""
REJECTED = "rejected"


class Rater(msgspec.Struct, frozen=True):
    """One person's share of a file that several labelled: the annotations whose `field` has this value."""

    field: str
    value: str


class LabelledBox(NamedTuple):
    label: str
    box: Box


class Decision(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """How a target differs from the source. Its classes have their names in the working labels."""

    action: Action
    label: str | None = msgspec.field(default=None, name="class")
    """The class afterwards; None leaves a box's as it is."""
    box: Box | None = None
    """The corners afterwards; None leaves them as they are."""
    splits: tuple[str, ...] = ()
    """An image is deleted only from these splits, if any are named. A moved one is in exactly these."""
    twin: ImageAnchor | None = None
    """The identical image that stays."""
    finding: str = ""
    """The kind of finding that prompted the decision."""
    then: Literal["keep", "skip"] | None = None
    """What was decided when a later audit doubted this edit."""
    classes: tuple[str, ...] = ()
    """For `arrange`: the list of classes. For `search` and `finish`: the late ones that are looked for."""
    renamed: tuple[tuple[str, str | None], ...] = ()
    """For `arrange`: the class that the boxes of an earlier one now have; None if they are deleted."""

    @property
    def edits(self) -> bool:
        return self.action not in ("keep", "skip")

    def applied_to(self, before: LabelledBox | None) -> LabelledBox | None:
        """What the decision makes of a box. None stands for no box."""
        if self.action == "add" and self.label and self.box:
            return LabelledBox(self.label, self.box)
        if self.action == "delete" or before is None:
            return None
        return LabelledBox(self.label or before.label, self.box or before.box)

    def in_words(self, about: str) -> str:
        if self.action == "change":
            parts = (self.box and "move the box", self.label and f"relabel as {self.label}")
            return " and ".join(filter(None, parts))
        if self.action == "delete" and about == "image":
            return f"take it out of {' and '.join(self.splits)}" if self.splits else "drop this copy"
        words = {
            "delete": "delete the box",
            "add": f"add this {self.label} box",
            "merge": f"merge into {self.label}",
            "arrange": "change the classes",
            "finish": "mark it as done",
            "reopen": "mark it as not done",
            "move": f"move it to {' and '.join(self.splits) or 'no split'}",
            "search": "look for a class in every picture",
        }
        return words.get(self.action, self.action)


Changes = Mapping[Target, Decision | None]
"""None withdraws a decision."""


def decision_between(before: LabelledBox | None, after: LabelledBox | None, finding: str = "") -> Decision:
    """The decision that makes one box of the other."""
    if after == before:
        return Decision("keep", finding=finding)
    if after is None:
        return Decision("delete", finding=finding)
    if before is None:
        return Decision("add", after.label, after.box, finding=finding)
    label = None if after.label == before.label else after.label
    return Decision("change", label, None if after.box == before.box else after.box, finding=finding)
