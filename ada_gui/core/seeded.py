"""Holding out a share of the pictures where no split says which, alike in training and in exports."""

from collections.abc import Sequence

import numpy as np

from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.cache import digest, image_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, silent, track

DEFAULT_HOLDOUT = 0.2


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
    """About that share of the pictures, with equal keys on the same side, and never all of them."""
    groups = seeded_groups(keys, seed)
    sizes, wanted = np.bincount(groups), round(share * len(keys))
    held, room = np.zeros(len(sizes), bool), wanted
    for group, size in enumerate(sizes.tolist()):
        if size <= min(2 * room - 1, len(keys) - 1 - wanted + room):  # It brings the count nearer.
            held[group], room = True, room - size
    if wanted and len(sizes) > 1 and not held.any():
        held[sizes.argmin()] = True
    return held[groups]
