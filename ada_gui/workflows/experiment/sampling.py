"""Which images an experiment trains, tunes and tests on."""

from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import jitter
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, warn
from ada_gui.core.seeded import DEFAULT_HOLDOUT
from ada_gui.workflows.copies import Links
from ada_gui.workflows.experiment.designs import Comparison
from ada_gui.workflows.experiment.options import ExperimentOptions
from ada_gui.workflows.holdout import held_out, scoring_splits, training_images
from ada_gui.workflows.training_set import learnable_labels, with_classes

VALIDATION_SHARE, MOST_VALIDATION = 0.25, 300


@dataclass(frozen=True)
class Parts:
    """Three datasets with the same classes and no picture in common."""

    training: Dataset
    validation: Dataset
    test: Dataset


def sample_images(dataset: Dataset, labels: Indices, count: int | None, seed: int) -> Dataset:
    """Up to `count` images that hold these classes. The classes take turns, so that a rare one is there too.

    A smaller count gives the first images of a larger one.
    """
    annotations = dataset.annotations.take(dataset.targets)
    shuffled = np.random.default_rng(seed).permutation(len(dataset.images))
    queues = [shuffled[np.isin(shuffled, annotations.image[annotations.label == label])] for label in labels]
    turns = dict.fromkeys(image for turn in zip_longest(*queues) for image in turn if image is not None)
    return dataset.subset(list(turns)[:count])


def _pools(dataset: Dataset, seed: int, progress: Progress) -> tuple[Dataset, Dataset]:
    """The images that training may draw on, and those that testing may."""
    dataset = dataset.subset(np.flatnonzero(dataset.complete))
    copy_of = dict(zip(dataset.images, Links(dataset.images, progress).copies.tolist(), strict=True))
    # A share is held out only if the splits leave nothing labelled to test on.
    for holdout in (None, DEFAULT_HOLDOUT):
        training, _ = training_images(dataset, holdout, seed)
        seen = {copy_of[image] for image in training.images}
        rest = dataset.subset([at for at, image in enumerate(dataset.images) if copy_of[image] not in seen])
        named = map(rest.split, scoring_splits(rest))
        for test in (*named, rest):
            if test.targets.any():
                return training, test
    raise _too_few(dataset)


def _too_few(dataset: Dataset) -> AdaError:
    return AdaError(
        f"{dataset.source}: has too few labelled images of these classes to train, tune and test on. "
        "Use more images, or commoner classes."
    )


def choose_images(
    dataset: Dataset, options: ExperimentOptions, progress: Progress
) -> tuple[Dataset, Dataset]:
    """The images to train and tune on, and those to test on. No picture is decoded."""
    wanted = (
        dataset.labels_of(dict.fromkeys(options.classes)) if options.classes else learnable_labels(dataset)
    )
    training, test = _pools(dataset, options.seed, progress)
    labels = wanted[np.isin(wanted, learnable_labels(training)) & np.isin(wanted, learnable_labels(test))]
    if not len(labels):
        raise _too_few(dataset)
    return (
        with_classes(sample_images(training, labels, options.train_images, options.seed), wanted),
        with_classes(sample_images(test, labels, options.test_images, options.seed), wanted),
    )


def divide(pool: Dataset, test: Dataset, seed: int, progress: Progress) -> Parts:
    """Set the validation images aside, and keep the classes that can be both learned and tested."""
    share = min(VALIDATION_SHARE, MOST_VALIDATION / len(pool.images))
    held = held_out(pool, share, seed + 1)
    parts = pool.subset(np.flatnonzero(~held)), pool.subset(np.flatnonzero(held)), test
    labels = np.intersect1d(learnable_labels(parts[0]), learnable_labels(test))
    training, validation, test = (with_classes(part, labels) for part in parts)
    if not validation.targets.any() or len(test.images) < 2:
        raise _too_few(pool)
    if lacking := [name for name in pool.classes if name not in training.classes]:
        warn(progress, f"Left out, lacking boxes in the training or the test images: {', '.join(lacking)}.")
    return Parts(training, validation, test)


def _with_noise(dataset: Dataset, spread: float, rng: np.random.Generator) -> Dataset:
    boxes = jitter(dataset.framed_boxes, spread, rng)
    return replace(dataset, annotations=replace(dataset.annotations, boxes=boxes))


def under_condition(parts: Parts, comparison: Comparison, seed: int) -> Parts:
    """Fewer or noisier labels to learn from. The test images never change."""
    training, validation = parts.training, parts.validation
    if comparison.images_per_class:
        labels = np.arange(len(training.classes))
        training = sample_images(training, labels, comparison.images_per_class * len(labels), seed)
    if comparison.noise:
        rng = np.random.default_rng(seed)
        training, validation = (_with_noise(part, comparison.noise, rng) for part in (training, validation))
    return Parts(training, validation, parts.test)
