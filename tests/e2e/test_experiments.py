from functools import partial

from PySide6.QtGui import QGuiApplication

from ada_gui.gui.experiments import settings
from ada_gui.gui.experiments.results import GridView
from ada_gui.gui.experiments.workspace import MENU_ROWS, ExperimentsWorkspace
from ada_gui.workflows.experiment import DESIGNS, ExperimentOptions
from tests.experiments import tiny_recipe, write_squares


def test_every_experiment_has_a_menu_row():
    assert list(MENU_ROWS) == list(DESIGNS)


def test_a_table_is_cancelled_resumed_shown_and_copied(user, window, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "ExperimentOptions", partial(ExperimentOptions, passes=1))
    user.open(write_squares(tmp_path / "squares"))
    user.menu("Table 2: No Augmentation, IoU 0.7")
    view, recipe = window.workspace(ExperimentsWorkspace).view, tiny_recipe(tmp_path)
    form = view.form
    user.click(form.classes.none)
    assert not view.start.isEnabled()
    assert view.note.text() == "Tick at least one class."
    user.click(form.classes.all)
    form.recipe.name.setCurrentIndex(1)
    form.recipe.backbone.setCurrentText(recipe.backbone)
    form.recipe.weights.set_path(recipe.weights)
    form.recipe.count.setValue(7)
    form.train_images.setValue(16)
    user.paths.append(tmp_path / "out")
    user.click(form.browse)
    user.settle()
    assert "22 images to extract" in view.note.text()

    user.click(view.start)
    user.click(view.job_bar.cancel)
    user.settle()
    assert view.pages.currentWidget() is view.empty
    user.click(view.start)
    user.settle()
    summary, by_class = view.results.findChildren(GridView)
    assert [summary.item(line, 0).text() for line in range(4)] == ["ADA", "Softmax", "SSVM", "Oracle recall"]
    assert by_class.horizontalHeaderItem(1).text() == "red"
    user.click(view.exports[0])
    assert QGuiApplication.clipboard().text() == (tmp_path / "out" / "table2.md").read_text()

    user.open(write_squares(tmp_path / "others", 4))
    assert not view.exports[0].isEnabled()
