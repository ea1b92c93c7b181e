"""An audit or a comparison cut to what a reviewer needs, in columns that stay light at a million boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector, freeze_arrays
from ada_gui.core.boxes import as_boxes
from ada_gui.core.findings import KINDS, Audit


@dataclass(frozen=True, eq=False)
class Ranking:
    """The strongest finding on each annotation, and every missing box, best first."""

    kind: Indices
    """Index into `KINDS`."""
    score: Vector
    image: Indices
    annotation: Indices
    """-1 for a missing box."""
    boxes: Boxes
    label: Indices
    """The suggested class, in `classes`."""
    reasons: Sequence[str]
    classes: tuple[str, ...]
    """The dataset's classes, followed by any that only the suggestions use."""
    ambiguity: Vector
    """Per annotation of the dataset; NaN where it is unknown."""
    title: str = ""
    """Where the findings come from, in words."""
    not_judged: Mapping[str, str] = field(default_factory=dict)
    outdated: int = 0
    """How many findings were left out because their annotation or image has changed since."""

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def __len__(self) -> int:
        return len(self.score)

    @classmethod
    def of(cls, audit: Audit, classes: tuple[str, ...], title: str = "") -> "Ranking":
        findings = audit.queue(0.0)
        return cls(
            np.array([KINDS.index(finding.kind) for finding in findings], np.int8),
            np.array([finding.score for finding in findings], np.float64),
            np.array([finding.image for finding in findings], np.intp),
            np.array([-1 if each.annotation is None else each.annotation for each in findings], np.intp),
            as_boxes([finding.box for finding in findings]),
            np.array([finding.label for finding in findings], np.intp),
            [finding.reason for finding in findings],
            classes,
            audit.ambiguity,
            title,
            audit.not_judged,
        )

    @classmethod
    def empty(cls, annotations: int, classes: tuple[str, ...]) -> "Ranking":
        return cls.of(Audit((), np.full(annotations, np.nan)), classes)

    def without(self, outdated: Mask) -> "Ranking":
        kept = np.flatnonzero(~outdated)
        columns = {name: getattr(self, name)[kept] for name in COLUMNS}
        reasons = [self.reasons[index] for index in kept.tolist()]
        return replace(self, **columns, reasons=reasons, outdated=self.outdated + int(outdated.sum()))


COLUMNS = ("kind", "score", "image", "annotation", "boxes", "label")
