from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core.detections import Detections
from ada_gui.solver.metrics import average_precision, curve, match, oracle, top1

A, B, FAR = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]
HALF_OF_A = [0, 0, 5, 10]


def test_average_precision_of_a_hit_a_duplicate_and_a_hit(matched):
    matching = matched([(0, 0, A), (0, 0, B)], [(0, 0, A, 0.9), (0, 0, A, 0.8), (0, 0, B, 0.7)])
    np.testing.assert_allclose(average_precision(matching, 0.5, "all"), [(1 + 2 / 3) / 2, np.nan])
    np.testing.assert_allclose(average_precision(matching, 0.5), [(6 + 5 * 2 / 3) / 11, np.nan])


def test_difficult_boxes_are_never_required_and_never_count_against(matched):
    matching = matched([(0, 0, A), (0, 0, B, "difficult")], [(0, 0, B, 0.9), (0, 0, B, 0.8), (0, 0, A, 0.1)])
    assert average_precision(matching, 0.5)[0] == 1


def test_a_loose_box_takes_the_annotation_only_at_thresholds_it_reaches(matched):
    matching = matched([(0, 0, A)], [(0, 0, HALF_OF_A, 0.9), (0, 0, A, 0.8)])
    assert matching.hits(0.5).tolist() == [True, False]
    assert matching.hits(0.7).tolist() == [False, True]


def test_a_curve_has_one_point_for_equal_scores(matched):
    points = curve(matched([(0, 0, A), (0, 1, B)], [(0, 0, A, 0.9), (0, 0, FAR, 0.9), (0, 1, B, 0.2)]), 0.5)
    assert points.scores.tolist() == [0.9, 0.2]
    np.testing.assert_allclose([points.precision, points.recall], [[1 / 2, 2 / 3], [1 / 2, 1]])
    np.testing.assert_allclose(points.f1, [1 / 2, 4 / 5])


def test_top1_is_strict_counts_silence_as_a_miss_and_accepts_a_difficult_instance(matched):
    truth = [(0, 0, A), (1, 0, A), (2, 0, A), (2, 0, B, "difficult"), (3, 0, A, "difficult")]
    found = [(0, 0, HALF_OF_A, 0.9), (0, 0, A, 0.8), (2, 0, B, 0.1), (3, 0, A, 1), (4, 0, A, 1)]
    trials = top1(matched(truth, found))
    assert trials.image.tolist() == [0, 1, 2]
    assert trials.detection.tolist() == [0, -1, 2]
    np.testing.assert_allclose(trials.accuracy(0.5), [1 / 3, np.nan])
    np.testing.assert_allclose(trials.accuracy(0.49), [2 / 3, np.nan])


def test_the_oracle_takes_the_best_instance_of_each_trial(matched):
    matching = matched([(0, 0, A), (0, 0, B), (0, 0, FAR, "difficult"), (1, 0, A)], [])
    best = oracle(matching, np.array([0.4, 0.8, np.nan, 0.6]))
    assert best.annotation.tolist() == [1, 3]
    assert best.accuracy(0.7)[0] == 0.5


@pytest.mark.parametrize("points", ["voc07", "all"])
def test_image_weights_equal_repeating_the_images(awkward, points):
    annotations, _, detections, _ = awkward(0)
    detections = replace(detections, scores=np.random.default_rng(0).random(len(detections)))
    drawn = np.random.default_rng(1).integers(0, 12, 12)
    true_image, true = np.nonzero(drawn[:, None] == annotations.image)
    image, rows = np.nonzero(drawn[:, None] == detections.image)
    repeated = match(
        replace(annotations.take(true), image=true_image),
        Detections(image, detections.label[rows], detections.boxes[rows], detections.scores[rows]),
        3,
    )
    matching, weights = (
        match(annotations, detections, 3),
        np.stack([np.bincount(drawn, minlength=12), [0] * 12]),
    )

    weighted = average_precision(matching, 0.5, points, weights)

    np.testing.assert_allclose(weighted[0], average_precision(repeated, 0.5, points))
    assert np.isnan(weighted[1]).all()
    np.testing.assert_allclose(top1(matching).accuracy(0.3, weights)[0], top1(repeated).accuracy(0.3))
