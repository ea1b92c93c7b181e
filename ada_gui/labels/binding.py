"""Between the source's rows and the journal's subjects: what to store, and what it means when read back."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import as_box, as_boxes
from ada_gui.core.cache import file_digest
from ada_gui.core.dataset import Dataset
from ada_gui.labels.decisions import Decision
from ada_gui.labels.identity import (
    ImageAnchor,
    LabelledBoxes,
    copy_numbers,
    count_equal,
    count_overlapping,
    find_anchors,
    find_labels,
    find_rows,
    fingerprint,
)
from ada_gui.labels.journal import Entry, Subject

_NO_BOX = (0.0, 0.0, 0.0, 0.0)
_NO_EDIT = Decision("keep")
Renamed = dict[str, str | None]


class Fate(NamedTuple):
    """What has become of a stored decision."""

    state: Literal["applies", "done", "stale", "elsewhere"]
    """`done` if the source has it already, and `elsewhere` if its picture is not in this dataset."""
    at: int = -1
    """The row of an annotation, the index of a class, or else that of the image."""
    reason: str = ""


def subjects_of(source: Dataset, rows: Indices) -> list[Subject]:
    annotations = source.annotations
    images = annotations.image[rows].tolist()
    anchors = {image: ImageAnchor.of(source.images[image]) for image in set(images)}
    columns = annotations.label[rows].tolist(), annotations.boxes[rows], copy_numbers(source, rows).tolist()
    return [
        Subject("annotation", anchors[image], source.classes[label], as_box(box), copy)
        for image, label, box, copy in zip(images, *columns, strict=True)
    ]


def with_witnesses(source: Dataset, entries: Sequence[Entry], images: Indices) -> list[Entry]:
    """The entries, with what `fates` will need to know of the source as it is now."""
    before, after = _boxes(source, entries, images, {})
    columns = count_overlapping(source, before).tolist(), count_equal(source, after).tolist()
    return [
        Entry(entry.subject, entry.decision, overlapping, equal, _example(source, entry))
        for entry, overlapping, equal in zip(entries, *columns, strict=True)
    ]


def _reused(decision: Decision) -> list[str]:
    """Names that went to another class, as in a swap. Applying such a change a second time would do harm."""
    return [old for old, _ in decision.renamed if old in decision.classes]


def _example(source: Dataset, entry: Entry) -> Subject | None:
    if entry.subject.image is not None or entry.decision is None or not len(source.annotations):
        return None
    labels = find_labels(source.classes, _reused(entry.decision))
    return subjects_of(source, np.isin(source.annotations.label, labels).argmax(0, keepdims=True))[0]


def _boxes(
    source: Dataset, entries: Sequence[Entry], images: Indices, renamed: Renamed
) -> tuple[LabelledBoxes, LabelledBoxes]:
    """Each entry's box before and after its decision. An addition is where it ended up in both."""
    names, corners = [], []
    for entry in entries:
        subject, decision = entry.example or entry.subject, entry.decision or _NO_EDIT
        name = renamed.get(subject.label, subject.label)
        name_after, box_after = decision.label or name, decision.box or subject.box or _NO_BOX
        added = decision.action == "add"
        names += [name_after if added else name, name_after]
        corners += [box_after if added else subject.box or _NO_BOX, box_after]
    both = LabelledBoxes(images.repeat(2), find_labels(source.classes, names), as_boxes(corners))
    return both.take(slice(0, None, 2)), both.take(slice(1, None, 2))


def _anchors(entries: Sequence[Entry]) -> Iterable[ImageAnchor | None]:
    for entry in entries:
        yield from ((entry.example or entry.subject).image, (entry.decision or _NO_EDIT).twin)


