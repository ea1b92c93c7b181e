from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core.boxes import from_xywh
from ada_gui.core.dataset import Annotations
from ada_gui.core.detections import Detections
from ada_gui.solver.metrics import match


@pytest.fixture
def matched():
    """Match rows of (image, label, box[, "difficult"]) with rows of (image, label, box, score)."""

    def build(truth, found, classes=2):
        annotations = Annotations.of(*([row[k] for row in truth] for k in range(3)))
        annotations = replace(annotations, difficult=np.array([len(row) > 3 for row in truth], bool))
        boxes = Annotations.of(*([row[k] for row in found] for k in range(3)))
        scores = np.array([row[3] for row in found], float)
        return match(annotations, Detections(boxes.image, boxes.label, boxes.boxes, scores), classes)

    return build


@pytest.fixture
def awkward():
    """COCO records on a coarse grid, so that IoUs, areas and scores tie and fall on the limits."""

    def build(seed, images=12, classes=3):
        rng = np.random.default_rng(seed)

        def records(count):
            corner = rng.integers(0, 4, (count, 2)) * 16 + 0.1 * seed
            size = rng.choice([0, 16, 32, 48, 64, 96, 128], (count, 2), p=[0.01, *[0.165] * 6])
            return (
                rng.integers(0, images, count),
                rng.integers(0, classes, count),
                np.c_[corner, size].round(1),
            )

        image, label, true = records(120)
        annotations = replace(Annotations.of(image, label, from_xywh(true)), crowd=rng.random(120) < 0.1)
        image, label, found = records(700)
        image[:130], label[:130] = 0, 0
        detections = Detections(image, label, from_xywh(found), rng.integers(0, 30, 700) / 30)
        return annotations, true, detections, found

    return build
