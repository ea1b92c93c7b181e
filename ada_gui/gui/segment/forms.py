"""The Segment workspace's two dialogs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QWidget

from ada_gui.core.masks import MaskSet
from ada_gui.gui import dialogs
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.fields import FileField, whole_number
from ada_gui.gui.widgets.layout import button, choice, form, row
from ada_gui.gui.widgets.text import Label, count, tooltip
from ada_gui.workflows.segment.model import FAST, PAPER, TrainOptions

SIZE = (520, 0)


class _MaskFields:
    """How the masks' values are read, which both dialogs ask."""

    def __init__(self) -> None:
        self.void = QLineEdit(placeholderText="255, and any class named void")
        self.void.setToolTip(
            tooltip("Mask values, #rrggbb colours or class names that mean no label, with commas between.")
        )
        self.class_file = FileField("Any found beside the masks", "Class names (*.txt *.csv);;All files (*)")
        self.class_file.setToolTip(tooltip("A file with a name, or name,r,g,b, on each line."))

    def class_path(self) -> Path | None:
        return Path(self.class_file.path) if self.class_file.path else None

    def void_words(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.void.text().split(","))))


class TrainForm(Dialog):
    def __init__(
        self, parent: QWidget, data: MaskSet, run: Callable[[MaskSet, TrainOptions], object]
    ) -> None:
        self.reading = _MaskFields()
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
            ("Class names", self.reading.class_file),
            ("Void", self.reading.void),
            ("Recipe", self.recipe),
            ("Solutions, M", self.solutions),
            ("", self.o2p_scores),
        )
        words = (
            "Part of the pictures is held out, to calibrate the probabilities and to test whether flips help."
        )
        super().__init__(
            parent,
            "Train a Segmentation Model",
            Label(words, "muted", wrap=True),
            fields,
            None,
            confirm="Train",
            size=SIZE,
        )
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
            self.reading.void_words(),
            self.reading.class_path(),
            solutions=self.solutions.value(),
            o2p_scores=self.o2p_scores.isChecked(),
        )


class MapsForm(Dialog):
    def __init__(
        self, parent: QWidget, data: MaskSet | None, run: Callable[[Path, dict[str, Any]], object]
    ) -> None:
        self.reading = _MaskFields()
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
            ("Class names", self.reading.class_file),
            ("Void", self.reading.void),
        )
        words = (
            "Get masks with a better mean IoU from your own network's probabilities, without retraining it."
        )
        super().__init__(
            parent,
            "Decode Probability Maps",
            Label(words, "muted", wrap=True),
            fields,
            None,
            confirm="Decode",
            size=SIZE,
        )
        for field in (self.maps, self.held_maps, self.held_masks):
            field.textChanged.connect(self._check)
        self._check()
        self.accepted.connect(lambda: run(Path(self.maps.text()), self._options()))

    def _browsable(self, field: QLineEdit) -> QHBoxLayout:
        def browse() -> None:
            if folder := dialogs.choose_folder(self, "Choose a folder"):
                field.setText(str(folder))

        return row((field, 1), button("Choose…", browse))

    def _check(self) -> None:
        paired = bool(self.held_maps.text()) == bool(self.held_masks.text())
        self.confirm.setEnabled(bool(self.maps.text()) and paired)

    def _options(self) -> dict[str, Any]:
        return {
            "masks": self.masks.text() or None,
            "held_out": (self.held_maps.text(), self.held_masks.text()) if self.held_maps.text() else None,
            "logits": self.logits.isChecked(),
            "void": self.reading.void_words(),
            "class_file": self.reading.class_path(),
        }
