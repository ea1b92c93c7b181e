"""Split a dataset into folds, and put each picture before a model trained on the others."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, Step, track, warn
from ada_gui.workflows.audit.evidence import Examiner
from ada_gui.workflows.audit.examination import Brief, Cases, Examination
from ada_gui.workflows.audit.likeness import Exemplars
from ada_gui.workflows.head_start import head_start
from ada_gui.workflows.holdout import picture_keys, seeded_groups
from ada_gui.workflows.train import TrainingSet, TrainOptions, fit

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber

FOLDS = 3
THETA_IMAGES = 200


@dataclass(frozen=True)
class Gathered:
    annotations: list[Cases]
    candidates: list[Cases]
    ambiguity: Vector


def assign_folds(brief: Brief, readable: Indices, progress: Progress) -> Indices:
    """Each image's fold, or -1 if unreadable. Identical pictures share one, and rare classes are spread."""
    dataset = brief.dataset
    groups = np.full(len(dataset.images), -1)
    groups[readable] = seeded_groups(
        picture_keys([dataset.images[index] for index in readable], progress), brief.seed
    )
    images, labels = dataset.annotations.image[brief.judged], dataset.annotations.label[brief.judged]
    rank = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    rarest = np.full(groups.max() + 1, len(rank))
    np.minimum.at(rarest, groups[images], rank[labels])
    dealt = np.argsort(np.argsort(rarest, kind="stable")) % FOLDS
    return np.where(groups >= 0, dealt[groups], -1)


def _in_fold(progress: Progress, fold: int) -> Progress:
    def report(step: Step) -> None:
        progress(
            step if step.warning else Step(f"Fold {fold + 1} of {FOLDS}: {step.stage}", step.done, step.total)
        )

    return report


def gather(brief: Brief, folds: Indices, options: TrainOptions, progress: Progress) -> Gathered:
    gathered = Gathered([], [], np.full(len(brief.judged), np.nan))
    start = head_start(brief.dataset, options.recipe, progress)
    for fold in range(FOLDS):
        report = _in_fold(progress, fold)
        others = brief.dataset.subset(np.flatnonzero((folds >= 0) & (folds != fold)))
        data = TrainingSet(
            others, options, "", report, validate=False, theta_images=THETA_IMAGES, start=start
        )
        theta, describer = fit(data, options, progress=report).theta, cast("FastDescriber", data.describer)
        examiner = Examiner(describer, theta, Exemplars(others, describer, report))
        for index in track(np.flatnonzero(folds == fold).tolist(), "Examining", report):
            try:
                examination = Examination(brief, index, examiner)
                annotations, candidates = examination.annotations(), examination.candidates()
            except ImageError as error:
                warn(progress, str(error))
                continue
            gathered.annotations.extend(filter(None, [annotations]))
            gathered.candidates.extend(filter(None, [candidates]))
            for row, ambiguity in examination.ambiguity().items():
                gathered.ambiguity[row] = ambiguity
    return gathered
