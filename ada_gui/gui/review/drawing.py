"""How an item and its decision are drawn, the same in a thumbnail as in the large pictures."""

from ada_gui.core.boxes import Box, hull
from ada_gui.core.words import count
from ada_gui.gui.theme import ANNOTATION, SKY, SUGGESTION, YELLOW
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.tile import Tile
from ada_gui.labels.decisions import Decision
from ada_gui.labels.findings import KIND_NAMES
from ada_gui.workflows.review import Queue
from ada_gui.workflows.review.items import Item
from ada_gui.workflows.review.patterns import Change, PatternSummary

REMOVED = "#f0834a"
"""Always dashed as well, so that it is not told from the suggestion's green by colour alone."""

_BADGES = {
    "keep": ("Kept", SKY),
    "skip": ("Skipped", YELLOW),
    "change": ("Fixed", SUGGESTION),
    "add": ("Added", SUGGESTION),
    "merge": ("Merged", SUGGESTION),
    "delete": ("Deleted", REMOVED),
}


def outcome_overlay(item: Item, outcome: Decision | None, *, labelled: bool = True) -> Overlay | None:
    """The item's box as this decision leaves it."""
    if item.box is None:
        return None
    after = item.after(outcome)
    if after is None:
        label = f"{item.label}: {'deleted' if item.before() else 'not added'}"
        return Overlay(item.box, REMOVED, label if labelled else "", dashed=True)
    return Overlay(
        after.box, ANNOTATION if after == item.before() else SUGGESTION, after.label if labelled else ""
    )


def change_overlays(changes: list[Change], *, labelled: bool = True) -> list[Overlay]:
    """Several boxes as they will be. Those that go lie underneath."""
    gone = [
        Overlay(before.box, REMOVED, width=1, dashed=True)
        for before, after in changes
        if before and not after
    ]
    return gone + [
        Overlay(after.box, ANNOTATION if after == before else SUGGESTION, after.label if labelled else "")
        for before, after in changes
        if after
    ]


def extent(item: Item) -> Box | None:
    """Around the box and its suggestion. Decisions play no part, so an edit does not make the view jump."""
    suggested = item.suggestion.box if item.suggestion else None
    return hull([item.box, suggested]) if item.box and suggested else item.box


def tile_of(queue: Queue, item: Item) -> Tile:
    image, decision = queue.review.dataset.images[item.image], queue.decision(item.target)
    outcome = item.pending(decision)
    before, after, shown = item.before(), item.after(outcome), outcome_overlay(item, outcome, labelled=False)
    overlays = [Overlay(before.box, width=1)] if before and after and before.box != after.box else []
    caption = item.label or image.short_name
    if after and after.label != item.label:
        caption += f" → {after.label}"
    score = "" if item.score is None else f"{item.score:.2f}"
    badge, color = _BADGES[decision.action] if decision else (score, "")
    if item.offered and badge == "Kept":
        badge = "Left out"
    detail = image.short_name if item.kind == "unflagged" else KIND_NAMES[item.kind]
    if item.is_pattern:
        pattern = PatternSummary(queue, queue.position_of(item.target))
        overlays = change_overlays(pattern.changes_on(item.image), labelled=False)
        caption, detail = detail, count(len(pattern.pictures), "picture")
    if item.lacks_repair and outcome is None:
        detail += ", no fix"
    tip = f"{item.reason}\n{image.name}".strip()
    return Tile(image, caption, detail, extent(item), [*overlays, shown] if shown else [], badge, color, tip)
