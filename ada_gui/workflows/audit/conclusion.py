"""From the findings on single boxes to the audit's result."""

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.core.recipe import Recipe
from ada_gui.labels.findings import Findings
from ada_gui.workflows.audit.cases import Cases
from ada_gui.workflows.audit.examination import Gathered
from ada_gui.workflows.audit.patterns import with_patterns
from ada_gui.workflows.audit.patterns.blind import blind_sightings
from ada_gui.workflows.audit.patterns.sightings import Sightings


def concluded(
    dataset: Dataset, findings: Findings, gathered: Gathered, recipe: Recipe, progress: Progress
) -> Findings:
    """With the patterns among them."""
    if gathered.candidates:
        objects = Cases.joined(gathered.candidates)
        seen = Sightings(objects.image, objects.label, objects.suggested_box, objects.evidence["score"])
        findings = with_patterns(dataset, findings, seen, progress)
    blinded = gathered.annotations and (coverage := findings.coverage) and not coverage.enough
    if blinded and not findings.patterns and (anything := blind_sightings(dataset, recipe, progress)):
        findings = with_patterns(dataset, findings, anything, progress)
    return findings
