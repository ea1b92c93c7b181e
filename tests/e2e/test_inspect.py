import json
import shutil
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from PIL import Image as Pillow
from PySide6.QtCore import QPoint, QPointF, Qt

from ada_gui.core.dataset import Problem
from ada_gui.gui.inspect.toy import ToyDialog
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.shell.problems import ProblemsPanel
from ada_gui.gui.theme import ADVERSARY, DETECTION, PREDICTOR
from ada_gui.solver import payoff_matrix, solve_matrix
from tests.inspecting import ODD_CLASS, squares_model, write_mixed
from tests.labels import write_coco


@pytest.fixture
def view(user, tmp_path, tmp_path_factory):
    user.menu("Open Model", squares_model(tmp_path_factory.getbasetemp()))
    user.open(write_mixed(tmp_path))
    press(user, "Ctrl+4")
    return user.window.workspace(InspectWorkspace).view


def on_picture(view, x, y):
    return view.stage.picture.to_screen().map(QPointF(x, y)).toPoint()


def press(user, *keys):
    for key in keys:
        user.press(key)
    user.settle()


def pick(user, box, text):
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
    user.qtbot.keyClick(box.view(), Qt.Key.Key_Return)
    user.settle()


def assert_true_to_the_rules(view):
    game, rules = view.session.game, view.session.rules
    value = solve_matrix(
        payoff_matrix(game.board.boxes, rules.strength * game.board.potentials, rules.loss)
    ).value
    assert float(view.panel.readings.figures["Value"].text().replace("−", "-")) == pytest.approx(
        value, abs=6e-4
    )


def test_stepping_ends_on_the_game_of_the_last_image_asked_for(user, view):
    press(user, "Down", "Down", "]", "]", "[")
    dataset = user.window.state.dataset
    assert view.stage.chooser.name.text() == "3.png"
    assert view.session.game.board.boxes[0] == pytest.approx(dataset.annotations.boxes[3])
    assert view.stage.chooser.classes.currentText() == "blue"
    assert_true_to_the_rules(view)


def test_dragging_the_annotation_re_solves_and_leaves_the_dataset_alone(user, view):
    box = user.window.state.dataset.annotations.boxes[0].copy()
    middle = (box[:2] + box[2:]) / 2
    user.drag(view.stage.picture, on_picture(view, *middle), on_picture(view, *(middle + 3)))
    user.settle()
    assert view.session.game.board.boxes[0] == pytest.approx(box + 3, abs=0.5)
    assert_true_to_the_rules(view)
    user.click(view.stage.restore)
    user.settle()
    assert view.session.game.board.boxes[0].tolist() == list(view.stage.picture.editable) == box.tolist()


def test_a_dragged_box_can_be_kept_and_undone(user, view):
    state, picture = user.window.state, view.stage.picture
    box = state.dataset.annotations.boxes[0].copy()
    middle = (box[:2] + box[2:]) / 2
    user.drag(picture, on_picture(view, *middle), on_picture(view, *(middle + 3)))
    user.settle()
    press(user, "A")
    assert state.dataset.annotations.boxes[0] == pytest.approx(box + 3, abs=0.5)
    assert (
        view.session.game.board.boxes[0] == pytest.approx(box + 3, abs=0.5)
        and not view.stage.keep.isVisible()
    )
    press(user, "Ctrl+Z")
    assert list(picture.editable) == box.tolist()


def test_a_small_object_is_framed_and_a_large_one_is_not(user, tmp_path):
    boxes = [("red", (100, 100, 700, 500)), ("red", (1500, 900, 1530, 940))]
    user.open(write_coco(tmp_path / "large", {"a.png": boxes}, size=(1600, 1000)))
    press(user, "Ctrl+4")
    picture = user.window.workspace(InspectWorkspace).view.stage.picture
    assert picture.region == picture.bounds
    press(user, ".")
    assert picture.region.width() < 200 and picture.region.contains(QPointF(1515, 920))


