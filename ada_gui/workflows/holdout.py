"""Which images a model learns from, and which it may fairly be scored on."""

import numpy as np

from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, silent
from ada_gui.core.seeded import DEFAULT_HOLDOUT, seeded_share
from ada_gui.core.splits import images_for, splits_for
from ada_gui.core.words import count
from ada_gui.workflows.copies.dividing import scene_keys
from ada_gui.workflows.copies.seen import Seen, seen_by

FEWEST_FRESH = 10
"""With fewer new scenes than this, as in one video, neighbouring frames are scored too, with a warning."""


def scoring_splits(dataset: Dataset) -> list[str]:
    """The test splits, then the validation splits."""
    return [*splits_for(dataset.splits, "test"), *splits_for(dataset.splits, "val")]


def scoring_images(dataset: Dataset) -> Indices:
    """The images of the validation and test splits, unless those are all that there is."""
    claimed = images_for(dataset.splits, "val", "test")
    return claimed if len(claimed) < len(dataset.images) else claimed[:0]


def is_all_for_training(dataset: Dataset) -> bool:
    """Whether its training splits have every image, so that by default none is left to evaluate on."""
    training = images_for(dataset.splits, "train")
    return 0 < len(training) == len(dataset.images) and not len(scoring_images(dataset))


def held_out(dataset: Dataset, share: float | None, seed: int, progress: Progress = silent) -> Mask:
    """About that share of the pictures, in whole scenes."""
    if not share:
        return np.zeros(len(dataset.images), bool)
    return seeded_share(scene_keys(dataset, progress), share, seed)


def training_images(
    dataset: Dataset, holdout: float | None, seed: int, progress: Progress = silent
) -> tuple[Dataset, str]:
    """The training splits, or else the rest, less what is kept for scoring; or all but a seeded share."""
    training, scoring = splits_for(dataset.splits, "train"), scoring_images(dataset)
    if training:
        listed = dataset.splits[training[0]] if len(training) == 1 else images_for(dataset.splits, "train")
        own = listed[~np.isin(listed, scoring)]
        part, words = dataset.subset(own if len(own) else listed), f"the {' and '.join(training)} split"
        if left_out := len(listed) - len(part.images):
            words += f", less {left_out} that a validation or test split also has"
    elif len(scoring):
        part = dataset.subset(np.setdiff1d(np.arange(len(dataset.images)), scoring))
        words = f"all but the {' and '.join(scoring_splits(dataset))} split"
    else:
        part, words = dataset, "the dataset"
        holdout = DEFAULT_HOLDOUT if holdout is None else holdout
    held = held_out(part, holdout, seed, progress)
    if not held.any():
        return part, f"{len(part.images)} images: {words}."
    return part.subset(np.flatnonzero(~held)), (
        f"{(~held).sum()} images: {words}, less {held.sum()} held out for evaluation (seed {seed})."
    )


def seen_images(model: Model, dataset: Dataset, progress: Progress = silent) -> Mask:
    """Which of the dataset's pictures the model was trained on, under whatever name and however altered."""
    return seen_by(model, dataset, np.arange(len(dataset.images)), progress).itself


def unseen_images(
    model: Model, dataset: Dataset, progress: Progress = silent, split: str | None = None
) -> tuple[Dataset, str]:
    """That split, or the test split, or the validation split, or the whole dataset, less what was seen."""
    annotated = np.bincount(dataset.annotations.image, minlength=len(dataset.images)) > 0
    # Some datasets keep their test split's labels back.
    splits = [name for name in scoring_splits(dataset) if annotated[dataset.splits[name]].any()]
    for name in [split] if split else [*splits, None]:
        part = dataset.split(name) if name else dataset
        seen = seen_by(model, dataset, dataset.splits[name] if name else np.arange(len(annotated)), progress)
        if not seen.itself.all():
            return _less_seen(part, seen, f" of the {name} split" if name else "")
    raise AdaError(
        f"{dataset.source}: the model was trained on every one of these images, or on a copy, so a score "
        "would flatter it. Evaluate on another split or dataset, or train with a held-out share."
    )


def _less_seen(part: Dataset, seen: Seen, where: str) -> tuple[Dataset, str]:
    fresh, neighbours = ~seen.itself & ~seen.neighbour, int(seen.neighbour.sum())
    left_out = [f"{seen.itself.sum()} that it was trained on"] if seen.itself.any() else []
    words = "that the model has never seen"
    if fresh.sum() < min(FEWEST_FRESH, neighbours):
        fresh = ~seen.itself
        words = (
            f"that the model was not trained on, but {neighbours} are neighbouring frames of its training "
            "images, so the figures flatter it"
        )
    elif neighbours:
        left_out.append(f"{count(neighbours, 'neighbouring frame')} of its training images")
    rest = f"; {' and '.join(left_out)} are left out" if left_out else ""
    return part.subset(np.flatnonzero(fresh)), f"{fresh.sum()} images{where} {words}{rest}."
