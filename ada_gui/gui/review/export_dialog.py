"""Where the corrected dataset goes, and in which format."""

import os
from collections import Counter
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.files import check_new_folder
from ada_gui.core.progress import Progress
from ada_gui.formats import WRITABLE_FORMATS
from ada_gui.formats.exporting import expected_losses
from ada_gui.formats.sources import dataset_root
from ada_gui.gui import dialogs
from ada_gui.gui.settings import recall, remember
from ada_gui.gui.shell.exports import format_name
from ada_gui.gui.state import State
from ada_gui.gui.widgets.layout import button, choice, column, form, row
from ada_gui.gui.widgets.text import Label, count
from ada_gui.workflows.review import Review, export_review
from ada_gui.workflows.review.export import Export, free_place

_FOLDER_KEY = "export_folder"
_ACTIONS = {"change": "changed", "add": "added", "delete": "deleted", "merge": "merged", "arrange": "changed"}
_NOUNS = {"image": ("image", "images"), "class": ("class", "classes"), "classes": ("class list", "")}


class CorrectedExportDialog(QDialog):
    def __init__(self, state: State, review: Review, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export Corrected Dataset")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._state, self._review, self._parent = state, review, parent
        dataset = self._review.dataset
        self.format = choice(
            (f"{format_name(name)} (as the source)" if name == dataset.format else format_name(name), name)
            for name in WRITABLE_FORMATS
        )
        self.format.setCurrentIndex(
            self.format.findData(dataset.format if dataset.format in WRITABLE_FORMATS else "coco")
        )
        self.place = QLineEdit(str(free_place(dataset, _last_folder(dataset))))
        self.place.setAccessibleName("New folder")
        self.copy_images = QCheckBox("Copy the pictures too")
        self.copy_images.setChecked(True)
        self.obstacle, self.losses = Label("", "warning", wrap=True), Label("", "warning", wrap=True)
        self.export = button("Export", self._start, "primary")
        self.export.setDefault(True)
        self._lane = self._state.lane(self)
        self.place.textChanged.connect(self._check_place)
        self.format.currentIndexChanged.connect(self._check_format)
        self._state.dataset_changed.connect(self.reject)
        about = "The source stays as it is. A list of the changes is saved beside the new folder."
        if rater := self._review.rater:
            about += (
                f" Only the boxes whose {rater.field} is {rater.value} are exported, with your corrections."
            )
        rows = form(
            ("Format", self.format),
            ("New folder", row((self.place, 1), button("Browse…", self._browse))),
            ("", self.copy_images),
        )
        buttons = row(None, button("Cancel", self.reject), self.export)
        words = column(
            Label(_summary(self._review), "section", wrap=True), Label(about, "muted", wrap=True), gap=4
        )
        self.setLayout(column(words, rows, self.obstacle, self.losses, buttons, margin=16, gap=14))
        self.setMinimumWidth(560)
        self._check_place()
        self._check_format()

    @property
    def _out(self) -> Path:
        return Path(os.path.expanduser(self.place.text().strip()))

    def _check_place(self) -> None:
        obstacle = "" if self.place.text().strip() else "Name a new folder."
        try:
            if not obstacle:
                check_new_folder(self._out)
        except (AdaError, OSError) as error:
            obstacle = explain(error) or str(error)
        self._say(self.obstacle, obstacle)
        self.export.setEnabled(not obstacle)

    def _check_format(self) -> None:
        dataset, format = self._review.dataset, self.format.currentData()
        self._say(self.losses, "")
        self._lane.request(
            lambda _: expected_losses(dataset, format), lambda notes: self._say(self.losses, "\n".join(notes))
        )

    def _say(self, label: Label, text: str) -> None:
        label.setText(text)
        label.setVisible(bool(text))
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _browse(self) -> None:
        if folder := dialogs.choose_folder(self, "Put the New Folder In"):
            self.place.setText(str(free_place(self._review.dataset, folder)))

    def _start(self) -> None:
        state, review, parent, out = self._state, self._review, self._parent, self._out
        format, copy_images = self.format.currentData(), self.copy_images.isChecked()
        snapshot = state.edits.snapshot(review)
        remember(_FOLDER_KEY, str(out.absolute().parent))

        def write(progress: Progress) -> Export:
            return export_review(snapshot, out, format, copy_images=copy_images, progress=progress)

        def tell(export: Export) -> None:
            lines = [
                f"Wrote {export.out}.",
                f"{export.changes_path.name} lists {count(len(export.changes), 'change')}.",
            ]
            if export.stale:
                lines.append(f"It also lists {count(len(export.stale), 'decision')} that no longer applied.")
            if review.decisions != snapshot.decisions:
                lines.append("It lacks what you decided while it was being written. Export again for that.")
            dialogs.tell(parent, "Exported", "\n\n".join([" ".join(lines), *export.notes]))

        state.io.start("Exporting", write, tell)
        self.accept()


def _last_folder(dataset: Dataset) -> Path | None:
    """Where the last export went, unless an export there would be read as part of this dataset."""
    folder = Path(recall(_FOLDER_KEY))
    usable = folder.is_absolute() and os.access(folder, os.W_OK)
    return folder if usable and not folder.resolve().is_relative_to(dataset_root(dataset)) else None


def _summary(review: Review) -> str:
    edits = Counter(
        (_NOUNS.get(target.type, ("box", "boxes")), _ACTIONS[decision.action])
        for target, decision in review.decisions.items()
        if decision.edits
    )
    parts = [f"{count(number, *noun)} {verb}" for (noun, verb), number in edits.most_common()]
    return ", ".join(parts) or "Nothing has been corrected yet"
