"""From the findings on single boxes to the audit's result."""

from dataclasses import replace

import numpy as np

from ada_gui.core.arrays import Matrix
from ada_gui.core.dataset import Dataset
from ada_gui.core.pairs import Grouped, coinciding_pairs
from ada_gui.core.progress import Progress
from ada_gui.core.recipe import Recipe
from ada_gui.labels.findings import Findings
from ada_gui.workflows.audit.cases import AuditCases
from ada_gui.workflows.audit.decoys import REAL
from ada_gui.workflows.audit.examination import Gathered
from ada_gui.workflows.audit.patterns import with_patterns
from ada_gui.workflows.audit.patterns.blind import blind_sightings
from ada_gui.workflows.audit.patterns.sightings import Sightings

DIGEST = 24
"""Numbers kept for each finding."""


def _digest(cases: AuditCases) -> Matrix:
    """The evidence along its main axes, whatever its columns are, scaled to a mean length of one.

    The axes are half whitened: many measures say one thing, which must not drown the others.
    """
    table, digest = cases.table().astype(float), np.zeros((len(cases.row), DIGEST))
    if len(table) > 1:
        table = ((table - table.mean(axis=0)) / (table.std(axis=0) + 1e-3)).clip(-4, 4)
        variances, axes = (part[..., ::-1][..., :DIGEST] for part in np.linalg.eigh(table.T @ table))
        digest[:, : len(variances)] = table @ axes / variances.clip(1e-6) ** 0.25
    return digest / np.sqrt((digest**2).sum() / max(len(digest), 1) + 1e-12)


def _with_evidence(
    dataset: Dataset, findings: Findings, cases: AuditCases, objects: AuditCases | None
) -> Findings:
    real, of_row = (
        cases.take(cases.source == REAL),
        np.zeros((len(dataset.annotations) + 1, DIGEST), np.float16),
    )
    of_row[real.row] = _digest(real)
    evidence, offers = of_row[findings.annotation], np.flatnonzero(findings.annotation < 0)
    if objects:
        bare, classes = objects.take(objects.source == REAL), len(dataset.classes)
        offer, case = coinciding_pairs(
            Grouped((findings.image * classes + findings.label)[offers], findings.boxes[offers]),
            Grouped(bare.image * classes + bare.label, bare.suggested_box),
            0.01,
        )
        evidence[offers[offer]] = _digest(bare)[case]
    return replace(findings, evidence=evidence)


def concluded(
    dataset: Dataset, findings: Findings, gathered: Gathered, recipe: Recipe, progress: Progress
) -> Findings:
    """With a digest of their evidence, and the patterns among them."""
    if not gathered.annotations:
        return findings
    objects = AuditCases.joined(gathered.candidates) if gathered.candidates else None
    findings = _with_evidence(dataset, findings, AuditCases.joined(gathered.annotations), objects)
    if objects:
        seen = Sightings(objects.image, objects.label, objects.suggested_box, objects.evidence["score"])
        findings = with_patterns(dataset, findings, seen, progress)
    blinded = (coverage := findings.coverage) and not coverage.enough and not findings.patterns
    if blinded and (anything := blind_sightings(dataset, recipe, progress)):
        findings = with_patterns(dataset, findings, anything, progress)
    return findings
