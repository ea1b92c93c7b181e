"""Every workspace uses the corrected labels at once."""

import json
import shutil
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from ada_gui.core.backups import restore
from ada_gui.formats import open_dataset
from ada_gui.gui.evaluate.workspace import EvaluateWorkspace
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.review.workspace import ReviewWorkspace
from ada_gui.gui.shell.classes import ClassesDialog
from ada_gui.gui.train.workspace import TrainWorkspace
from ada_gui.labels import editing
from ada_gui.labels.findings import Findings
from ada_gui.labels.findings_file import write_findings
from ada_gui.labels.review import open_review
from ada_gui.workflows.save import plan_save, save
from tests.inspecting import squares_model, write_mixed
from tests.labels import PETS, labels_of, make, pets_audit, write_coco


@pytest.fixture
def state(user, tmp_path):
    user.open(write_coco(tmp_path / "pets"))
    return user.window.state


def show(user, workspace):
    view = user.window.workspace(workspace).show()
    user.settle()
    return view


def import_the_source_as_detections(user, tmp_path):
    boxes = json.loads((tmp_path / "pets" / "labels.json").read_text())["annotations"]
    (tmp_path / "found.json").write_text(json.dumps([box | {"score": 0.9} for box in boxes]))
    user.menu("Evaluate COCO Results", tmp_path / "found.json")
    user.settle()


def test_an_audit_sees_the_corrections_and_outlasts_more_of_them(user, state, monkeypatch):
    seen, finish = [], threading.Event()

    def audit(dataset, **options):
        seen.append(labels_of(dataset)["c.png"])
        finish.wait(20)
        return Findings.of(dataset)

    monkeypatch.setattr("ada_gui.workflows.audit.audit", audit)
    state.edits.relabel([4], "fox")
    user.press("Ctrl+B")
    state.edits.delete([0])
    user.menu("Source Labels")
    assert labels_of(state.dataset) == PETS and "without your 2 corrections" in user.window.notice.text.text()
    assert not state.jobs.current.cancelled
    finish.set()
    user.settle()
    user.window.workspace(ReviewWorkspace).session.show_waiting()
    assert seen == [[("fox", (30, 30, 120, 110))]] and state.queue.findings.title.startswith("Audit of")
    user.press("Ctrl+Z")
    assert not state.showing_source and labels_of(state.dataset) == {**PETS, "c.png": seen[0]}


def test_train_lists_the_working_classes_and_keeps_its_ticks(user, state):
    classes = show(user, TrainWorkspace).form.classes
    classes.tick(False)
    state.edits.relabel([1, 4], "fox")
    assert [classes.list.item(row).text() for row in range(2)] == ["cat  (3)", "fox  (2)"]
    assert classes.chosen() == ("fox",)


def test_inspect_plays_the_corrected_box(user, tmp_path, tmp_path_factory):
    user.window.begin(write_mixed(tmp_path / "mixed"), squares_model(tmp_path_factory.getbasetemp()))
    user.settle()
    state, session = user.window.state, show(user, InspectWorkspace).session
    (key,) = state.edits.add(2, [(20, 20, 60, 70)], ["red"])
    state.select(2, state.dataset.annotations.row_of(key))
    state.edits.delete([0])
    state.edits.move({key: (24, 22, 60, 70)})
    user.settle()
    assert session.game.board.boxes[0].tolist() == [24, 22, 60, 70]


def test_evaluate_scores_detections_again_whatever_becomes_of_the_classes(user, state, tmp_path):
    import_the_source_as_detections(user, tmp_path)
    runs, review = user.window.workspace(EvaluateWorkspace).runs, state.edits.review
    state.edits.decide(editing.rename_class(review, "cat", "lynx"))
    state.edits.decide(editing.reorder_classes(review, ["dog", "lynx"]))
    user.settle()
    user.window.show_workspace("Review")
    state.edits.move({4: (0, 0, 20, 20)})
    show(user, EvaluateWorkspace)
    user.click(user.window.notice.button)
    user.settle()
    assert [(run.title, round(run.evaluation.coco["AP50"], 2)) for run in runs.entries] == [
        ("found.json", 1),
        ("found.json · 2 corrections", 0.75),
    ]


