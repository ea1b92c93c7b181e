"""One table for all that is suspected of a dataset, whether by an audit, a plain check or a comparison."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector, freeze_arrays
from ada_gui.core.boxes import Box, as_box, as_boxes
from ada_gui.core.dataset import Dataset
from ada_gui.core.words import count
from ada_gui.labels.decisions import Decision, Target

KIND_NAMES = {
    "misplaced": "Misplaced",
    "wrong_class": "Wrong class",
    "spurious": "Spurious",
    "missing": "Missing",
    "class_case": "Class spelling",
    "split_leak": "In two splits",
    "identical_image": "Identical image",
    "empty": "Empty box",
    "duplicate": "Duplicate box",
    "out_of_frame": "Out of frame",
    "drawn": "New box",
    "unflagged": "Not flagged",
    "other_picture": "Another picture's labels",
    "shifted": "Shifted batch",
    "swapped": "Swapped classes",
    "lost_class": "Lost class",
    "half_labelled": "Half labelled",
    "merged": "One box, two objects",
}
"""Stored audits hold positions in this list, so the first four stay where they are."""
ALL_KINDS = tuple(KIND_NAMES)
KINDS = ALL_KINDS[:4]
"""Those that have a score, and whose repair follows from the suggested box and class."""
FAULT_KINDS = ALL_KINDS[4:10]
"""Those that are certain, and need no model."""
PATTERN_KINDS = ALL_KINDS[12:18]
"""Those that stand for several findings of the first four."""

DEFAULT_THRESHOLD = 0.5
"""A finding that scores at least this is flagged: the error is judged more likely than not."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One suspected error, with the suggested repair, in the indices of the dataset that was judged."""

    kind: str
    score: float
    """In 0..1, and comparable across kinds."""
    image: int
    annotation: int | None
    """The annotation's row; None for a missing box, or a whole image."""
    box: Box
    """The suggested box."""
    label: int
    """The suggested class."""
    reason: str
    target: Target | None = None
    repair: Decision | None = None
    """With `target`, what accepting the finding decides, where its kind does not say."""
    pictures: tuple[int, ...] = ()
    """The other images that it is about, such as the one that this one repeats."""
    pattern: int = -1
    """The place in `Findings.patterns` of the one that it is a member of."""


@dataclass(frozen=True)
class Pattern:
    """One error behind several findings, its members. Their suggestions together are its repair."""

    kind: str
    reason: str
    remedy: str
    """The repair in words."""


class Coverage(NamedTuple):
    """How many boxes an audit really judged. Its silence on the others says nothing."""

    judged: int
    boxes: int

    @property
    def share(self) -> float:
        return self.judged / max(self.boxes, 1)

    @property
    def percent(self) -> str:
        """Rounded down, so that 100% means all."""
        return f"{100 * self.judged // max(self.boxes, 1)}%"

    @property
    def enough(self) -> bool:
        return self.share >= 0.5

    def __str__(self) -> str:
        words = f"The audit judged {self.judged:,} of {count(self.boxes, 'box')} ({self.percent})."
        return words if self.enough else f"{words} It would not have noticed errors in the rest."


