"""Find bad boxes with no detector. docs/audit.md explains the method."""

import numpy as np

from ada_gui.core.arrays import Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.labels.findings import Finding, Findings
from ada_gui.vision.threads import serial_blas_during
from ada_gui.workflows.audit.cases import AuditCases
from ada_gui.workflows.audit.conclusion import concluded
from ada_gui.workflows.audit.decoys import REAL
from ada_gui.workflows.audit.examination import Gathered, Setting
from ada_gui.workflows.audit.gathering import FEWEST_GROUPS, assign_folds, gather, picture_groups
from ada_gui.workflows.audit.reasons import annotation_findings, missing_findings, unjudged_findings
from ada_gui.workflows.audit.repairs import safe_repairs
from ada_gui.workflows.audit.verdicts import judge_annotations, judge_candidates, noticing, unexplained
from ada_gui.workflows.levels import settled
from ada_gui.workflows.prepare import readable_images
from ada_gui.workflows.train import TrainOptions

ENOUGH_NOTICED = 0.75
"""Halfway from the toss of a coin to certainty. Below it a class does not count as judged."""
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
    if not dataset.targets.any():
        raise AdaError(f"{dataset.source}: has no boxes to audit. Open a labelled dataset.")
    if not dataset.done.any():
        raise AdaError(f"{dataset.source}: no picture is marked as done, and only those are audited.")
    recipe = settled(recipe, dataset)
    options = TrainOptions(recipe=recipe, passes=4, seed=seed, effort=EFFORT, detection=False)
    done = np.flatnonzero(dataset.done)
    readable = done[readable_images(dataset.subset(done), recipe, progress)]
    groups, annotations = picture_groups(dataset, readable, seed, progress), dataset.annotations
    judged = dataset.targets & (groups[annotations.image] >= 0)
    findings: list[Finding] = []
    gathered = Gathered()
    doubted: dict[str, str] = {}
    ambiguity: Vector = np.full(len(judged), np.nan)
    if (pictures := len(np.unique(groups[annotations.image[judged]]))) >= FEWEST_GROUPS:
        counts = np.bincount(annotations.label[judged], minlength=len(dataset.classes))
        # A wrong class is as often a slip in a list of names as a fall back on a common class.
        class_weights = (counts / counts.sum() + (counts > 0) / (counts > 0).sum()) / 2
        setting = Setting(dataset, judged, detections, class_weights, seed)
        serial_blas_during(setting)  # The judges alternate between the pools of numpy and scipy.
        folds = assign_folds(setting, groups)
        gathered = gather(setting, groups, folds, options, progress)
        findings, doubted = _weigh(dataset, gathered, progress)
        ambiguity[list(gathered.ambiguity)] = list(gathered.ambiguity.values())
        why = "its picture cannot be read"
    else:
        why = f"an audit needs {FEWEST_GROUPS} distinct labelled pictures, and there are {pictures}"
        doubted = {dataset.classes[label]: why for label in np.unique(annotations.label)}
    for row in np.flatnonzero(np.isnan(ambiguity)).tolist():
        findings += unjudged_findings(dataset, row, _why_unjudged(dataset, row) or why)
    noticed = ~np.isnan(ambiguity) & ~np.isin(annotations.label, dataset.labels_of(doubted))
    one_by_one = Findings.of(dataset, findings, ambiguity=ambiguity, not_judged=doubted, judged=noticed)
    return concluded(dataset, one_by_one, gathered, recipe, progress)


def _why_unjudged(dataset: Dataset, row: int) -> str:
    annotations = dataset.annotations
    if annotations.difficult[row] or annotations.crowd[row]:
        return "it is marked as difficult or as a crowd"
    if not dataset.done[annotations.image[row]]:
        return "its picture is not marked as done"
    return "" if dataset.targets[row] else "it is empty or outside its picture"


def _weigh(dataset: Dataset, gathered: Gathered, progress: Progress) -> tuple[list[Finding], dict[str, str]]:
    """The findings, and a word on each class in which an error would too often go unnoticed."""
    if not gathered.annotations:
        return [], {}
    cases = AuditCases.joined(gathered.annotations)
    posterior, real = judge_annotations(cases, progress), cases.source == REAL
    noticed = noticing(cases, posterior, len(dataset.classes))
    findings = list(annotation_findings(dataset, *safe_repairs(dataset, cases.take(real), posterior[real])))
    if gathered.candidates:
        candidates = AuditCases.joined(gathered.candidates)
        missing = judge_candidates(dataset, candidates, progress)
        findings += missing_findings(dataset, candidates, missing * unexplained(candidates, findings))
    why = "a misplaced box is told from a sound one only {:.0%} of the time"
    return findings, {
        dataset.classes[label]: why.format(noticed[label])
        for label in np.unique(cases.label[real])
        if noticed[label] < ENOUGH_NOTICED
    }
