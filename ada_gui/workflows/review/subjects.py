"""From a target in the open dataset to a subject that can be stored, and back."""

from collections.abc import Mapping, Sequence

import numpy as np

from ada_gui.core.anchors import (
    ImageAnchor,
    Marks,
    copy_numbers,
    count_rivals,
    find_images,
    find_labels,
    find_rows,
)
from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import as_box, as_boxes
from ada_gui.core.dataset import Dataset
from ada_gui.core.review import Decision, Entry, Subject, Target

_NO_BOX = (0.0, 0.0, 0.0, 0.0)


def entries_for(
    dataset: Dataset, changes: Mapping[Target, Decision | None], known: Mapping[Target, Subject]
) -> list[Entry]:
    """The changes as they are stored. A target with a `known` subject keeps it, so that the new word wins."""
    annotations = dataset.annotations
    rows = np.array([target.at for target in changes if target.type == "annotation"], np.intp)
    copies = dict(zip(rows.tolist(), copy_numbers(dataset, rows).tolist(), strict=True))
    images = np.array([image_of(dataset, target) for target in changes], np.intp)

    def subject_of(target: Target, image: int) -> Subject:
        if target.type == "class":
            return Subject("class", label=dataset.classes[target.at])
        anchor = ImageAnchor.of(dataset.images[image])
        if target.type != "annotation":
            return Subject(target.type, anchor, target.label, target.box)
        name, box = dataset.classes[annotations.label[target.at]], as_box(annotations.boxes[target.at])
        return Subject("annotation", anchor, name, box, copies[target.at])

    entries = [
        Entry(known.get(target) or subject_of(target, image), decision)
        for (target, decision), image in zip(changes.items(), images.tolist(), strict=True)
    ]
    rivals = _rivals(dataset, entries, images).tolist()
    return [Entry(entry.subject, entry.decision, count) for entry, count in zip(entries, rivals, strict=True)]


def image_of(dataset: Dataset, target: Target) -> int:
    """-1 for a class."""
    if target.type == "annotation":
        return int(dataset.annotations.image[target.at])
    return -1 if target.type == "class" else target.at


def _marks(dataset: Dataset, things: Sequence[Subject | Decision], images: Indices) -> Marks:
    labels = find_labels(dataset.classes, (thing.label or "" for thing in things))
    return Marks(images, labels, as_boxes([thing.box or _NO_BOX for thing in things]))


def _rivals(dataset: Dataset, entries: Sequence[Entry], images: Indices) -> Indices:
    added = [e.decision if e.decision and e.decision.action == "add" else e.subject for e in entries]
    return count_rivals(dataset, _marks(dataset, added, images))


def find_targets(dataset: Dataset, entries: Sequence[Entry]) -> list[Target | str]:
    """For each entry, its target in this dataset, or the reason why its decision no longer applies."""
    subjects = [entry.subject for entry in entries]
    twins = [entry.decision.twin for entry in entries if entry.decision]
    anchors = list({anchor for anchor in [*(subject.image for subject in subjects), *twins] if anchor})
    index_of = _find_each(dataset, anchors)
    images = np.array([index_of[subject.image] if subject.image else -1 for subject in subjects], np.intp)
    marks = _marks(dataset, subjects, images)
    rows = find_rows(dataset, marks, np.array([subject.copy for subject in subjects], np.intp))

    def find(entry: Entry, image: int, label: int, row: int, rivals: int) -> Target | str:
        subject, decision = entry.subject, entry.decision or Decision("keep")
        if subject.image is None or subject.type == "class":
            return Target("class", label) if label >= 0 else "the class is gone"
        if image < 0:
            return "the image is gone"
        now = dataset.images[image]
        if (now.width, now.height) != (subject.image.width, subject.image.height):
            return f"the image is now {now.width} × {now.height} pixels"
        if subject.type == "image":
            if decision.twin and index_of[decision.twin] in (-1, image):
                return "the identical image that was to stay is gone"
            listed = [
                name for name, members in dataset.splits.items() if decision.splits and image in members
            ]
            if decision.splits and not set(decision.splits) < set(listed):
                return "the image's splits have changed"
            return Target("image", image)
        if subject.type == "addition":
            if decision.edits and rivals > entry.rivals:
                return "the labels now have a box there"
            return Target("addition", image, subject.label, subject.box)
        if row < 0:
            return "the box was moved, relabelled or removed in the labels"
        if decision.action == "delete" and rivals < entry.rivals:
            return "a box that it duplicated is gone"
        return Target("annotation", row)

    columns = (images, marks.label, rows, _rivals(dataset, entries, images))
    return list(map(find, entries, *(column.tolist() for column in columns)))


def _find_each(dataset: Dataset, anchors: list[ImageAnchor]) -> dict[ImageAnchor, int]:
    """One image can have several anchors: decisions made before and after its id changed."""
    by_name: dict[str, list[ImageAnchor]] = {}
    for anchor in anchors:
        by_name.setdefault(anchor.name, []).append(anchor)
    found: dict[ImageAnchor, int] = {}
    for turn in range(max(map(len, by_name.values()), default=0)):
        batch = [namesakes[turn] for namesakes in by_name.values() if turn < len(namesakes)]
        found.update(zip(batch, find_images(dataset.images, batch).tolist(), strict=True))
    return found
