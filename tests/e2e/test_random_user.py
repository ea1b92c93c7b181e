"""Someone who clicks anything, edits boxes and classes, saves, cancels, and switches datasets in mid-job.

The long run: `ADA_RANDOM_STEPS=1000 ADA_RANDOM_SEED=1 pytest tests/e2e/test_random_user.py -s`. The seed
fixes the choices but not the threads' timing, so a failure prints the steps that led to it.
"""

import json
import os
import random
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
import timm
import torch
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QDesktopServices, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QWidget,
)

from ada_gui.core.model import load_model
from ada_gui.core.recipe import Recipe
from ada_gui.gui import dialogs
from ada_gui.gui.editor.workspace import EditorWorkspace
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.shell import files, models
from ada_gui.gui.shell.classes import ClassesDialog
from ada_gui.gui.shell.save_dialog import SaveDialog
from ada_gui.labels.review import open_review
from ada_gui.vision import patches
from ada_gui.vision.lift import fitting
from ada_gui.vision.lift.network import Lift
from ada_gui.vision.paper import networks
from ada_gui.workflows import training_set
from ada_gui.workflows.audit import gathering
from ada_gui.workflows.proposing import assistant
from tests.experiments import write_squares
from tests.inspecting import squares_model, write_mixed
from tests.labels import labels_of
from tests.segments import make_folder, use_small_models

STEPS, SEED = int(os.environ.get("ADA_RANDOM_STEPS", 80)), int(os.environ.get("ADA_RANDOM_SEED", 0))
KEYS = [
    "Up",
    "Down",
    "Left",
    "Right",
    "Home",
    "End",
    "PageDown",
    "Return",
    "Escape",
    "Tab",
    "Space",
    "Plus",
    "Minus",
    "Delete",
]
WORDS = ("1", "red", "<b>&", "é*", " ")
LONG_JOBS = ("Train", "Audit", "Evaluate Model", "Measure Ambiguity")
SLOW_ROWS = ("Quit", "System", "Light", "Dark")
"""Restyling every widget would take most of the run; quitting would end it."""


@pytest.fixture
def places(tmp_path, tmp_path_factory, monkeypatch):
    """Things to open, good and bad, with every backbone swapped for a tiny one."""
    model = squares_model(tmp_path_factory.getbasetemp())
    use_small_models(monkeypatch, tmp_path / "cache", patches.PatchEncoder)

    def tiny(name, **settings):
        torch.manual_seed(0)
        return timm.create_model(name, **settings).eval().requires_grad_(False)

    monkeypatch.setattr(
        patches, "load_timm", lambda *_, **__: tiny("test_vit", dynamic_img_size=True, patch_size=4)
    )
    monkeypatch.setattr(networks, "load_timm", lambda *_: tiny("test_resnet"))
    monkeypatch.setattr(models, "starter_model", lambda: load_model(model))
    # The starter's lift fits only the real backbone.
    monkeypatch.setattr(training_set, "head_start", lambda *_: None)
    monkeypatch.setattr(gathering, "head_start", lambda *_: None)
    monkeypatch.setattr(Recipe, "has_usual_backbone", False)
    blank = {name: value.numpy() for name, value in Lift(128, 1).state_dict().items()}
    monkeypatch.setattr(assistant, "starter_model", lambda: replace(load_model(model), lift=blank))
    monkeypatch.setattr(assistant, "MOST_STEPS", 3)
    monkeypatch.setattr(networks, "TORCHVISION", ())
    monkeypatch.setattr(fitting, "step_count", lambda *_: 3)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    monkeypatch.chdir(tmp_path)

    mixed, plain, bare = (
        write_mixed(tmp_path / "mixed"),
        write_squares(tmp_path / "plain", 7),
        tmp_path / "bare",
    )
    monkeypatch.setattr(files, "resource", lambda _: mixed)
    shutil.copytree(plain.parent, bare, ignore=shutil.ignore_patterns("*.json"))
    (plain.parent / "2.png").unlink()
    found = [{"image_id": i, "category_id": 1, "bbox": [9, 9, 50, 40], "score": 0.2 * i} for i in range(5)]
    (tmp_path / "found.json").write_text(json.dumps(found))
    (tmp_path / "junk.json").write_text("[{")
    masks = make_folder(tmp_path / "masks", range(6))
    return [mixed, plain, bare, masks, Path(shutil.copy(model, tmp_path)), *sorted(tmp_path.glob("*.json"))]


