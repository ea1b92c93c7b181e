"""What the editor suggests about a box, or about a place that has none."""

from collections.abc import Hashable
from dataclasses import dataclass

from ada_gui.core.boxes import Box
from ada_gui.gui.state import State
from ada_gui.gui.theme import ANNOTATION
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.labels.findings import KIND_NAMES
from ada_gui.workflows.review.items import Item

OFFERED = "offered"
"""The key of a box that another page proposes, such as a detection that found an unlabelled object."""


@dataclass(frozen=True)
class Hint:
    key: Hashable
    title: str
    reason: str
    remedy: str
    """What accepting it does, in words; empty if nothing is suggested."""
    score: float | None
    box: Box
    """Where the box would be."""
    name: str | None
    """The class that it suggests, if any."""
    is_offer: bool
    """It is about a box that the labels do not have."""
    item: Item | None = None
    """The finding behind it. Without one, it is another page's offer."""

    def overlay(self) -> Overlay:
        """White and dashed, which no label is."""
        return Overlay(self.box, ANNOTATION, self.title, dashed=True, key=self.key)


def finding_hints(state: State, image: int) -> list[Hint]:
    """The picture's open findings on boxes. Those on whole pictures and classes are decided in Review."""
    hints = []
    for item in state.edits.findings(image):
        suggestion = item.suggestion
        if item.key is None or item.box is None:
            continue
        if suggestion is None:
            title = f"{KIND_NAMES[item.kind]}?"
            hints.append(Hint(item.key, title, item.reason, "", item.score, item.box, None, False, item))
            continue
        is_offer = item.offered
        title = KIND_NAMES[item.kind]
        if suggestion.label:
            title = f"{title} {suggestion.label}?" if is_offer else f"{item.label} → {suggestion.label}?"
        remedy = suggestion.in_words(item.target.type)
        box = suggestion.box or item.box
        name = suggestion.label
        hints.append(Hint(item.key, title, item.reason, remedy, item.score, box, name, is_offer, item))
    return hints
