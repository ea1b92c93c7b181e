"""Choosing how to look at a dataset, from the sizes of its boxes."""

import math
from dataclasses import replace

import numpy as np

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.core.boxes import sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.levels import UNCUT_PATCHES, WELL_SEEN, Level, apparent_size
from ada_gui.core.pinning import with_digest
from ada_gui.core.recipe import WHOLE_PATCHES, Recipe
from ada_gui.workflows.holdout import scoring_images

SMALL_SHARE, SMALL_SIZES, CHEAP_STEPS = 0.25, (2.0, 2.8), 3
"""The finest level gives the box at this quantile the first size, in patches. It goes on to the second as
far as that takes few steps from the whole picture, and no enlarging."""
NATIVE_PIXELS = 14
FINEST_PIXELS = 7
"""A patch's least side. Enlarging further shows the backbone nothing new."""
DETAIL_STEPS = {"low": -1, "normal": 0, "high": 1}
"""A step doubles the number of patches. On that ladder, edited labels find their features cached."""
WIDEST_GAP = 3
"""In steps, between one level and the next."""
LEAST_SHARE = 0.02
"""Of the boxes, for a coarser level to be worth its time."""
LEAST_MARGIN, MOST_MARGIN = 3, 50
"""In patches. The most is for the geometric mean of the two margins, and bounds a part's memory."""


def settled(recipe: Recipe, dataset: Dataset) -> Recipe:
    """The recipe as a model records it: pinned to its weights, and with its levels chosen if they are open.

    The boxes of the validation and test splits have no say.
    """
    recipe = with_digest(recipe)
    if recipe.levels or not recipe.chooses_levels:
        return recipe
    annotations = dataset.annotations
    usable = dataset.targets & ~np.isin(annotations.image, scoring_images(dataset))
    usable = usable if usable.any() else dataset.targets
    if not usable.any():
        return recipe
    labels, frames = annotations.label[usable], dataset.image_sizes[annotations.image[usable]]
    # Mean AP counts every class alike, and the user every box. This is halfway between.
    weights = np.bincount(labels)[labels] ** -0.5
    levels = _choose(sizes(dataset.framed_boxes[usable]), frames, weights, DETAIL_STEPS[recipe.detail])
    return replace(recipe, levels=levels)


def _choose(sides: Matrix, frames: Indices, weights: Vector, detail: int) -> tuple[Level, ...]:
    def quantile(values: Vector, share: float) -> float:
        return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))

    whole_patch = (frames.prod(axis=1) / WHOLE_PATCHES) ** 0.5
    absolute = _keeps_its_size(apparent_size(sides), whole_patch)
    # Steps count from the whole picture, or from its own pixels.
    patch = np.full(len(sides), NATIVE_PIXELS) if absolute else whole_patch
    sides = sides / patch[:, None]
    whole = round(2 * math.log2(quantile(patch / whole_patch, 0.5)))
    small = quantile(apparent_size(sides), SMALL_SHARE)
    needed, better = (2 * math.log2(size / small) for size in SMALL_SIZES)
    native, most = (2 * math.log2(quantile(patch, 0.5) / pixels) for pixels in (NATIVE_PIXELS, FINEST_PIXELS))
    finest = round(min(max(needed, min(better, native, whole + CHEAP_STEPS)), most)) + detail
    if finest <= whole:
        return (Level(WHOLE_PATCHES),)

    steps = np.linspace(whole, finest, math.ceil((finest - whole) / WIDEST_GAP) + 1).round().astype(int)
    levels, waiting = [], np.ones(len(sides), bool)
    for step in steps.tolist():
        seen = sides * 2 ** (step / 2)
        own = waiting & ((apparent_size(seen) >= WELL_SEEN) | (step == finest))
        if step == finest or weights[own].sum() >= LEAST_SHARE * weights.sum():
            margin = _margin(seen[own])
            if absolute:
                levels.append(Level(pixels=NATIVE_PIXELS * 2 ** (-step / 2), margin=margin))
            else:
                patches = WHOLE_PATCHES * 2**step
                levels.append(Level(patches, margin=margin if patches > UNCUT_PATCHES else None))
            waiting &= ~own
    return tuple(levels)


def _margin(sides: Matrix) -> tuple[int, int]:
    """Wide enough for nearly all of these boxes, which are in patches."""
    half = (np.quantile(sides, 0.99, axis=0) if len(sides) else np.zeros(2)) / 2 + 1
    half *= min(MOST_MARGIN / half.prod() ** 0.5, 1)
    across, down = np.ceil(half).clip(LEAST_MARGIN).astype(int).tolist()
    return across, down


def _keeps_its_size(size: Vector, whole_patch: Vector) -> bool:
    """Whether objects have a size in pixels, as from the air, or a share of the picture, as in photos.

    Where all pictures are of one size, the sign is that hardly any object is large.
    """
    in_pixels, in_shares = np.log(size).std(), np.log(size / whole_patch).std()
    if abs(in_pixels - in_shares) > 0.05 * in_shares + 1e-9:  # Equal boxes differ only by rounding.
        return bool(in_pixels < in_shares)
    return bool(np.mean(size / whole_patch >= WELL_SEEN) < LEAST_SHARE)