def sorted_labels(dataset):
    return {name: sorted(boxes) for name, boxes in labels_of(dataset).items()}


class RandomUser:
    def __init__(self, user, places):
        self.user, self.window, self.places = user, user.window, places
        self.rng, self.log, self.step_began = random.Random(SEED), [], 0.0
        self.checked, self.saves, self.saving = None, 0, False

    def answer(self, parent, title, text, answers, **_):
        return self.rng.choice([*answers, *answers, None])

    def pick_path(self, dialog):
        dialog.deleteLater()
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            self.places.append(Path.cwd() / f"{len(self.log)}-{Path(dialog.selectedFiles()[0]).name}")
            return self.places[-1]
        wants_folder, filters = (
            dialog.fileMode() == QFileDialog.FileMode.Directory,
            "".join(dialog.nameFilters()),
        )
        there = [path for path in self.places if path.exists()]
        likely = [p for p in there if (p.is_dir() if wants_folder else p.is_file() and p.suffix in filters)]
        return self.rng.choice([*likely * 8, *there, None])

    def escape_a_blocking_dialog(self):
        blocker = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        if blocker and not self.saving and time.monotonic() - self.step_began > 1:
            blocker.close()

    def step(self):
        self.step_began, self.saving, state = time.monotonic(), False, self.window.state
        self.user.messages()
        if popup := QApplication.activePopupWidget():
            popup.close()
        if dialog := QApplication.activeModalWidget():
            return self.leave(dialog) if self.rng.random() < 0.3 else self.touch(dialog)
        others = [
            child for child in self.window.findChildren(QWidget) if child.isWindow() and child.isVisible()
        ]
        moves = [
            (self.use_menu, 32),
            (lambda: self.touch(self.window), 40),
            (
                lambda: self.rng.choice([self.touch, self.touch, self.leave])(self.rng.choice(others)),
                12 * bool(others),
            ),
            (self.turn_page, 6),
            (self.edit_a_box, 22 * state.edits.ready),
            (self.save, 5 * (state.edits.ready and state.edits.review.corrections > 0)),
            (self.change_classes, 6 * state.edits.ready),
            (lambda: self.use_menu(("Undo", "Redo", "Source Labels")), 6),
            (lambda: self.use_menu(LONG_JOBS), 5 * state.ready),
            (self.switch_dataset, 2 if state.dataset else 60),
            (lambda: self.user.click(self.window.job_bar.cancel) or "cancel", 4 * state.jobs.busy),
            (self.wait, 20 if state.jobs.busy else 6),
        ]
        return self.rng.choices([move for move, _ in moves], [weight for _, weight in moves])[0]()

    def use_menu(self, only=()):
        self.window.menus.refresh()
        offered = [
            e for e in self.window.menus.entries if e.item.isEnabled() and e.action.text not in SLOW_ROWS
        ]
        entry = self.rng.choice([e for e in offered if e.action.text in only] or offered)
        entry.item.trigger()
        return f"menu {entry.action.text}"

    def edit_a_box(self):
        """A few strokes in the editor, aimed well enough to hit something."""
        rng, user = self.rng, self.user
        self.window.show_workspace("Editor")
        view = self.window.workspace(EditorWorkspace).built
        if view is None or not view.isVisible() or view.session.image is None:
            return "turn to the editor"
        canvas, image = view.canvas, view.session.image
        canvas.setFocus()
        start, end = (QPointF(rng.uniform(0, image.width), rng.uniform(0, image.height)) for _ in range(2))
        how = rng.choice(["N", "N", "drag", "drag", "D", "R", "Ctrl+C Ctrl+V", "Shift+Right", "]", "A", "K"])
        if how == "N":
            user.press("N")
        elif view.session.visible:
            x1, y1, x2, y2 = rng.choice(view.session.visible).box
            start = QPointF((x1 + x2) / 2, (y1 + y2) / 2)
            user.click(canvas, canvas.to_screen().map(start).toPoint())
        if how in ("N", "drag"):
            user.drag(canvas, *(canvas.to_screen().map(point).toPoint() for point in (start, end)))
        else:
            for keys in how.split():
                user.press(keys)
        if isinstance(field := QApplication.focusWidget(), QLineEdit):
            field.insert(rng.choice(WORDS))
            user.press("Return")
        return f"editor {how}"

    def change_classes(self):
        self.user.menu("Classes")
        dialog = self.window.findChildren(ClassesDialog)[-1]
        names = self.window.state.dataset.classes
        dialog.choose(*self.rng.sample(names, min(len(names), 1)))
        dialog.name.setText(self.rng.choice(WORDS))
        how = self.rng.choice(
            [text for text, button in dialog.buttons.items() if button.isEnabled()] or ["Add"]
        )
        if how == "Merge Into…":
            dialog.merge_into(self.rng.choice(names))
        else:
            dialog.buttons[how].click()
        dialog.close()
        self.window.activateWindow()
        return f"classes {how}"

    def save(self):
        """Afterwards the source is what the working labels were, with nothing pending and nothing stale."""
        state, qtbot = self.window.state, self.user.qtbot
        qtbot.waitUntil(lambda: not state.io.busy, timeout=60_000)
        if not self.user.action("Save to Dataset").isEnabled() or QApplication.activeModalWidget():
            return "wait to save"
        review, self.saving = state.edits.review, True
        expected, stale = sorted_labels(review.working), len(review.stale)
        self.user.menu("Save to Dataset")
        qtbot.waitUntil(lambda: not state.io.busy, timeout=60_000)
        if not isinstance(dialog := QApplication.activeModalWidget(), SaveDialog):
            return "find nothing to save"
        dialog.confirm.click()
        qtbot.waitUntil(lambda: not state.io.busy, timeout=60_000)
        self.window.activateWindow()
        assert sorted_labels(state.source) == sorted_labels(state.dataset) == expected
        assert len(state.edits.review.stale) <= stale
        self.saves += 1
        return "save"

    def check_labels(self):
        """The labels in use are the source plus the journal, as a new process would read them."""
        state = self.window.state
        if not state.edits.ready or state.io.busy or state.dataset is self.checked:
            return
        self.checked = state.dataset
        expected = state.source if state.showing_source else open_review(state.source).working
        assert state.dataset.classes == expected.classes
        assert sorted_labels(state.dataset) == sorted_labels(expected)
        if (selection := state.selection) and selection.annotation is not None:
            assert state.dataset.annotations.image[selection.annotation] == selection.image

    def turn_page(self):
        tabs = self.window.tabs
        self.user.click(tabs, tabs.tabRect(self.rng.randrange(tabs.count())).center())
        return f"tab {tabs.currentIndex()}"

    def switch_dataset(self):
        self.window.files.open(path := self.rng.choice(self.places[:2] * 2 + self.places[2:3]))
        return f"open {path}"

    def leave(self, dialog):
        if isinstance(dialog, QDialog) and self.rng.random() < 0.7:
            self.user.qtbot.keyClick(dialog, Qt.Key.Key_Return)
        else:
            dialog.close()
        return f"leave {type(dialog).__name__}"

    def wait(self):
        """Give a job a chance to finish, and then check that nothing on show is stale."""
        state, deadline = self.window.state, time.process_time() + 4
        while state.working and time.process_time() < deadline:
            self.user.qtbot.wait(40)
        view = self.window.workspace(InspectWorkspace).built
        if view and view.isVisible() and view.session.game and not state.working:
            session = view.session
            assert session.game.rules == session.rules and session.subject.played_as in state.model.classes
            if session.annotation is not None:
                wanted = session.moved_box or state.dataset.framed_boxes[session.annotation]
                assert session.game.board.boxes[0] == pytest.approx(wanted)
        assert state.ambiguity is None or len(state.ambiguity) == len(state.dataset.annotations)
        return "wait"

    def touch(self, top):
        rng, qtbot = self.rng, self.user.qtbot
        widgets = [
            widget
            for widget in top.findChildren(QWidget)
            if widget.window() is top and widget.isVisible() and widget.isEnabled()
            if widget.focusPolicy() != Qt.FocusPolicy.NoFocus or widget.hasMouseTracking()
            if widget is not self.window.menuBar()
        ]
        widget = rng.choice(widgets or [top])
        surface = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        start, end = (
            QPoint(rng.randint(0, surface.width()), rng.randint(0, surface.height())) for _ in range(2)
        )
        how = rng.choice(["click", "click", "double click", "drag", "wheel", "key", "key"])
        self.log.append(f"{how} on {type(widget).__name__} at {start}")
        if isinstance(widget, QAbstractButton):
            self.log[-1] = f"button {widget.text()}"
            self.user.click(widget, QPoint(8, widget.height() // 2))
        elif isinstance(widget, QComboBox):
            qtbot.keyClick(
                widget, rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_End])
            )
        elif isinstance(widget, QLineEdit):
            widget.selectAll()
            widget.insert(rng.choice(WORDS))
        elif how == "key":
            held = rng.choice([Qt.KeyboardModifier.NoModifier] * 3 + [Qt.KeyboardModifier.ShiftModifier])
            qtbot.keyClick(widget, getattr(Qt.Key, f"Key_{rng.choice(KEYS)}"), held)
        elif how == "wheel":
            turn, nothing = (
                QPoint(0, rng.choice([-360, 360])),
                (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier),
            )
            event = QWheelEvent(
                QPointF(start), QPointF(start), QPoint(), turn, *nothing, Qt.ScrollPhase.NoScrollPhase, False
            )
            QApplication.sendEvent(surface, event)
        elif how == "drag":
            self.user.drag(surface, start, end)
        elif how == "double click":
            qtbot.mouseDClick(surface, Qt.MouseButton.LeftButton, pos=start)
            qtbot.mouseRelease(surface, Qt.MouseButton.LeftButton, pos=start)
        else:
            self.user.click(surface, start)
        return self.log.pop()


