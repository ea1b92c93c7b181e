import numpy as np
import pytest
from PIL import Image as Pillow

from ada_gui.__main__ import main
from ada_gui.formats import open_dataset
from ada_gui.solver import duality_gap, loss_matrix
from tests.inspecting import squares_model, write_mixed


@pytest.fixture
def run(tmp_path_factory, tmp_path):
    words = ["inspect", str(squares_model(tmp_path_factory.getbasetemp())), str(write_mixed(tmp_path))]
    return lambda image, out, *more: main([*words, "--image", image, "-o", str(tmp_path / out), *more])


def test_arrays_are_the_game_of_the_first_annotation(run, tmp_path):
    assert run("0", "game.npz", "--loss", "0.7") == 0
    game = np.load(tmp_path / "game.npz")
    assert game["boxes"][0] == pytest.approx(open_dataset(tmp_path / "labels.json").annotations.boxes[0])
    assert (game["G_loss"] == loss_matrix(game["boxes"], 0.7)).all()
    assert (game["G_phi"] == game["G_phi"][0]).all() and game["G_phi"][0, 0] == 0
    assert duality_gap(game["G_loss"] + game["G_phi"], game["f"], game["p"]) < 1e-8


def test_figures(run, tmp_path, capsys):
    assert run("0.png", "game.PNG", "--annotation", "50", "--class", "RED") == 0
    assert Pillow.open(tmp_path / "game.PNG").width > 1000
    assert run("11", "game.svg") == 0
    assert "<svg" in (tmp_path / "game.svg").read_text()
    assert "(test time)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("0", "x.npz", "--annotation", "50"), "does not know the class"),
        (("0", "x.npz", "--annotation", "51"), "no area"),
        (("0", "x.npz", "--annotation", "7"), "Its ids are: 1, 50, 51"),
        (("nothing", "x.npz"), "no image is called"),
        (("0", "x.doc"), "End the name in"),
        (("0", "x.npz", "--loss", "70"), "is not a loss"),
    ],
)
def test_refusals_name_their_cause(run, tmp_path, capsys, words, cause):
    assert run(*words) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not list(tmp_path.glob("x.*"))
