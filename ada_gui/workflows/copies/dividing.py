"""The groups that a holdout, a fold or a split must keep whole."""

from collections.abc import Sequence

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress, silent, warn
from ada_gui.workflows.copies.links import Links

CUT_SHARE = 0.1
"""How much of all the pictures one stretch of a scene may have."""
FEWEST_TO_SHARE = 10
"""A class on fewer pictures than this is no reason to cut a scene."""


def scene_keys(
    dataset: Dataset, progress: Progress = silent, *, largest: float = 0.8, of_a_class: float = 0.8
) -> list[str]:
    """One key a picture, equal within a scene. It depends on the pictures, and not on their order.

    A scene with more than the `largest` share of the pictures, or more than `of_a_class` of those that have
    some class, would leave too little to learn from. It is cut into stretches, at its weakest links.
    """
    links = Links(dataset.images, progress)
    groups, holdings = links.scenes, _holdings(dataset)
    limits = np.r_[largest, np.full(len(dataset.classes), of_a_class)]
    if (too_large := _exceeding(groups, holdings, limits)).any():
        stretches = _stretches(links, too_large, holdings, limits)
        if cut := len(np.unique(stretches[too_large])) > len(np.unique(groups[too_large])):
            warn(
                progress,
                f"{too_large.sum():,} of the {len(groups):,} pictures show scenes that are too large "
                "to hold out whole. They are divided in stretches, which resemble each other.",
            )
        groups = np.where(too_large & cut, len(groups) + stretches, groups)
    order = np.argsort(links.digests)
    _, first, group = np.unique(groups[order], return_index=True, return_inverse=True)
    keys = np.empty_like(links.digests)
    keys[order] = links.digests[order[first]][group]
    return list(keys.tolist())


def _holdings(dataset: Dataset) -> Matrix:
    """(pictures, 1 + classes): each picture's share of all the pictures, and of those with each class."""
    holds = np.zeros((len(dataset.images), 1 + len(dataset.classes)), np.float32)
    holds[:, 0] = holds[dataset.annotations.image, 1 + dataset.annotations.label] = 1
    totals = holds.sum(axis=0)
    holds[:, 1:] *= totals[1:] >= FEWEST_TO_SHARE
    holds /= totals.clip(1)
    return holds


def _summed(groups: Indices, holdings: Matrix) -> Matrix:
    sums = np.zeros_like(holdings)
    np.add.at(sums, groups, holdings)
    return sums


def _exceeding(groups: Indices, holdings: Matrix, limits: Matrix) -> Mask:
    over = (_summed(groups, holdings) > limits + 1e-3).any(axis=1)
    return (over & (np.bincount(groups, minlength=len(groups)) > 1))[groups]


def _stretches(links: Links, among: Mask, holdings: Matrix, limits: Matrix) -> Indices:
    """Copies stay together, and frames join them by the strongest links, while the stretch stays small."""
    from scipy.cluster.hierarchy import DisjointSet

    start = links.copies
    # Where nothing moves from one frame to the next, a whole video passes for copies.
    if np.bincount(start).max() > limits[0] * len(start):
        start = np.unique(links.identical, return_inverse=True)[1]
    sums, joined = _summed(start, holdings), DisjointSet(range(len(start)))
    most = np.r_[CUT_SHARE, limits[1:] / 2] + 1e-3
    pairs = links.matches.pairs[links.neighbouring | links.copying]
    for one, other in start[pairs[among[pairs[:, 0]]]].tolist():
        if (
            not joined.connected(one, other)
            and ((both := sums[joined[one]] + sums[joined[other]]) <= most).all()
        ):
            joined.merge(one, other)
            sums[joined[one]] = both
    return np.array([joined[group] for group in start.tolist()])


def deal(dataset: Dataset, groups: Indices, shares: Sequence[float]) -> Indices:
    """A side for each picture, so that every side has about its share of the pictures and of each class.

    `groups` are numbered in a seeded order, and stay whole; -1 stays -1. Those that matter most to some class
    are placed first, while the others can still make up for them.
    """
    annotations, used = dataset.annotations, groups >= 0
    holdings = np.zeros((groups.max(initial=-1) + 1, 1 + len(dataset.classes)), np.float32)
    holdings[:, 0] = np.bincount(groups[used])
    counted = used[annotations.image]
    np.add.at(holdings, (groups[annotations.image[counted]], 1 + annotations.label[counted]), 1)
    holdings /= holdings.sum(axis=0).clip(1)
    # The number of pictures weighs as much as all the classes.
    weights = np.r_[max(holdings[:, 1:].any(axis=0).sum(), 1), np.ones(len(dataset.classes))]
    filled, sides = np.zeros((len(shares), len(weights))), np.zeros(len(holdings), np.intp)
    for group in np.argsort(-np.frexp(holdings.max(axis=1))[1], kind="stable").tolist():
        held = holdings[group]
        sides[group] = side = ((2 * filled + held) @ (held * weights) / shares).argmin()
        filled[side] += held
    for side in range(len(shares)):
        counts = np.bincount(sides, minlength=len(shares))
        if not counts[side] and counts.max() > 1:
            spare = np.flatnonzero(sides == counts.argmax())
            sides[spare[holdings[spare, 0].argmin()]] = side
    return np.append(sides, -1)[groups]
