"""The form that says what to run."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QScrollArea, QSpinBox

from ada_gui.core.dataset import Dataset
from ada_gui.gui import dialogs
from ada_gui.gui.widgets.fields import ClassChecklist, whole_number
from ada_gui.gui.widgets.layout import align_forms, button, choice, column, form, panel, row
from ada_gui.gui.widgets.recipe_form import RecipeForm
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.experiment.designs import DESIGNS
from ada_gui.workflows.experiment.options import PAPER_BACKBONES, ExperimentOptions


def _image_count(fewest: int, tip: str) -> QSpinBox:
    """Its lowest value stands for every image."""
    field = whole_number(fewest - 1, fewest - 1, 10_000_000, tip, 50)
    field.setSpecialValueText("All")
    return field


def _limit(field: QSpinBox) -> int | None:
    return None if field.value() == field.minimum() else field.value()


class SettingsForm(QScrollArea):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.design = choice([(design.title, name) for name, design in DESIGNS.items()])
        self.classes, self.recipe = ClassChecklist(), RecipeForm()
        self.classes.setMinimumHeight(100)
        self.train_images = _image_count(
            4, "At most this many images to learn from; a quarter of them tune the methods"
        )
        self.test_images = _image_count(
            2, "At most this many images to score on. More give narrower intervals."
        )
        self.seed = whole_number(
            0, 0, 2**31 - 9, "The same seed picks the same images and gives the same table"
        )
        self.backbones = QLineEdit(placeholderText="The one above")
        self.backbones.setToolTip(
            tooltip(f"Names with commas between. The paper's are {', '.join(PAPER_BACKBONES)}.")
        )
        self.folder = QLineEdit()
        self.folder.setToolTip(tooltip("Tables and plots go here. A run in the same folder resumes."))
        self.browse = button("Choose…", self._choose_folder)
        images = form(
            ("Training images", self.train_images), ("Test images", self.test_images), ("Seed", self.seed)
        )
        self._last_rows = form(
            ("Backbones", self.backbones), ("Folder", row((self.folder, 1), self.browse, gap=4))
        )
        align_forms(images, self.recipe.rows, self._last_rows)
        page = column(
            self.design, (self.classes, 1), images, Label("Features", "section"), self.recipe, self._last_rows
        )
        self.setWidget(content := panel(page))
        for widget in (content, self.viewport()):
            widget.setAutoFillBackground(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (
            self.design.currentIndexChanged,
            self.classes.changed,
            self.recipe.changed,
            self.backbones.editingFinished,
            self.folder.textChanged,
            *(field.valueChanged for field in (self.train_images, self.test_images, self.seed)),
        ):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def name(self) -> str:
        return str(self.design.currentData())

    @property
    def out(self) -> Path:
        return Path(self.folder.text().strip()).expanduser()

    def set_dataset(self, dataset: Dataset) -> None:
        self.classes.list_classes(dataset)
        self.classes.tick(True)
        self.folder.setText(str(Path.home() / "ADA experiments" / dataset.source.stem))

    def lack(self) -> str:
        """Why the experiment cannot start, if it cannot."""
        if not self.classes.list.count():
            return "This dataset has no boxes to learn from. Open a labelled one."
        if not self.folder.text().strip():
            return "Choose a folder for the results."
        return self.recipe.lack() if self.classes.chosen() else "Tick at least one class."

    def options(self) -> ExperimentOptions:
        return ExperimentOptions(
            classes=self.classes.chosen(),
            train_images=_limit(self.train_images),
            test_images=_limit(self.test_images),
            recipe=self.recipe.recipe(),
            backbones=tuple(filter(None, map(str.strip, self.backbones.text().split(",")))),
            seed=self.seed.value(),
        )

    def _choose_folder(self) -> None:
        if path := dialogs.choose_folder(self, "Choose a Folder for the Results"):
            self.folder.setText(str(path))

    def _refresh(self) -> None:
        self._last_rows.setRowVisible(self.backbones, DESIGNS[self.name].per_backbone)
        self.changed.emit()
