"""New splits: seeded, balanced over the classes, and with no scene on two sides."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.core.progress import Progress, silent
from ada_gui.core.seeded import seeded_groups
from ada_gui.core.splits import ROLES, splits_for
from ada_gui.workflows.copies.dividing import deal, scene_keys

DEFAULT_SHARES = (70, 20, 10)


def whole_scenes(dataset: Dataset, progress: Progress = silent) -> list[str]:
    """A key for each picture. A scene is cut only if it is nearly the whole dataset, as one video is."""
    return scene_keys(dataset, progress, largest=0.9, of_a_class=1)


def split_dataset(
    dataset: Dataset,
    shares: Sequence[float] = DEFAULT_SHARES,
    *,
    seed: int = 0,
    scenes: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Dataset:
    """The dataset in train, val and test splits of about these relative sizes. One of size 0 is left out.

    `scenes` is the result of `whole_scenes`, if that is at hand.
    """
    wanted = _named_shares(dataset, shares)
    groups = seeded_groups(whole_scenes(dataset, progress) if scenes is None else scenes, seed)
    if (distinct := len(np.unique(groups))) < len(wanted):
        raise AdaError(
            f"{dataset.source}: {len(wanted)} splits need as many different scenes, and it has {distinct}. "
            "Add pictures, or ask for fewer splits."
        )
    sides = deal(dataset, groups, list(wanted.values()))
    return replace(dataset, splits={name: np.flatnonzero(sides == side) for side, name in enumerate(wanted)})


def _named_shares(dataset: Dataset, shares: Sequence[float]) -> Mapping[str, float]:
    """A dataset that calls its validation split `valid` goes on doing so."""
    sound = all(0 <= share < np.inf for share in shares) and sum(share > 0 for share in shares) >= 2
    if not sound or len(shares) > len(ROLES):
        raise BadArgument("Give two or three shares, for train, val and test, such as 70,20,10 or 80,20.")
    named = {}
    for role, share in zip(ROLES, shares, strict=False):
        own = splits_for(dataset.splits, role)
        if share:
            named[own[0] if own and own[0].lower() in (role, "valid") else role] = share / sum(shares)
    return named
