from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core.boxes import iou
from ada_gui.core.dataset import Image, Problem
from ada_gui.core.errors import AdaError
from ada_gui.core.model import load_model
from ada_gui.formats import open_dataset
from ada_gui.solver import duality_gap, payoff_matrix, solve_matrix
from ada_gui.workflows.inspect import Rules, game_arrays, inspect_game, measure_ambiguity
from ada_gui.workflows.inspect.game import Board, play, with_every_round
from ada_gui.workflows.inspect.toy import toy_board
from ada_gui.workflows.inspect.variations import (
    STRENGTHS,
    adversary_by_strength,
    coverage,
    smoothed_adversary,
)
from ada_gui.workflows.problems import image_of
from ada_gui.workflows.scenes import describer_of
from tests.experiments import write_squares
from tests.inspecting import squares_model, write_mixed


def random_board(count, annotated=True):
    rng = np.random.default_rng(count)
    corners = rng.uniform(0, 40, (count, 2))
    potentials = rng.normal(0, 0.15, count)
    return Board(
        np.c_[corners, corners + rng.uniform(30, 60, (count, 2))], potentials - potentials[0], annotated
    )


@pytest.mark.parametrize("count", [1, 2, 4, 200])
@pytest.mark.parametrize("rules", [Rules(), Rules(0.7), Rules(shown=1), Rules(strength=0)], ids=str)
def test_the_boxes_shown_hold_the_whole_equilibrium(count, rules):
    board = random_board(count)
    arrays = game_arrays(play(board, rules))
    shown, f, p = arrays["G_loss"] + arrays["G_phi"], arrays["f"], arrays["p"]
    whole = solve_matrix(payoff_matrix(board.boxes, rules.strength * board.potentials, rules.loss))
    assert (arrays["boxes"][0] == board.boxes[0]).all()
    assert len(f) >= min(count, rules.shown)
    assert [f.sum(), p.sum(), f @ shown @ p] == pytest.approx([1, 1, whole.value], abs=1e-6)
    assert duality_gap(shown, f, p) < 1e-6


def test_neighbours_in_the_matrices_are_similar_boxes():
    game = play(random_board(200), Rules())
    overlaps = iou(game.board.boxes[game.shown], game.board.boxes[game.shown])
    assert np.diag(overlaps, 1).mean() > 1.5 * overlaps[np.triu_indices(len(overlaps), 1)].mean()


def test_a_replay_shows_every_box_that_a_round_plays():
    game = with_every_round(play(random_board(200), Rules(shown=1)))
    for moment in game.equilibrium.rounds:
        assert [moment.predictor[game.shown].sum(), moment.adversary[game.shown].sum()] == pytest.approx(
            [1, 1]
        )


def test_the_toy_has_the_papers_answer():
    solved = play(toy_board(), Rules()).equilibrium
    assert [*solved.predictor, *solved.adversary] == pytest.approx([0.5, 0.5, 0] * 2)


def test_the_sweep_and_the_smoothing_are_made_of_real_equilibria():
    game = play(random_board(60), Rules())
    sweep = adversary_by_strength(game)
    for step in (0, 30, 60):
        assert sweep[step] == pytest.approx(
            play(game.board, Rules(strength=STRENGTHS[step])).equilibrium.adversary
        )
    smoothed = smoothed_adversary(game)
    assert smoothed.sum() == pytest.approx(1)
    assert (smoothed > 0).sum() > (game.equilibrium.adversary > 0).sum()


def test_coverage_adds_the_weights_of_the_boxes_over_each_spot():
    heat = coverage(np.array([[0, 0, 60, 50], [40, 0, 100, 25]]), np.array([0.75, 0.25]), 100, 50, cells=10)
    assert heat.shape == (5, 10)
    assert heat[[0, 0, 0, 4], [0, 5, 9, 9]].tolist() == [0.75, 1, 0.25, 0]


@pytest.fixture
def model(tmp_path_factory):
    return load_model(squares_model(tmp_path_factory.getbasetemp()))


def test_potentials_are_theta_times_the_features_less_the_annotations(model, tmp_path):
    dataset = open_dataset(write_mixed(tmp_path))
    game, played_as = inspect_game(model, dataset, 1, 1, Rules(strength=2))
    features = describer_of(model).scene(dataset.images[1]).features(game.board.boxes)
    assert played_as == "blue"
    assert game.psi == pytest.approx(2 * (features - features[0]) @ model.theta[1], abs=1e-3)


def test_ambiguity_is_each_games_expected_loss(model, tmp_path):
    dataset, steps = open_dataset(write_mixed(tmp_path)), []
    (tmp_path / "2.png").unlink()
    ambiguity = measure_ambiguity(model, dataset, progress=steps.append)
    assert ambiguity[1] == pytest.approx(inspect_game(model, dataset, 1, 1)[0].equilibrium.expected_loss)
    assert dataset.annotations.ids[np.isnan(ambiguity)].tolist() == [3, 51]
    assert sum(bool(step.warning) for step in steps) == 2


@pytest.mark.parametrize("strength", [-1, np.nan, np.inf])
def test_a_senseless_strength_is_refused(strength):
    with pytest.raises(AdaError, match="strength"):
        Rules(strength=strength)


@pytest.mark.parametrize(
    ("file", "message", "image"),
    [
        ("/d/images/val/1.jpg", "It is cut short.", 1),
        ("", "/d/images/val/1.jpg: no such picture.", 1),
        ("/d/labels.json", "A 'cat' box in 11.jpg is only one pixel wide or high.", 2),
        ("/d/labels.json", "It names the picture 'x.jpg', not 11.jpg.", 2),
        ("/d/labels/val/1.txt", "Skipped line 11: it is not a class and four numbers.", 1),
        ("/d/labels.json", "Skipped the labels of 111.jpg: that picture was not found.", None),
        ("", "Left out, having no usable box: cat.", None),
    ],
)
def test_a_problem_is_traced_to_its_image(tmp_path, file, message, image):
    paths = ("/d/images/train/1.jpg", "/d/images/val/1.jpg", "/d/images/val/11.jpg")
    images = tuple(Image(n, path.rpartition("/")[2], path, 9, 9) for n, path in enumerate(paths))
    dataset = replace(open_dataset(write_squares(tmp_path, 3)), images=images)
    assert image_of(Problem(file, message), dataset) == image
