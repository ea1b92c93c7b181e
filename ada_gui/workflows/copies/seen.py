"""Which pictures a model has seen, under whatever name and however they were altered since."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.model import Model, starter_model
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.resources import resource
from ada_gui.core.seeded import picture_keys
from ada_gui.core.signatures import KEYPOINTS, Signatures, resized
from ada_gui.workflows.copies.links import MOST_REFUSALS
from ada_gui.workflows.copies.matching import PixelCheck, find_matches
from ada_gui.workflows.copies.signing import STAGE, signatures_of

STARTER_SIGNATURES = "starter-signatures.npy"
"""Kept apart from the starter, because they serve every model that began from it."""


class Seen(NamedTuple):
    """One value a picture."""

    itself: Mask
    """The model was trained on it, or on a copy."""
    neighbour: Mask
    """It was not, but on another frame of the same scene."""


def starter_signatures() -> Signatures:
    return np.load(resource(STARTER_SIGNATURES))


def shows_any(images: Sequence[Image], record: Signatures, progress: Progress = silent) -> bool:
    """Whether one of these pictures is a copy or a neighbour of one on record."""
    ours = signatures_of(images, progress)
    matches = find_matches(ours, resized(record, KEYPOINTS), progress)
    return bool((matches.same_scene | matches.very_close).any())


def seen_by(model: Model, dataset: Dataset, images: Indices, progress: Progress = silent) -> Seen:
    """For these of the dataset's images.

    A training picture that is still in the dataset is known in full, even to a model with only its digest.
    """
    trained = np.array([key in model.training.seen for key in picture_keys(dataset.images, progress)], bool)
    seen, asked = Seen(trained[images], np.zeros(len(images), bool)), np.flatnonzero(~trained[images])
    if not len(asked):
        return seen
    at_hand = [dataset.images[index] for index in (*images[asked], *np.flatnonzero(trained))]
    ours, present = np.split(signatures_of(at_hand, progress), [len(asked)])
    records = [model.signatures]
    if starter_model().training.seen <= model.training.seen:
        records.append(starter_signatures())
    absent = [resized(each[~np.isin(each["digest"], present["digest"])], KEYPOINTS) for each in records]
    matches = find_matches(ours, np.concatenate([present, *absent]), progress)
    own, other = asked[matches.pairs[:, 0]], matches.pairs[:, 1]
    seen.itself[own[matches.very_close & (other >= len(present))]] = True
    doubtful = np.flatnonzero(matches.close & (other < len(present)))
    if len(doubtful):
        check, tries = PixelCheck(at_hand), np.zeros(len(images), int)
        ordered = doubtful[np.lexsort((-matches.strength[doubtful], own[doubtful]))]
        for row in track(ordered.tolist(), STAGE, progress):
            if not seen.itself[own[row]] and tries[own[row]] < MOST_REFUSALS:
                tries[own[row]] += 1
                first, second = matches.pairs[row]
                seen.itself[own[row]] = (
                    check.copy_map(first, len(asked) + second, matches.maps[row]) is not None
                )
    seen.neighbour[own[matches.same_scene]] = True
    seen.neighbour[seen.itself] = False
    return seen
