"""Split a dataset into folds, and put each picture before a model trained on the others."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, Step, warn
from ada_gui.core.seeded import seeded_groups
from ada_gui.vision.fast import FastFeatures
from ada_gui.workflows.audit.examination import Examination, Gathered, Setting, Witnesses
from ada_gui.workflows.audit.likeness import Exemplars
from ada_gui.workflows.copies.dividing import deal, scene_keys
from ada_gui.workflows.head_start import head_start
from ada_gui.workflows.train import TrainingSet, TrainOptions, fit
from ada_gui.workflows.training_set import DESCRIBING

FOLDS = 3
FEWEST_GROUPS = 2 * FOLDS
THETA_SCENES = 150
EXAMINING = "Examining"


def picture_groups(dataset: Dataset, readable: Indices, seed: int, progress: Progress) -> Indices:
    """A number for each image that its scene shares, in a seeded order; -1 if it is unreadable."""
    groups, part = np.full(len(dataset.images), -1), dataset.subset(readable)
    keys = scene_keys(part, progress, largest=1 / FOLDS, of_a_class=1 / 2)
    if len(set(keys)) < FEWEST_GROUPS:
        keys = scene_keys(part, progress, largest=1 / FEWEST_GROUPS, of_a_class=1 / 2)
    groups[readable] = seeded_groups(keys, seed)
    return groups


def assign_folds(setting: Setting, groups: Indices) -> Indices:
    """Each image's fold, or -1 if unreadable. A group shares one, and every class is spread."""
    judged = replace(setting.dataset, annotations=setting.dataset.annotations.take(setting.judged))
    return deal(judged, groups, [1 / FOLDS] * FOLDS)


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
        fitting.STAGE: fitting.step_count(len(others.images), len(others.annotations), effort, warm),
        DESCRIBING: picture * min(len(others.images), THETA_SCENES),
        EXAMINING: 2 * picture * examined,
    }


def gather(
    setting: Setting, groups: Indices, folds: Indices, options: TrainOptions, progress: Progress
) -> Gathered:
    from ada_gui.vision.lift.mirror import mirror_of

    dataset, gathered, exemplars = setting.dataset, Gathered(), None
    features, start = FastFeatures(options.recipe, progress), head_start(dataset, options.recipe, progress)
    for fold in range(FOLDS):
        others = dataset.subset(np.flatnonzero((folds >= 0) & (folds != fold)))
        own = np.flatnonzero(folds == fold).tolist()
        report = _in_fold(progress, fold, _fold_costs(others, len(own), options.effort, start is not None))
        data = TrainingSet(
            others, options, "", report, validate=False, theta_scenes=THETA_SCENES, start=start
        )
        theta, describer = fit(data, options, progress=report).theta, features.describer(data.lift)
        exemplars = exemplars or Exemplars(dataset, setting.judged, groups, describer, report)
        witnesses = Witnesses(describer, theta, exemplars, mirror_of(options.recipe))
        for done, index in enumerate(own):
            try:
                one = Examination(setting, index, witnesses).gather(report, Step(EXAMINING, done, len(own)))
            except ImageError as error:
                warn(progress, str(error))
                continue
            gathered.annotations.extend(one.annotations)
            gathered.candidates.extend(one.candidates)
            gathered.ambiguity.update(one.ambiguity)
        report(Step(EXAMINING, len(own), len(own)))
    return gathered