def fates(source: Dataset, entries: Sequence[Entry]) -> tuple[list[Fate], Indices]:
    """Each entry's fate, and the index of its image."""
    index_of = find_anchors(source.images, filter(None, _anchors(entries)))
    absent = {
        anchor: "the image is gone" if index < 0 else anchor.differs_from(source.images[index])
        for anchor, index in index_of.items()
    }
    index_of = {anchor: -1 if absent[anchor] else index for anchor, index in index_of.items()}
    anchors = [(entry.example or entry.subject).image for entry in entries]
    images = np.array([index_of[anchor] if anchor else -1 for anchor in anchors], np.intp)
    copies = np.array([entry.subject.copy for entry in entries], np.intp)
    before, after = _boxes(source, entries, images, {})
    rows = find_rows(source, before, copies)

    found: dict[int, Fate] = {}
    renamed: Renamed = {}
    dropped = set()
    for number, (entry, anchor) in enumerate(zip(entries, anchors, strict=True)):
        if entry.subject.type in ("class", "classes"):
            replaced = absent[anchor] if anchor and absent[anchor] != "the image is gone" else ""
            found[number] = _class_fate(source, entry, rows[number] >= 0, replaced)
            if entry.decision and entry.subject.type == "classes":
                done = found[number].state == "done"
                renamed = {
                    old: new for old, new in entry.decision.renamed if done or old not in source.classes
                }
        elif entry.subject.type == "image" and entry.decision:
            twin = index_of[entry.decision.twin] if entry.decision.twin else None
            found[number] = _image_fate(source, entry.decision, int(images[number]), twin)
            if entry.decision.edits and anchor and absent[anchor] == "the image is gone":
                dropped.add(anchor)

    if renamed:  # The source has taken the new names, and older entries speak of the old ones.
        anew = _boxes(source, entries, images, renamed)
        lost = (rows < 0) & (count_equal(source, after) == 0)
        before, after = (
            old._replace(label=np.where(lost, new.label, old.label))
            for old, new in zip((before, after), anew, strict=True)
        )
        rows = find_rows(source, before, copies)
    for number, fate in enumerate(_box_fates(source, entries, before, after, rows)):
        entry, anchor = entries[number], anchors[number]
        if anchor and entry.subject.image and absent[anchor]:
            found[number] = Fate("done") if anchor in dropped else Fate("elsewhere", reason=absent[anchor])
        elif fate.state == "stale" and renamed.get(entry.subject.label, "") is None:
            found.setdefault(number, Fate("done"))
        else:
            found.setdefault(number, fate)
    return [found[number] for number in range(len(entries))], images


def _box_fates(
    source: Dataset, entries: Sequence[Entry], before: LabelledBoxes, after: LabelledBoxes, rows: Indices
) -> Iterable[Fate]:
    actions = np.array([(entry.decision or _NO_EDIT).action for entry in entries], str)
    equal = np.array([entry.equal for entry in entries], np.intp)
    # An edit is done once the source has one more box like its outcome, or has that and not its subject.
    outcomes = find_rows(source, after, np.where((rows < 0) & (actions == "change"), 0, equal))
    outcomes[~np.isin(actions, ("change", "add")) | ((outcomes == rows) & (actions == "change"))] = -1
    saved = outcomes[outcomes >= 0]
    rows = np.where(np.isin(rows, saved), -1, rows)
    columns = (
        rows,
        outcomes,
        before.image,
        count_overlapping(source, before, saved),
        count_equal(source, before),
    )
    for entry, action, *numbers in zip(entries, actions, *(each.tolist() for each in columns), strict=True):
        row, outcome, image, overlapping, copies = numbers
        fewer = action == "delete" and overlapping < entry.overlapping
        if outcome >= 0 or (fewer and (row < 0 or copies < entry.equal)):
            yield Fate("done")
        elif action == "add" and overlapping > entry.overlapping:
            yield Fate("stale", reason="the labels now have a box there")
        elif entry.subject.type != "annotation":
            yield Fate("applies", image)
        elif row < 0:
            yield Fate("stale", reason="the box was moved, relabelled or removed in the labels")
        elif fewer:
            yield Fate("stale", reason="a box that it duplicated is gone")
        else:
            yield Fate("applies", row)


def _class_fate(source: Dataset, entry: Entry, example_stands: bool, replaced: str) -> Fate:
    decision = entry.decision or _NO_EDIT
    if replaced:
        return Fate("elsewhere", reason=replaced)
    if entry.subject.type == "class":
        label = int(find_labels(source.classes, [entry.subject.label])[0])
        has_boxes = label >= 0 and (source.annotations.label == label).any()
        return Fate("applies", label) if has_boxes else Fate("done")
    reused = set(_reused(decision)) & set(source.classes)
    if reused and entry.example and entry.example.label in reused:
        if example_stands:
            return Fate("applies", 0)
        if set(source.classes) - set(decision.classes):
            return Fate("stale", reason="the classes' boxes have changed")
        return Fate("done")
    return Fate("done") if decision.edits and source.classes == decision.classes else Fate("applies", 0)


def _image_fate(source: Dataset, decision: Decision, image: int, twin: int | None) -> Fate:
    if image < 0:
        return Fate("done")
    if twin in (-1, image):
        return Fate("stale", reason="the identical image that was to stay is gone")
    # Format 1 has no fingerprints to show that these are still the pictures that were compared.
    if twin is not None and decision.twin and not decision.twin.fingerprint:
        paths = source.images[image].path, source.images[twin].path
        if all(map(fingerprint, paths)) and file_digest(paths[0]) != file_digest(paths[1]):
            return Fate("stale", reason="the two pictures are no longer identical")
    if decision.splits:
        listed = {name for name, members in source.splits.items() if image in members}
        if not listed & set(decision.splits):
            return Fate("done")
        if not set(decision.splits) < listed:
            return Fate("stale", reason="the image's splits have changed")
    return Fate("applies", image)
