"""The audit's records: boxes to be judged, and what is known of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector

Evidence = Mapping[str, Vector]
"""Named measures, each with a value for every claim."""


@dataclass(frozen=True)
class Claims:
    """Boxes with classes, each to be judged among a picture's annotations."""

    boxes: Boxes
    labels: Indices
    replaces: Indices
    """The annotation that each one stands in for, which is then not among its neighbours; or -1."""

    def take(self, rows: Indices) -> "Claims":
        return Claims(self.boxes[rows], self.labels[rows], self.replaces[rows])


@dataclass(frozen=True)
class Opinion:
    """What a witness says of some claims."""

    evidence: Evidence
    boxes: Boxes
    """The suggested boxes."""
    classes: Matrix
    """(n, classes) log odds, up to a constant."""


@dataclass(frozen=True)
class AuditCases:
    """Claims from any pictures, with their evidence, one row each."""

    image: Indices
    row: Indices
    """The annotation that the claim is, or was made from; -1 for none."""
    label: Indices
    source: Indices
    suggested_box: Boxes
    suggested_label: Indices
    evidence: Evidence

    @staticmethod
    def joined(parts: Sequence["AuditCases"]) -> "AuditCases":
        columns = {
            f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(AuditCases)[:-1]
        }
        evidence = {
            name: np.concatenate([part.evidence[name] for part in parts]) for name in parts[0].evidence
        }
        return AuditCases(**columns, evidence=evidence)

    def take(self, rows: Indices | Mask) -> "AuditCases":
        columns = {field.name: getattr(self, field.name)[rows] for field in fields(AuditCases)[:-1]}
        return AuditCases(**columns, evidence={name: values[rows] for name, values in self.evidence.items()})

    def table(self, *names: str) -> Matrix:
        """Some measures side by side, or all of them."""
        return np.column_stack([self.evidence[name] for name in names or self.evidence])
