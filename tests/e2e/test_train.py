from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from ada_gui.core.model import load_model
from ada_gui.gui.evaluate.workspace import EvaluateWorkspace
from ada_gui.gui.train.workspace import TrainWorkspace
from ada_gui.workflows.evaluate import evaluate
from tests.experiments import tiny_recipe, write_squares


@pytest.fixture
def view(user, tmp_path, monkeypatch):
    """The form, filled in for a tiny backbone."""
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "cache"))
    recipe = tiny_recipe(tmp_path)
    user.open(write_squares(tmp_path / "squares", 10))
    user.press("Ctrl+5")
    user.settle()
    view = user.window.workspace(TrainWorkspace).view
    fields = view.form.recipe
    user.qtbot.keyClick(fields.name, Qt.Key.Key_Down)
    fields.backbone.setCurrentText(recipe.backbone)
    user.paths.append(recipe.weights)
    user.click(fields.weights.browse)
    fields.count.setValue(20)
    view.form.passes.setValue(3)
    user.settle()
    return view


def test_train_save_and_reopen(user, view, tmp_path):
    state = user.window.state
    assert "10 images to extract" in view.cache.text()
    view.form.classes.list.item(0).setCheckState(Qt.CheckState.Unchecked)
    user.qtbot.keyClick(view.form.method, Qt.Key.Key_Down)
    user.press("Ctrl+T")
    user.settle()
    model = state.model
    assert (model.classes, model.method, model.recipe.proposal_count) == (("blue",), "ssvm", 20)
    assert [value for _, value in view.curves.curves["objective"].points] == list(model.training.objective)

    runs = user.window.workspace(EvaluateWorkspace).runs
    coco = evaluate(state.dataset, model=model).coco
    assert [each.text() for each in view.accuracy.figures.values()] == [
        f"{100 * coco[key]:.1f}" for key in ("AP50", "AP")
    ]
    assert "never seen" in view.accuracy.words.text() and runs.entries[0].title == "Unsaved model"

    user.answers = [None]
    assert not user.window.close()
    user.answers, user.paths = ["Save…"], [None]
    assert not user.window.close()
    user.menu("Save Model", tmp_path / "squares/labels.json/m.ada")
    assert user.messages() and state.model_origin == "unsaved"
    user.menu("Save Model", tmp_path / "m.ada")
    assert (load_model(tmp_path / "m.ada").theta == model.theta).all()
    assert runs.entries[0].title == runs.entries[0].evaluation.run.name == "m.ada"
    user.questions.clear()
    user.menu("Open Model", tmp_path / "m.ada")
    user.settle()
    assert not user.questions and "m.ada" in user.window.summary.text()


def test_with_nothing_held_out_training_ends_on_the_reason(user, view):
    view.form.holdout.setCurrentText("None")
    user.click(view.start)
    user.settle()
    assert "trained on every one" in view.accuracy.words.text() and not user.messages()


def test_stopping_or_changing_dataset_leaves_no_model(user, view, tmp_path):
    view.form.passes.setValue(1000)
    for interrupt in (lambda: user.click(view.stop), lambda: user.open(write_squares(tmp_path / "other", 4))):
        user.click(view.start)
        user.qtbot.waitUntil(lambda: bool(view.curves.curves["objective"].points), timeout=60_000)
        interrupt()
        user.settle()
        assert user.window.state.model is None and view.start.isEnabled()


def test_training_needs_a_class_and_a_real_backbone(user, view):
    user.click(view.form.classes.none)
    assert not view.start.isEnabled() and view.lack.text() == "Tick at least one class."
    user.click(view.form.classes.all)
    view.form.recipe.backbone.setCurrentText("nonesuch")
    user.click(view.start)
    user.settle()
    assert "nonesuch" in user.messages()[0]


def test_the_head_start_can_be_declined(view):
    assert not view.form.head_start.isEnabled()  # The paper's recipe has no lift.
    view.form.recipe.name.setCurrentIndex(0)
    assert view.form.options().head_start
    view.form.head_start.click()
    assert not view.form.options().head_start


@pytest.mark.parametrize("name", ["method", "backbone", "l2"])
def test_the_wheel_scrolls_the_form_unless_a_field_has_the_focus(user, view, name):
    form, window = view.form, user.window
    field, bar = getattr(form, name, None) or getattr(form.recipe, name), form.verticalScrollBar()
    form.more.setChecked(True)
    for box in (form.method, form.recipe.backbone):
        box.setCurrentIndex(1)  # So that the wheel can turn it either way.
    user.settle()

    def turn_wheel():
        form.ensureWidgetVisible(field)
        before, notch = bar.value(), QPoint(0, 120 if bar.value() else -120)
        QTest.wheelEvent(window.windowHandle(), QPointF(field.mapTo(window, field.rect().center())), notch)
        return bar.value() != before

    options = form.options()
    assert turn_wheel() and form.options() == options and not field.hasFocus()
    field.setFocus()
    turn_wheel()
    assert form.options() != options


def test_a_dataset_that_is_all_train_gets_images_held_out(user, sample_dataset):
    everything = np.arange(len(sample_dataset.images))
    user.window.state.set_dataset(replace(sample_dataset, splits={"train2017": everything}))
    form = user.window.workspace(TrainWorkspace).show().form
    assert form.options().holdout == 0.2
    user.window.state.set_dataset(replace(sample_dataset, splits={"train": everything[:50]}))
    assert form.options().holdout is None
