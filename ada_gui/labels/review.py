"""A review: decisions over an untouched source, saved as they are made, and the labels that they give."""

import copy
import time
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import Box, as_box
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.names import find_labels
from ada_gui.labels.binding import Stale, fates, with_witnesses
from ada_gui.labels.decisions import CLASS_LIST, Changes, Decision, LabelledBox, Rater, Target
from ada_gui.labels.identity import labels_digest
from ada_gui.labels.journal import Entry, JournalHeader, Subject, read_entries, read_header, write_journal
from ada_gui.labels.raters import share_of
from ada_gui.labels.states import guessed_states
from ada_gui.labels.store import Journal, StoredJournals
from ada_gui.labels.targets import NewBox, Targets
from ada_gui.labels.working import WorkingClasses, WorkingLabels

Plan = Mapping[Target, Entry]
"""Changes, ready to be stored."""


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
        self.targets = Targets(self.dataset, int(dataset.annotations.keys.max(initial=-1)) + 1)
        self._journal = Journal(Path(path), self._header) if isinstance(path, Path | str) else path
        self.path = self._journal.path if self._journal else None
        self._clear()
        self.refresh()
        self.saved_elsewhere = 0.0
        """When another window last saved to the source, if it has since this review was opened."""

    def _clear(self) -> None:
        self.decisions: dict[Target, Decision] = {}
        self.corrections = 0
        """How many of the decisions change a box, a picture or the classes."""
        self.marks = 0
        """How many say only how far the pictures are labelled."""
        self._entries: dict[Subject, Entry] = {}
        """The last word on each subject, whether or not it applies."""
        self._subjects: dict[Target, Subject] = {}
        self._stale: dict[Subject, Stale] = {}
        self._done: dict[Subject, int] = {}
        """Each with its image; -1 for classes, and for images that are gone."""
        self._unsaved: dict[Subject, Entry] = {}
        self._forget("_columns", "working", "class_list")

    @property
    def stale(self) -> list[Stale]:
        return list(self._stale.values())

    @property
    def done(self) -> int:
        """How many corrections the source has already."""
        return len(self._done)

    @property
    def saved_pictures(self) -> list[int]:
        """The images on which it has some."""
        return list(set(self._done.values()))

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
        return self._columns.dataset(self.class_list) if self.corrections or self.marks else self.dataset

    @cached_property
    def class_list(self) -> WorkingClasses:
        return self._columns.class_list() if self.corrections else WorkingClasses.of(self.dataset, {}, ())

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

    def as_read(self, key: int) -> LabelledBox | None:
        """A box as the source has it, but for its class's new name; None for an added one."""
        if (row := self.targets.row(key)) is None:
            return None
        label, box = self.dataset.annotations.label[row], as_box(self.dataset.annotations.boxes[row])
        return LabelledBox(self.class_list.of_source[label] or self.dataset.classes[label], box)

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

    def new_key(self, image: int, label: str, box: Box) -> int:
        return self.targets.unused_key(NewBox(image, label, box), self._entries)

    def decide(self, changes: Changes) -> None:
        self.record(self.plan(changes))

    def plan(self, changes: Changes) -> Plan:
        """The slow half of deciding. It alters no decision, so a large one can run on a thread."""
        entries = list(map(Entry, self.targets.subjects(changes), changes.values()))
        images = np.array([self.targets.image_of(target) for target in changes], np.intp)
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
        # A new state or split changes no label, and so leaves it to come back if the save is undone.
        edited = (self.targets.image_of(target) for target in plan if target.type not in ("state", "split"))
        images = set(self._done.values() if CLASS_LIST in plan else edited) - {-1}
        for subject in [subject for subject, image in self._done.items() if image in images]:
            self._unsaved[subject] = self._note(Entry(subject, None, time=now))
        for target, entry in plan.items():
            if (earlier := self._subjects.get(target, entry.subject)) != entry.subject:
                self._unsaved[earlier] = Entry(earlier, None, time=now)
            self._unsaved.pop(entry.subject, None)
            self._unsaved[entry.subject] = stamped = replace(entry, time=now)
            self._hold(target, stamped)
        self.save()

    def note_saving(self, saved: "Review") -> None:
        """Call just before writing that review's edits into the source, so that none is applied twice.

        Each counts as done from when its picture's labels change, and applies again if they are restored.
        """
        now, digest_of = time.time(), cache(partial(labels_digest, self.dataset))
        saving = {(entry.subject, entry.decision) for entry in saved.edits}
        for target, decision in self.decisions.items():
            if ((subject := self._subjects[target]), decision) in saving:
                seen = digest_of(self.targets.image_of(target))
                entry = replace(self._entries[subject], seen=seen, saved=True, time=now)
                self._unsaved[subject] = self._entries[subject] = entry
        self.decide({t: state for t, state in guessed_states(saved).items() if t not in self.decisions})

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
                if entry.saved and own:
                    self.saved_elsewhere = entry.time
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
    def _header(self) -> JournalHeader:
        return JournalHeader(dataset=self.dataset.source.name, rater=self.rater)

    @cached_property
    def _columns(self) -> WorkingLabels:
        columns = WorkingLabels(self.dataset, self.targets.first_new_key)
        for target, decision in self.decisions.items():
            self._apply(columns, target, decision)
        return columns

    def _apply(self, columns: WorkingLabels, target: Target, decision: Decision | None) -> None:
        if target.type == "box":
            columns.set_box(target.at, self.targets.image_of(target), decision)
        else:
            columns.set_wider(target, decision)

    def _forget(self, *cached: str) -> None:
        for name in cached:
            vars(self).pop(name, None)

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
                target = self.targets.target(subject, fate.at)
                if self.decisions.get(target) != decision:
                    changed.append(target)
                self._hold(target, entry)
                continue
            self._note(entry)
            absent = subject.image is not None and image < 0
            if decision is None or (subject in quiet and (absent or fate.state == "elsewhere")):
                continue
            if fate.state == "done":
                if decision.edits and subject.type != "state":
                    self._done[subject] = image
            elif decision.edits or subject.label in ("", *self.dataset.classes):
                self._stale[subject] = Stale(subject, decision, fate.reason)
        return changed

    def _note(self, entry: Entry) -> Entry:
        self._entries[entry.subject] = entry
        self._stale.pop(entry.subject, None)
        self._done.pop(entry.subject, None)
        return entry

    def _hold(self, target: Target, entry: Entry) -> None:
        if (earlier := self._subjects.get(target, entry.subject)) != entry.subject:
            self._note(Entry(earlier, None, time=entry.time))  # As it was known then.
        self._subjects[target] = entry.subject
        self._note(entry)
        old, new = self.decisions.pop(target, None), entry.decision
        if new:
            self.decisions[target] = new
        edited, edits = old is not None and old.edits, new is not None and new.edits
        if edited or edits:
            if target.type in ("state", "search"):
                self.marks += edits - edited
            else:
                self.corrections += edits - edited
            self._forget("working", "class_list")
            if "_columns" in vars(self):
                self._apply(self._columns, target, new)


def open_review(dataset: Dataset, path: Path | None = None, *, rater: Rater | None = None) -> Review:
    """A saved review; without a path, the one that the window keeps for these labels, which may be empty."""
    if path is None:
        return Review(dataset, StoredJournals(dataset, rater), rater)
    return Review(dataset, path, read_header(Path(path)).rater)
