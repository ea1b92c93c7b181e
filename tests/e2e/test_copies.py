"""Copies, splits, health and search, in the real window."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageOps

from ada_gui.core.splits import splits_by_image
from ada_gui.formats import write_dataset
from ada_gui.gui.evaluate.view import EvaluateView
from ada_gui.gui.overview.splitting import SplitDialog
from ada_gui.gui.overview.view import OverviewView
from ada_gui.gui.review.view import ReviewView
from ada_gui.gui.state import EditRequest
from ada_gui.workflows import fixes
from tests.scenery import dataset_of, landscape, video


@pytest.fixture
def view(user, tmp_path):
    pictures = [landscape(0), ImageOps.mirror(landscape(0)), *video(1, 3), *map(landscape, range(2, 8))]
    pictures.append(landscape(8).point(lambda level: level // 8))
    dataset = dataset_of(pictures, tmp_path / "a", {"train": [0, 2, 3, *range(5, 12)], "val": [1, 4]})
    write_dataset(dataset, tmp_path / "b")
    user.open(tmp_path / "b")
    user.menu("Copies and Leaks")
    user.settle()
    return user.window.findChild(OverviewView)


def homes(user):
    dataset = user.window.state.dataset
    splits = splits_by_image(dataset.splits, len(dataset.images))
    return {image.id: each for image, each in zip(dataset.images, splits, strict=True)}


def test_one_key_keeps_a_copy_and_one_mends_a_leak(user, view):
    assert [(str(group), group.leaks) for group in view.health.duplicates.groups] == [
        ("2 copies", True),
        ("3 frames", True),
    ]
    assert "missing" in view.copies.differences[0].text()
    before = homes(user)
    user.press("K")
    user.settle()
    assert set(before) - set(homes(user)) == {0}
    user.press("M")
    user.settle()
    assert homes(user)[4] == ("train",)
    assert not any(concern.harmful for concern in view.health.concerns)
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert homes(user) == before


def test_a_concern_leads_to_its_pictures(user, view):
    view.health.table.selectRow([each.words for each in view.health.concerns].index("1 dark picture."))
    assert view.page == "Pictures"
    assert [user.window.state.dataset.images[image].id for image in view.pictures.listed] == [11]
    user.click(view.pictures.scope)
    assert len(view.pictures.listed) == 12


def test_a_split_is_shown_first_and_outlasts_the_window(user, view, tmp_path):
    before = homes(user)
    user.menu("Split…")
    user.settle()
    dialog = user.window.findChild(SplitDialog)
    assert dialog.counts.contents.splits == ("train", "val", "test")
    assert homes(user) == before
    user.click(dialog.confirm)
    user.settle()
    after = homes(user)
    assert after[0] == after[1] and after[2] == after[3] == after[4] and ("test",) in after.values()
    user.open(tmp_path / "b")
    assert homes(user) == after


def test_similar_boxes_and_a_lasso_lead_to_the_grid(user, sample_dataset):
    user.open(sample_dataset.source)
    dataset, row = user.window.state.dataset, 7
    user.window.state.editing_requested.emit(
        EditRequest("Overview", int(dataset.annotations.image[row]), row)
    )
    user.settle()
    user.press("Ctrl+Shift+F")
    user.settle()
    listing = user.window.findChild(ReviewView).listing
    keys = [listing.item_at(place).key for place in range(10)]
    assert keys[0] == row and set(dataset.annotations.label[keys]) == {dataset.annotations.label[row]}

    user.press("Ctrl+1")
    user.settle()
    user.menu("Find Similar Pictures")
    user.settle()
    view = user.window.findChild(OverviewView)
    assert view.isVisible() and view.pictures.listed[0] == dataset.annotations.image[row]
    view.show_page("Box Map")
    user.settle()
    x, y = view.box_map.places[row]
    view.box_map.plot.lassoed.emit(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * 0.1 + (x, y))
    user.settle()
    keys = [listing.item_at(place).key for place in range(len(listing.positions))]
    assert row in keys and len(keys) < len(dataset.annotations) / 2


def test_pictures_are_filtered_by_count_and_size(user, sample_dataset):
    user.open(sample_dataset.source)
    grid = user.window.findChild(OverviewView).pictures
    rows = sample_dataset.annotations
    grid.amounts.setCurrentText("1 box")
    grid.sizes.setCurrentText("Large boxes")
    grid.sizes.activated.emit(grid.sizes.currentIndex())
    large = np.bincount(rows.image[(rows.boxes[:, 2:] - rows.boxes[:, :2]).prod(axis=1) >= 96**2])
    assert 0 < len(grid.listed) < 60 and grid.listed.tolist() == np.flatnonzero(large == 1).tolist()


def test_one_action_says_whether_the_fixes_helped(user, sample_dataset, quick_options, monkeypatch):
    monkeypatch.setattr(fixes, "TrainOptions", lambda: replace(quick_options, effort=0.1, passes=1))
    user.open(sample_dataset.source)
    assert not user.action("Did My Fixes Help?").isEnabled()
    boxes = sample_dataset.annotations.boxes + np.array([1, 0, 1, 0])
    user.window.state.edits.move({key: tuple(boxes[key].tolist()) for key in range(10)})
    user.menu("Did My Fixes Help?")
    user.settle()
    view = user.window.findChild(EvaluateView)
    assert (view.run.currentText(), view.other.currentText()) == ("After the fixes", "Before the fixes")
    assert "95% interval" in view.verdict.text.text() and "on 12 pictures" in view.verdict.text.text()
