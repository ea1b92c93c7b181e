import numpy as np
import pytest
from PIL import Image as Pillow
from PySide6.QtCore import Qt

from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.editor.workspace import EditorWorkspace
from ada_gui.gui.overview.workspace import OverviewWorkspace
from tests.inspecting import squares_model
from tests.labels import PETS, pets_audit, write_coco


def table_of(view):
    cells = view.counts.table.cells
    columns = range(cells.columnCount())
    return [[cells.index(row, column).data() for column in columns] for row in range(cells.rowCount())]


@pytest.fixture
def view(user, tmp_path):
    write_coco(tmp_path, {name: PETS[name] for name in ("a.png", "b.png")}, name="train.json")
    write_coco(tmp_path, {"c.png": PETS["c.png"], "d.png": []}, classes=["cat", "dog"], name="val.json")
    user.window.show_workspace("Train")
    user.open(tmp_path)
    return user.window.workspace(OverviewWorkspace).view


def test_a_dataset_lands_on_its_counts_which_follow_edits(user, view):
    assert view.isVisible() and view.counts.table.cells.titles == ("", "All", "train", "val")
    assert table_of(view) == [
        ["Images", "4", "2", "2"],
        ["Boxes", "5", "4", "1"],
        ["cat", "3", "3", "0"],
        ["dog", "2", "1", "1"],
    ]
    assert view.bare.text() == "1 image without a box"
    user.window.state.edits.add(3, [(1, 1, 90, 90)], ["cat"])
    user.settle()
    assert table_of(view)[2] == ["cat", "4", "3", "1"] and not view.bare.isVisible()


def test_thumbnails_show_their_boxes_in_class_colours(user, view):
    tiles = view.pictures.tiles
    shot = tiles.viewport().grab(tiles.cell_rect(0)).toImage()
    seen = {shot.pixelColor(x, shot.height() // 4).name() for x in range(shot.width())}
    assert set(class_colors(user.window.state).values()) <= seen


def test_a_count_leads_to_its_pictures_and_the_editor_walks_them(user, view):
    table = view.counts.table
    for column, listed in ((3, [2]), (0, [0, 2])):
        user.click(table.viewport(), table.visualRect(table.cells.index(3, column)).center())
        assert view.pictures.listed.tolist() == listed
    tiles = view.pictures.tiles
    user.qtbot.mouseDClick(tiles.viewport(), Qt.MouseButton.LeftButton, pos=tiles.cell_rect(0).center())
    user.settle()
    user.press("]")
    assert user.window.workspace(EditorWorkspace).view.name.text() == "c.png"
    user.press("F")
    assert view.isVisible() and tiles.current == 1


def test_the_next_step_goes_from_audit_to_review_to_training(user, tmp_path, monkeypatch):
    monkeypatch.setattr("ada_gui.workflows.audit.audit", lambda dataset, **options: pets_audit())
    user.open(write_coco(tmp_path))
    first, offered = user.window.workspace(OverviewWorkspace).view.next_step.buttons[0], []
    for keys in ("", "AAAA", ""):
        offered.append(first.text())
        user.click(first)
        user.settle()
        for key in keys:
            user.press(key)
        user.press("Ctrl+1")
    assert offered == ["Audit", "Review 4 Findings", "Train a Model"]


def test_bare_photos_lead_to_drawing_and_damage_is_listed(user, tmp_path):
    Pillow.fromarray(np.random.default_rng(0).integers(0, 256, (99, 99), np.uint8)).save(tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-900])
    user.open(tmp_path)
    view = user.window.workspace(OverviewWorkspace).view
    user.qtbot.waitUntil(lambda: any(line.text().startswith("b.jpg: It is cut") for line in view.problems))
    user.click(view.next_step.buttons[0])
    assert user.window.workspace(EditorWorkspace).view.drawing.is_on


def test_with_a_model_named_it_lands_in_inspect(user, tmp_path, tmp_path_factory):
    user.window.begin(write_coco(tmp_path), squares_model(tmp_path_factory.getbasetemp()))
    user.settle()
    assert user.window.showing.title == "Inspect"
