"""Objects from the starter, for labels so wrong that the folds' models could learn nothing from them."""

from contextlib import suppress

import numpy as np

from ada_gui.core.boxes import nms
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import ImageError
from ada_gui.core.levels import Cut
from ada_gui.core.progress import Progress, track
from ada_gui.core.recipe import Recipe
from ada_gui.solver.decoding import NMS_IOU
from ada_gui.vision.fast import FastFeatures
from ada_gui.workflows.audit.patterns.sightings import Sightings
from ada_gui.workflows.detecting import Found, merged
from ada_gui.workflows.head_start import head_start

LEAST_SCORE = 0.15


def blind_sightings(dataset: Dataset, recipe: Recipe, progress: Progress) -> Sightings | None:
    """What the starter takes for objects, whatever their class; None if it does not suit the recipe."""
    if (start := head_start(dataset, recipe, progress)) is None:
        return None
    starter, found = FastFeatures(recipe, progress).describer(start.lift), []
    for image in track(dataset.images, "Looking for objects of any kind", progress):
        cut, parts = Cut(recipe.seen_at, image), []
        with suppress(ImageError):  # Its examination has reported it.
            for owner, part in enumerate(cut.parts):
                boxes, scores, _ = starter.scene(image, part).votes
                one = Found(boxes, np.zeros(len(boxes), np.intp), scores.sum(axis=1))
                one = one.take(np.flatnonzero((one.scores >= LEAST_SCORE) & cut.answers_for(owner, boxes)))
                parts.append(one.take(nms(one.boxes, one.scores, NMS_IOU)))
        found.append(merged(parts))
    images, every = np.repeat(np.arange(len(found)), [len(one.scores) for one in found]), Found.joined(found)
    return Sightings(images, every.labels - 1, every.boxes, every.scores)
