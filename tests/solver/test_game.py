import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ada_gui.core.errors import BadArgument
from ada_gui.solver import duality_gap, loss_matrix, payoff_matrix, solve_game, solve_matrix

LOSSES = ["iou", 0.3, 0.5, 0.7, 1.0]


def random_boxes(rng, count, grid=None):
    corners, sizes = rng.uniform(0, 60, (count, 2)), rng.uniform(10, 70, (count, 2))
    if grid:  # Coarse coordinates give duplicate boxes, and IoUs that land exactly on a threshold.
        corners, sizes = np.round(corners / grid), np.ceil(sizes / grid)
    return np.c_[corners, corners + sizes]


def assert_equilibrium(answer, boxes, psi, loss):
    for strategy in (answer.predictor, answer.adversary):
        assert strategy.min() >= 0
        assert strategy.sum() == pytest.approx(1, abs=1e-12)
    payoff = payoff_matrix(boxes, psi, loss)
    assert duality_gap(payoff, answer.predictor, answer.adversary) == pytest.approx(answer.gap, abs=1e-11)
    assert answer.gap <= 1e-9
    assert answer.value == pytest.approx(answer.predictor @ payoff @ answer.adversary, abs=1e-8)
    expected_loss = answer.predictor @ loss_matrix(boxes, loss) @ answer.adversary
    assert answer.expected_loss == pytest.approx(expected_loss, abs=1e-8)


def test_two_boxes_worked_by_hand():
    answer = solve_game([[0, 0, 10, 10], [0, 0, 10, 6]], [0.1, 0])
    assert answer.predictor == pytest.approx([0.625, 0.375])
    assert answer.adversary == pytest.approx([0.5, 0.5])
    assert answer.value == pytest.approx(0.25)


def test_the_papers_duck():
    answer = solve_game([[0, 0, 10, 10], [2, 0, 12, 10], [30, 30, 40, 40]], [0, 0, -1])
    assert answer.predictor == pytest.approx([0.5, 0.5, 0])
    assert answer.adversary == pytest.approx([0.5, 0.5, 0])


@settings(max_examples=250, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    count=st.integers(1, 60),
    grid=st.sampled_from([None, 10, 30]),
    spread=st.sampled_from([0, 1e-9, 0.02, 0.3, 5]),
    ties=st.booleans(),
    loss=st.sampled_from(LOSSES),
)
def test_agrees_with_highs(seed, count, grid, spread, ties, loss):
    rng = np.random.default_rng(seed)
    boxes = random_boxes(rng, count, grid)
    psi = spread * (rng.integers(-2, 2, count) if ties else rng.normal(size=count))
    answer = solve_game(boxes, psi, loss)
    assert_equilibrium(answer, boxes, psi, loss)
    assert answer.value == pytest.approx(solve_matrix(loss_matrix(boxes, loss), psi).value, abs=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("grid", [None, 10])
def test_flat_potentials_over_many_boxes(loss, grid):
    boxes, psi = random_boxes(np.random.default_rng(0), 300, grid), np.zeros(300)
    answer = solve_game(boxes, psi, loss)
    assert_equilibrium(answer, boxes, psi, loss)
    assert np.array_equal(answer.adversary, solve_game(boxes, psi, loss).adversary)


@pytest.mark.parametrize("apart", [1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10])
def test_boxes_that_nearly_coincide(apart):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        twin_of = rng.integers(6, size=60)
        boxes = random_boxes(rng, 6)[twin_of] + rng.normal(0, apart, (60, 4))
        psi = rng.normal(0, 0.1, 6)[twin_of] + rng.normal(0, apart / 100, 60)
        answer = solve_game(boxes, psi, record=seed % 2)
        assert_equilibrium(answer, boxes, psi, "iou")
        assert all(turn.lower - 1e-9 <= answer.value <= turn.upper + 1e-9 for turn in answer.rounds)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_warm_start_reaches_the_same_value_sooner(loss):
    rng = np.random.default_rng(1)
    boxes, psi = random_boxes(rng, 200), rng.normal(0, 0.1, 200)
    nudged = psi + rng.normal(0, 0.001, 200)
    cold = solve_game(boxes, nudged, loss, record=True)
    warm = solve_game(boxes, nudged, loss, warm=solve_game(boxes, psi, loss), record=True)
    assert_equilibrium(warm, boxes, nudged, loss)
    assert len(warm.rounds) < len(cold.rounds)


def test_recorded_bounds_close_in_on_the_value():
    rng = np.random.default_rng(2)
    boxes, psi = random_boxes(rng, 100), rng.normal(7, 0.2, 100)
    answer, payoff = solve_game(boxes, psi, record=True), payoff_matrix(boxes, psi)
    uppers = np.minimum.accumulate([(turn.predictor @ payoff).max() for turn in answer.rounds])
    lowers = np.maximum.accumulate([(payoff @ turn.adversary).min() for turn in answer.rounds])
    assert [turn.upper for turn in answer.rounds] == pytest.approx(uppers)
    assert [turn.lower for turn in answer.rounds] == pytest.approx(lowers)
    assert answer.rounds[0].predictor[psi.argmax()] == 1
    assert np.array_equal(answer.rounds[-1].adversary, answer.adversary)
    assert lowers[-1] == pytest.approx(answer.value) == uppers[-1]


@pytest.mark.parametrize(
    ("boxes", "psi", "loss", "words"),
    [
        ([[0, 0, 1, 1], [0, np.nan, 1, 1]], [0, 0], "iou", "Box 1"),
        ([[5, 5, 1, 1]], [0], "iou", "x1 < x2"),
        ([[0, 0, 0, 1]], [0], "iou", "Box 0"),
        ([[0, 0, np.inf, 1]], [0], "iou", "Box 0"),
        ([[0, 0, 1, 1]], [np.nan], "iou", r"psi\[0\]"),
        ([[0, 0, 1]], [0], "iou", r"\(n, 4\)"),
        ([[0, 0, 1, 1], [0, 1]], [0, 0], "iou", "numbers"),
        (np.empty((0, 4)), [], "iou", "n > 0"),
        ([[0, 0, 1, 1]], [0], 1.5, "not a loss"),
        ([[0, 0, 1, 1]], [0], "hinge", "not a loss"),
    ],
)
def test_bad_input_is_named(boxes, psi, loss, words):
    with pytest.raises(BadArgument, match=words):
        solve_game(boxes, psi, loss)
