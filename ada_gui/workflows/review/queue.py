"""Everything that can be decided on, in order. Columns make filtering instant; items are built on demand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.boxes import as_box, as_boxes, paired_iou
from ada_gui.core.names import find_labels
from ada_gui.core.pairs import Grouped, overlapping_pairs
from ada_gui.labels.decisions import ORIGINS, Changes, Decision, LabelledBox, Target
from ada_gui.labels.findings import (
    ALL_KINDS,
    DEFAULT_THRESHOLD,
    KINDS,
    PATTERN_KINDS,
    Finding,
    Findings,
)
from ada_gui.labels.judged import Judged
from ada_gui.labels.review import Review
from ada_gui.labels.targets import NewBox
from ada_gui.workflows.review.items import Item, state_of, suggestion_of
from ada_gui.workflows.review.rows import DRAWN, MISSING, ROW, lay_out

STATES = ("open", "skipped", "kept", "corrected")
_SUMMED_UP = (None, Decision("skip"), Decision("keep"), Decision("change"))
_SAME_SUGGESTION_IOU = 0.5


@dataclass(frozen=True, eq=False)
class Filter:
    kind: str | None = None
    label: str | None = None
    state: str | None = None
    threshold: float = DEFAULT_THRESHOLD
    every_box: bool = False
    """Boxes with no finding, or one under the threshold, as well."""
    keys: Indices | None = None
    """Only these boxes, in this order, flagged or not."""
    pattern: int | None = None
    """Only its members. Otherwise a pattern stands for them, unless a class or every box is asked for."""

    @property
    def scoped(self) -> bool:
        return self.keys is not None or self.pattern is not None


class Queue:
    """Plain faults, then findings best first, then all other boxes. Each box is in it exactly once.

    A pattern has a row too, whose state sums up its members'.

    The findings are about the working labels of `judged`, an earlier state of the review: by default, the
    source. Items count images as the source does, and their decisions start from the box as it was judged.
    """

    def __init__(
        self, review: Review, findings: Findings, faults: Iterable[Finding] = (), judged: Review | None = None
    ) -> None:
        self.review, self.findings = review, findings.strongest()
        self.judged = Judged(judged or review.with_only(()), review, findings.classes)
        self.dataset = self.judged.dataset
        own = (fault for fault in faults if fault.target and self.judged.target_now(fault.target))
        self.found = self.findings.behind(Findings.of(self.dataset, own))
        self.table = table = lay_out(self.judged, self.found)
        """A `ROW` for each position, whose `finding` counts in `found`."""
        self._of_key = np.full(int(table["key"].max(initial=0)) + 1, -1)
        self._of_key[table["key"][table["key"] >= 0]] = np.flatnonzero(table["key"] >= 0)
        self._missing = np.flatnonzero(table["kind"] == MISSING)
        self._positions: dict[Target, int] = {}
        """Of every target that is not a box that was judged, and `_targets` the other way round."""
        self._targets: dict[int, Target] = {}
        is_pattern = np.isin(table["kind"], find_labels(ALL_KINDS, PATTERN_KINDS))
        self.patterns = np.flatnonzero(is_pattern)
        self._members = np.flatnonzero((table["pattern"] >= 0) & ~is_pattern)
        for position in self.patterns.tolist():
            self._name(position, Target("pattern", int(table["pattern"][position])))
        for position in np.flatnonzero(
            (table["key"] < 0) & (table["kind"] != MISSING) & ~is_pattern
        ).tolist():
            target = self.found[table["finding"][position]].target
            self._name(position, (target and self.judged.target_now(target)) or Target("image", -1))
        self.refresh([*review.decisions, *self.judged.review.decisions])

    def __len__(self) -> int:
        return len(self.table)

    def follow(self, review: Review) -> None:
        """Go on with the review of which this queue was given a snapshot, so as to be made on a thread."""
        old, new = self.review.decisions, review.decisions
        self.review = self.judged.now = review
        self.refresh([target for target in {*old, *new} if old.get(target) is not new.get(target)])

    def decision(self, target: Target) -> Decision | None:
        if target.type == "pattern":
            return _SUMMED_UP[self.table["state"][self._positions[target]]]
        return self.judged.since(target)

    def decide(self, changes: Changes) -> None:
        try:
            self.review.decide(self.judged.from_source(changes))
        finally:
            self.refresh(changes)

    def refresh(self, changed: Iterable[Target]) -> None:
        """Catch up with the review's decisions on these targets."""
        targets = list(dict.fromkeys(changed))
        new = [t for t in targets if t.type == "box" and self._find(t) < 0 and t in self.review.decisions]
        self._match_additions([target for target in new if target.at >= self.review.targets.first_new_key])
        self._append([t for t in new if t not in self._positions and self.review.as_decided(t.at)])
        placed = {position: target for target in targets if (position := self._find(target)) >= 0}
        states = [STATES.index(state_of(self.decision(target))) for target in placed.values()]
        self.table["state"][list(placed)] = states
        numbers = self.table["pattern"][list(placed)]
        for number in np.unique(numbers[numbers >= 0]).tolist():
            own = self.table["state"][self.members(position := self._positions[Target("pattern", number)])]
            least = own.min(initial=len(STATES) - 1)
            self.table["state"][position] = (
                least if least <= STATES.index("skipped") else own.max(initial=least)
            )

    def members(self, position: int) -> Indices:
        """Of the pattern at this position."""
        own = self._members[self.table["pattern"][self._members] == self.table["pattern"][position]]
        return own[self._still_there(own)]

    def pattern_of(self, position: int) -> int:
        """The position of the pattern that an item is a member of, or else its own."""
        return self._positions.get(Target("pattern", int(self.table["pattern"][position])), position)

    def unfolded(self, positions: Indices, *, decided_too: bool = False) -> Indices:
        """With each pattern's members in its place. Decided ones are spared, unless all are decided."""
        is_pattern = np.isin(positions, self.patterns)
        parts = [positions[~is_pattern]]
        for own in map(self.members, positions[is_pattern].tolist()):
            left = own[self.is_undecided(own)]
            parts.append(own if decided_too or not len(left) else left)
        return np.concatenate(parts)

    def images(self, positions: Indices) -> Indices:
        return self.table["image"][positions]

    @property
    def can_learn(self) -> bool:
        return self.findings.evidence.size > 0

    def position_of(self, target: Target) -> int:
        """Where a target is. A box that is new to the queue joins its end."""
        if self._find(target) < 0:
            self._append([target])
        return self._find(target)

    def has(self, target: Target) -> bool:
        return self._find(target) >= 0

    def flagged(self, threshold: float) -> Mask:
        return self.table["score"] >= threshold

    def undecided_on(self, image: int, threshold: float = DEFAULT_THRESHOLD) -> list[Item]:
        """One picture's flagged items that are open or skipped."""
        here = np.setdiff1d(np.flatnonzero(self.table["image"] == image), self.patterns)
        here = here[(self.table["score"][here] >= threshold) & self.is_undecided(here)]
        return [self.item(position) for position in here[self._still_there(here)].tolist()]

    def select(self, wanted: Filter) -> Indices:
        """The positions that pass the filter."""
        table = self.table
        passes = self.flagged(wanted.threshold) | (table["state"] > 0)
        if wanted.pattern is not None:
            passes[:] = False
            passes[self.members(self._positions[Target("pattern", wanted.pattern)])] = True
        elif wanted.label is None and not wanted.scoped:
            passes[self._members] = False
        if wanted.kind is not None:
            passes &= table["kind"] == ALL_KINDS.index(wanted.kind)
        elif wanted.keys is not None:
            passes[:] = True
        elif wanted.every_box and wanted.pattern is None:
            passes |= table["key"] >= 0
        if wanted.label is not None:
            passes &= np.array([name == wanted.label for name in (*self.judged.names, None)])[table["label"]]
        if wanted.state is not None:
            passes &= table["state"] == STATES.index(wanted.state)
        positions = np.flatnonzero(passes)
        if wanted.keys is not None:
            positions = np.append(self._of_key, -1)[wanted.keys.clip(max=len(self._of_key))]
            positions[positions < 0] = [self._find(Target("box", key)) for key in wanted.keys[positions < 0]]
            positions = positions[(positions >= 0) & passes[positions]]
        return positions[self._still_there(positions)]

    def count(self, column: str, positions: Indices) -> dict[str, int]:
        """How many of these items there are of each `kind`, `state` or `label` that occurs."""
        names = {"kind": ALL_KINDS, "state": STATES, "label": self.judged.names}[column]
        values = self.table[column][positions]
        counts: dict[str, int] = {}
        for name, number in zip(names, np.bincount(values[values >= 0]).tolist(), strict=False):
            if name is not None and number:
                counts[name] = counts.get(name, 0) + number
        return counts

    def is_open(self, positions: Indices) -> Mask:
        return self.table["state"][positions] == 0

    def is_kept(self) -> Mask:
        return self.table["state"] == STATES.index("kept")

    def is_undecided(self, positions: Indices) -> Mask:
        return self.table["state"][positions] <= STATES.index("skipped")

    def item(self, position: int, threshold: float = 0.0) -> Item:
        """Every box has a strongest finding, however weak. Under the threshold, it suggests nothing."""
        kind_index, _, highest, score, image, _, key, index, pattern = self.table[position].item()
        kind, judged = ALL_KINDS[kind_index], self.judged
        if index < 0:
            return self._unprompted(Target("box", key) if key >= 0 else self._targets[position], image)
        if kind in PATTERN_KINDS:
            reason = self.findings.patterns[pattern].reason
            return Item(kind, score, self._targets[position], image, "", None, reason, pattern=pattern)
        found = self.found[index]
        suggested = judged.name(found.label) if found.label >= 0 else ""
        if kind == "missing":
            box = as_box(np.round(found.box, 2))
            if position not in self._targets:
                self._name(
                    position, Target("box", self.review.targets.key_for(NewBox(image, suggested, box)))
                )
            add = Decision("add", suggested, box, finding=kind)
            return Item(
                kind,
                score,
                self._targets[position],
                image,
                suggested,
                box,
                found.reason,
                add,
                True,
                pattern=pattern,
            )
        target = Target("box", key) if key >= 0 else self._targets[position]
        row, twin = found.annotation, int(judged.pictures[found.pictures[0]]) if found.pictures else None
        label, was = ("", None) if row is None else judged.box_at(row)
        reason, suggestion = found.reason, None
        if kind in KINDS and highest < threshold and pattern < 0:
            kind, reason = "unflagged", f"No finding scores {threshold:.2f} or more."
        elif found.repair:
            suggestion = replace(found.repair, label=suggested) if found.repair.label else found.repair
        elif kind in KINDS and was:
            suggestion = suggestion_of(found, suggested, LabelledBox(label, was))
        shown = score if 0 <= score <= 1 else None
        return Item(kind, shown, target, image, label, was, reason, suggestion, twin=twin, pattern=pattern)

    def ambiguity(self, item: Item) -> float:
        row = None if item.key is None else self.dataset.annotations.row_of(item.key)
        return np.nan if row is None else float(self.findings.ambiguity[row])

    def _unprompted(self, target: Target, image: int) -> Item:
        """A box that answers no finding: unflagged, drawn, offered elsewhere, or from an older audit."""
        if before := self.judged.box(target.at):
            return Item("unflagged", None, target, image, *before, "")
        new = self.review.targets.new_boxes[target.at]
        label = (self.review.as_decided(target.at) or new).label
        add = Decision("add", label, new.box, finding="drawn")
        return Item("drawn", None, target, image, label, new.box, "Not in the source labels.", add, True)

    def _still_there(self, positions: Indices) -> Mask:
        """False for items whose class, or the one that they suggest, is deleted, and for settled merges."""
        result = np.ones(len(positions), bool)
        merges = self.table["kind"][positions] == ALL_KINDS.index("class_case")
        for at in np.flatnonzero(merges & self.is_undecided(positions)):
            # Once that class is renamed or merged by hand, the suggestion would take another's boxes.
            found, names = self.found[self.table["finding"][positions[at]]], self.judged.names
            own = self.table["label"][positions[at]]
            result[at] = self.dataset.classes[own] == names[own] != names[found.label]
        if None not in self.judged.names:
            return result
        there = np.array([name is not None for name in (*self.judged.names, "")])
        rows = self.table[positions]
        result &= there[rows["label"]] & there[np.append(self.found.label, -1)[rows["finding"]]]
        for at in np.flatnonzero(np.isin(positions, self.patterns)):
            result[at] = len(self.members(positions[at])) > 0
        return result

    def _find(self, target: Target) -> int:
        if target.type == "box" and target.at < len(self._of_key) and self._of_key[target.at] >= 0:
            return int(self._of_key[target.at])
        return self._positions.get(target, -1)

    def _name(self, position: int, target: Target) -> None:
        if position in self._targets:
            self._positions.pop(self._targets[position], None)
        self._positions[target], self._targets[position] = position, target

    def _match_additions(self, added: Sequence[Target]) -> None:
        """What was drawn, or an earlier audit suggested a few pixels off, must not be added twice."""
        if not added:
            return
        offers = [self.review.targets.new_boxes[target.at] for target in added]
        drawn = [
            self.review.as_decided(t.at) if self.review.decisions[t].finding in ORIGINS else None
            for t in added
        ]
        places = [now or offer for now, offer in zip(drawn, offers, strict=True)]
        ours = Grouped(np.array([offer.image for offer in offers]), as_boxes([place.box for place in places]))
        free = self._missing[np.isin(self.table["image"][self._missing], ours.group)]
        found = self.found.take(self.table["finding"][free])
        which, match = overlapping_pairs(
            ours, Grouped(self.table["image"][free], found.boxes), _SAME_SUGGESTION_IOU
        )
        pairs = zip(which.tolist(), found.label[match].tolist(), strict=True)
        alike = np.array([places[one].label == self.judged.name(label) for one, label in pairs], bool)
        for pair in np.argsort(-paired_iou(ours.boxes[which], found.boxes[match]) - alike, kind="stable"):
            target, position = added[which[pair]], int(free[match[pair]])
            # That no cat is missing here says nothing about a dog.
            answers = alike[pair] or self.review.decisions[target].edits
            if (
                answers
                and target not in self._positions
                and self._targets.get(position) not in self.review.decisions
            ):
                self._name(position, target)

    def _append(self, targets: Sequence[Target]) -> None:
        if not targets:
            return
        added, review = np.zeros(len(targets), ROW), self.review
        added["kind"], added["score"], added["key"], added["finding"] = DRAWN, -1, -1, -1
        added["pattern"] = added["chance"] = -1
        added["image"] = [review.targets.image_of(target) for target in targets]
        boxes = (
            review.as_decided(t.at) or review.as_read(t.at) or review.targets.new_boxes[t.at] for t in targets
        )
        added["label"] = find_labels(self.judged.names, (box.label for box in boxes))
        for position, target in enumerate(targets, len(self.table)):
            self._name(position, target)
        # As plain bytes: numpy copies records field by field, which is ten times slower.
        self.table = np.concatenate([self.table.view(np.uint8), added.view(np.uint8)]).view(ROW)
