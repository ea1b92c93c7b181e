from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ada_gui.core.dataset import Annotations, Dataset, Image
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError
from ada_gui.labels import editing
from ada_gui.labels.review import Review
from ada_gui.solver import metrics
from ada_gui.solver.metrics.coco import THRESHOLDS
from ada_gui.solver.metrics.resampling import resampled_ap
from ada_gui.workflows.evaluate import evaluate
from ada_gui.workflows.evaluate.difference import paired_difference
from ada_gui.workflows.fixes import try_fixes

BOX = np.array([20, 20, 60, 60.0])


def run(pictures, error, seed, images=None):
    rng = np.random.default_rng(seed)
    images = images or [Image(at, f"{at}.jpg", f"/absent/{at}.jpg", 99, 99) for at in range(pictures)]
    boxes = Annotations.of(range(pictures), [0] * pictures, [BOX] * pictures)
    boxes = replace(boxes, difficult=np.arange(pictures) % 11 == 10)
    found = BOX + rng.normal(0, error, (2 * pictures, 4))
    detections = Detections(
        np.arange(pictures).repeat(2), np.zeros(len(found), int), found, rng.random(len(found))
    )
    dataset = Dataset(Path("made"), "coco", images, ("a",), (1,), boxes)
    return evaluate(dataset, detections=detections, name=f"run {seed}")


def test_a_resample_scores_as_the_pictures_that_it_draws():
    whole, drawn = run(30, 5, 0), np.arange(30) % 3 > 0
    part = whole.run.on_images(np.flatnonzero(drawn))
    matching = metrics.match(part.dataset.annotations, part.detections, 1)
    expected = [metrics.average_precision(matching, each, "all")[0] for each in THRESHOLDS]
    found = resampled_ap(whole.matching, np.arange(30), np.array([1.0 * drawn, 2.0 * drawn]))
    assert found[:, :, 0] == pytest.approx(np.array([[expected[0], np.mean(expected)]] * 2))


def test_equal_detectors_are_seldom_told_apart_and_unequal_ones_are():
    clear = [paired_difference(run(33, 5, seed), run(33, 5, 99 + seed)).clear[0, 0] for seed in range(60)]
    assert sum(clear) <= 7
    better, worse = run(33, 2, 0), run(33, 8, 1)
    difference = paired_difference(better, worse)
    assert difference.gain[1, 0] == pytest.approx(better.coco["AP"] - worse.coco["AP"])
    assert str(difference).startswith("“run 0” is better than “run 1”: mAP50 +")
    assert "is not clearly better or worse" in str(paired_difference(better, better))


def test_many_frames_of_few_scenes_are_too_few():
    images = [Image(at, f"{at}.jpg", f"/absent/{at % 3}.jpg", 99, 99) for at in range(33)]
    difference = paired_difference(run(33, 2, 0, images), run(33, 8, 1, images))
    assert not difference.clear.any()
    assert "too few scenes" in str(difference) and "33 pictures of 3 scenes" in str(difference)


def test_mending_displaced_boxes_helps(sample_dataset, quick_options):
    rows = sample_dataset.annotations
    shifted = rows.boxes + 0.3 * np.tile(rows.boxes[:, 2:] - rows.boxes[:, :2], 2)
    review = Review(replace(sample_dataset, annotations=replace(rows, boxes=shifted)))
    with pytest.raises(AdaError, match="no box of a training picture has been corrected"):
        try_fixes(review)
    review.decide(editing.move_boxes(review, dict(enumerate(map(tuple, rows.boxes.tolist())))))
    trial = try_fixes(review, replace(quick_options, effort=0.1, passes=1))
    assert trial.models[0].training.seen == trial.models[1].training.seen
    assert str(trial.difference).startswith("“After the fixes” is better") and trial.difference.pictures == 12
