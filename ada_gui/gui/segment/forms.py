"""The Segment workspace's two dialogs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from ada_gui.core.masks import MaskSet
from ada_gui.gui import dialogs
from ada_gui.gui.widgets.fields import FileField, whole_number
from ada_gui.gui.widgets.layout import button, choice, column, form, row
from ada_gui.gui.widgets.text import Label, count, tooltip
from ada_gui.workflows.segment.model import FAST, PAPER, TrainOptions


class _Form(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self.void = QLineEdit(placeholderText="255, and any class named void")
        self.void.setToolTip(
            tooltip("Mask values, #rrggbb colours or class names that mean no label, with commas between.")
        )
        self.class_file = FileField("Any found beside the masks", "Class names (*.txt *.csv);;All files (*)")
        self.class_file.setToolTip(tooltip("A file with a name, or name,r,g,b, on each line."))

    def _class_path(self) -> Path | None:
        return Path(self.class_file.path) if self.class_file.path else None

    def _arrange(self, words: str, fields: QFormLayout, verb: str) -> None:
        self.start = button(verb, self.accept, "primary")
        self.start.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.start)
        self.setLayout(column(Label(words, "muted", wrap=True), fields, None, buttons, margin=16, gap=12))

    def _void_words(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.void.text().split(","))))


class TrainForm(_Form):
    def __init__(
        self, parent: QWidget, data: MaskSet, run: Callable[[MaskSet, TrainOptions], object]
    ) -> None:
        super().__init__(parent, "Train a segmentation model")
        parts = {"All": data} | {name: data.split(name) for name in data.splits}
        self.pictures = choice(
            (f"{name}: {count(sum(map(bool, part.masks)), 'picture')} with masks", name)
            for name, part in parts.items()
        )
        self.pictures.setCurrentIndex(max(self.pictures.findData("train"), 0))
        self.recipe = choice(
            [
                ("Fast: a small network on backbone features", "fast"),
                ("Paper: CPMC, O2P and DivMBest", "paper"),
            ]
        )
        self.solutions = whole_number(
            TrainOptions.solutions,
            1,
            32,
            "How many diverse labellings of each picture vote on its superpixels.",
        )
        self.o2p_scores = QCheckBox("Use the O2P scores beside the label histograms")
        self.o2p_scores.setChecked(True)
        fields = form(
            ("Learn from", self.pictures),
            ("Class names", self.class_file),
            ("Void", self.void),
            ("Recipe", self.recipe),
            ("Solutions, M", self.solutions),
            ("", self.o2p_scores),
        )
        words = (
            "Part of the pictures is held out, to calibrate the probabilities and to test whether flips help."
        )
        self._arrange(words, fields, "Train")
        self.recipe.currentIndexChanged.connect(self._follow_recipe)
        self._follow_recipe()
        self.accepted.connect(lambda: run(parts[self.pictures.currentData()], self._options()))

    def _follow_recipe(self) -> None:
        for field in (self.solutions, self.o2p_scores):
            field.setEnabled(self.recipe.currentData() == "paper")

    def _options(self) -> TrainOptions:
        recipe = PAPER if self.recipe.currentData() == "paper" else FAST
        return TrainOptions(
            recipe,
            self._void_words(),
            self._class_path(),
            solutions=self.solutions.value(),
            o2p_scores=self.o2p_scores.isChecked(),
        )


class MapsForm(_Form):
    def __init__(
        self, parent: QWidget, data: MaskSet | None, run: Callable[[Path, dict[str, Any]], object]
    ) -> None:
        super().__init__(parent, "Decode probability maps")
        self.maps, self.masks, self.held_maps, self.held_masks = (
            QLineEdit(placeholderText=hint)
            for hint in (
                "A folder with one .npy for each picture",
                "Optional: only to score the result",
                "Optional: other pictures' maps, to calibrate",
                "The masks of those pictures",
            )
        )
        if data is not None and any(data.masks):
            self.masks.setText(str(data.source))
        self.logits = QCheckBox("The maps hold logits")
        fields = form(
            ("Maps", self._browsable(self.maps)),
            ("", self.logits),
            ("Masks", self._browsable(self.masks)),
            ("Held-out maps", self._browsable(self.held_maps)),
            ("Held-out masks", self._browsable(self.held_masks)),
            ("Class names", self.class_file),
            ("Void", self.void),
        )
        words = (
            "Get masks with a better mean IoU from your own network's probabilities, without retraining it."
        )
        self._arrange(words, fields, "Decode")
        self._check()
        self.accepted.connect(lambda: run(Path(self.maps.text()), self._options()))

    def _browsable(self, field: QLineEdit) -> QHBoxLayout:
        def browse() -> None:
            if folder := dialogs.choose_folder(self, "Choose a folder"):
                field.setText(str(folder))

        field.textChanged.connect(self._check)
        return row((field, 1), button("Choose…", browse))

    def _check(self) -> None:
        paired = bool(self.held_maps.text()) == bool(self.held_masks.text())
        self.start.setEnabled(bool(self.maps.text()) and paired)

    def _options(self) -> dict[str, Any]:
        return {
            "masks": self.masks.text() or None,
            "held_out": (self.held_maps.text(), self.held_masks.text()) if self.held_maps.text() else None,
            "logits": self.logits.isChecked(),
            "void": self._void_words(),
            "class_file": self._class_path(),
        }
