"""What an audit says about a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from ada_gui.core.arrays import Vector, freeze_arrays
from ada_gui.core.boxes import Box

Kind = Literal["misplaced", "wrong_class", "spurious", "missing"]
KINDS: tuple[Kind, ...] = get_args(Kind)

DEFAULT_THRESHOLD = 0.5
"""A finding that scores at least this is flagged: the error is judged more likely than not."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One suspected error, with the suggested repair."""

    kind: Kind
    score: float
    """In 0..1, and comparable across kinds."""
    image: int
    annotation: int | None
    """The annotation's row; None for a missing box."""
    box: Box
    """The suggested box."""
    label: int
    """The suggested class."""
    reason: str


@dataclass(frozen=True, eq=False)
class Audit:
    findings: tuple[Finding, ...]
    """Best first: every annotation under each of the first three kinds, and every missing candidate."""
    ambiguity: Vector
    """Per annotation, the expected loss at its game's equilibrium; NaN where it was not judged."""
    not_judged: Mapping[str, str] = field(default_factory=dict)
    """Why a class was judged in part or not at all."""

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def queue(self, threshold: float = DEFAULT_THRESHOLD) -> list[Finding]:
        """The flagged findings, best first, with only the strongest for each annotation."""
        strongest: dict[int | Finding, Finding] = {}
        for finding in self.findings:
            if finding.score >= threshold:
                strongest.setdefault(finding if finding.annotation is None else finding.annotation, finding)
        return list(strongest.values())
