"""Where the corrected dataset goes, and in which format."""

from collections import Counter
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from ada_gui.formats import WRITABLE_FORMATS
from ada_gui.gui import dialogs
from ada_gui.gui.review.session import Session
from ada_gui.gui.widgets.layout import button, choice, column, form, row
from ada_gui.gui.widgets.text import Label, count
from ada_gui.workflows.review import Review, export_review
from ada_gui.workflows.review.export import Export, free_place

_ACTIONS = {"change": "changed", "add": "added", "delete": "deleted", "merge": "merged"}
_NOUNS = {"image": ("image", "images"), "class": ("class", "classes")}


class ExportDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        assert session.queue is not None
        self.setWindowTitle("Export Corrected Dataset")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._state, self._review, self._parent = session.state, session.queue.review, parent
        dataset = self._review.dataset
        self.format = choice(
            (f"{name} (as the source)" if name == dataset.format else name, name) for name in WRITABLE_FORMATS
        )
        self.format.setCurrentIndex(
            self.format.findData(dataset.format if dataset.format in WRITABLE_FORMATS else "coco")
        )
        self.place = QLineEdit(str(free_place(dataset)))
        self.place.setAccessibleName("New folder")
        self.copy_images = QCheckBox("Copy the pictures too")
        self.copy_images.setChecked(True)
        self.export = button("Export", self._start, "primary")
        self.export.setDefault(True)
        self.place.textChanged.connect(lambda text: self.export.setEnabled(bool(text.strip())))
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
        self.setLayout(column(words, rows, buttons, margin=16, gap=14))
        self.setMinimumWidth(560)

    def _browse(self) -> None:
        if folder := dialogs.choose_folder(self, "Put the New Folder In"):
            self.place.setText(str(free_place(self._review.dataset, folder)))

    def _start(self) -> None:
        review, parent, out = self._review, self._parent, Path(self.place.text().strip()).expanduser()
        format, copy_images = self.format.currentData(), self.copy_images.isChecked()

        def tell(export: Export) -> None:
            lines = [
                f"Wrote {export.out}.",
                f"{export.changes_path.name} lists {count(len(export.changes), 'change')}.",
            ]
            if export.stale:
                lines.append(f"It also lists {count(len(export.stale), 'decision')} that no longer applied.")
            dialogs.tell(parent, "Exported", "\n\n".join([" ".join(lines), *export.notes]))

        self._state.io.start(
            "Exporting",
            lambda progress: export_review(review, out, format, copy_images=copy_images, progress=progress),
            tell,
        )
        self.accept()


def _summary(review: Review) -> str:
    edits = Counter(
        (_NOUNS.get(target.type, ("box", "boxes")), _ACTIONS[decision.action])
        for target, decision in review.decisions.items()
        if decision.edits
    )
    parts = [f"{count(number, *noun)} {verb}" for (noun, verb), number in edits.most_common()]
    return ", ".join(parts) or "Nothing has been corrected yet"
