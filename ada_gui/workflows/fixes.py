"""Did my fixes help? One model learns from the labels as they were, and one as they are."""

from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.core.seeded import DEFAULT_HOLDOUT
from ada_gui.core.states import without_unlabelled
from ada_gui.labels.review import Review
from ada_gui.workflows.evaluate import Evaluation, common_ground, evaluate
from ada_gui.workflows.evaluate.difference import Difference, paired_difference
from ada_gui.workflows.holdout import scoring_images, training_images
from ada_gui.workflows.levels import settled
from ada_gui.workflows.train import TrainOptions, train

NAMES = ("After the fixes", "Before the fixes")
CAVEAT = (
    "Both models are scored against the corrected labels. The interval allows for the choice of pictures, "
    "and not for the luck of training."
)


@dataclass(frozen=True, eq=False)
class FixesTrial:
    """Each pair is after the fixes, and before them."""

    models: tuple[Model, Model]
    evaluations: tuple[Evaluation, Evaluation]
    difference: Difference


def try_fixes(
    review: Review, options: TrainOptions | None = None, *, progress: Progress = silent
) -> FixesTrial:
    """The two differ only in their boxes: they have the same pictures, classes, levels and seed."""
    options = options or TrainOptions()
    after = _with_held_out(without_unlabelled(review.working)[0], options.seed, progress)
    before = _as_it_was(review, after)
    if _boxes(before.split("train")) == _boxes(after.split("train")):
        raise AdaError(
            f"{after.source}: no box of a training picture has been corrected, so both models would be the "
            "same. Fix some labels first."
        )
    options = replace(options, recipe=settled(options.recipe, after), holdout=0)
    models, runs = [], []
    for name, labels in zip(NAMES, (after, before), strict=True):
        report = _named(name, progress)
        models.append(train(labels, options, progress=report))
        run = evaluate(after, model=models[-1], split="val", name=name, progress=report).run
        notes = (*run.notes, CAVEAT) if labels is after else run.notes
        runs.append(replace(run, notes=notes, scope=run.scope.replace(" of the val split", "")))
    first, second = map(Evaluation.of, common_ground(*runs))
    return FixesTrial((models[0], models[1]), (first, second), paired_difference(first, second, progress))


def _with_held_out(dataset: Dataset, seed: int, progress: Progress) -> Dataset:
    """In two splits: what training would use, and every other picture."""
    can_score = np.isin(dataset.annotations.image, scoring_images(dataset)).any()
    part, _ = training_images(dataset, None if can_score else DEFAULT_HOLDOUT, seed, progress)
    learned = {image.id for image in part.images}
    training = np.array([image.id in learned for image in dataset.images], bool)
    held = scoring_images(dataset) if can_score else np.flatnonzero(~training)
    held = np.setdiff1d(held, np.flatnonzero(training))
    # A test split whose labels are kept back must not count as pictures of nothing.
    for members in dataset.splits.values():
        if not np.isin(dataset.annotations.image, members).any():
            held = np.setdiff1d(held, members)
    if not len(held):
        raise AdaError(f"{dataset.source}: has too few labelled pictures to hold some out. Label more.")
    return replace(dataset, splits={"train": np.flatnonzero(training), "val": held})


def _as_it_was(review: Review, after: Dataset) -> Dataset:
    """The source's boxes on the same pictures, under the names that their classes have now."""
    source = review.dataset
    place = {image.id: index for index, image in enumerate(source.images)}
    before = source.subset([place[image.id] for image in after.images])
    labels = review.class_map[before.annotations.label]
    annotations = replace(before.annotations, label=labels).take(labels >= 0)
    return replace(
        before, classes=after.classes, class_ids=after.class_ids, annotations=annotations, splits=after.splits
    )


def _boxes(dataset: Dataset) -> tuple[bytes, ...]:
    rows = dataset.annotations
    return tuple(column.astype(float).tobytes() for column in (rows.image, rows.label, rows.boxes))


def _named(name: str, progress: Progress) -> Progress:
    def report(step: Step) -> None:
        progress(step if step.warning else Step(f"{name}: {step.stage}", step.done, step.total))

    return report
