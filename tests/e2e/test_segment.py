import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog

from ada_gui.gui.segment.results import change, interval
from ada_gui.gui.segment.workspace import SegmentWorkspace
from ada_gui.workflows.segment import load_segmenter
from tests.experiments import write_squares
from tests.segments import make_folder, make_maps, save, use_small_models


@pytest.fixture
def view(user, window):
    view = window.workspace(SegmentWorkspace).show()
    user.settle()
    return view


@pytest.fixture
def folder(user, view, tmp_path, monkeypatch):
    from ada_gui.gui.segment import forms

    use_small_models(monkeypatch, tmp_path / "cache")
    for name in ("FAST", "PAPER"):
        monkeypatch.setattr(forms, name, type(forms.FAST)(name.lower(), patches=48))
    user.paths.append(make_folder(tmp_path / "data", range(10)))
    (tmp_path / "data/classes.txt").write_text("sky\n<b>block</b>\npost\n")
    user.click(view.empty.buttons[0])
    user.settle()
    return tmp_path / "data"


def open_form(view):
    return next(form for form in view.findChildren(QDialog) if form.isVisible())


def submit(user, form):
    user.click(form.confirm)
    user.settle()
    user.settle()
    user.window.activateWindow()
    user.settle()


def test_train_look_save_and_export(user, view, folder, tmp_path):
    user.click(view.empty.buttons[0])
    form = open_form(view)
    user.qtbot.keyClick(form.recipe, Qt.Key.Key_Down)
    submit(user, form)
    assert view.results.table.item(1, 0).text() == "<b>block</b>"
    assert "10 of these 10" in view.banner.text.text()
    assert len(view.results.plots.study.plot.listDataItems()) == 2
    assert view.panes.solutions.count() == 9

    truth = view.panes.layers["truth"]
    user.qtbot.keyClick(view.list, Qt.Key.Key_Down)
    user.settle()
    assert (view.panes.layers["truth"] != truth).any()
    user.qtbot.keyClick(view.panes.solutions, Qt.Key.Key_End)
    assert view.panes.titles["map"].text() == "Diverse solution 8 of 8"

    user.menu("Save Segmentation Model", tmp_path / "mine.adaseg")
    assert load_segmenter(tmp_path / "mine.adaseg").about == view.session.model.about
    user.menu("Export Masks", tmp_path / "out")
    user.settle()
    assert (np.asarray(Image.open(tmp_path / "out/004.png")) == view.session.scores.corpus.labels(4)).all()


def test_training_can_be_cancelled(user, view, folder):
    user.click(view.buttons["train"])
    user.click(open_form(view).confirm)
    jobs = user.window.state.jobs
    user.qtbot.waitUntil(
        lambda: jobs.current.step.stage == "Training" and jobs.current.step.done > 0, timeout=120_000
    )
    jobs.cancel()
    user.settle()
    assert view.session.model is None
    assert view.buttons["train"].isEnabled()


def test_a_bad_mask_is_named(user, view, folder):
    save(folder / "masks/003.png", np.zeros((5, 5), np.uint8))
    user.click(view.buttons["train"])
    submit(user, open_form(view))
    (message,) = user.messages()
    assert "003.png: is 5 x 5" in message


def test_the_slider_walks_from_map_to_the_decoding(user, view, tmp_path):
    maps, masks = make_maps(tmp_path, range(6))
    user.menu("Decode Probability Maps")
    form = open_form(view)
    assert not form.confirm.isEnabled()
    user.qtbot.keyClicks(form.maps, str(maps))
    user.qtbot.keyClicks(form.masks, str(masks))
    submit(user, form)
    figures = view.results.figures
    assert float(figures["Decoded"].text()) > float(figures["Argmax"].text())
    differing = (view.panes.layers["map"] != view.panes.layers["decoded"]).any(axis=2)
    assert differing.any()
    assert (differing == (view.panes.layers["picture"][..., 3] == 255)).all()

    user.qtbot.keyClick(view.slider, Qt.Key.Key_Home)
    assert figures["Decoded"].text() == figures["Argmax"].text()
    assert (view.panes.layers["map"] == view.panes.layers["decoded"]).all()
    user.press("Alt+Right")
    assert view.slider.value() == 5
    user.press("V")
    assert view.panes.titles["decoded"].text() == "Decoded: greedy"
    user.qtbot.keyClick(view.panes.views["truth"], Qt.Key.Key_Plus)
    assert view.panes.views["map"].to_screen().m11() == pytest.approx(
        view.panes.views["truth"].to_screen().m11(), rel=0.02
    )


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")
def test_opening_or_dropping_a_folder_opens_pictures_and_masks(user, view, tmp_path):
    user.paths.append(make_folder(tmp_path / "first", range(2)))
    user.press("Ctrl+O")
    user.settle()
    assert view.summary.text() == "first: 2 pictures, 2 masks"
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(make_folder(tmp_path / "second", range(3)))])
    held = (Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.window.windowHandle(), kind(QPoint(600, 400), *held))
    user.settle()
    assert view.summary.text() == "second: 3 pictures, 3 masks" and user.window.state.dataset is None


def test_opening_an_annotation_file_leaves_for_a_page_that_shows_it(user, view, tmp_path):
    user.menu("Open Annotation File", write_squares(tmp_path, 2))
    user.qtbot.waitUntil(lambda: user.window.showing is not None and user.window.showing.title == "Overview")


def test_a_folder_can_be_opened_during_another_workspaces_job(user, view, tmp_path):
    finish = threading.Event()
    user.window.state.jobs.start("Auditing", lambda _: finish.wait(60))
    user.paths.append(make_folder(tmp_path / "data", range(2)))
    user.click(view.empty.buttons[0])
    user.qtbot.waitUntil(lambda: view.empty.title.text() == "No model yet")
    assert "Auditing" in view.waiting.text.text() and not view.empty.buttons[0].isEnabled()
    finish.set()
    user.settle()
    assert not view.waiting.isVisible() and view.empty.buttons[0].isEnabled()


def test_class_names_can_be_given_and_unseen_pictures_scored_alone(user, view, folder, tmp_path):
    (tmp_path / "names.txt").write_text("air\nwall\npole\n")
    user.click(view.buttons["train"])
    form = open_form(view)
    form.reading.class_file.set_path(tmp_path / "names.txt")
    submit(user, form)
    assert view.results.table.item(1, 0).text() == "wall"
    user.click(view.banner.button)
    user.settle()
    assert view.list.count == 1 and "10 masks, 1 scored" in view.summary.text()
    user.click(view.banner.button)
    user.settle()
    assert view.list.count == 10 and "scored" not in view.summary.text()


def test_small_changes_add_up_and_intervals_have_two_ends():
    assert (change(0.961_44, 0.961_36), change(0.961_46, 0.961_44)) == ("+0.00", "-0.01")
    assert change(np.nan, 0.5) == "–"
    assert interval(0.001_6, 0.002_4) == " (95% interval +0.16 to +0.24)"
    assert interval(0.001_61, 0.001_64) == " (95% interval +0.161 to +0.164)"
    assert interval(0, 0) == ""
