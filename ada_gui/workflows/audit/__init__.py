"""Find bad boxes with no detector. docs/audit.md explains the method."""

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.core.seeded import picture_keys
from ada_gui.labels.findings import Finding, Findings
from ada_gui.vision.threads import serial_blas_during
from ada_gui.workflows.audit.close_ups import choose_windows
from ada_gui.workflows.audit.examination import Brief, Cases
from ada_gui.workflows.audit.gathering import FOLDS, Gathered, assign_folds, gather
from ada_gui.workflows.audit.reasons import annotation_findings, missing_findings, unjudged_findings
from ada_gui.workflows.audit.verdicts import class_trust, judge_annotations, judge_candidates, unexplained
from ada_gui.workflows.prepare import readable_images
from ada_gui.workflows.train import TrainOptions

FEWEST_BOXES, FEWEST_PICTURES = 10, 2 * FOLDS
"""A class with fewer is reported as not judged."""
LOW_TRUST = 0.7
EFFORT = 0.7
"""Each fold's lift is fitted for less long than a model's: it has noisy labels not to memorise."""


def audit(
    dataset: Dataset,
    *,
    detections: Detections | None = None,
    recipe: Recipe = FAST,
    seed: int = 0,
    progress: Progress = silent,
) -> Findings:
    """Score every annotation with a model that never saw its picture, and look for objects with no box."""
    if recipe.name != "fast" or recipe.proposals != "dense":
        raise BadArgument("An audit needs the fast recipe with its dense label space.")
    options = TrainOptions(recipe=recipe, passes=4, seed=seed, effort=EFFORT, detection=False)
    if not dataset.targets.any():
        raise AdaError(f"{dataset.source}: has no boxes to audit. Open a labelled dataset.")
    readable = readable_images(dataset, recipe, progress)
    usable = dataset.targets & np.isin(dataset.annotations.image, readable)
    not_judged = _rare_classes(dataset, usable, progress)
    judged = (
        usable & np.array([name not in not_judged for name in dataset.classes])[dataset.annotations.label]
    )
    findings: list[Finding] = []
    doubted: dict[str, str] = {}
    ambiguity: Vector = np.full(len(judged), np.nan)
    if judged.any():
        counts = np.bincount(dataset.annotations.label[judged], minlength=len(dataset.classes))
        # A wrong class is as often a slip in a list of names as a fall back on a common class.
        class_weights = (counts / counts.sum() + (counts > 0) / (counts > 0).sum()) / 2
        brief = Brief(
            dataset, judged, choose_windows(dataset, judged, recipe.patches), detections, class_weights, seed
        )
        serial_blas_during(brief)  # The judges alternate between the pools of numpy and scipy.
        folds = assign_folds(brief, np.array(readable), progress)
        gathered = gather(brief, folds, options, progress)
        findings, doubted = _weigh(dataset, gathered, folds, progress)
        ambiguity = gathered.ambiguity
    for row in np.flatnonzero(np.isnan(ambiguity)).tolist():
        findings += unjudged_findings(dataset, row, _why_unjudged(dataset, row, not_judged))
    return Findings.of(dataset, findings, ambiguity=ambiguity, not_judged=not_judged | doubted)


def _rare_classes(dataset: Dataset, usable: Mask, progress: Progress) -> dict[str, str]:
    pictures = np.unique(picture_keys(dataset.images, progress), return_inverse=True)[1][
        dataset.annotations.image
    ]
    labels, rare = dataset.annotations.label, {}
    for label in np.unique(labels):
        own = pictures[usable & (labels == label)]
        if len(own) < FEWEST_BOXES or len(np.unique(own)) < FEWEST_PICTURES:
            rare[dataset.classes[label]] = (
                f"its class has {len(own)} usable box(es) in {len(np.unique(own))} picture(s), "
                f"and needs {FEWEST_BOXES} in {FEWEST_PICTURES}"
            )
    return rare


def _why_unjudged(dataset: Dataset, row: int, not_judged: dict[str, str]) -> str:
    annotations = dataset.annotations
    if annotations.difficult[row] or annotations.crowd[row]:
        return "it is marked as difficult or as a crowd"
    if not dataset.targets[row]:
        return "it is empty or outside its picture"
    return not_judged.get(dataset.classes[annotations.label[row]], "its picture cannot be read")


def _weigh(
    dataset: Dataset, gathered: Gathered, folds: Indices, progress: Progress
) -> tuple[list[Finding], dict[str, str]]:
    """The findings, and a word on each class whose scores are scaled down by much."""
    if not gathered.annotations:
        return [], {}
    cases = Cases.joined(gathered.annotations)
    trust = class_trust(dataset, cases)
    posterior = judge_annotations(cases, folds, progress) * trust[cases.label, None]
    findings = list(annotation_findings(dataset, cases, posterior))
    if gathered.candidates:
        candidates = Cases.joined(gathered.candidates)
        missing = judge_candidates(dataset, candidates, folds, progress) * trust[candidates.label]
        findings += missing_findings(dataset, candidates, missing * unexplained(candidates, findings))
    return findings, {
        name: f"the model learned it poorly, so its scores are scaled by {factor:.1f}"
        for name, factor in zip(dataset.classes, trust, strict=True)
        if factor < LOW_TRUST
    }
