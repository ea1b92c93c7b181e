import itertools

import numpy as np
import pytest
from scipy.linalg import logm

from ada_gui.solver.segment import cpmc, o2p

RING = np.array([(i, (i + 1) % 8) for i in range(8)] + [(0, 4), (2, 6)])


@pytest.mark.parametrize("seed", range(5))
def test_min_cuts_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    costs, biases = rng.random(len(RING)).round(3), rng.normal(-0.4, 1, (6, 8)).round(3)
    sets = np.array([(True, *rest) for rest in itertools.product((False, True), repeat=7)])
    boundaries = (sets[:, RING[:, 0]] != sets[:, RING[:, 1]]) @ costs
    for bias, found in zip(biases, cpmc.min_cuts(RING, costs, biases, 0), strict=True):
        best, part = sets[(sets @ bias - boundaries).argmax()], {0}
        for a, b in [*RING.tolist()] * 8:
            part |= {a, b} if best[a] and best[b] and part & {a, b} else set()
        assert set(np.flatnonzero(found)) == part


def test_the_pool_holds_an_object_near_its_top_and_no_duplicates():
    ids = np.arange(144).reshape(12, 12)
    y, x = np.divmod(np.arange(144), 12)
    inside = (x >= 3) & (x < 7) & (y >= 5) & (y < 9)
    features = np.random.default_rng(0).normal(0, 0.3, (144, 6)) + 2 * inside[:, None]
    graph = cpmc.build_graph(ids, features, features[:, :3], np.column_stack([x, y]) / 12)
    pool = cpmc.segment_pool(graph, 20)
    assert len(pool) == 20
    assert (pool[:2] == inside).all(axis=1).any()
    assert np.triu(cpmc.segment_iou(pool, pool * 1.0, graph.areas), 1).max() < cpmc.DUPLICATE_IOU


def test_superpixels_are_the_sets_of_equal_membership():
    segments = np.array([[1, 1, 1, 0, 0], [0, 1, 1, 1, 0]], bool)
    superpixel, members = cpmc.intersect(segments)
    assert len(set(superpixel)) == 4
    assert (members[:, superpixel] == segments).all()


def test_second_order_pooling_follows_its_formula():
    x, areas = np.random.default_rng(0).normal(size=(9, 4)), np.arange(1.0, 10)
    inside = np.arange(9) % 3 > 0
    repeated = np.repeat(x[inside], areas[inside].astype(int), axis=0)
    triangle = logm(repeated.T @ repeated / len(repeated) + 1e-3 * np.eye(4))[np.triu_indices(4)]
    pooled = o2p.second_order_pool(x, areas, inside[None])[0]
    assert pooled == pytest.approx(np.sign(triangle) * np.abs(triangle) ** 0.75, abs=1e-4)


def test_overlap_targets_are_per_object_and_skip_void():
    labels = np.array([[1, 1, 0, 1, 255]], np.uint8)
    segments = np.array([[1, 1, 0, 0, 1], [1, 1, 1, 1, 0]], bool)
    assert o2p.best_overlaps(segments, np.arange(5)[None], labels, 3).tolist() == [[0, 1, 0], [0.25, 0.5, 0]]


def test_a_fold_that_is_left_out_has_no_say():
    x = np.random.default_rng(0).normal(size=(20_000, 2))
    regression = o2p.OverlapRegression(2)
    regression.add(0, x, x[:, :1] + 1)
    regression.add(1, x, -x[:, :1])
    assert regression.weights(without=1).ravel() == pytest.approx([1, 0, 1], abs=0.02)


def test_diverse_solutions_move_on_to_the_runner_up():
    scores, members = np.array([[0.5, 0.45, 0], [0, 0, 0.9]]), np.array([[1, 1, 0], [0, 1, 0]], bool)
    solutions = o2p.diverse_solutions(scores, members, np.array([9.0, 1, 1]), 3, fallback=1)
    assert solutions.tolist() == [[0, 2, 1], [1, 2, 1], [0, 2, 1]]
    assert o2p.label_histograms(solutions, 3)[0] == pytest.approx([2 / 3, 1 / 3, 0])
    assert o2p.superpixel_scores(scores, members).tolist() == [[0.5, 0.45, 0], [0.5, 0.45, 0.9], [0, 0, 0]]
