import csv
import json

import pytest
from PIL import Image
from PySide6.QtCore import Qt

from ada_gui.core.model import load_model
from ada_gui.gui.evaluate.workspace import EvaluateWorkspace
from ada_gui.solver.metrics import Verdict
from tests.experiments import write_squares
from tests.inspecting import squares_model

CAT, DOG, ELSEWHERE = [10, 10, 40, 40], [60, 10, 20, 20], [100, 50, 30, 30]
FIRST = [(1, 1, CAT, 0.9), (2, 1, CAT, 0.8), (3, 1, ELSEWHERE, 0.7), (2, 1, DOG, 0.6), (3, 2, DOG, 0.3)]
SECOND = [(1, 1, CAT, 0.9), (3, 1, CAT, 0.9), (9, 1, CAT, 0.9)]


@pytest.fixture
def results(user, tmp_path):
    """Open three pictures of a cat and a dog, and write results for them."""
    for number in (1, 2, 3):
        Image.new("RGB", (160, 100), (60 * number, 90, 90)).save(tmp_path / f"{number}.png")
    truth = {
        "images": [{"id": n, "file_name": f"{n}.png", "width": 160, "height": 100} for n in (1, 2, 3)],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "<b>dog"}],
        "annotations": [
            {"id": 10 * image + category, "image_id": image, "category_id": category, "bbox": box}
            for image in (1, 2, 3)
            for category, box in ((1, CAT), (2, DOG))
        ],
    }
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    user.open(tmp_path / "truth.json")

    def evaluate(name, rows):
        keys = ("image_id", "category_id", "bbox", "score")
        (tmp_path / name).write_text(json.dumps([dict(zip(keys, row, strict=True)) for row in rows]))
        user.menu("Evaluate COCO Results", tmp_path / name)
        user.settle()
        return user.window.workspace(EvaluateWorkspace).view

    return evaluate


def click_cell(user, table, index):
    user.click(table.viewport(), table.visualRect(index).center())
    user.settle()


def open_tab(user, view, name):
    bar = view.tabs.tabBar()
    user.click(bar, bar.tabRect([bar.tabText(n) for n in range(bar.count())].index(name)).center())
    user.settle()
    return view.tabs.currentWidget()


def shown(view):
    cases = view.gallery.cases
    return [(cases.image(n), Verdict(cases.verdict[n]).name) for n in range(len(cases))]


def test_a_cell_leads_to_its_pictures_and_on_to_inspect(user, results):
    view = results("first.json", FIRST)
    table = view.tables["Classes"]
    assert table.cell("precision", 0).data() == "50.0"
    click_cell(user, table, table.cell("precision", 0))
    assert shown(view) == [(2, "BACKGROUND"), (1, "WRONG_CLASS")]
    user.press("]")
    user.settle()
    assert view.gallery.caption.text().startswith("2.png  ·  Wrong class: cat 0.60 on <b>dog")
    assert view.gallery.pictures[0].picture.levels[0][0, 0, 0] == 120
    user.press("Right")
    user.settle()
    assert (view.gallery.title.text().split(" · ")[:2], shown(view)) == (["Recall", "cat"], [(2, "MISSED")])
    user.press("G")
    selection = user.window.state.selection
    assert (selection.image, user.window.state.dataset.annotations.ids[selection.annotation]) == (2, 31)


def test_every_cell_of_every_table_answers(user, results):
    view = results("first.json", FIRST)
    for name, table in view.tables.items():
        open_tab(user, view, name)
        for key, term in table.figures.terms.items():
            click_cell(user, table, table.cell(key, 1))
            assert term.title.partition(" @")[0] in view.gallery.title.text()
            assert "<b>dog" in view.gallery.title.text()


def test_the_confusion_matrix_and_the_curves_lead_to_pictures(user, results, qtbot):
    view = results("first.json", FIRST)
    matrix = open_tab(user, view, "Confusion").matrices[0]
    click_cell(user, matrix, matrix.model().index(2, 0))
    assert shown(view) == [(2, "BACKGROUND")]
    qtbot.keyClick(view.confusion.commonest, Qt.Key.Key_Down)
    user.settle()
    assert shown(view) == [(1, "WRONG_CLASS")]
    curves = open_tab(user, view, "Curves")
    user.click(curves.precision.plot.viewport(), curves.precision.plot.spot(50, 60).toPoint())
    user.settle()
    assert view.score.value() == 0.3
    assert view.tables["Classes"].cell("recall").data() == "50.0"
    assert view.gallery.filter.tabText(1) == "Correct  3"
    user.click(curves.by_iou.plot.viewport(), curves.by_iou.plot.spot(0.8, 50).toPoint())
    user.settle()
    assert view.gallery.title.text() == "Top-1 · all classes · IoU above 0.8"


def test_a_header_sorts_the_classes(user, results):
    table = results("first.json", FIRST).tables["Classes"]
    header = table.horizontalHeader()
    spot = header.rect().center()
    spot.setX(header.sectionViewportPosition(1) + 10)
    user.click(header.viewport(), spot)
    assert [table.model().index(row, 0).data() for row in range(3)] == ["All classes", "<b>dog", "cat"]


