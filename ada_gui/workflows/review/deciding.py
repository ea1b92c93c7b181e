"""From a verdict on some items to one step of the review. Accepting doubles no box and drops no last copy."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ada_gui.core.boxes import as_box, paired_iou
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.words import count
from ada_gui.labels.decisions import Decision, LabelledBox, Target
from ada_gui.labels.findings import KINDS
from ada_gui.labels.identity import SAME_OBJECT_IOU, find_anchors
from ada_gui.labels.journal import Entry
from ada_gui.labels.review import Plan, Review
from ada_gui.workflows.review.items import Item, Verdict, accept, keep
from ada_gui.workflows.review.queue import Queue

TAKEN = "The suggestion is withdrawn: another box of that class is there now"
_BATCH = 5000


class Planned(NamedTuple):
    plan: Plan
    note: str
    """What was not accepted, and why."""


def plan_verdict(
    queue: Queue, now: Review, items: Iterable[Item], verdict: Verdict, progress: Progress = silent
) -> Planned:
    """`now` is the queue's review, or on a thread a snapshot of it."""
    current = {item: queue.decision(item.target) for item in items}
    outcomes = {item: verdict(item, decision) for item, decision in current.items()}
    notes = []
    if verdict is accept:
        fresh = {item: new for item, new in outcomes.items() if new and new != current[item]}
        taken, last = duplicates(now, fresh), last_copies(now, fresh)
        bare = [item for item, new in outcomes.items() if item.lacks_repair and not (new and new.edits)]
        for item in (*taken, *bare):
            del outcomes[item]
        # An object that has got a box since needs no further thought.
        outcomes |= {item: keep(item, current[item]) for item in taken if item.offered}
        outcomes |= {item: keep(item, current[item]) for item in last}
        if last:
            notes.append(f"Kept, as the other is gone: {count(len(last), 'copy', 'copies')}.")
        if taken:
            notes.append(f"Not applied, as another box is there now: {count(len(taken), 'suggestion')}.")
        if bare:
            notes.append(f"Left as it was, as nothing is suggested: {count(len(bare), 'finding')}.")
    changes = [(item.target, decision) for item, decision in outcomes.items()]
    plan: dict[Target, Entry] = {}
    for start in track(range(0, len(changes), _BATCH), "Deciding", progress):
        plan |= queue.review.plan(queue.judged.from_source(dict(changes[start : start + _BATCH])))
    return Planned(plan, " ".join(notes))


def duplicates(now: Review, outcomes: Mapping[Item, Decision]) -> list[Item]:
    """The items whose outcome would lie on another box of its class. Of two outcomes, the later gives way."""
    by_image: dict[int, dict[Item, LabelledBox | None]] = defaultdict(dict)
    for item, decision in outcomes.items():
        if item.is_box and item.kind in KINDS and decision.edits:
            by_image[item.image][item] = item.after(decision)
    refused = []
    for image, standing in _boxes_on(now, by_image).items():
        waiting = by_image[image]
        # A box that is refused stays where it is, and may then be in the way of one that was let through.
        while clash := _first_clash(standing, waiting):
            refused.append(clash)
            del waiting[clash]
    return refused


def last_copies(now: Review, outcomes: Mapping[Item, Decision]) -> list[Item]:
    """The pictures and boxes that would go as copies, though the one that was to stay has gone since."""
    twins = {item: decision.twin for item, decision in outcomes.items() if decision.twin}
    index_of, present = find_anchors(now.dataset.images, twins.values()), set(now.pictures.tolist())
    last = [item for item, twin in twins.items() if index_of[twin] not in present]
    repeats = [item for item in outcomes if item.kind == "duplicate"]
    standing = _boxes_on(now, {item.image for item in repeats})
    for item in repeats:
        boxes = standing[item.image]
        if (own := boxes.pop(item.target.at, None)) and not _lies_on(own, boxes.values()):
            boxes[item.target.at] = own
            last.append(item)
    return last


def _lies_on(box: LabelledBox, others: Iterable[LabelledBox]) -> bool:
    kin = [other.box for other in others if other.label == box.label]
    return bool(kin) and paired_iou(np.array(box.box), np.array(kin)).max() >= SAME_OBJECT_IOU


def _first_clash(
    standing: Mapping[int, LabelledBox], waiting: Mapping[Item, LabelledBox | None]
) -> Item | None:
    leaving = {item.key for item in waiting}
    placed = [(-1, box) for key, box in standing.items() if key not in leaving]
    for item, new in waiting.items():
        if new is None:
            continue
        # The members of a pattern move as one, and overlap no more than they did.
        if _lies_on(new, (box for pattern, box in placed if not 0 <= pattern == item.pattern)):
            return item
        placed.append((item.pattern, new))
    return None


def _boxes_on(review: Review, images: Iterable[int]) -> dict[int, dict[int, LabelledBox]]:
    """As `Review.boxes_on`, for many pictures in one pass."""
    dataset, pictures, rows = review.working, review.pictures, review.working.annotations
    boxes: dict[int, dict[int, LabelledBox]] = {image: {} for image in images}
    for row in np.flatnonzero(np.isin(pictures, list(boxes))[rows.image] & ~rows.crowd).tolist():
        box = LabelledBox(dataset.classes[rows.label[row]], as_box(rows.boxes[row]))
        boxes[int(pictures[rows.image[row]])][int(rows.keys[row])] = box
    return boxes
