import errno
import os
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from ada_gui.formats import open_dataset
from ada_gui.gui.review import verdicts
from ada_gui.gui.review.export_dialog import CorrectedExportDialog
from ada_gui.gui.review.long_audit import LongAuditDialog
from ada_gui.gui.review.rater_dialog import RaterDialog
from ada_gui.gui.review.workspace import ReviewWorkspace
from ada_gui.gui.widgets.class_picker import ClassPicker
from ada_gui.labels.decisions import Target
from ada_gui.labels.findings import Pattern
from ada_gui.labels.findings_file import write_findings
from ada_gui.labels.store import reviews_folder
from ada_gui.workflows.review import corrected_dataset, open_review
from tests.labels import PETS, PETS_CORRECTED, labels_of, make, pets_audit, two_families, write_coco


def enter(user, path):
    user.open(path)
    view = user.window.workspace(ReviewWorkspace).show()
    user.settle()
    return view


@pytest.fixture
def view(user, tmp_path):
    """The workspace on PETS, with findings as the command line writes them."""
    dataset, audit = make(tmp_path / "pets"), pets_audit()
    write_findings(tmp_path / "findings.json", audit, dataset)
    view = enter(user, dataset.source)
    user.menu("Open Findings", tmp_path / "findings.json")
    user.settle()
    return view


def on_disk(view):
    """What a new process would export, were this one killed now."""
    return labels_of(corrected_dataset(open_review(open_dataset(view.session.state.dataset.source)))[0])


def press(user, *keys):
    for key in keys:
        user.press(key)


def at(view, x, y):
    return view.detail.after.to_screen().map(QPointF(x, y)).toPoint()


def test_one_key_each_then_export(user, view, tmp_path):
    press(user, "A", "A", "A", "A")
    assert on_disk(view) == PETS_CORRECTED
    assert view.progress_text.text() == "4 of 4 decided" and view.notices.finished.isVisible()
    user.menu("Export Corrected Dataset")
    user.click(user.window.findChild(CorrectedExportDialog).export)
    user.settle()
    assert "lists 4 changes" in user.messages()[0]
    assert list(labels_of(open_dataset(tmp_path / "labels-corrected")).values()) == list(
        PETS_CORRECTED.values()
    )
    assert labels_of(open_dataset(tmp_path / "pets")) == PETS


def test_an_audit_fills_the_queue_and_is_there_again_later(user, tmp_path, monkeypatch):
    monkeypatch.setattr("ada_gui.workflows.audit.audit", lambda dataset, **options: pets_audit())
    user.open(write_coco(tmp_path))
    user.press("Ctrl+B")
    user.settle()
    view = user.window.workspace(ReviewWorkspace).view
    press(user, "Down", "A")
    user.open(tmp_path)
    assert (
        view.source.text().startswith("Audit of 3 images") and view.progress_text.text() == "1 of 4 decided"
    )
    user.press("E")
    user.settle()
    assert view.charts.cards["ambiguity"].note.text() == "Not judged in full: dog."


def test_a_long_audit_says_its_cost_first_and_takes_the_chosen_detail(user, tmp_path, monkeypatch):
    recipes = []
    monkeypatch.setattr("ada_gui.core.recipe.LONG_BYTES", 1)
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(
        "ada_gui.workflows.audit.audit", lambda dataset, recipe, **_: recipes.append(recipe) or pets_audit()
    )
    user.open(write_coco(tmp_path / "pets"))
    user.press("Ctrl+B")
    user.settle()
    dialog = user.window.findChild(LongAuditDialog)
    assert not recipes and dialog.note.text().startswith("3 images to extract: about ")
    dialog.detail.setCurrentIndex(0)
    user.click(dialog.confirm)
    user.settle()
    assert [recipe.detail for recipe in recipes] == ["low"] and len(user.window.state.queue.findings)


