"""The `fast` recipe: a small learned head on the backbone's features, calibrated on held-out pictures."""

from collections.abc import Callable

import numpy as np

from ada_gui.core.arrays import Matrix
from ada_gui.core.cache import image_digest
from ada_gui.core.dataset import Image
from ada_gui.core.masks import Legend, MaskSet
from ada_gui.core.progress import Progress, track
from ada_gui.formats.masks.folders import read_labels
from ada_gui.solver.segment.pooling import Regions, pool_pixels
from ada_gui.solver.segment.regression import calibrated
from ada_gui.vision.segment.features import FeatureMaps
from ada_gui.vision.segment.network import TrainedHead
from ada_gui.vision.segment.training import Example, train_head
from ada_gui.workflows.segment.model import Description, Segmenter, TrainOptions
from ada_gui.workflows.segment.tuning import sample_pixels, tune

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 200
RUNS = 6
MAP_VALUES = 1 << 24
"""Pixels times classes past which a picture's probabilities are worked out at a reduced size."""


def held_out(count: int) -> list[int]:
    """A tenth of the pictures, in a few runs, because neighbours by name are often frames of one scene."""
    wanted = min(int(count * HELD_OUT_SHARE), MOST_HELD_OUT)
    runs = min(RUNS, wanted)
    return [
        int((run + 0.5) * count / runs) - wanted // runs // 2 + offset
        for run in range(runs)
        for offset in range((wanted + run) // runs)
    ]


def default_steps(pictures: int) -> int:
    return int(np.clip(75 * pictures**0.5, 300, 6000))


def train(
    data: MaskSet, legend: Legend, maps: FeatureMaps, options: TrainOptions, progress: Progress
) -> Segmenter:
    held = held_out(len(data))
    learn = data.subset(sorted(set(range(len(data))) - set(held)))

    def load(index: int) -> Example:
        return Example(maps.of(learn.images[index]), read_labels(learn, index, legend))

    steps = options.steps or default_steps(len(learn))
    arrays = train_head(load, len(learn), len(legend), steps, options.seed, progress)
    head = TrainedHead(arrays)
    samples = [
        sample_pixels(
            _raw(head, maps, data.images[index]), read_labels(data, index, legend), len(held), index
        )
        for index in track(held, "Calibrating", progress)
    ]
    about = Description(legend, options.recipe, tune(samples), tuple(map(image_digest, learn.images)))
    return Segmenter(about, arrays)


def predictor(model: Segmenter, maps: FeatureMaps) -> Callable[[Image], Regions]:
    head, tuning = TrainedHead(model.arrays), model.about.tuning
    return lambda image: pool_pixels(calibrated(_raw(head, maps, image), tuning.scale, tuning.bias))


def _raw(head: TrainedHead, maps: FeatureMaps, image: Image) -> Matrix:
    scale = min(MAP_VALUES / (image.width * image.height * head.classes), 1) ** 0.5
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return head.probabilities(maps.of(image), size)