@dataclass(frozen=True, eq=False)
class Findings:
    """Findings best first, in columns that stay light at a million boxes."""

    kind: Indices
    """Index into `ALL_KINDS`."""
    score: Vector
    image: Indices
    annotation: Indices
    """-1 where there is none."""
    boxes: Boxes
    label: Indices
    reason: NDArray[Any]
    extra: NDArray[Any]
    """A finding's `target`, `repair` and `pictures`; None for the many that have none."""
    classes: tuple[str, ...]
    """The dataset's classes, followed by any that only the suggestions use."""
    ambiguity: Vector
    """Per annotation of the dataset, the expected loss of its game; NaN where it was not judged."""
    title: str = ""
    """Where the findings come from, in words."""
    not_judged: Mapping[str, str] = field(default_factory=dict)
    """Why a class was judged in part or not at all."""
    outdated: int = 0
    """How many flagged findings were left out because their annotation or image has changed since."""
    judged: Mask | None = None
    """Per annotation, whether an error there would have been noticed. None unless an audit says."""

    patterns: tuple[Pattern, ...] = ()
    pattern: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    """For each finding, a place in `patterns`, or -1."""
    evidence: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float16))
    """For each finding, a few numbers that sum up what the audit saw, by which like ones are known."""

    def __post_init__(self) -> None:
        if len(self.pattern) != len(self):
            object.__setattr__(self, "pattern", np.full(len(self), -1, np.int32))
        if len(self.evidence) != len(self):
            object.__setattr__(self, "evidence", np.zeros((len(self), 0), np.float16))
        freeze_arrays(self)

    @classmethod
    def of(cls, dataset: Dataset, findings: Iterable[Finding] = (), **facts: Any) -> "Findings":
        """`facts` are the fields from `classes` on."""
        rows = sorted(findings, key=lambda finding: -finding.score)
        extras = ((row.target, row.repair, row.pictures) if row.target else None for row in rows)
        return cls(
            np.array([ALL_KINDS.index(row.kind) for row in rows], np.int8),
            np.array([row.score for row in rows], np.float64),
            np.array([row.image for row in rows], np.intp),
            np.array([-1 if row.annotation is None else row.annotation for row in rows], np.intp),
            as_boxes([row.box for row in rows]),
            np.array([row.label for row in rows], np.intp),
            np.fromiter((row.reason for row in rows), object, len(rows)),
            np.fromiter(extras, object, len(rows)),
            pattern=np.array([row.pattern for row in rows], np.int32),
            **{"classes": dataset.classes, "ambiguity": np.full(len(dataset.annotations), np.nan), **facts},
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, index: int) -> Finding:
        row, (target, repair, pictures) = int(self.annotation[index]), self.extra[index] or (None, None, ())
        return Finding(
            ALL_KINDS[self.kind[index]],
            float(self.score[index]),
            int(self.image[index]),
            None if row < 0 else row,
            as_box(self.boxes[index]),
            int(self.label[index]),
            self.reason[index],
            target,
            repair,
            pictures,
            int(self.pattern[index]),
        )

    def __iter__(self) -> Iterator[Finding]:
        return map(self.__getitem__, range(len(self)))

    @property
    def coverage(self) -> Coverage | None:
        return None if self.judged is None else Coverage(int(self.judged.sum()), len(self.judged))

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Every row as a record."""
        return tuple(self)

    def queue(self, threshold: float = DEFAULT_THRESHOLD) -> list[Finding]:
        """The flagged findings, best first, with only the strongest for each annotation."""
        return list(self.flagged(threshold))

    def flagged(self, threshold: float = DEFAULT_THRESHOLD) -> "Findings":
        return self.take(self.score >= threshold).strongest()

    def strongest(self) -> "Findings":
        first = self.annotation < 0
        first[np.unique(self.annotation, return_index=True)[1]] = True
        return self.take(first)

    def take(self, rows: Indices | Mask) -> "Findings":
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def behind(self, others: "Findings") -> "Findings":
        """These findings and their facts, after the rows of some others, which have no evidence."""
        others = replace(others, evidence=np.zeros((len(others), self.evidence.shape[1]), np.float16))
        columns: dict[str, Any] = {
            n: np.concatenate([getattr(others, n), getattr(self, n)]) for n in _COLUMNS
        }
        return replace(self, **columns)

    def without(self, outdated: Mask) -> "Findings":
        lost = int((self.score[outdated] >= DEFAULT_THRESHOLD).sum())
        return replace(self.take(~outdated), outdated=self.outdated + lost)


_COLUMNS = (
    "kind",
    "score",
    "image",
    "annotation",
    "boxes",
    "label",
    "reason",
    "extra",
    "pattern",
    "evidence",
)
Audit = Findings
"""What an audit returns."""
