import shutil

import numpy as np
import pytest

from ada_gui.core.boxes import as_boxes, iou
from ada_gui.core.detections import Detections
from ada_gui.core.recipe import Recipe
from ada_gui.core.states import state_counts
from ada_gui.gui.editor import labelling
from ada_gui.gui.editor.bulk import BulkDialog
from ada_gui.gui.shell.picture_states import PictureStatesDialog
from ada_gui.workflows.proposing import assistant
from tests.e2e.test_editor import Hand
from tests.labels import write_coco

PLACES = [(10, 10, 40, 40), (50, 10, 80, 40), (90, 10, 120, 40), (10, 70, 40, 100)]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(labelling, "GLANCE_SECONDS", 0)
    monkeypatch.setattr(assistant, "FEWEST_STEPS", 10)
    monkeypatch.setattr(assistant, "settled", lambda *_: Recipe(patches=150))


@pytest.fixture
def offered(user, tmp_path):
    """Three unlabelled pictures, each with four of another detector's boxes."""
    hand = Hand(user, write_coco(tmp_path / "set", {f"{n}.png": [] for n in "abc"}, classes=["cat", "dog"]))
    found = Detections(np.arange(3).repeat(4), np.zeros(12, int), as_boxes(PLACES * 3), np.full(12, 0.9))
    hand.state.set_detections(found)
    user.settle()
    return hand


def origins(hand):
    return [hand.state.edits.origin(key) for key in hand.state.dataset.annotations.keys]


def test_proposals_become_labels_only_as_the_user_answers_them(offered):
    hand = offered
    assert (len(hand.session.proposals), hand.saved("a.png")) == (4, [])
    hand.click(25, 25)
    hand.press("D")
    hand.drag((65, 25), (65, 85))
    hand.click(105, 25)
    hand.press("R")
    hand.type("dog")
    assert [each.box for each in hand.session.proposals] == PLACES[3:]
    hand.press("Space")
    assert hand.saved("a.png") == [("cat", PLACES[3]), ("cat", (50, 70, 80, 100)), ("dog", PLACES[2])]
    assert origins(hand) == ["corrected", "corrected", "accepted"]
    assert (hand.session.image.name, hand.state.dataset.done.tolist()) == ("b.png", [True, False, False])
    hand.press("Ctrl+Z")
    assert (hand.session.image.name, len(hand.session.proposals)) == ("a.png", 1)
    assert not hand.state.dataset.done.any()


def test_a_key_pressed_twice_vouches_for_one_picture(offered, monkeypatch):
    monkeypatch.setattr(labelling, "GLANCE_SECONDS", 1000)
    offered.view.labelling._moved_on = -np.inf
    offered.press("Space", "Space")
    assert offered.state.dataset.done.sum() == 1


def test_the_grid_accepts_many_in_one_step(offered):
    offered.press("Shift+A")
    dialog = offered.user.window.findChild(BulkDialog)
    dialog.tiles.selected = {0, 2}
    dialog.tiles.selection_changed.emit()
    offered.user.click(dialog.accept_selected)
    assert (offered.state.dataset.done.tolist(), dialog.tiles.count) == ([True, False, True], 1)
    assert origins(offered) == ["accepted in bulk"] * 8 and offered.state.edits.history.count() == 1
    dialog.close()


def test_many_states_are_changed_at_once(offered):
    offered.user.menu("Picture States")
    dialog = offered.user.window.findChild(PictureStatesDialog)
    assert dialog.change.currentText() == "Those with no box show nothing (3 pictures)"
    offered.user.click(dialog.confirm)
    offered.user.settle()
    assert state_counts(offered.state.dataset)["done"] == 3 and not offered.session.proposals


def test_from_one_click_to_proposals_on_the_next_picture(user, sample_dataset, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in "ab":
        shutil.copy(path := sample_dataset.images[0].path, tmp_path / "photos" / f"{name}{path[-4:]}")
    box = sample_dataset.annotations.boxes[sample_dataset.rows_of(0)[0]]
    hand = Hand(user, tmp_path / "photos")
    hand.press("N")
    hand.click(*(box[:2] + box[2:]) / 2)
    user.settle()
    hand.type("thing")
    assert iou(as_boxes(hand.session.rows[0].box), as_boxes(box))[0, 0] > 0.6
    hand.press("Space")
    assert iou(as_boxes([each.box for each in hand.session.proposals]), as_boxes(box)).max() > 0.6
    # It has learned from the first by now, and has left the picture in hand alone.
    assert hand.view.proposer.knows_more and not hand.session.rows


def test_a_new_class_opens_a_labelled_dataset_for_that_class_alone(user, tmp_path):
    hand = Hand(user, write_coco(tmp_path / "pets"))
    hand.press("N")
    hand.drag((10, 70), (50, 110))
    hand.type("fox")
    dataset = hand.state.dataset
    assert dataset.done.all() and dataset.unchecked(1).tolist() == [False, False, True]
    assert {each.name for each in hand.session.proposals} <= {"fox"}
    hand.press("Space")
    assert hand.state.dataset.complete.tolist() == [True, False, False]
