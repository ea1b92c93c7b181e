"""The working labels as they are written out, and the list of how they differ from the source."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ada_gui.core.boxes import Box, as_box
from ada_gui.core.dataset import Dataset, Id
from ada_gui.core.words import count
from ada_gui.labels.decisions import CLASS_LIST, Target
from ada_gui.labels.review import Review
from ada_gui.labels.working import fresh_ids


class Change(NamedTuple):
    """One line of the list of changes."""

    change: str
    image: str = ""
    annotation: Id = ""
    old_class: str = ""
    new_class: str = ""
    old_box: Box | None = None
    new_box: Box | None = None
    finding: str = ""
    note: str = ""


def corrected_dataset(review: Review) -> tuple[Dataset, list[Change]]:
    """Rows keep their order, ids and origin. New boxes go at the end, whatever order they were drawn in."""
    working = review.working
    rows, first = (
        working.annotations,
        int(np.searchsorted(working.annotations.keys, review.targets.first_new_key)),
    )
    order = np.lexsort((*rows.boxes[first:].T[::-1], rows.label[first:], rows.image[first:])) + first
    order = np.append(np.arange(first), order)
    if first < len(rows):
        ids = rows.ids.copy()
        ids[first:] = fresh_ids(review.dataset.annotations.ids, len(rows) - first)
        working = replace(working, annotations=replace(rows.take(order), ids=ids))
    added = _added(review, working, rows.keys[order[first:]].tolist())
    changes = [*class_changes(review), *added, *_edited(review), *_image_changes(review)]
    return working, sorted(changes, key=lambda change: change.image)


def changes_in_words(changes: Iterable[Change]) -> str:
    """`3 boxes moved, 1 class renamed`."""
    parts = []
    for change, number in Counter(each.change for each in changes).most_common():
        noun, _, verb = (
            change.partition(" ") if change.startswith(("class", "image")) else ("box", "", change)
        )
        parts.append(f"{count(number, noun)} {verb}")
    return ", ".join(parts) or "Nothing has been corrected yet"


def _added(review: Review, dataset: Dataset, keys: list[int]) -> Iterator[Change]:
    rows, ids = dataset.annotations, dataset.annotations.ids.tolist()
    for row, key in enumerate(keys, len(rows) - len(keys)):
        image, name = dataset.images[rows.image[row]].name, dataset.classes[rows.label[row]]
        finding = review.decisions[Target("box", key)].finding
        yield Change("added", image, ids[row], "", name, None, as_box(rows.boxes[row]), finding)


def _edited(review: Review) -> Iterator[Change]:
    source, working, pictures = review.dataset, review.working, set(review.pictures.tolist())
    rows, ids = source.annotations, source.annotations.ids.tolist()
    for target, decision in sorted(review.decisions.items(), key=lambda pair: pair[0]):
        row = rows.row_of(target.at) if target.type == "box" and decision.edits else None
        if row is None or rows.image[row] not in pictures:
            continue
        verbs, name, box = ["deleted"], "", None
        if (now := working.annotations.row_of(target.at)) is not None:
            verbs = [verb for verb, did in (("moved", decision.box), ("relabelled", decision.label)) if did]
            name, box = (
                working.classes[working.annotations.label[now]],
                as_box(working.annotations.boxes[now]),
            )
        image, old = source.images[rows.image[row]].name, source.classes[rows.label[row]]
        yield Change(
            " and ".join(verbs), image, ids[row], old, name, as_box(rows.boxes[row]), box, decision.finding
        )


def class_changes(review: Review) -> Iterator[Change]:
    """Classes that are deleted, merged, renamed, added, or at another index, counted from 0 as YOLO does."""
    source, classes = review.dataset, review.class_list
    boxes, index_of = np.bincount(source.annotations.label, minlength=len(source.classes)), review.class_map
    for label, (name, now) in enumerate(zip(source.classes, classes.of_source, strict=True)):
        index, merge = int(index_of[label]), review.decisions.get(Target("class", label))
        if now == name and (index == label or classes.names == source.classes):
            continue
        if now is None:
            change = "deleted"
        elif now == name:
            change = "moved"
        else:
            change = "renamed" if classes.ids[index] == source.class_ids[label] else "merged"
        note = count(int(boxes[label]), "box") + (
            f", index {label} → {index}" if index not in (-1, label) else ""
        )
        finding = merge.finding if merge else ""
        yield Change(f"class {change}", old_class=name, new_class=now or "", finding=finding, note=note)
    for index, (name, class_id) in enumerate(zip(classes.names, classes.ids, strict=True)):
        if class_id not in source.class_ids and CLASS_LIST in review.decisions:
            yield Change("class added", new_class=name, note=f"index {index}")


def _image_changes(review: Review) -> Iterator[Change]:
    for target, decision in review.decisions.items():
        if target.type == "state":
            change = "image done" if decision.action == "finish" else "image not done"
            yield Change(change, review.dataset.images[target.at].name, finding=decision.finding)
        elif target.type == "split" and decision.edits:
            name = review.dataset.images[target.at].name
            yield Change("image moved to another split", name, note=", ".join(decision.splits))
        elif target.type == "image" and decision.edits:
            yield Change(
                "image left a split" if decision.splits else "image dropped",
                review.dataset.images[target.at].name,
                finding=decision.finding,
                note=f"identical to {decision.twin.name}" if decision.twin else ", ".join(decision.splits),
            )