def test_undo_and_redo_return_to_where_the_decision_was_made(user, view):
    press(user, "D", "K", "S")
    assert (view.listing.index, len(on_disk(view)["a.png"])) == (3, 1)
    press(user, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (view.listing.index, on_disk(view)) == (0, PETS)
    press(user, "Down", "Down", "Ctrl+Y")
    assert (view.listing.index, len(on_disk(view)["a.png"])) == (0, 1)


def test_relabel_by_typing(user, view, qtbot):
    for typed in ("d", "kea"):
        user.press("R")
        qtbot.keyClicks(QApplication.focusWidget(), typed)
        user.press("Return")
        user.settle()
    assert not view.findChildren(ClassPicker)
    assert [on_disk(view)[name][0][0] for name in ("a.png", "b.png")] == ["dog", "kea"]


def test_the_items_box_is_dragged_in_place_and_any_other_in_the_editor(user, view):
    user.press("0")
    user.drag(view.detail.after, at(view, 40, 35), at(view, 50, 45))
    user.drag(view.detail.after, at(view, 80, 68), at(view, 70, 100))
    user.press("Shift+Right")
    assert on_disk(view)["a.png"][0][1] == pytest.approx((23, 24, 71, 100), abs=0.6)
    user.click(view.detail.after, at(view, 110, 50))
    press(user, "D", "F")
    assert [label for label, _ in on_disk(view)["a.png"]] == ["cat"]
    assert view.isVisible() and view.listing.item.key == 0


def test_the_grid_decides_in_bulk_as_one_step(user, view, qtbot):
    user.press("W")
    shift = Qt.KeyboardModifier.ShiftModifier
    qtbot.mouseClick(view.grid.viewport(), Qt.MouseButton.LeftButton, shift, view.grid.cell_rect(1).center())
    user.press("K")
    assert (view.progress_text.text(), view.grid.current) == ("2 of 4 decided", 2)
    press(user, "Ctrl+A", "A")
    assert on_disk(view) == {**PETS_CORRECTED, "a.png": PETS["a.png"], "b.png": PETS["b.png"][:1]}
    user.press("Ctrl+Z")
    assert on_disk(view) == PETS


def test_very_many_decisions_are_confirmed_first(user, view, monkeypatch):
    monkeypatch.setattr(verdicts, "ASK_ABOVE", 3)
    user.answers = [None, "Accept"]
    for expected in (PETS, PETS_CORRECTED):
        press(user, "W", "Ctrl+A", "A")
        user.settle()
        assert on_disk(view) == expected
    user.press("Ctrl+Z")
    assert on_disk(view) == PETS


def test_filters_and_the_charts(user, view):
    view.filters.score.setValue(0)
    view.filters.choose(view.filters.kind, "misplaced")
    assert view.list.count == 2
    user.press("E")
    user.settle()
    bars = view.charts.cards["classes"].view
    user.click(bars, bars.cell(1).center().toPoint())
    assert view.page == "Grid"
    assert [view.listing.item_at(index).key for index in range(view.grid.count)] == [1, 4]
    view.filters.score.setValue(50)
    press(user, "Ctrl+A", "A")
    assert on_disk(view) == PETS  # The weak finding on one of them suggests nothing.
    user.click(view.filters.scope)
    assert view.grid.count == 6


def test_the_jump_to_the_game(user, view):
    asked = []
    view.session.state.workspace_requested.disconnect()
    view.session.state.workspace_requested.connect(asked.append)
    press(user, "Down", "Down", "G")
    assert (asked, view.session.state.selection.annotation) == (["Inspect"], 3)


def test_reopening_resumes_and_lists_what_no_longer_applies(user, view, tmp_path):
    press(user, "A", "A")
    user.open(write_coco(tmp_path / "pets"))
    assert (view.list.count, view.listing.index, view.notices.isVisible()) == (4, 2, False)
    assert view.session.state.ambiguity[0] == 0.4
    user.open(write_coco(tmp_path / "pets", {**PETS, "a.png": PETS["a.png"][1:]}))
    assert view.progress_text.text() == "1 of 3 decided" and view.notices.outdated.isVisible()
    user.click(view.notices.stale.button)
    assert "a.png, cat box at 10, 10, 60, 50" in user.messages()[0]


def test_a_full_disk_loses_no_decision(user, view, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        press(user, "A", "A", "A", "A")
        assert "No space left" in user.window.notice.text.text()
        user.answers = [None]
        assert not user.window.close()
    user.click(user.window.notice.button)
    assert on_disk(view) == PETS_CORRECTED and not user.window.notice.isVisible()


def test_a_damaged_review_is_set_aside_only_on_request(user, view):
    user.press("A")
    path = view.listing.queue.review.path
    path.write_text(path.read_text() + "oops\n[]\n")
    user.open(view.session.state.dataset.source)
    assert "line 3 is damaged" in view.empty.text.text()
    user.click(view.empty.buttons[1])
    user.settle()
    assert view.list.count == 4 and len(list(path.parent.glob(f"{path.stem}.set-aside*"))) == 1


def test_a_saved_review_can_be_imported_elsewhere_and_a_report_saved(user, view, tmp_path):
    press(user, "A", "A", "A", "A")
    user.menu("Save Review As", tmp_path / "mine.ada-review")
    user.menu("Save Audit Report", tmp_path / "report.html")
    user.settle()
    shutil.rmtree(reviews_folder())  # As on a colleague's machine.
    user.open(write_coco(tmp_path / "copy"))
    assert view.empty.title.text() == "Find bad boxes"
    user.menu("Import Review", tmp_path / "mine.ada-review")
    user.settle()
    assert user.messages() == ["Imported 4 decisions."] and on_disk(view) == PETS_CORRECTED
    assert "Decided: relabel as dog" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_plain_faults_need_no_audit(user, tmp_path):
    labels = write_coco(tmp_path, {**PETS, "a.png": [*PETS["a.png"], ("Cat", (5, 60, 40, 99))]})
    shutil.copy(tmp_path / "b.png", tmp_path / "c.png")
    view = enter(user, labels)
    press(user, "A", "A")
    assert on_disk(view) == {"a.png": [*PETS["a.png"], ("cat", (5, 60, 40, 99))], "b.png": PETS["b.png"]}


def test_disagreements_use_the_same_queue(user, view, tmp_path):
    user.menu("Folder", write_coco(tmp_path / "new", PETS_CORRECTED).parent)
    user.settle()
    assert "agree on 40.0%" in view.source.text()
    press(user, "A", "A", "A", "A")
    assert on_disk(view) == PETS_CORRECTED
    user.click(view.stop_comparing)
    user.settle()
    assert (view.source.text(), view.progress_text.text()) == ("Findings in findings.json", "4 of 4 decided")


def test_raters_in_one_file_with_no_pictures(user, tmp_path):
    sets = {"first": PETS, "second": PETS_CORRECTED}
    labels = {name: [(*box, {"rater_id": who}) for who in sets for box in sets[who][name]] for name in PETS}
    path = write_coco(tmp_path / "raters", labels)
    for name in PETS:
        path.with_name(name).unlink()
    view = enter(user, path)
    user.menu("Another Rater in This File")
    user.settle()
    user.click(user.window.findChild(RaterDialog).compare)
    user.window.activateWindow()
    user.settle()
    assert "no such picture" in view.detail.after.message and view.detail.after.editable is not None
    press(user, "A", "A", "A", "A")
    assert labels_of(corrected_dataset(view.listing.queue.review)[0]) == PETS_CORRECTED


@pytest.fixture
def held_audit(monkeypatch):
    """An audit that ends when it is told to."""
    finish = threading.Event()
    monkeypatch.setattr(
        "ada_gui.workflows.audit.audit", lambda dataset, **options: finish.wait(20) and pets_audit()
    )
    yield finish
    finish.set()


def test_an_audit_does_not_swap_the_box_that_is_being_looked_at(user, tmp_path, held_audit):
    view = enter(user, write_coco(tmp_path))
    user.press("Ctrl+B")
    view.filters.show_every_box()
    press(user, "]", "]")
    item = view.listing.item
    held_audit.set()
    user.settle()
    assert view.listing.item == item and view.notices.waiting.isVisible()
    assert "4 findings" in user.window.statusBar().currentMessage()
    user.press("D")
    user.click(view.notices.waiting.button)
    assert view.source.text().startswith("Audit of 3") and not view.notices.waiting.isVisible()
    assert view.session.queue.review.decisions[item.target].action == "delete"


def test_a_drawn_box_is_listed_and_keeping_it_keeps_it(user, view):
    drawn = Target("box", *view.session.state.edits.add(0, [(120, 95, 150, 115)], ["cat"]))
    view.listing.go_to(drawn)
    user.settle()
    assert view.progress_text.text() == "1 of 5 decided"
    assert view.verdicts.buttons["keep"].text().startswith("Keep")
    for key, boxes in (("K", 3), ("D", 2), ("A", 3)):
        view.listing.go_to(drawn)
        user.press(key)
        assert len(on_disk(view)["a.png"]) == boxes


def test_the_export_dialog_objects_before_it_closes(user, view, tmp_path):
    user.menu("Export Corrected Dataset")
    dialog = user.window.findChild(CorrectedExportDialog)
    dialog.place.setText(str(tmp_path / "pets"))
    assert not dialog.export.isEnabled() and "not an empty folder" in dialog.obstacle.text()
    dialog.format.setCurrentIndex(dialog.format.findData("yolo"))
    user.settle()
    assert "Not carried into yolo" in dialog.losses.text()
    dialog.place.setText(str(tmp_path / "exports" / "first"))
    user.click(dialog.export)
    user.settle()
    view._files.export()
    assert user.window.findChildren(CorrectedExportDialog)[-1].place.text() == str(
        tmp_path / "exports" / "labels-corrected"
    )


def test_the_keys_return_to_the_queue_when_a_filters_list_closes(user, view):
    view.filters.state.setFocus()
    view.filters.state.showPopup()
    view.filters.state.hidePopup()
    user.settle()
    assert view.focusWidget() is view.list


def test_an_undone_drawing_leaves_the_list(user, view):
    view.session.state.edits.add(0, [(120, 95, 150, 115)], ["cat"])
    user.press("Ctrl+Z")
    assert view.progress_text.text() == "0 of 4 decided" and view.listing.item.kind == "misplaced"
    user.press("Ctrl+Y")
    assert view.progress_text.text() == "1 of 5 decided" and view.listing.item.kind == "drawn"


def test_a_drawn_box_stays_yours_when_an_audit_suggests_it(user, view, tmp_path):
    view.session.state.edits.add(2, [(124, 10, 155, 41)], ["dog"])
    user.menu("Open Findings", tmp_path / "findings.json")
    user.settle()
    view.listing.move_to(3)
    assert view.listing.item.kind == "missing"
    user.press("K")
    assert on_disk(view)["c.png"][1] == ("dog", (124, 10, 155, 41))


def test_findings_wait_for_a_reviewer_who_left_and_came_back(user, tmp_path, held_audit):
    view = enter(user, write_coco(tmp_path))
    view.filters.show_every_box()
    user.press("Ctrl+B")
    for title in ("Inspect", "Review"):
        user.window.show_workspace(title)
    held_audit.set()
    user.settle()
    assert view.notices.waiting.isVisible()


def test_an_export_says_if_it_lacks_later_decisions(user, view):
    user.press("A")
    user.menu("Export Corrected Dataset")
    user.window.findChild(CorrectedExportDialog).export.click()
    view.verdicts.give("accept")
    user.settle()
    assert "Export again" in user.messages()[0]


def test_a_pattern_is_one_item_and_one_undo_step(user, tmp_path, monkeypatch):
    audit = pets_audit()
    patterned = replace(
        audit,
        patterns=(Pattern("shifted", "All off.", "mend them"),),
        pattern=np.array([0, 0, 0, -1, -1, -1]),
    )
    monkeypatch.setattr("ada_gui.workflows.audit.audit", lambda dataset, **options: patterned)
    user.open(write_coco(tmp_path))
    user.press("Ctrl+B")
    user.settle()
    view = user.window.workspace(ReviewWorkspace).view
    assert view.notices.coverage.text.text() == "The audit judged 3 of 5 boxes (60%)."
    assert len(view.listing.positions) == 2 and view.pattern.pictures.count == 2
    press(user, "Shift+Left", "Right", "D")
    assert view.pattern.image_name.text() == "b.png" and on_disk(view) == PETS
    user.press("A")
    assert on_disk(view) == PETS_CORRECTED | {"c.png": PETS["c.png"]} and view.listing.index == 1
    user.press("Ctrl+Z")
    assert on_disk(view) == PETS and view.pattern.isVisible()

    user.click(view.pattern.one_by_one)
    user.press("K")
    enter(user, tmp_path)
    assert view.pattern.outcome.text() == "Suggested: mend them (1 kept so far)"
    user.press("A")
    assert on_disk(view) == PETS | {"b.png": PETS_CORRECTED["b.png"]}


def test_decisions_rerank_what_is_to_come_but_not_the_item_in_hand(user, tmp_path, monkeypatch):
    labels, audit = two_families()
    monkeypatch.setattr("ada_gui.workflows.audit.audit", audit)
    view = enter(user, write_coco(tmp_path, labels))
    user.press("Ctrl+B")
    user.settle()
    assert "about 9 more errors in what is flagged, and 2 under" in view.notices.coverage.text.text()
    for key in "KA":
        user.press(key)
        in_hand = view.listing.position
        user.settle()
        assert view.listing.position == in_hand
    assert view.listing.positions.tolist()[:11] == [0, 1, *range(3, 20, 2)]
    assert view.list.count == len(view.listing.positions)
