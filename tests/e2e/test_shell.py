import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter

import numpy as np
import pytest
from PIL import Image as Pillow
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QPlainTextEdit, QTreeWidget

from ada_gui.core.cache import cache_sizes
from ada_gui.core.progress import Step, warn
from ada_gui.formats import annotation_field, open_dataset, read_detections
from ada_gui.gui.editor.workspace import EditorWorkspace
from ada_gui.gui.keys import Key
from ada_gui.gui.shell import dataset_menu
from ada_gui.gui.shell.augment import AugmentDialog
from ada_gui.gui.shell.errors import log_unexpected_errors
from ada_gui.gui.shell.exports import ConvertDialog
from ada_gui.gui.shell.features import CacheDialog, PrepareDialog
from ada_gui.gui.shell.predict import PredictDialog
from ada_gui.gui.shell.problems import ProblemsPanel
from ada_gui.gui.shell.recent import recent_datasets
from tests.experiments import tiny_recipe, write_squares
from tests.inspecting import squares_model, write_mixed


@pytest.fixture
def squares(tmp_path):
    return write_squares(tmp_path / "a & <b>", 4)


def endless(progress):
    while True:
        progress(Step("Waiting", 1, 4))
        time.sleep(0.002)


def test_the_sample_opens_from_the_welcome_screen_and_is_remembered(user, window):
    user.click(window.welcome.sample)
    user.settle()
    assert window.showing.title == "Overview" and "60 images" in window.summary.text()
    source = window.state.dataset.source
    user.press("Ctrl+W")
    assert window.welcome.isVisible() and recent_datasets()[0][0].samefile(source)


def test_dropping_a_dataset_and_a_model(user, window, squares, tmp_path_factory):
    data = QMimeData()
    data.setUrls(
        [QUrl.fromLocalFile(path) for path in (squares, squares_model(tmp_path_factory.getbasetemp()))]
    )
    held = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(50, 50), Qt.DropAction.CopyAction, data, *held))
    user.settle()
    assert window.summary.text() == "labels.json  ·  4 images  ·  4 boxes  ·  squares.ada"


def test_a_file_that_cannot_be_opened_costs_nothing(user, window, squares, tmp_path):
    user.open(squares)
    job = window.state.jobs.start("Long", endless)
    (tmp_path / "bad.json").write_text("{")
    user.menu("Open Annotation File", tmp_path / "bad.json")
    user.qtbot.waitUntil(lambda: not window.state.io.busy)
    assert "bad.json" in user.messages()[0]
    assert len(window.state.dataset.images) == 4 and not job.cancelled


def test_progress_cancel_and_the_queue(user, window):
    results = []
    window.state.jobs.start("Long", endless, results.append)
    window.state.jobs.start("Queued", lambda _: 1, results.append)
    user.qtbot.waitUntil(lambda: "Long  ·  Waiting  ·  1 of 4" in window.job_bar.text.text())
    user.click(window.job_bar.cancel)
    window.state.jobs.start("Next", lambda _: 2, results.append)
    user.settle()
    assert results == [2] and not window.job_bar.isVisible()


def test_a_result_for_the_old_dataset_is_dropped_even_if_its_job_never_reports(user, window, squares):
    release, results = threading.Event(), []
    window.state.jobs.start("Deaf", lambda _: release.wait(), results.append)
    window.state.set_dataset(open_dataset(squares))
    release.set()
    user.settle()
    assert not results


@pytest.mark.parametrize(("interrupt", "expected"), [(True, [2]), (False, [0, 2])])
def test_only_a_lanes_latest_request_counts(user, window, interrupt, expected):
    lane, results = window.state.lane(), []
    for number in range(3):
        lane.request(lambda _, number=number: number, results.append, interrupt=interrupt)
    user.settle()
    assert results == expected


def test_quitting_asks_about_an_unfinished_save(user, window, monkeypatch):
    monkeypatch.setattr(dataset_menu, "SAVING_SECONDS", 0.01)
    job = window.state.io.start("Saving", endless)
    user.answers = [None]
    assert not window.close() and not job.cancelled
    assert user.questions == ["“Saving” has not finished, and going on would stop it."]


def test_running_out_of_memory_ends_the_job_only(user, window):
    window.state.jobs.start("Greedy", lambda _: bytearray(1 << 60))
    user.settle()
    assert "Ran out of memory" in user.messages()[0]


