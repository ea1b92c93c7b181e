"""Everything that can be decided on, in order. Columns make filtering instant; items are built on demand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ada_gui.core.anchors import find_labels
from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.boxes import Box, as_box, as_boxes, paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.findings import DEFAULT_THRESHOLD, KINDS
from ada_gui.core.pairs import Grouped, overlapping_pairs
from ada_gui.core.ranking import Ranking
from ada_gui.core.review import Decision, Target
from ada_gui.workflows.faults import Fault
from ada_gui.workflows.review.decisions import Changes, Plan, Review
from ada_gui.workflows.review.items import KIND_NAMES, Item, is_drawn

ITEM_KINDS = tuple(KIND_NAMES)
STATES = ("open", "skipped", "kept", "corrected")
_SAME_SUGGESTION_IOU = 0.5

_ROW = np.dtype(
    [
        ("kind", "i1"),
        ("state", "i1"),
        ("score", "f8"),
        ("label", "i4"),
        ("annotation", "i4"),
        ("source", "i4"),
    ]
)
"""`source` indexes the faults or the ranking, by `kind`. Faults score infinity, and other boxes -1."""
Table = NDArray[np.void]


@dataclass(frozen=True, eq=False)
class Filter:
    kind: str | None = None
    label: int | None = None
    state: str | None = None
    threshold: float = DEFAULT_THRESHOLD
    every_box: bool = False
    """Boxes with no finding, or one under the threshold, as well."""
    rows: Indices | None = None
    """Only these annotations, in this order, flagged or not."""


def state_of(decision: Decision | None) -> str:
    if decision is None:
        return "open"
    return {"skip": "skipped", "keep": "kept"}.get(decision.action, "corrected")


def lay_out(dataset: Dataset, plain: Sequence[Fault], ranking: Ranking) -> Table:
    """The slow part of making a queue. It reads no decision, so it can run on a thread during a review."""
    labels = np.append(dataset.annotations.label, -1)
    faults = np.zeros(len(plain), _ROW)
    faults["kind"] = [ITEM_KINDS.index(fault.kind) for fault in plain]
    faults["annotation"] = [f.target.at if f.target.type == "annotation" else -1 for f in plain]
    faults["label"] = labels[[-1 if f.annotation is None else f.annotation for f in plain]]
    faults["score"], faults["source"] = np.inf, np.arange(len(faults))

    findings = np.zeros(len(ranking), _ROW)
    findings["kind"], findings["score"] = ranking.kind, ranking.score
    findings["annotation"], findings["source"] = ranking.annotation, np.arange(len(ranking))
    findings["label"] = np.where(ranking.annotation < 0, ranking.label, labels[ranking.annotation])

    rest = np.zeros(len(dataset.annotations), _ROW)
    rest["kind"], rest["score"], rest["label"] = ITEM_KINDS.index("unflagged"), -1, labels[:-1]
    rest["annotation"], rest["source"] = np.arange(len(rest)), -1
    # A score of zero, as on a box that was not judged, has a reason but suggests nothing.
    idle = (ranking.score <= 0) & (ranking.annotation >= 0)
    findings["kind"][idle], findings["score"][idle] = ITEM_KINDS.index("unflagged"), -1

    # Trimming a box to the frame matters less than a likely error in the same box.
    doubted = ranking.annotation[ranking.score >= DEFAULT_THRESHOLD]
    minor = (faults["kind"] == ITEM_KINDS.index("out_of_frame")) & np.isin(faults["annotation"], doubted)
    table = np.concatenate([faults[~minor], findings, rest])
    first = table["annotation"] < 0
    first[np.unique(table["annotation"], return_index=True)[1]] = True
    return table[first]


class Queue:
    """Plain faults, then findings best first, then all other boxes. Each annotation is in it exactly once."""

    def __init__(
        self, review: Review, faults: Sequence[Fault], ranking: Ranking, table: Table | None = None
    ) -> None:
        self.review, self.ranking, self.faults = review, ranking, faults
        self.dataset = review.dataset
        self._table = lay_out(self.dataset, faults, ranking) if table is None else table
        self._of_row = np.empty(len(self.dataset.annotations), np.intp)
        boxed = np.flatnonzero(self._table["annotation"] >= 0)
        self._of_row[self._table["annotation"][boxed]] = boxed
        self._positions: dict[Target, int] = {}
        self._targets: dict[int, Target] = {}
        for position in np.flatnonzero(self.flagged(np.inf) & (self._table["annotation"] < 0)).tolist():
            self._name(position, faults[self._table["source"][position]].target)
        self._match_additions()
        self._refresh(review.decisions)

    def __len__(self) -> int:
        return len(self._table)

    def decide(self, changes: Changes) -> None:
        self.record(self.review.plan(changes))

    def record(self, plan: Plan) -> None:
        try:
            self.review.record(plan)
        finally:
            self._refresh(plan)

    def position_of(self, target: Target) -> int:
        """Where a target is. A new box joins the end of the queue."""
        if target.type == "annotation":
            return int(self._of_row[target.at])
        if target not in self._positions:
            self._append([target])
        return self._positions[target]

    def counterpart(self, target: Target) -> Target:
        """For a box to be added, the one that is already decided or suggested for its object, if any."""
        if target.type != "addition":
            return target
        positions = np.flatnonzero(self._table["kind"] == KINDS.index("missing"))
        here = positions[self.ranking.image[self._table["source"][positions]] == target.at]
        decided = [t for t in self.review.decisions if t.type == "addition" and t.at == target.at]
        for other in (*decided, *(self.item(position).target for position in here.tolist())):
            now = self.review.decisions.get(other) or Decision("keep")
            overlap = paired_iou(as_boxes(now.box or other.box or ()), as_boxes(target.box or ()))
            if (now.label or other.label) == target.label and (overlap >= _SAME_SUGGESTION_IOU).any():
                return other
        return self.unused(target)

    def unused(self, addition: Target) -> Target:
        """An addition is known by its first box, so a new one must differ from those moved since."""
        box = as_boxes(addition.box or ())[0].round(2)
        while (target := addition._replace(box=as_box(box))) in self.review.decisions:
            box[2] += 0.01
        return target

    def flagged(self, threshold: float) -> Mask:
        return self._table["score"] >= threshold

    def select(self, wanted: Filter) -> Indices:
        """The positions that pass the filter."""
        table = self._table
        passes = self.flagged(wanted.threshold) | (table["state"] > 0)
        if wanted.kind is not None:
            passes &= table["kind"] == ITEM_KINDS.index(wanted.kind)
        elif wanted.every_box or wanted.rows is not None:
            passes |= table["annotation"] >= 0
        if wanted.label is not None:
            passes &= table["label"] == wanted.label
        if wanted.state is not None:
            passes &= table["state"] == STATES.index(wanted.state)
        if wanted.rows is None:
            return np.flatnonzero(passes)
        positions = self._of_row[wanted.rows]
        return positions[passes[positions]]

    def count(self, column: str, positions: Indices) -> dict[str, int]:
        """How many of these items there are of each `kind`, `state` or `label` that occurs."""
        names = {"kind": ITEM_KINDS, "state": STATES, "label": self.ranking.classes}[column]
        values = self._table[column][positions]
        counts = np.bincount(values[values >= 0], minlength=len(names)).tolist()
        return {name: count for name, count in zip(names, counts, strict=True) if count}

    def is_open(self, positions: Indices) -> Mask:
        return self._table["state"][positions] == 0

    def is_undecided(self, positions: Indices) -> Mask:
        return self._table["state"][positions] <= STATES.index("skipped")

    def item(self, position: int, threshold: float = 0.0) -> Item:
        """Every box has a strongest finding, however weak. Under the threshold, it suggests nothing."""
        kind_index, _, score, _, row, source = self._table[position].item()
        kind = ITEM_KINDS[kind_index]
        if kind in KINDS and score < threshold and row >= 0:
            return self._annotation("unflagged", row, f"No finding scores {threshold:.2f} or more.", score)
        if kind in KINDS:
            return self._finding(position, kind, score, row, source)
        if kind == "unflagged":
            return self._annotation(kind, row, self.ranking.reasons[source] if source >= 0 else "")
        if kind == "drawn":
            return self._unprompted(self._targets[position])
        fault = self.faults[source]
        label, box = "", None
        if fault.annotation is not None:
            example = self._annotation(kind, fault.annotation, "")
            label, box = example.label, example.box
        repair = fault.repair
        return Item(
            kind,
            None,
            fault.target,
            fault.image,
            fault.annotation,
            label,
            box,
            fault.reason,
            repair,
            fault.twin,
        )

    def _annotation(
        self, kind: str, row: int, reason: str, score: float | None = None, suggestion: Decision | None = None
    ) -> Item:
        annotations = self.dataset.annotations
        label, box = self.dataset.classes[annotations.label[row]], as_box(annotations.boxes[row])
        image = int(annotations.image[row])
        return Item(kind, score, Target("annotation", row), image, row, label, box, reason, suggestion)

    def _finding(self, position: int, kind: str, score: float, row: int, source: int) -> Item:
        ranking = self.ranking
        label, reason = ranking.classes[ranking.label[source]], ranking.reasons[source]
        box = as_box(ranking.boxes[source].round(2))
        if kind == "missing":
            image = int(ranking.image[source])
            if position not in self._targets:
                self._name(position, Target("addition", image, label, box))
            add = Decision("add", label, box, finding=kind)
            return Item(kind, score, self._targets[position], image, None, label, box, reason, add)
        elsewhere = paired_iou(ranking.boxes[source], self.dataset.annotations.boxes[row]) < 0.99
        suggestion = {
            "misplaced": Decision("change", box=box, finding=kind),
            "wrong_class": Decision("change", label, box if elsewhere else None, finding=kind),
            "spurious": Decision("delete", finding=kind),
        }[kind]
        return self._annotation(kind, row, reason, score, suggestion)

    def _unprompted(self, target: Target) -> Item:
        """A box that answers nothing in this queue: drawn, offered elsewhere, or from an older audit."""
        decision = self.review.decisions.get(target)
        label = (decision and decision.label) or target.label
        add = Decision("add", label, target.box, finding="drawn")
        return Item(
            "drawn", None, target, target.at, None, label, target.box, "Not in the source labels.", add
        )

    def _name(self, position: int, target: Target) -> None:
        self._positions[target], self._targets[position] = position, target

    def _match_additions(self) -> None:
        """A new audit suggests a missing object again, a few pixels off. It must not be added twice."""
        decided = [target for target in self.review.decisions if target.type == "addition"]
        positions = np.flatnonzero(self._table["kind"] == KINDS.index("missing"))
        sources = self._table["source"][positions]
        suggested = Grouped(self.ranking.image[sources], self.ranking.boxes[sources])
        earlier = Grouped(
            np.array([t.at for t in decided], np.intp), as_boxes(list(map(self._place_of, decided)))
        )
        which, match = overlapping_pairs(earlier, suggested, _SAME_SUGGESTION_IOU)
        alike = (
            find_labels(self.ranking.classes, (t.label for t in decided))[which]
            == self.ranking.label[sources[match]]
        )
        closeness = paired_iou(earlier.boxes[which], suggested.boxes[match]) + alike
        for pair in np.argsort(-closeness, kind="stable").tolist():
            target, position = decided[which[pair]], int(positions[match[pair]])
            # That no cat is missing here says nothing about a dog.
            answers = alike[pair] or self.review.decisions[target].edits
            if answers and target not in self._positions and position not in self._targets:
                self._name(position, target)

    def _place_of(self, addition: Target) -> Box:
        """A suggestion stays where it was made. A drawn box is where the reviewer left it."""
        decision = self.review.decisions[addition]
        return as_box((decision.box if is_drawn(decision) else addition.box) or ())

    def _append(self, targets: Sequence[Target]) -> None:
        added = np.zeros(len(targets), _ROW)
        added["kind"], added["score"], added["annotation"] = ITEM_KINDS.index("drawn"), -1, -1
        added["label"] = find_labels(self.ranking.classes, (target.label for target in targets))
        for position, target in enumerate(targets, len(self._table)):
            self._name(position, target)
        self._table = np.concatenate([self._table, added])

    def _refresh(self, changed: Iterable[Target]) -> None:
        decisions, targets = self.review.decisions, list(changed)
        new = [t for t in targets if t.type == "addition" and t not in self._positions]
        if shown := [target for target in new if state_of(decisions.get(target)) == "corrected"]:
            self._append(shown)
        placed = [t for t in targets if t.type == "annotation" or t in self._positions]
        states = [STATES.index(state_of(decisions.get(target))) for target in placed]
        self._table["state"][[self.position_of(target) for target in placed]] = states