def test_no_crash_hang_or_stale_result(user, window, places, monkeypatch, qtbot):
    someone, bugs, finished = RandomUser(user, places), [], set()
    window.state.failed.connect(lambda title, failure: failure.expected or bugs.append(failure.details))
    window.state.jobs.changed.connect(
        lambda: (job := window.state.jobs.current) and job.succeeded.connect(lambda: finished.add(job.title))
    )
    edits = []
    window.state.edits.recorded.connect(lambda _, targets: edits.append(targets))
    window.begin(places[0], places[4])
    user.settle()
    watchdog = QTimer(window, interval=250)
    watchdog.timeout.connect(someone.escape_a_blocking_dialog)
    watchdog.start()
    with monkeypatch.context() as patch, qtbot.captureExceptions() as raised:
        patch.setattr(dialogs, "ask", someone.answer)
        patch.setattr(dialogs, "_chosen", someone.pick_path)
        for _ in range(STEPS):
            seen = len(raised)
            someone.log.append(someone.step())
            qtbot.wait(2)
            someone.check_labels()
            bugs += [f"{error!r} after {someone.log[-6:]}" for _, error, _ in raised[seen:]]
    window.state.jobs.cancel()
    user.settle()
    print(f"{STEPS} steps, {len(edits)} edits, {someone.saves} saves; jobs that ended: {sorted(finished)}")
    assert not bugs, "\n".join(dict.fromkeys(bugs))
    assert edits