def test_loss_and_strength_re_solve(user, view):
    strip = view.panel.strength
    pick(user, view.panel.loss, "IoU < 0.7")
    user.click(strip, QPoint(strip.width() - 2, 10))
    user.settle()
    assert (view.session.game.rules.loss, view.session.game.rules.strength) == (0.7, 8)
    assert_true_to_the_rules(view)
    user.click(view.panel.as_trained)
    user.settle()
    assert view.session.game.rules.strength == 1


def test_a_cell_lights_its_two_boxes_and_a_box_its_row_and_column(user, view):
    game, frame = view.session.game, view.panel.matrices.frames()[2]
    step = frame.width() / len(game.shown)
    user.qtbot.mouseMove(view.panel.matrices, (frame.topLeft() + QPointF(2.5, 1.5) * step).toPoint())
    user.qtbot.waitUntil(lambda: view.session.lit == (game.shown[1], game.shown[2]))
    lit = {mark.color: list(mark.box) for mark in view.stage.picture.overlays if mark.fill}
    boxes = game.board.boxes[game.shown].tolist()
    assert lit == {PREDICTOR: boxes[1], ADVERSARY: boxes[2]}

    x1, y1, _, y2 = game.board.boxes[game.equilibrium.adversary.argmax()]
    user.qtbot.mouseMove(view.stage.picture, on_picture(view, x1, (y1 + y2) / 2))
    user.qtbot.waitUntil(lambda: view.session.lit[0] == view.session.lit[1] is not None)
    assert game.board.boxes[view.session.lit[0], 0] == pytest.approx(x1, abs=1)


def test_replay_starts_from_one_box_and_ends_at_the_equilibrium(user, view):
    press(user, *["Alt+Down"] * 15)
    solved, replay = view.session.game.equilibrium, view.panel.replay
    user.click(replay.first)
    assert [np.count_nonzero(weights) for weights in view.session.strategies()] == [1, 1]
    assert replay.words.text().startswith(f"round 1 of {len(solved.rounds)}")
    press(user, *["Alt+Right"] * len(solved.rounds))
    assert view.session.strategies()[1] is solved.adversary


def test_an_unknown_class_an_empty_box_and_no_box_are_each_explained(user, view):
    user.click(view.stage.picture, on_picture(view, 123.5, 91.5))
    user.settle()
    assert f"does not know “{ODD_CLASS}”" in view.stage.chooser.banner.text.text()
    assert view.session.game.board.boxes[0].tolist() == [100, 70, 124, 92]
    press(user, ".")
    assert view.panel.empty.isVisible() and "no area" in view.panel.empty.text.text()
    pick(user, view.images.classes, "No boxes")
    assert view.stage.chooser.name.text() == "11.png"
    assert not view.session.game.board.annotated and view.stage.picture.editable is None


def test_search_filter_and_sort(user, view):
    pick(user, view.images.classes, "blue")
    assert view.images.listed.tolist() == [1, 3, 5, 7, 9]
    pick(user, view.images.classes, "All classes")
    pick(user, view.images.order, "Most ambiguous first")
    ambiguity = user.window.state.image_ambiguity[view.images.listed]
    assert (np.diff(ambiguity[:-1]) <= 0).all() and np.isnan(ambiguity[-1])
    assert view.session.game.equilibrium.expected_loss == pytest.approx(ambiguity[0], abs=1e-6)
    user.qtbot.keyClicks(view.images.search, "1.P")
    assert sorted(view.images.listed) == [1, 11]


def test_figures_smoothing_and_detections(user, view, tmp_path):
    found = [
        {"image_id": 0, "category_id": 2, "bbox": [5, 5, 30, 30], "score": score} for score in (0.9, 0.01)
    ]
    (tmp_path / "found.json").write_text(json.dumps(found))
    user.menu("COCO Results", tmp_path / "found.json")
    press(user, "Alt+3", "Alt+5")
    assert [mark.label for mark in view.stage.picture.overlays if mark.color == DETECTION] == ["blue 0.90"]
    assert "smoothed" in view.stage.crops_title.text()
    press(user, "Alt+5", "V")
    captions = [crop.caption for crop in view.stage.distributions.gallery.crops]
    assert captions == ["The single annotation", "Random jitter", "The adversary"]
    press(user, "V")
    assert len(view.stage.top_five.rows[0].crops) == np.count_nonzero(view.session.game.equilibrium.adversary)


