"""Where the corrected dataset goes, and in which format."""

import os
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.files import check_new_folder
from ada_gui.core.progress import Progress
from ada_gui.formats import WRITABLE_FORMATS
from ada_gui.formats.sources import dataset_root
from ada_gui.gui import dialogs
from ada_gui.gui.settings import recall, remember
from ada_gui.gui.shell.exports import Foresight, format_name, say
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.fields import check_box
from ada_gui.gui.widgets.layout import button, choice, column, form, row
from ada_gui.gui.widgets.text import Label, count
from ada_gui.labels.changes import changes_in_words
from ada_gui.workflows.review import Review, corrected_dataset, export_review
from ada_gui.workflows.review.export import Export, free_place

_FOLDER_KEY = "export_folder"


class CorrectedExportDialog(Dialog):
    def __init__(self, state: State, review: Review, parent: QWidget) -> None:
        dataset, (corrected, changes) = review.dataset, corrected_dataset(state.edits.snapshot(review))
        target = choice(
            (f"{format_name(name)} (as the source)" if name == dataset.format else format_name(name), name)
            for name in WRITABLE_FORMATS
        )
        target.setCurrentIndex(
            target.findData(dataset.format if dataset.format in WRITABLE_FORMATS else "coco")
        )
        place = QLineEdit(str(free_place(dataset, _last_folder(dataset))))
        place.setAccessibleName("New folder")
        copy_images, browse = (
            check_box("Copy the pictures too", True),
            button("Browse…", lambda: self._browse()),
        )
        obstacle, losses = Label("", "warning", wrap=True), Foresight(state, corrected, target, copy_images)
        about = "The source stays as it is. A list of the changes is saved beside the new folder."
        if rater := review.rater:
            about += (
                f" Only the boxes whose {rater.field} is {rater.value} are exported, with your corrections."
            )
        words = column(
            Label(changes_in_words(changes), "section", wrap=True), Label(about, "muted", wrap=True), gap=4
        )
        rows = form(("Format", target), ("New folder", row((place, 1), browse)), ("", copy_images))
        title = "Export Corrected Dataset"
        super().__init__(parent, title, words, rows, obstacle, losses, None, confirm="Export", size=(600, 0))
        self._state, self._review, self._parent = state, review, parent
        self.format, self.place, self.copy_images = target, place, copy_images
        self.obstacle, self.losses, self.export = obstacle, losses, self.confirm
        place.textChanged.connect(self._check_place)
        state.dataset_changed.connect(self.reject)
        self.accepted.connect(self._start)
        self._check_place()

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
        say(self.obstacle, obstacle)
        self.export.setEnabled(not obstacle)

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


def _last_folder(dataset: Dataset) -> Path | None:
    """Where the last export went, unless an export there would be read as part of this dataset."""
    folder = Path(recall(_FOLDER_KEY))
    usable = folder.is_absolute() and os.access(folder, os.W_OK)
    return folder if usable and not folder.resolve().is_relative_to(dataset_root(dataset)) else None
