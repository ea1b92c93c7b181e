"""A review: decisions over an untouched source, saved as they are made, and the labels that they give."""

import copy
import itertools
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import Box, as_box
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.names import find_labels
from ada_gui.labels.binding import Fate, fates, subjects_of, with_witnesses
from ada_gui.labels.decisions import CLASS_LIST, Changes, Decision, LabelledBox, Target
from ada_gui.labels.identity import ImageAnchor, labels_digest
from ada_gui.labels.journal import Entry, Header, Subject, read_entries, read_header, write_journal
from ada_gui.labels.raters import Rater, share_of
from ada_gui.labels.store import Journal, StoredJournals
from ada_gui.labels.working import ClassList, WorkingLabels

Plan = Mapping[Target, Entry]
"""Changes, ready to be stored."""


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


class NewBox(NamedTuple):
    """A box that the source lacks, as it was first drawn or offered."""

    image: int
    label: str
    box: Box
    copy: int


class Review:
    """The decisions on a dataset, bound to it as it is now. With a `rater`, to that rater's share.

    Images and classes are counted as in `dataset`, the source. `working` has indices of its own.
    """

    def __init__(
        self, dataset: Dataset, path: Path | Journal | None = None, rater: Rater | None = None
    ) -> None:
        """Without a path, the review starts empty and lives in memory."""
        self.dataset = share_of(dataset, rater) if rater else dataset
        self.rater = rater
        self.first_new_key = int(dataset.annotations.keys.max(initial=-1)) + 1
        self._journal = Journal(Path(path), self._header) if isinstance(path, Path | str) else path
        self.path = self._journal.path if self._journal else None
        self._new_boxes: dict[int, NewBox] = {}
        self._new_keys: dict[NewBox, int] = {}
        self._counter = itertools.count(self.first_new_key)
        self._clear()
        self.refresh()

    def _clear(self) -> None:
        self.decisions: dict[Target, Decision] = {}
        self.corrections = 0
        """How many of the decisions change something."""
        self._entries: dict[Subject, Entry] = {}
        """The last word on each subject, whether or not it applies."""
        self._subjects: dict[Target, Subject] = {}
        self._stale: dict[Subject, Stale] = {}
        self._done: dict[int, set[Subject]] = {}
        """By image; -1 for classes, and for images that are gone."""
        self._unsaved: dict[Subject, Entry] = {}
        self._forget("_columns", "working", "class_list")

    @property
    def stale(self) -> list[Stale]:
        return list(self._stale.values())

    @property
    def done(self) -> int:
        """How many corrections the source has already."""
        return sum(map(len, self._done.values()))

    @property
    def saved_pictures(self) -> list[int]:
        """The images on which it has some."""
        return list(self._done)

    @property
    def copied_from(self) -> str:
        """Where its corrections were made, if all of them were made on a copy of these labels."""
        return self._journal.copied_from if self._journal and self.corrections else ""

    @property
    def unsaved(self) -> int:
        """How many decisions a failed save has left in memory only."""
        return len(self._unsaved)

    @property
    def edits(self) -> list[Entry]:
        """The entries that make the working labels what they are."""
        return [self._entries[self._subjects[t]] for t, decision in self.decisions.items() if decision.edits]

    @cached_property
    def working(self) -> Dataset:
        """The source with the decisions applied."""
        return self._columns.dataset(self.class_list) if self.corrections else self.dataset

    @cached_property
    def class_list(self) -> ClassList:
        return self._columns.class_list() if self.corrections else ClassList.of(self.dataset, {}, ())

    @property
    def class_map(self) -> Indices:
        """For each of the source's classes, its index in the working labels; -1 if it is deleted."""
        return find_labels(self.class_list.names, self.class_list.of_source)

    @property
    def pictures(self) -> Indices:
        """For each image of the working labels, its index in the source."""
        return self._columns.pictures if self.corrections else np.arange(len(self.dataset.images))

    def prepare(self) -> None:
        """Build what the first edit would otherwise have to, and what every workspace asks for."""
        _ = self._columns, self.working.targets
        if self._journal:
            self._journal.prepare()
        for dataset in (self.dataset, self.working) if self.dataset.images else ():
            dataset.rows_of(0)

    def image_of(self, target: Target) -> int:
        """-1 for classes."""
        if target.type != "box":
            return target.at if target.type == "image" else -1
        if target.at >= self.first_new_key:
            return self._new_boxes[target.at].image
        return int(self.dataset.annotations.image[self._row(target.at)])

    def as_read(self, key: int) -> LabelledBox | None:
        """A box as the source has it, but for its class's new name; None for an added one."""
        if key >= self.first_new_key:
            return None
        annotations, row = self.dataset.annotations, self._row(key)
        name = (
            self.class_list.of_source[annotations.label[row]] or self.dataset.classes[annotations.label[row]]
        )
        return LabelledBox(name, as_box(annotations.boxes[row]))

    def as_decided(self, key: int) -> LabelledBox | None:
        decision = self.decisions.get(Target("box", key))
        return decision.applied_to(self.as_read(key)) if decision else self.as_read(key)

    def boxes_on(self, image: int) -> dict[int, LabelledBox]:
        """The working labels of one of the source's images, by key."""
        dataset, rows = self.working, self.working.annotations
        return {
            int(rows.keys[row]): LabelledBox(dataset.classes[rows.label[row]], as_box(rows.boxes[row]))
            for index in np.flatnonzero(self.pictures == image)
            for row in np.flatnonzero(rows.image == index)
        }

    def as_offered(self, key: int) -> NewBox:
        return self._new_boxes[key]

    def key_for(self, image: int, label: str, box: Box, copy: int = 0) -> int:
        """The key of a box that could be added. The same offer always gets the same key."""
        new = NewBox(image, label, box, copy)
        if new not in self._new_keys:
            self._new_boxes[self._new_keys.setdefault(new, next(self._counter))] = new
        return self._new_keys[new]

    def new_key(self, image: int, label: str, box: Box) -> int:
        """A key for another box, even if one was first drawn in the very same place."""
        anchor = ImageAnchor.of(self.dataset.images[image])
        for number in itertools.count():
            stored = Subject("addition", anchor, label, box, number) in self._entries
            if not stored and NewBox(image, label, box, number) not in self._new_keys:
                break
        return self.key_for(image, label, box, number)

    def decide(self, changes: Changes) -> None:
        self.record(self.plan(changes))

    def plan(self, changes: Changes) -> Plan:
        """The slow half of deciding. It alters no decision, so a large one can run on a thread."""
        keys = [t.at for t in changes if t.type == "box" and t.at < self.first_new_key]
        rows = np.array([self._row(key) for key in keys], np.intp)
        subjects = dict(
            zip((Target("box", key) for key in keys), subjects_of(self.dataset, rows), strict=True)
        )
        entries = [
            Entry(subjects.get(target) or self._subject_of(target), decision)
            for target, decision in changes.items()
        ]
        images = np.array([self.image_of(target) for target in changes], np.intp)
        return dict(zip(changes, with_witnesses(self.dataset, entries, images), strict=True))

    def reverse(self, plan: Plan) -> Plan:
        """What would take a plan back, once it has been recorded."""
        return {
            target: self._entries[self._subjects[target]]
            if target in self.decisions
            else Entry(entry.subject, None)
            for target, entry in plan.items()
        }

    def record(self, plan: Plan) -> None:
        """Take these decisions and save them. If saving fails they stand, and go out with the next save."""
        now = time.time()
        # What the source has already must not apply anew when a later edit of the same picture is saved.
        images = {self.image_of(target) for target in plan} if self._done else set()
        for image in (set(self._done) if CLASS_LIST in plan else images) - {-1}:
            for subject in self._done.pop(image, ()):
                self._unsaved[subject] = self._entries[subject] = Entry(subject, None, time=now)
        for target, entry in plan.items():
            if (earlier := self._subjects.get(target, entry.subject)) != entry.subject:
                self._unsaved[earlier] = Entry(earlier, None, time=now)
            self._unsaved.pop(entry.subject, None)
            self._unsaved[entry.subject] = stamped = replace(entry, time=now)
            self._hold(target, stamped)
        self.save()

    def note_saving(self, edits: Iterable[Entry]) -> None:
        """Call just before writing these edits into the source, so that they are never applied on top.

        Each counts as done from when its picture's labels change, and applies again if they are restored.
        """
        now, digest_of = time.time(), cache(partial(labels_digest, self.dataset))
        saving = {(entry.subject, entry.decision) for entry in edits}
        for target, decision in self.decisions.items():
            if ((subject := self._subjects[target]), decision) in saving:
                seen = digest_of(self.image_of(target))
                entry = replace(self._entries[subject], seen=seen, saved=True, time=now)
                self._unsaved[subject] = self._entries[subject] = entry
        self.save()

    def save(self) -> None:
        if self._unsaved and self._journal:
            self._journal.append(list(self._unsaved.values()))
            self._unsaved.clear()

    def save_copy(self, path: Path) -> None:
        """Every decision, stale ones too, without the history."""
        write_journal(path, self._header, [entry for entry in self._entries.values() if entry.decision])

    def refresh(self) -> list[Target]:
        """Take in what other windows have saved since, and return what that changed."""
        news = []
        for entry, own in self._journal.news() if self._journal else ():
            held = self._entries.get(entry.subject)
            if held is None or (held != entry and held.time <= entry.time):
                news.append((entry, own))
        return self._take([entry for entry, _ in news], {entry.subject for entry, own in news if not own})

    def snapshot(self) -> "Review":
        """A copy that later decisions leave alone, and that saves nothing. A thread can read it."""
        _ = self.working, self.class_list
        twin = copy.copy(self)
        for name in ("decisions", "_entries", "_subjects", "_stale", "_done", "_unsaved"):
            setattr(twin, name, copy.copy(getattr(self, name)))
        twin._journal = None
        twin._forget("_columns")
        return twin

    def with_only(self, entries: Iterable[Entry]) -> "Review":
        """The same source and keys under other decisions, in memory."""
        twin = copy.copy(self)
        twin._journal = None
        twin._clear()
        twin._take(list(entries))
        return twin

    def read_other(self, path: Path) -> "Review":
        """The decisions in another file, such as a colleague's."""
        if read_header(path).rater != self.rater:
            raise AdaError(f"{path}: is a review of another rater's labels. Compare the raters as it did.")
        return self.with_only(read_entries(path))

    @property
    def _header(self) -> Header:
        return Header(dataset=self.dataset.source.name, rater=self.rater)

    @cached_property
    def _columns(self) -> WorkingLabels:
        columns = WorkingLabels(self.dataset, self.first_new_key)
        for target, decision in self.decisions.items():
            self._apply(columns, target, decision)
        return columns

    def _apply(self, columns: WorkingLabels, target: Target, decision: Decision | None) -> None:
        if target.type == "box":
            columns.set_box(target.at, self.image_of(target), decision)
        else:
            columns.set_wider(target, decision)

    def _forget(self, *cached: str) -> None:
        for name in cached:
            vars(self).pop(name, None)

    def _row(self, key: int) -> int:
        row = (
            key
            if len(self.dataset.annotations) == self.first_new_key
            else self.dataset.annotations.row_of(key)
        )
        if row is None:
            raise AdaError(f"{self.dataset.source}: has no box with the key {key}.")
        return row

    def _subject_of(self, target: Target) -> Subject:
        if target.type == "box":
            image, label, box, number = self._new_boxes[target.at]
            return Subject("addition", ImageAnchor.of(self.dataset.images[image]), label, box, number)
        if target.type == "image":
            return Subject("image", ImageAnchor.of(self.dataset.images[target.at]))
        return Subject(target.type, label=self.dataset.classes[target.at] if target.type == "class" else "")

    def _target_of(self, subject: Subject, fate: Fate) -> Target:
        if subject.type == "annotation":
            return Target("box", int(self.dataset.annotations.keys[fate.at]))
        if subject.type == "addition":
            assert subject.box is not None
            return Target("box", self.key_for(fate.at, subject.label, subject.box, subject.copy))
        return Target(subject.type, fate.at)

    def _take(self, news: list[Entry], others: Iterable[Subject] = ()) -> list[Target]:
        """`others` come from reviews of other files, whose pictures need not be here."""
        if not news:
            return []
        latest = {entry.subject: entry for entry in sorted(news, key=lambda entry: entry.time)}
        # A withdrawal comes before the decision that took its place under another name in the same step.
        entries = sorted(latest.values(), key=lambda entry: (entry.time, entry.decision is not None))
        changed, quiet = [], set(others)
        found, images = fates(self.dataset, entries)
        for entry, fate, image in zip(entries, found, images.tolist(), strict=True):
            subject, decision = entry.subject, entry.decision
            if fate.state == "applies":
                target = self._target_of(subject, fate)
                if self.decisions.get(target) != decision:
                    changed.append(target)
                self._hold(target, entry)
                continue
            self._entries[subject] = entry
            self._stale.pop(subject, None)
            if decision is None or (
                subject in quiet and (fate.state == "elsewhere" or (subject.image and image < 0))
            ):
                continue
            if fate.state == "done":
                if decision.edits:
                    self._done.setdefault(image if subject.image else -1, set()).add(subject)
            elif decision.edits or subject.label in ("", *self.dataset.classes):
                self._stale[subject] = Stale(subject, decision, fate.reason)
        return changed

    def _hold(self, target: Target, entry: Entry) -> None:
        if (earlier := self._subjects.get(target, entry.subject)) != entry.subject:
            self._entries[earlier] = Entry(earlier, None, time=entry.time)  # As it was known then.
        self._subjects[target] = entry.subject
        self._stale.pop(entry.subject, None)
        self._entries[entry.subject] = entry
        old, new = self.decisions.pop(target, None), entry.decision
        if new:
            self.decisions[target] = new
        if any(edits := [bool(each and each.edits) for each in (old, new)]):
            self.corrections += edits[1] - edits[0]
            self._forget("working", "class_list")
            if "_columns" in vars(self):
                self._apply(self._columns, target, new)


def open_review(dataset: Dataset, path: Path | None = None, *, rater: Rater | None = None) -> Review:
    """A saved review; without a path, the one that the window keeps for these labels, which may be empty."""
    if path is None:
        return Review(dataset, StoredJournals(dataset, rater), rater)
    return Review(dataset, path, read_header(Path(path)).rater)