def test_exports(user, view, tmp_path):
    for action, name in (("Export View", "v.png"), ("Export View", "v.svg"), ("Export Game", "g.npz")):
        user.menu(action, tmp_path / name)
    user.settle()
    assert Pillow.open(tmp_path / "v.png").height == 2 * view.height()
    assert "Expected loss" in "".join(ElementTree.parse(tmp_path / "v.svg").getroot().itertext())
    assert (np.load(tmp_path / "g.npz")["G_loss"] == view.session.game.g_loss).all()


def test_a_picture_that_changed_or_vanished_is_noticed(user, view, tmp_path):
    before = view.session.game.board.potentials
    Pillow.new("RGB", (128, 96), "#00ff00").save(tmp_path / "0.png")
    (tmp_path / "1.png").unlink()
    press(user, "]")
    assert "1.png" in view.panel.empty.text.text() and "1.png" in view.stage.picture.message
    press(user, "[")
    assert view.stage.picture.picture.levels[0][5, 5].tolist() == [0, 255, 0]
    assert view.session.game.board.potentials.tolist() != before.tolist()


def test_another_workspace_can_jump_to_a_game(user, view):
    press(user, "Ctrl+5")
    user.window.state.inspect(4, 4)
    user.settle()
    assert view.isVisible() and view.images.tiles.current == 4
    assert view.session.game.board.boxes[0] == pytest.approx(user.window.state.dataset.annotations.boxes[4])


def test_the_toy(user):
    user.menu("Play the Paper's Three-Box Game")
    user.settle()
    toy = user.window.findChild(ToyDialog)
    assert toy.game.equilibrium.adversary == pytest.approx([0.5, 0.5, 0])
    user.qtbot.keyClick(toy.sliders[2], Qt.Key.Key_End)
    assert toy.game.equilibrium.adversary == pytest.approx([0, 0, 1])
    toy.close()


def test_the_list_says_whose_ambiguity_its_badges_are(user, view):
    state, badges = user.window.state, view.images.badges
    assert not badges.isVisible()
    state.set_ambiguity(np.full(len(state.dataset.annotations), 0.63))
    assert badges.isVisible() and badges.text() == "Badges: the audit's ambiguity"
    user.menu("Measure Ambiguity")
    user.settle()
    assert badges.text() == "Badges: this model's ambiguity"


def test_a_missing_picture_leads_to_locating_the_folder(user, view, tmp_path, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for picture in list(tmp_path.glob("*.png")):
        shutil.move(picture, elsewhere)
    press(user, "]")
    assert view.panel.empty.buttons[0].text() == "Locate Picture Folder…"
    user.paths.append(elsewhere)
    user.click(view.panel.empty.buttons[0])
    user.settle()
    assert view.session.image.path == str(elsewhere / "0.png") and view.session.game is not None


def test_a_small_screen_shows_how_many_boxes_the_game_has(user, view):
    user.window.resize(1280, 680)
    view.panel.extent.setText("100 of 1,000")
    user.settle()
    assert not view.panel.extent.is_cut()


def test_a_problem_leads_to_its_image(user, view):
    state = user.window.state
    state.add_problems([Problem("labels.json", "A box in 11.png is odd.")])
    press(user, "Ctrl+5")
    user.menu("Problems")
    panel = user.window.findChild(ProblemsPanel)
    assert "Review" in panel.words.text()
    cell = panel.table.visualRect(panel.rows.index(panel.rows.rowCount() - 1, 1)).center()
    user.click(panel.table.viewport(), cell)
    user.qtbot.mouseDClick(panel.table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    user.settle()
    assert user.window.showing.title == "Editor" and user.window.showing.view.name.text() == "11.png"
