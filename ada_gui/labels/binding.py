"""Whether a stored decision still applies to the source, is done or is stale, and what it takes to tell."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import as_boxes
from ada_gui.core.cache import file_digest
from ada_gui.core.dataset import Dataset
from ada_gui.core.names import find_labels
from ada_gui.core.splits import splits_by_image
from ada_gui.labels.decisions import Decision
from ada_gui.labels.identity import (
    ImageAnchor,
    LabelledBoxes,
    count_equal,
    count_overlapping,
    find_anchors,
    find_rows,
    fingerprint,
    labels_digest,
)
from ada_gui.labels.journal import Entry, Subject

_NO_BOX = (0.0, 0.0, 0.0, 0.0)
_NO_EDIT = Decision("keep")
_WITNESSES = 16
_GONE = "the image is gone"
Renamed = dict[str, str | None]


class Fate(NamedTuple):
    """What has become of a stored decision."""

    state: Literal["applies", "done", "stale", "elsewhere"]
    """`done` if the source has it already, and `elsewhere` if its picture is not in this dataset."""
    at: int = -1
    """The row of an annotation, the index of a class, or else that of the image."""
    reason: str = ""


@dataclass(frozen=True)
class Stale:
    """A decision that no longer applies. It stays in the file, in case the labels change back."""

    subject: Subject
    decision: Decision
    reason: str

    def __str__(self) -> str:
        subject = self.subject
        box = f"box at {', '.join(f'{side:.0f}' for side in subject.box)}" if subject.box else ""
        what = " ".join(filter(None, (subject.label, box)))
        where = ", ".join(filter(None, (subject.image.name if subject.image else "", what))) or "The dataset"
        return f"{where}: “{self.decision.in_words(subject.type)}” no longer applies, because {self.reason}."


def with_witnesses(source: Dataset, entries: Sequence[Entry], images: Indices) -> list[Entry]:
    """The entries, with what `fates` will need to know of the source as it is now."""
    before, after = _boxes(source, entries, images, {})
    digest_of = cache(partial(labels_digest, source))
    columns = count_overlapping(source, before).tolist(), count_equal(source, after).tolist(), images.tolist()
    return [
        Entry(entry.subject, entry.decision, overlapping, equal, _witnesses(source, entry), digest_of(image))
        for entry, overlapping, equal, image in zip(entries, *columns, strict=True)
    ]


def _reused(decision: Decision) -> list[str]:
    """Names that went to another class, as in a swap. Applying such a change a second time would do harm."""
    return [old for old, _ in decision.renamed if old in decision.classes]


def _witnesses(source: Dataset, entry: Entry) -> tuple[tuple[ImageAnchor, int], ...]:
    if entry.subject.image is not None or entry.decision is None:
        return ()
    annotations, labels = source.annotations, find_labels(source.classes, _reused(entry.decision))
    images = (
        annotations.image[np.isin(annotations.label, labels)]
        if labels.max(initial=-1) >= 0
        else annotations.image
    )
    spread = np.unique(images[np.linspace(0, len(images) - 1, min(len(images), _WITNESSES), dtype=int)])
    return tuple((ImageAnchor.of(source.images[i]), labels_digest(source, i)) for i in spread.tolist())


def _boxes(
    source: Dataset, entries: Sequence[Entry], images: Indices, renamed: Renamed
) -> tuple[LabelledBoxes, LabelledBoxes]:
    """Each entry's box before and after its decision. An addition is where it ended up in both."""
    names, corners = [], []
    for entry in entries:
        subject, decision = entry.subject, entry.decision or _NO_EDIT
        name = renamed.get(subject.label, subject.label)
        name_after, box_after = decision.label or name, decision.box or subject.box or _NO_BOX
        added = decision.action == "add"
        names += [name_after if added else name, name_after]
        corners += [box_after if added else subject.box or _NO_BOX, box_after]
    both = LabelledBoxes(images.repeat(2), find_labels(source.classes, names), as_boxes(corners))
    return both.take(slice(0, None, 2)), both.take(slice(1, None, 2))


def _copy_numbers(entries: Sequence[Entry]) -> Indices:
    return np.array([entry.subject.copy for entry in entries], np.intp)


def _anchors(entries: Sequence[Entry]) -> Iterable[ImageAnchor | None]:
    for entry in entries:
        yield from (entry.subject.image, (entry.decision or _NO_EDIT).twin)
        yield from (anchor for anchor, _ in entry.witnesses)