def test_the_selection_and_detections_follow_a_dropped_picture(user, tmp_path):
    labels = write_coco(tmp_path / "pets", {"0.png": [], **PETS})
    shutil.copy(labels.with_name("a.png"), labels.with_name("0.png"))
    user.open(labels)
    import_the_source_as_detections(user, tmp_path)
    state = user.window.state
    state.select(2, 3)
    state.edits.accept(*state.edits.findings(0))
    assert (state.selection.image, state.selection.annotation) == (1, 3)
    assert state.detections.image.tolist() == state.dataset.annotations.image.tolist() == [0, 0, 1, 1, 2]
    state.edits.add(2, [(1, 1, 9, 9)], ["cat"])
    assert labels_of(state.dataset)["c.png"][1] == ("cat", (1, 1, 9, 9))


def test_another_windows_decisions_arrive_when_this_one_is_turned_to(user, state):
    other = open_review(open_dataset(state.source.source.parent))
    other.decide(editing.delete_boxes(other, [0]))
    QApplication.sendEvent(user.window, QEvent(QEvent.Type.ActivationChange))
    assert labels_of(state.dataset)["a.png"] == PETS["a.png"][1:]


def test_a_save_in_another_window_is_read_in_so_that_later_edits_hold(user, state):
    path = state.source.source
    other = open_review(open_dataset(path))
    other.decide(editing.move_boxes(other, {0: (1, 1, 30, 30)}))
    other.note_saving(other)
    backup = save(plan_save(other))
    QApplication.sendEvent(user.window, QEvent(QEvent.Type.ActivationChange))
    user.settle()
    state.edits.move({0: (40, 40, 80, 80)})
    reopened = open_review(open_dataset(path))
    assert (labels_of(reopened.working), reopened.stale) == (labels_of(state.dataset), [])
    restore(backup)
    QApplication.sendEvent(user.window, QEvent(QEvent.Type.ActivationChange))
    user.settle()
    assert labels_of(state.source) == PETS


def test_a_copy_says_where_its_corrections_come_from_and_can_do_without(user, state, tmp_path):
    state.edits.delete([0])
    user.open(shutil.copytree(tmp_path / "pets", tmp_path / "copy"))
    assert "1 correction from your review" in user.window.notice.text.text()
    user.click(user.window.notice.button)
    assert labels_of(state.dataset) == PETS and not user.window.notice.isVisible()
    for name, corrections in (("pets", 1), ("copy", 0)):
        assert open_review(open_dataset(tmp_path / name)).corrections == corrections


def test_each_change_of_the_classes_is_one_step(user, state, qtbot):
    user.menu("Classes")
    dialog = user.window.findChild(ClassesDialog)
    qtbot.keyClicks(dialog.name, "emu\r")
    dialog.choose("dog")
    dialog.name.setText("emu")
    user.click(dialog.buttons["Rename"])
    assert "already a class" in dialog.obstacle.text() and dialog.obstacle.isVisible()
    dialog.name.setText("hound")
    user.click(dialog.buttons["Rename"])
    user.click(dialog.buttons["Move Up"])
    assert [dialog.table.topLevelItem(row).text(3) for row in range(3)] == ["1: dog", "0: cat", "new"]
    assert "2 classes have another index" in dialog.note.text()
    dialog.merge_into("emu")
    dialog.choose("cat")
    user.click(dialog.buttons["Delete"])
    assert (user.questions, state.dataset.class_counts()) == (
        ["Delete cat, with 3 boxes? Undo brings them back."],
        {"emu": 2},
    )
    for classes in ("cat emu", "hound cat emu", "cat hound emu", "cat dog emu", "cat dog"):
        user.click(dialog.buttons["Undo"])
        assert state.dataset.classes == tuple(classes.split())
    assert state.dataset is state.source
    dialog.close()


def test_the_score_filter_starts_afresh_and_nothing_is_called_flagged_before_an_audit(user, state, tmp_path):
    write_findings(tmp_path / "f.json", pets_audit(), make(tmp_path / "pets"))
    user.menu("Open Findings", tmp_path / "f.json")
    filters = show(user, ReviewWorkspace).filters
    filters.score.setValue(85)
    assert filters.kind.currentText() == "All flagged (1)"
    user.open(write_coco(tmp_path / "other", {"x.png": [("cat", (1, 1, 9, 9))] * 2}))
    assert (filters.score.value(), filters.kind.currentText()) == (50, "Plain faults (1)")
