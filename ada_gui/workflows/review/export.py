"""The dataset with a review's corrections, and the list of what changed."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ada_gui.core.anchors import find_labels
from ada_gui.core.boxes import Box, as_box
from ada_gui.core.dataset import Annotations, Dataset, Id
from ada_gui.core.files import check_writable
from ada_gui.core.progress import Progress, silent
from ada_gui.core.review import Decision, Target
from ada_gui.core.spreadsheet import write_csv
from ada_gui.core.words import count
from ada_gui.formats import write_dataset
from ada_gui.formats.sources import source_files
from ada_gui.workflows.review.decisions import Review, Stale
from ada_gui.workflows.review.subjects import image_of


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


@dataclass(frozen=True)
class Export:
    out: Path
    changes: Sequence[Change]
    changes_path: Path
    stale: Sequence[Stale]
    notes: Sequence[str]
    """What the target format cannot hold."""


def export_review(
    review: Review,
    out: Path,
    format: str | None = None,
    *,
    copy_images: bool = True,
    progress: Progress = silent,
) -> Export:
    """Write the corrected dataset to a new place, and beside it the list of changes."""
    # Beside the export, because inside it a CSV file could be taken for labels.
    changes_path = Path(f"{os.path.abspath(out)}.changes.csv")
    for path in (changes_path,) if out.is_dir() else (out, changes_path):
        check_writable(path, [*source_files(review.dataset), review.path])
    dataset, changes = corrected_dataset(review)
    stale = review.stale
    notes = write_dataset(dataset, out, format, copy_images=copy_images, progress=progress)
    write_csv(changes_path, [_HEADER, *map(_cells, [*changes, *map(_not_applied, stale)])])
    return Export(out, changes, changes_path, stale, notes)


def dataset_root(dataset: Dataset) -> Path:
    """The nearest folder that holds both the labels and the pictures, or else the source."""
    source = dataset.source.resolve()
    pictures = [Path(image.path).resolve().parent for image in dataset.images[:1]]
    candidates = (source, *source.parents[:2])
    return next((each for each in candidates if all(p.is_relative_to(each) for p in pictures)), source)


def free_place(dataset: Dataset, folder: Path | None = None) -> Path:
    """An unused name for an export; by default outside the dataset, so that it is not read as part of it."""
    source = dataset.source.resolve()
    if folder is None:
        beside = dataset_root(dataset).parent
        folder = beside if os.access(beside, os.W_OK) else Path.home()
    names = (f"{source.stem}-corrected{f'-{number}' * (number > 1)}" for number in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def corrected_dataset(review: Review) -> tuple[Dataset, list[Change]]:
    """Rows keep their order, ids and origin; new boxes and new classes go at the end."""
    source = review.dataset
    edits = {target: decision for target, decision in dict(review.decisions).items() if decision.edits}
    dropped = {t.at for t, decision in edits.items() if t.type == "image" and not decision.splits}
    edits = {
        t: d for t, d in edits.items() if t.type in ("image", "class") or image_of(source, t) not in dropped
    }
    dataset = _with_classes(source, [decision.label for decision in edits.values() if decision.label])
    changes: list[Change] = []
    for type_, apply in (
        ("addition", _add_boxes),
        ("annotation", _edit_boxes),
        ("class", _merge_classes),
        ("image", _drop_images),
    ):
        if chosen := {target: edits[target] for target in sorted(t for t in edits if t.type == type_)}:
            dataset, made = apply(dataset, chosen)
            changes += made
    return dataset, sorted(changes, key=lambda change: change.image)


def _fresh_ids(taken: Sequence[Id], wanted: int) -> list[Id]:
    """Numbers past every number in use, as text where all the other ids are text."""
    start = 1 + max((int(each) for each in taken if str(each).isdecimal()), default=0)
    as_text = bool(taken) and all(isinstance(each, str) for each in taken)
    return [str(number) if as_text else number for number in range(start, start + wanted)]


def _with_classes(dataset: Dataset, names: list[str]) -> Dataset:
    new = sorted(set(names) - set(dataset.classes))
    ids = _fresh_ids(dataset.class_ids, len(new))
    return replace(dataset, classes=(*dataset.classes, *new), class_ids=(*dataset.class_ids, *ids))


def _add_boxes(dataset: Dataset, edits: dict[Target, Decision]) -> tuple[Dataset, list[Change]]:
    old, ids = dataset.annotations, _fresh_ids(dataset.annotations.ids.tolist(), len(edits))
    names = [decision.label or "" for decision in edits.values()]
    boxes = np.array([decision.box for decision in edits.values()])
    new = Annotations.of([target.at for target in edits], find_labels(dataset.classes, names), boxes)
    new = replace(new, ids=np.array(ids, old.ids.dtype if len(old) else None))
    joined = (np.concatenate([getattr(old, each.name), getattr(new, each.name)]) for each in fields(old))
    changes = [
        Change(
            "added", dataset.images[target.at].name, new_id, "", name, None, decision.box, decision.finding
        )
        for (target, decision), new_id, name in zip(edits.items(), ids, names, strict=True)
    ]
    return replace(dataset, annotations=Annotations(*joined)), changes


def _edit_boxes(dataset: Dataset, edits: dict[Target, Decision]) -> tuple[Dataset, list[Change]]:
    old, ids = dataset.annotations, dataset.annotations.ids.tolist()
    boxes, labels, kept = old.boxes.copy(), old.label.copy(), np.ones(len(old), bool)
    new_labels = find_labels(dataset.classes, (decision.label or "" for decision in edits.values()))
    changes = []
    for (target, decision), label in zip(edits.items(), new_labels.tolist(), strict=True):
        row = target.at
        kept[row] = decision.action != "delete"
        if decision.box:
            boxes[row] = decision.box
        if decision.label:
            labels[row] = label
        verbs = ["moved"] * bool(decision.box) + ["relabelled"] * bool(decision.label)
        changes.append(
            Change(
                " and ".join(verbs) if kept[row] else "deleted",
                dataset.images[old.image[row]].name,
                ids[row],
                dataset.classes[old.label[row]],
                dataset.classes[labels[row]] if kept[row] else "",
                as_box(old.boxes[row]),
                as_box(boxes[row]) if kept[row] else None,
                decision.finding,
            )
        )
    return replace(dataset, annotations=replace(old, boxes=boxes, label=labels).take(kept)), changes


def _merge_classes(dataset: Dataset, edits: dict[Target, Decision]) -> tuple[Dataset, list[Change]]:
    """An emptied class stays in the list, so that no other class's number shifts."""
    old, merged, changes = dataset.annotations, np.arange(len(dataset.classes)), []
    for target, decision in edits.items():
        name, into = dataset.classes[target.at], decision.label or ""
        merged[target.at] = dataset.classes.index(into)
        note = count(int((old.label == target.at).sum()), "box")
        changes.append(
            Change("class merged", old_class=name, new_class=into, finding=decision.finding, note=note)
        )
    return replace(dataset, annotations=replace(old, label=merged[old.label])), changes