def fates(source: Dataset, entries: Sequence[Entry]) -> tuple[list[Fate], Indices]:
    """Each entry's fate, and the index of its image."""
    index_of = find_anchors(source.images, filter(None, _anchors(entries)))
    absent = {
        a: _GONE if index < 0 else a.differs_from(source.images[index]) for a, index in index_of.items()
    }
    index_of = {anchor: -1 if absent[anchor] else index for anchor, index in index_of.items()}
    anchors = [entry.subject.image for entry in entries]
    images = np.array([index_of[anchor] if anchor else -1 for anchor in anchors], np.intp)
    digest_of = cache(partial(labels_digest, source))
    homes = cache(partial(splits_by_image, source.splits, len(source.images)))
    dropped = {
        e.subject.image for e in entries if e.subject.type == "image" and (e.decision or _NO_EDIT).edits
    }

    def plain_fate(entry: Entry, image: int, row: int) -> Fate | None:
        """None for a box on a picture whose labels have changed: its fate depends on its neighbours'."""
        anchor, decision = entry.subject.image, entry.decision or _NO_EDIT
        if anchor and absent[anchor]:
            taken_out = anchor in dropped and absent[anchor] == _GONE
            return Fate("done") if taken_out else Fate("elsewhere", reason=absent[anchor])
        if entry.subject.type == "image":  # Even once saved: it may have lost only its label file.
            return _image_fate(source, decision, image, index_of[decision.twin] if decision.twin else None)
        if entry.subject.type == "split":
            there = decision.edits and set(homes()[image]) == set(decision.splits)
            return Fate("done") if there else Fate("applies", image)
        if entry.subject.type == "state":
            agrees = source.done[image] == (decision.action == "finish") and not decision.classes
            return Fate("done") if agrees and decision.edits else Fate("applies", image)
        unchanged = entry.seen == digest_of(image)
        if entry.saved and not unchanged and entry.subject.type != "search":
            return Fate("done")
        if unchanged and entry.subject.type == "annotation" and row >= 0:
            return Fate("applies", row)
        if anchor:
            return Fate("applies", image) if unchanged and entry.subject.type == "addition" else None
        replaced = [absent[each] for each, _ in entry.witnesses if absent[each] != _GONE]
        if replaced and all(replaced):
            return Fate("elsewhere", reason=replaced[0])
        if entry.subject.type == "search" or (unchanged and entry.subject.type == "classes"):
            return Fate("applies", 0)
        same = [digest_of(index_of[each]) == then for each, then in entry.witnesses if not absent[each]]
        return _class_fate(source, entry, 2 * sum(same) > len(same))

    rows = find_rows(source, _boxes(source, entries, images, {})[0], _copy_numbers(entries))
    found = list(map(plain_fate, entries, images.tolist(), rows.tolist()))
    renamed: Renamed = {}
    for entry, fate in zip(entries, found, strict=True):
        if fate and entry.decision and entry.subject.type == "classes":
            pairs, boxes_of = entry.decision.renamed, source.class_counts()
            renamed = {old: new for old, new in pairs if fate.state == "done" or not boxes_of.get(old)}
    boxes = [number for number, fate in enumerate(found) if fate is None]
    box_fates = _box_fates(source, [entries[number] for number in boxes], images[boxes], renamed)
    return [fate or next(box_fates) for fate in found], images


def _box_fates(
    source: Dataset, entries: Sequence[Entry], images: Indices, renamed: Renamed
) -> Iterator[Fate]:
    """Whether the source has a decision already, as when an export was copied over it, shows in its boxes."""
    copy = _copy_numbers(entries)
    before, after = _boxes(source, entries, images, {})
    if renamed:  # The source has taken the new names, and older entries speak of the old ones.
        lost = (find_rows(source, before, copy) < 0) & (count_equal(source, after) == 0)
        before, after = (
            old._replace(label=np.where(lost, new.label, old.label))
            for old, new in zip((before, after), _boxes(source, entries, images, renamed), strict=True)
        )
    rows = find_rows(source, before, copy)
    actions = np.array([(entry.decision or _NO_EDIT).action for entry in entries], str)
    equal = np.array([entry.equal for entry in entries], np.intp)
    # An edit is done once the source has one more box like its outcome, or has that and not its subject.
    outcomes = find_rows(source, after, np.where((rows < 0) & (actions == "change"), 0, equal))
    outcomes[~np.isin(actions, ("change", "add")) | ((outcomes == rows) & (actions == "change"))] = -1
    changed = np.flatnonzero((actions == "change") & (rows >= 0))
    now = LabelledBoxes.of(source, rows[changed])
    idle = changed[
        (now.label == after.label[changed]) & (abs(now.boxes - after.boxes[changed]) < 0.01).all(1)
    ]
    outcomes[idle] = rows[idle]
    saved = outcomes[outcomes >= 0]
    rows = np.where(np.isin(rows, saved), -1, rows)
    counts = count_overlapping(source, before, saved), count_equal(source, before)
    columns = (column.tolist() for column in (actions, rows, outcomes, images, *counts))
    for entry, action, row, outcome, image, overlapping, copies in zip(entries, *columns, strict=True):
        fewer = action == "delete" and overlapping < entry.overlapping
        if outcome >= 0 or (fewer and (row < 0 or copies < entry.equal)):
            yield Fate("done")
        elif action == "add" and overlapping > entry.overlapping:
            yield Fate("stale", reason="the labels now have a box there")
        elif entry.subject.type != "annotation":
            yield Fate("applies", image)
        elif row < 0 and renamed.get(entry.subject.label, "") is None:
            yield Fate("done")
        elif row < 0:
            yield Fate("stale", reason="the box was moved, relabelled or removed in the labels")
        elif fewer:
            yield Fate("stale", reason="a box that it duplicated is gone")
        else:
            yield Fate("applies", row)


def _class_fate(source: Dataset, entry: Entry, labels_unchanged: bool) -> Fate:
    decision = entry.decision or _NO_EDIT
    if entry.subject.type == "class":
        label = int(find_labels(source.classes, [entry.subject.label])[0])
        has_boxes = label >= 0 and (source.annotations.label == label).any()
        return Fate("applies", label) if has_boxes else Fate("done")
    if set(_reused(decision)) & set(source.classes):
        if labels_unchanged or not entry.witnesses:
            return Fate("applies", 0)
        if set(source.classes) - set(decision.classes):
            return Fate("stale", reason="the classes' boxes have changed")
        return Fate("done")
    # Some formats keep the names of classes, and not their order.
    renamed = decision.renamed and set(source.classes) == set(decision.classes)
    done = decision.edits and (renamed or source.classes == decision.classes)
    return Fate("done") if done else Fate("applies", 0)


def _image_fate(source: Dataset, decision: Decision, image: int, twin: int | None) -> Fate:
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