@pytest.mark.qt_no_exception_capture
def test_unexpected_errors_show_one_dialog_and_reach_the_log(user, window, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.getLogger("ada"), "handlers", [])
    log_unexpected_errors(window.state)
    window.state.jobs.start("Buggy", lambda _: 1 / 0)
    window.state.jobs.start("Buggy afterwards", lambda _: {}, lambda result: result["absent"])
    user.settle()
    (message,) = user.messages()
    assert "did not expect" in message and "ZeroDivisionError" in message
    user.menu("Open Log")
    log = window.findChild(QPlainTextEdit).toPlainText()
    assert "ZeroDivisionError" in log and "KeyError: 'absent'" in log


def test_problems_list_the_readers_and_the_jobs(user, window, tmp_path):
    user.open(write_mixed(tmp_path))
    window.state.jobs.start("Warning", lambda progress: [warn(progress, "<i>skipped</i>") for _ in range(3)])
    (tmp_path / "3.png").write_bytes((tmp_path / "3.png").read_bytes()[:-40])
    user.settle()
    user.click(window.problems)
    panel = window.findChild(ProblemsPanel)
    user.click(panel.check)
    user.qtbot.waitUntil(lambda: any("cut short" in problem.message for problem in panel.rows.problems))
    assert [problem.message for problem in panel.rows.problems].count("<i>skipped</i>") == 1


def test_a_cut_jpeg_is_a_problem_at_once_under_a_path_that_exists(user, window, tmp_path, monkeypatch):
    (tmp_path / "data/images").mkdir(parents=True)
    picture = tmp_path / "data/images/cut.jpg"
    Pillow.effect_noise((200, 200), 60).save(picture)
    picture.write_bytes(picture.read_bytes()[:-2000])
    monkeypatch.chdir(tmp_path)
    for spelling in ("data", "./data/../data", tmp_path / "data"):
        user.open(spelling)
        user.qtbot.waitUntil(window.problems.isVisible)
        user.click(window.problems)
        panel = window.findChild(ProblemsPanel)
        user.qtbot.waitUntil(
            lambda rows=panel.rows: any("cut short" in each.message for each in rows.problems)
        )
        shown = panel.rows.index(panel.rows.rowCount() - 1, 0).data()
        assert (panel.rows.folder / shown).samefile(picture) and not os.path.isabs(shown)


def test_convert(user, window, squares, tmp_path):
    user.open(squares)
    user.menu("Convert", tmp_path / "out")
    user.settle()
    dialog = window.findChild(ConvertDialog)
    dialog.format.setCurrentText("YOLO")
    user.click(dialog.confirm)
    user.settle()
    written = open_dataset(tmp_path / "out")
    assert written.format == "yolo"
    assert written.annotations.boxes == pytest.approx(window.state.dataset.annotations.boxes, abs=0.01)


def test_predict_proposes_for_bare_photos_and_saves_results(
    user, window, squares, tmp_path, tmp_path_factory
):
    truth = open_dataset(squares)
    (tmp_path / "photos").mkdir()
    for image in truth.images:
        shutil.copy(image.path, tmp_path / "photos")
    user.menu("Open Model", squares_model(tmp_path_factory.getbasetemp()))
    user.open(tmp_path / "photos")
    for output, places in enumerate([[], [tmp_path / "detections.json"], [tmp_path / "located.json"]]):
        user.menu("Predict", *places)
        user.settle()
        dialog = next(one for one in window.findChildren(PredictDialog) if one.isVisible())
        dialog.task.setCurrentIndex(output)
        user.click(dialog.confirm)
        user.settle()
    labelled = window.state.dataset
    found, located = (
        read_detections(tmp_path / name, labelled) for name in ("detections.json", "located.json")
    )
    assert len(located) == len(truth.images) * len(window.state.model.classes)
    proposed = np.array([each.box for each in window.workspace(EditorWorkspace).view.session.proposals])
    assert len(proposed) > 0 == len(labelled.annotations)
    assert np.sort(proposed, 0) == pytest.approx(
        np.sort(found.boxes[(found.scores >= 0.5) & (found.image == 0)], 0), abs=0.02
    )


