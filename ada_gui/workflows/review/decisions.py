"""A review: a map of decisions over an untouched dataset, saved as they are made."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ada_gui.core.boxes import Box, as_box
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.review import (
    SUFFIX,
    Decision,
    Entry,
    Rater,
    Subject,
    Target,
    append_to_journal,
    new_header,
    read_journal,
    write_journal,
)
from ada_gui.workflows.compare import share_of
from ada_gui.workflows.review.store import stored_path
from ada_gui.workflows.review.subjects import entries_for, find_targets

Changes = Mapping[Target, Decision | None]
"""None withdraws a decision."""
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
        where = ", ".join(filter(None, (subject.image.name if subject.image else "", what)))
        return f"{where}: “{self.decision.in_words(subject.type)}” no longer applies, because {self.reason}."


class Mark(NamedTuple):
    """One box on an image, as it is drawn."""

    target: Target
    label: str
    box: Box


class Review:
    """The decisions in one file, bound to the dataset as it is now. With a `rater`, to that rater's share."""

    def __init__(self, dataset: Dataset, path: Path | None = None, rater: Rater | None = None) -> None:
        """Without a path, the review starts empty and lives in memory."""
        self.dataset = share_of(dataset, rater) if rater else dataset
        self.path = path
        self.rater = rater
        self.decisions: dict[Target, Decision] = {}
        self._entries: dict[Subject, Entry] = {}
        self._subjects: dict[Target, Subject] = {}
        self._stale: dict[Subject, Stale] = {}
        self._additions: defaultdict[int, set[Target]] = defaultdict(set)
        self._unsaved: dict[Subject, Entry] = {}
        if path and path.exists():
            self._bind(read_journal(path)[1].values())

    @property
    def stale(self) -> list[Stale]:
        return list(self._stale.values())

    @property
    def unsaved(self) -> int:
        """How many decisions a failed save has left in memory only."""
        return len(self._unsaved)

    def decide(self, changes: Changes) -> None:
        self.record(self.plan(changes))

    def plan(self, changes: Changes) -> Plan:
        """The slow half of deciding. It alters nothing, so a large one can run on a thread."""
        return dict(zip(changes, entries_for(self.dataset, changes, self._subjects), strict=True))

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
        for target, entry in plan.items():
            self._hold(target, entry)
            self._unsaved[entry.subject] = entry
        self.save()

    def save(self) -> None:
        if not self._unsaved or self.path is None:
            return
        if self.path.exists():
            append_to_journal(self.path, list(self._unsaved.values()))
        else:
            self.save_copy(self.path)
        self._unsaved.clear()

    def save_copy(self, path: Path) -> None:
        """Every decision, stale ones too, without the history."""
        write_journal(path, new_header(self.dataset.source, self.rater), self._entries)

    def read_other(self, path: Path) -> tuple[Changes, list[Stale]]:
        """The decisions in another file, such as a colleague's, and those of them that do not apply here."""
        if read_journal(path)[0].rater != self.rater:
            raise AdaError(f"{path}: is a review of another rater's labels. Compare the raters as it did.")
        other = Review(self.dataset, path)
        return other.decisions, other.stale

    def pass_on(self, corrected: Dataset) -> None:
        """Give an export's own review what was kept here, so that its audit does not ask again."""
        kept = [
            entry
            for entry in list(self._entries.values())
            if entry.decision and entry.decision.action == "keep"
        ]
        heir = Review(corrected, review_path(corrected))
        found = zip(find_targets(corrected, kept), kept, strict=True)
        heir.decide({t: e.decision for t, e in found if isinstance(t, Target) and t not in heir.decisions})

    def marks_before(self, image: int) -> list[Mark]:
        annotations, classes = self.dataset.annotations, self.dataset.classes
        return [
            Mark(Target("annotation", row), classes[annotations.label[row]], as_box(annotations.boxes[row]))
            for row in self.dataset.rows_of(image).tolist()
        ]

    def marks_after(self, image: int) -> list[Mark]:
        """The image's boxes as the export will have them."""
        added = [Mark(target, target.label, target.box) for target in self._additions[image] if target.box]
        marks = (
            mark_after(mark, self.decisions.get(mark.target)) for mark in self.marks_before(image) + added
        )
        return [mark for mark in marks if mark]

    def _bind(self, stored: Iterable[Entry]) -> None:
        entries = list(stored)
        for entry, found in zip(entries, find_targets(self.dataset, entries), strict=True):
            if isinstance(found, str):
                self._set_aside(entry, found)
                continue
            if found in self.decisions:
                self._set_aside(self._entries[self._subjects[found]], "a later decision replaced it")
            self._hold(found, entry)

    def _set_aside(self, entry: Entry, reason: str) -> None:
        self._entries[entry.subject] = entry
        if entry.decision:
            self._stale[entry.subject] = Stale(entry.subject, entry.decision, reason)

    def _hold(self, target: Target, entry: Entry) -> None:
        self._subjects[target] = entry.subject
        self._stale.pop(entry.subject, None)
        self._entries.pop(entry.subject, None)
        self.decisions.pop(target, None)
        if entry.decision:
            self._entries[entry.subject] = entry
            self.decisions[target] = entry.decision
        if target.type == "addition":
            self._additions[target.at].add(target)


def mark_after(mark: Mark, decision: Decision | None) -> Mark | None:
    """What a decision makes of a box; None if there is no box afterwards."""
    if decision is None or not decision.edits:
        return None if mark.target.type == "addition" else mark
    if decision.action == "delete":
        return None
    return Mark(mark.target, decision.label or mark.label, decision.box or mark.box)


def review_path(dataset: Dataset, rater: Rater | None = None) -> Path:
    """Where the window keeps this dataset's review."""
    return stored_path(dataset, SUFFIX, (rater.field, rater.value) if rater else None)


def open_review(dataset: Dataset, path: Path | None = None) -> Review:
    """A saved review; without a path, the one that the window keeps for this dataset, which may be empty."""
    if path is None:
        return Review(dataset, review_path(dataset))
    return Review(dataset, path, read_journal(path)[0].rater)
