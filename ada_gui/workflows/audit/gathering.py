"""Split a dataset into folds, and put each picture before a model trained on the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, cast

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, Step, track, warn
from ada_gui.core.seeded import picture_keys, seeded_groups
from ada_gui.workflows.audit.evidence import Examiner
from ada_gui.workflows.audit.examination import Brief, Cases, Examination
from ada_gui.workflows.audit.likeness import Exemplars
from ada_gui.workflows.head_start import head_start
from ada_gui.workflows.train import TrainingSet, TrainOptions, fit
from ada_gui.workflows.training_set import DESCRIBING

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber

FOLDS = 3
THETA_IMAGES = 200
EXAMINING = "Examining"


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


def _in_fold(progress: Progress, fold: int, costs: Mapping[str, float]) -> Progress:
    """`costs` has the relative lengths of a fold's long stages, in their order."""
    starts, reached = dict(zip(costs, accumulate(costs.values(), initial=0.0), strict=False)), 0.0

    def report(step: Step) -> None:
        nonlocal reached
        if step.warning:
            progress(step)
            return
        if step.stage in costs:
            reached = starts[step.stage] + costs[step.stage] * step.done / max(step.total, 1)
        share = (fold + reached / sum(costs.values())) / FOLDS
        progress(Step(f"Fold {fold + 1} of {FOLDS}: {step.stage}", step.done, step.total, share=share))

    return report


def _fold_costs(others: Dataset, examined: int, effort: float, warm: bool) -> dict[str, float]:
    """In steps of the lift, roughly as measured on a CPU. Crowded pictures take longer."""
    from ada_gui.vision.lift import fitting

    picture = 0.2 + 0.04 * len(others.annotations) / max(len(others.images), 1)
    return {
        fitting.STAGE: fitting.step_count(len(others.images), effort, warm),
        DESCRIBING: picture * min(len(others.images), THETA_IMAGES),
        EXAMINING: 2 * picture * examined,
    }


def gather(brief: Brief, folds: Indices, options: TrainOptions, progress: Progress) -> Gathered:
    gathered = Gathered([], [], np.full(len(brief.judged), np.nan))
    start = head_start(brief.dataset, options.recipe, progress)
    for fold in range(FOLDS):
        others = brief.dataset.subset(np.flatnonzero((folds >= 0) & (folds != fold)))
        own = np.flatnonzero(folds == fold).tolist()
        report = _in_fold(progress, fold, _fold_costs(others, len(own), options.effort, start is not None))
        data = TrainingSet(
            others, options, "", report, validate=False, theta_images=THETA_IMAGES, start=start
        )
        theta, describer = fit(data, options, progress=report).theta, cast("FastDescriber", data.describer)
        examiner = Examiner(describer, theta, Exemplars(others, describer, report))
        for index in track(own, EXAMINING, report):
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