def test_augment(user, window, squares, tmp_path, tmp_path_factory):
    user.menu("Open Model", squares_model(tmp_path_factory.getbasetemp()))
    user.open(squares)
    user.menu("Augment", tmp_path / "out")
    user.settle()
    dialog = window.findChild(AugmentDialog)
    dialog.overlap.setValue(0.1)
    user.qtbot.keyClick(dialog.mode, Qt.Key.Key_End)
    user.click(dialog.confirm)
    user.settle()
    weights = annotation_field(open_dataset(tmp_path / "out"), "weight")
    assert sum(map(float, weights)) == pytest.approx(4, abs=1e-3)


def test_prepare_then_clear_the_cache(user, window, squares, tmp_path, monkeypatch):
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "cache"))
    recipe = tiny_recipe(tmp_path)
    user.open(squares)
    user.menu("Prepare Features")
    dialog = window.findChild(PrepareDialog)
    dialog.recipe.name.setCurrentIndex(1)
    dialog.recipe.backbone.setCurrentText(recipe.backbone)
    dialog.recipe.weights.set_path(recipe.weights)
    user.settle()
    assert "4 images to extract" in dialog.note.text()
    user.click(dialog.confirm)
    user.settle()
    assert sum(cache_sizes().values()) > 0
    user.menu("Feature Cache")
    user.settle()
    user.click(window.findChild(CacheDialog).clear)
    user.settle()
    assert not cache_sizes()


def test_backbone_weights_must_be_the_models_own(user, window, tmp_path, tmp_path_factory):
    user.menu("Open Model", squares_model(tmp_path_factory.getbasetemp()))
    user.settle()
    moved = shutil.copy(window.state.model.recipe.weights, tmp_path / "moved.pth")
    (tmp_path / "other.pth").write_bytes(b"other")
    for path in (tmp_path / "other.pth", moved):
        user.menu("Backbone Weights", path)
        user.settle()
    assert ["not the weights" in message for message in user.messages()] == [True]
    assert window.state.model.recipe.weights == str(moved)


def test_no_two_actions_on_offer_share_a_key_and_all_are_listed(user, window):
    for page in window.pages:
        offered = [entry for entry in window.menus.entries if not entry.action.local or entry.owner is page]
        keys = [key.toString() for entry in offered for key in entry.item.shortcuts()]
        assert sorted(keys) == sorted(set(keys)), page.title
    user.press("F1")
    tree = window.findChild(QTreeWidget)
    assert tree.findItems("View › Next Image", Qt.MatchFlag.MatchRecursive)[0].text(1) == "] or PgDown"


def test_a_key_that_two_pages_offer_is_one_of_the_shared_ones(window):
    shared = {part for key in Key for part in key.split("; ")}
    uses = Counter(key.toString() for row in window.menus.entries for key in row.item.shortcuts())
    assert {key for key, times in uses.items() if times > 1} <= shared


def test_a_disabled_command_says_why(user, window, squares):
    def said(keys):
        user.press(keys)
        return window.statusBar().currentMessage()

    assert said("Ctrl+T") == "Train: Open a dataset first."
    user.open(squares)
    assert said("Ctrl+E") == "Evaluate Model: Open or train a model first."
    assert "Evaluate a model" in user.action("Export Results").toolTip()
    window.state.jobs.start("Long", endless)
    assert said("Ctrl+T") == "Train: Wait for “Long” to end, or stop it."


def test_every_workspace_fits_a_small_laptop(user, window, squares):
    user.open(squares)
    for page in window.pages:
        window.show_workspace(page.title)
        user.settle()
    needed = window.minimumSizeHint()
    assert needed.width() <= 1366 and needed.height() <= 700


def test_starting_imports_nothing_slow():
    script = (
        "import sys; from ada_gui.gui.app import start_application; start_application()[0].processEvents();"
        "print(*{'torch', 'numba', 'scipy', 'cv2', 'matplotlib', 'pyqtgraph'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_the_real_command_draws_a_game_on_an_x_server(squares, tmp_path, tmp_path_factory):
    model, picture = squares_model(tmp_path_factory.getbasetemp()), tmp_path / "window.png"
    command = [sys.executable, "-m", "ada_gui", squares, "--model", model, "--screenshot", picture]
    environment = {**os.environ, "QT_QPA_PLATFORM": "xcb"}
    subprocess.run(
        ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24", *command], env=environment, check=True, timeout=600
    )
    colors = {color for _, color in Pillow.open(picture).convert("RGB").getcolors(1 << 24)}
    assert {(0xE6, 0x9F, 0x00), (0x3D, 0xA5, 0xF0)} <= colors, "both players' bars are drawn"
