import numpy as np
import pytest
from scipy.special import softmax

from ada_gui.solver.segment import decode, surrogate_gain
from ada_gui.solver.segment.pooling import Table, pool_pixels
from ada_gui.solver.segment.regression import calibrated, fit_calibration, fit_softmax, predict_softmax
from ada_gui.solver.segment.scores import (
    class_iou,
    flip_curve,
    mean_iou,
    overlaps,
    paired_differences,
    reliability,
)


@pytest.mark.parametrize("budget", [10**7, 20_000, 500])
def test_pooling_keeps_map_and_the_gain_exactly(budget):
    maps = np.random.default_rng(0).dirichlet([0.6, 0.3, 0.1, 0.1], (6, 40, 50)).astype(np.float32)
    table, pooled = Table(budget), [pool_pixels(picture) for picture in maps]
    for regions in pooled:
        table.add(regions.keys, regions.probabilities * np.bincount(regions.ids.ravel())[:, None])
    masses = table.finish()
    areas = masses.sum(axis=1)
    decoding = decode(masses / areas[:, None], areas)
    rows = np.array([table.rows_of(regions.keys)[regions.ids] for regions in pooled])
    assert masses.size <= budget
    assert (decoding.start[rows] == maps.argmax(axis=-1)).all()
    pixels = maps.reshape(-1, 4)
    assert surrogate_gain(pixels, decoding.labels[rows].ravel()) == pytest.approx(decoding.gain, abs=1e-6)
    if budget == 10**7:
        assert decoding.gain == pytest.approx(decode(pixels).gain, abs=2e-4)


def test_softmax_regression_recovers_its_model():
    rng = np.random.default_rng(0)
    features = rng.normal(3, 2, (500, 4))
    truth = softmax(features @ rng.normal(0, 0.4, (4, 3)), axis=1)
    weights = fit_softmax(features, truth * rng.integers(1, 50, (500, 1)))
    assert predict_softmax(features, weights) == pytest.approx(truth, abs=0.01)


def test_calibration_undoes_a_temperature_and_a_wrong_prior():
    logits = np.random.default_rng(0).normal(0, 2, (2000, 3))
    truth, stated = softmax(logits, axis=1), softmax(2 * logits + [1, 0, -1], axis=1)
    scale, bias = fit_calibration(stated, truth)
    assert scale == pytest.approx(0.5, abs=0.02)
    assert (
        reliability(calibrated(stated, scale, bias), truth).error < 0.005 < reliability(stated, truth).error
    )


def test_calibration_leaves_a_class_without_examples_alone():
    stated = np.random.default_rng(0).dirichlet([1, 1, 1], 200)
    assert fit_calibration(stated, stated * [1, 1, 0])[1][2] == 0


def test_iou_ignores_classes_that_are_neither_true_nor_predicted():
    overlap = overlaps(np.array([[3.0, 1, 0], [0, 4, 0]]), np.array([0, 1]))
    assert class_iou(overlap) == pytest.approx([3 / 4, 4 / 5, np.nan], nan_ok=True)
    assert mean_iou(overlap) == pytest.approx(0.775)


def test_resampling_is_paired():
    union = np.random.default_rng(0).uniform(1, 100, (30, 1, 3))
    shared = union * np.random.default_rng(1).uniform(0, 0.9, (30, 1, 3))
    better, worse = (np.concatenate([shared + lead * union, union], axis=1) for lead in (0.01, 0))
    assert paired_differences(better, worse) == pytest.approx(0.01)


def test_the_flip_curve_runs_from_map_to_the_decoding():
    rng = np.random.default_rng(0)
    q = rng.dirichlet([1, 0.5, 0.2], 400)
    counts = rng.multinomial(20, q).astype(float)
    decoding = decode(q, decoder="greedy")
    curve = flip_curve(q, np.ones(400), counts, decoding, points=7)
    assert curve.gain[[0, -1]] == pytest.approx([decode(q, decoder="map").gain, decoding.gain])
    assert curve.overlap[3] == pytest.approx(overlaps(counts, decoding.after(curve.flips[3])))