def test_two_runs_side_by_side_and_exported(user, results, qtbot, tmp_path):
    results("first.json", FIRST)
    view = results("second.json", SECOND)
    assert "match no image" in view.notes.text.text()
    qtbot.keyClick(view.other, Qt.Key.Key_Down)
    user.settle()
    assert [view.tables["Classes"].cell("precision", 0, run).data() for run in (0, 1)] == ["100.0", "50.0"]
    user.click(view.differences)
    user.settle()
    assert shown(view) == [(1, "MISSED")]
    assert all(picture.isVisible() and picture.picture for picture in view.gallery.pictures)
    user.menu("Export Results", tmp_path / "both.csv")
    user.settle()
    with (tmp_path / "both.csv").open(encoding="utf-8-sig") as file:
        assert [row["run"] for row in csv.DictReader(file)] == ["second.json"] * 3 + ["first.json"] * 3


def test_empty_results_are_shown_and_a_new_dataset_starts_afresh(user, results, tmp_path):
    view = results("none.json", [])
    assert "no detections" in view.notes.text.text()
    assert [verdict for _, verdict in shown(view)] == ["MISSED"] * 6
    user.press("B")
    open_tab(user, view, "Curves")
    user.open(tmp_path / "truth.json")
    assert view.pages.currentWidget() is view.empty and not user.action("Export Results").isEnabled()


def test_a_model_is_scored_on_unseen_images_until_every_image_is_asked_for(
    user, qtbot, tmp_path, tmp_path_factory
):
    path = squares_model(tmp_path_factory.getbasetemp())
    user.open(write_squares(tmp_path / "squares", 16))
    user.window.state.set_model(load_model(path), "file", path)
    user.press("Ctrl+E")
    user.settle()
    view = user.window.workspace(EvaluateWorkspace).view
    table = open_tab(user, view, "Top-1")
    assert "never seen" in view.scope.text()
    click_cell(user, table, table.cell("oracle@0.5"))
    assert view.gallery.title.text().startswith("Oracle") and view.gallery.tiles.count
    qtbot.keyClick(view.images, Qt.Key.Key_Down)
    user.settle()
    assert "16 images" in view.scope.text() and "flatter" in view.notes.text.text()
    qtbot.keyClick(view.other, Qt.Key.Key_Down)
    user.settle()
    assert "that both runs were scored on" in view.scope.text() and not view.notes.isVisible()
    table = view.tables["Classes"]
    assert table.cell("ap", run=0).data() == table.cell("ap", run=1).data()


def test_columns_name_their_iou_and_a_new_dataset_resets_the_thresholds(user, results, tmp_path):
    view = results("first.json", FIRST)
    view.iou.setValue(0.75)
    user.press("B")
    user.settle()
    terms = view.tables["Classes"].figures.terms
    titles = [term.title for term in terms.values()]
    assert titles[:5] == ["mAP50", "mAP50-95", "Precision @0.75", "Recall @0.75", "F1 @0.75"]
    coco = view.shown[0].card.evaluation.coco
    for key in ("AP50", "AP"):
        assert view.tables["Classes"].cell(key).data() == f"{100 * coco[key]:.1f}"
    assert view.shown[0].card.min_score != 0.5
    user.open(tmp_path / "truth.json")
    card = results("first.json", FIRST).shown[0].card
    assert (card.iou, card.min_score) == (view.iou.value(), view.score.value()) == (0.5, 0.5)


def test_fix_selects_the_annotation_in_the_editor_or_else_offers_the_detection(user, results):
    view, state = results("first.json", FIRST), user.window.state
    table = view.tables["Classes"]
    click_cell(user, table, table.cell("precision", 0))
    assert not view.gallery.inspect_button.isEnabled()
    user.click(view.gallery.fix_button)
    for key in ("A", "F", "]", "F", "D"):
        user.settle()
        user.press(key)
    now = state.dataset.annotations
    assert 22 not in now.ids.tolist() and now.boxes[state.dataset.rows_of(2)][-1].tolist() == [
        100,
        50,
        130,
        80,
    ]


def test_a_target_is_in_the_open_dataset_and_a_small_screen_shows_every_figure(
    user, tmp_path, tmp_path_factory
):
    path, state, targets = squares_model(tmp_path_factory.getbasetemp()), user.window.state, []
    user.window.resize(1280, 680)
    user.open(write_squares(tmp_path / "squares", 16))
    state.set_model(load_model(path), "file", path)
    user.press("Ctrl+E")
    user.settle()
    view = user.window.workspace(EvaluateWorkspace).view
    table = view.tables["Classes"]
    table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # As with many classes.
    view.iou.setValue(0.75)
    user.settle()
    assert table.horizontalHeader().length() <= table.viewport().width()
    assert view.scope.height() >= view.scope.heightForWidth(view.scope.width())

    table = open_tab(user, view, "Top-1")
    click_cell(user, table, table.cell("oracle@0.5"))
    cases = view.gallery.cases
    state.editing_requested.connect(targets.append)
    user.press("F")
    box = cases.matching.annotations.boxes[cases.annotation[0]]
    assert state.dataset.annotations.boxes[targets[0].key].tolist() == box.tolist()