def _drop_images(dataset: Dataset, edits: dict[Target, Decision]) -> tuple[Dataset, list[Change]]:
    splits = {
        name: members[~np.isin(members, [t.at for t, decision in edits.items() if name in decision.splits])]
        for name, members in dataset.splits.items()
    }
    changes = [
        Change(
            "image left a split" if decision.splits else "image dropped",
            dataset.images[target.at].name,
            finding=decision.finding,
            note=f"identical to {decision.twin.name}" if decision.twin else ", ".join(decision.splits),
        )
        for target, decision in edits.items()
    ]
    dropped = [target.at for target, decision in edits.items() if not decision.splits]
    return replace(dataset, splits=splits).subset(np.delete(np.arange(len(dataset.images)), dropped)), changes


def _not_applied(stale: Stale) -> Change:
    subject, decision = stale.subject, stale.decision
    image = subject.image.name if subject.image else ""
    note = f"{decision.in_words(subject.type)}: {stale.reason}"
    return Change(
        "not applied",
        image,
        "",
        subject.label,
        decision.label or "",
        subject.box,
        decision.box,
        decision.finding,
        note,
    )


_HEADER = [
    *("change", "image", "annotation_id", "old_class", "new_class"),
    *(f"{when}_{side}" for when in ("old", "new") for side in ("x1", "y1", "x2", "y2")),
    *("finding", "note"),
]


def _cells(change: Change) -> list[object]:
    sides = (
        [round(side, 2) for side in box] if box else [""] * 4 for box in (change.old_box, change.new_box)
    )
    return [*change[:5], *next(sides), *next(sides), change.finding, change.note]
