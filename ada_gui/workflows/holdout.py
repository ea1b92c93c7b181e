"""Which images a model learns from, and which it may fairly be scored on."""

from collections.abc import Sequence

import numpy as np

from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.cache import digest, image_digest
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, silent, track

DEFAULT_HOLDOUT = 0.2
TRAINING_SPLITS = ("train", "trainval")
SCORING_SPLITS = ("test", "val")


def picture_keys(images: Sequence[Image], progress: Progress = silent) -> list[str]:
    """One key an image, equal for identical pictures."""
    keys = []
    for image in track(images, "Recognising pictures", progress):
        try:
            keys.append(image_digest(image))
        except ImageError:  # Whatever reads its pixels will report it.
            keys.append(digest(image.path))
    return keys


def seeded_groups(keys: Sequence[str], seed: int) -> Indices:
    """A shuffled number for each distinct key. It depends on the pictures, not on their order or names."""
    return np.unique([digest(key, seed) for key in keys], return_inverse=True)[1]


def seeded_share(keys: Sequence[str], share: float, seed: int) -> Mask:
    """About that share of the pictures, with identical ones on the same side, and never all of them."""
    groups = seeded_groups(keys, seed)
    distinct = groups.max(initial=0) + 1
    return groups < min(round(share * distinct), distinct - 1)


def _splits_named(dataset: Dataset, stems: Sequence[str]) -> list[str]:
    """Splits such as `train2017` or `Valid`, in the order of the stems, the plainest name first."""
    names = sorted((name for name, members in dataset.splits.items() if len(members)), key=len)
    return [name for stem in stems for name in names if name.lower().startswith(stem)]


def scoring_images(dataset: Dataset) -> Indices:
    """The images of the validation and test splits, unless those are all that there is."""
    members = [dataset.splits[name] for name in _splits_named(dataset, SCORING_SPLITS)]
    claimed = np.unique(np.concatenate([np.empty(0, np.intp), *members]))
    return claimed if len(claimed) < len(dataset.images) else claimed[:0]


def is_all_for_training(dataset: Dataset) -> bool:
    """Whether its training split has every image, so that by default none is left to evaluate on."""
    training = _splits_named(dataset, TRAINING_SPLITS)
    return bool(training) and len(dataset.splits[training[0]]) == len(dataset.images)


def training_images(
    dataset: Dataset, holdout: float | None, seed: int, progress: Progress = silent
) -> tuple[Dataset, str]:
    """The training split, or else all that no test split claims, or else all but a seeded share."""
    training, scoring = _splits_named(dataset, TRAINING_SPLITS), _splits_named(dataset, SCORING_SPLITS)
    rest = np.setdiff1d(np.arange(len(dataset.images)), scoring_images(dataset))
    if training:
        part, words = dataset.split(training[0]), f"the {training[0]} split"
    elif len(rest) < len(dataset.images):
        part, words = dataset.subset(rest), f"all but the {' and '.join(scoring)} split"
    else:
        part, words = dataset, "the dataset"
        holdout = DEFAULT_HOLDOUT if holdout is None else holdout
    held = seeded_share(picture_keys(part.images, progress), holdout, seed) if holdout else np.zeros(0, bool)
    if not held.any():
        return part, f"{len(part.images)} images: {words}."
    return part.subset(np.flatnonzero(~held)), (
        f"{(~held).sum()} images: {words}, less {held.sum()} held out for evaluation (seed {seed})."
    )


def seen_images(model: Model, dataset: Dataset, progress: Progress = silent) -> Mask:
    """Which of the dataset's pictures the model was trained on, under whatever name."""
    return np.array([key in model.training.seen for key in picture_keys(dataset.images, progress)], bool)


def unseen_images(model: Model, dataset: Dataset, progress: Progress = silent) -> tuple[Dataset, str]:
    """The test split, or the validation split, or the whole dataset, less the model's training pictures."""
    annotated = np.bincount(dataset.annotations.image, minlength=len(dataset.images)) > 0
    # Some datasets keep their test split's labels back.
    splits = [
        name for name in _splits_named(dataset, SCORING_SPLITS) if annotated[dataset.splits[name]].any()
    ]
    for name in [*splits, None]:
        part = dataset.split(name) if name else dataset
        seen = seen_images(model, part, progress)
        if len(fresh := np.flatnonzero(~seen)):
            where = f" of the {name} split" if name else ""
            left_out = f"; {seen.sum()} that it was trained on are left out" if seen.any() else ""
            return part.subset(fresh), f"{len(fresh)} images{where} that the model has never seen{left_out}."
    raise AdaError(
        f"{dataset.source}: the model was trained on every one of these images, so a score would flatter it. "
        "Evaluate on another split or dataset, or train with a held-out share."
    )
