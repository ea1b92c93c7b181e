"""Writing the dataset anew: in another format, or with the adversary's labels."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress
from ada_gui.formats import WRITABLE_FORMATS
from ada_gui.formats.exporting import foresee_export
from ada_gui.gui import dialogs
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.fields import check_box
from ada_gui.gui.widgets.layout import choice, form
from ada_gui.gui.widgets.text import Label, bulleted
from ada_gui.workflows.convert import convert

FORMAT_NAMES = {
    "voc": "Pascal VOC",
    "labelme": "LabelMe",
    "retinanet": "RetinaNet CSV",
    "openimages": "Open Images",
}
Field = tuple[str, QWidget]
Writer = Callable[[Dataset, Path, Progress], Sequence[str]]
"""Returns notes on what the format could not hold."""


def format_name(format: str) -> str:
    return FORMAT_NAMES.get(format, format.upper())


def say(label: Label, text: str) -> None:
    """Show a dialog's warning, or hide it if there is none, and let the dialog fit it."""
    label.setText(text)
    label.setVisible(bool(text))
    dialog = label.window()
    dialog.resize(dialog.width(), dialog.heightForWidth(dialog.width()))


class Foresight(Label):
    """What an export would lose, guess or repair, said before it is written."""

    def __init__(self, state: State, dataset: Dataset, format: QComboBox, copy_images: QCheckBox) -> None:
        super().__init__("", "warning", wrap=True)
        self._dataset, self._format, self._copy_images = dataset, format, copy_images
        self._lane = state.lane(self)
        format.currentIndexChanged.connect(self._look)
        copy_images.toggled.connect(self._look)
        self._look()

    def _look(self) -> None:
        dataset, format, copy = self._dataset, self._format.currentData(), self._copy_images.isChecked()

        def foresee(progress: Progress) -> list[str]:
            try:
                return foresee_export(dataset, format, copy_images=copy, progress=progress)
            except AdaError as error:
                return [str(error)]

        self.setText("Looking at what this would change…")
        if self.parent():
            self.show()
        self._lane.request(foresee, lambda notes: say(self, bulleted(notes)))


class ExportDialog(Dialog):
    """Asks for a format and a new folder, and writes it in a job."""

    def __init__(self, state: State, parent: QWidget, title: str, words: str, *rows: Field) -> None:
        target = choice((format_name(name), name) for name in WRITABLE_FORMATS)
        fields = form(("Format", target), *rows)
        super().__init__(parent, title, Label(words, wrap=True), fields, None, confirm="Choose a Place…")
        self._state, self._parent, self.format = state, parent, target
        state.dataset_changed.connect(self.reject)

    def writer(self) -> Writer:
        raise NotImplementedError

    def accept(self) -> None:
        state, parent, dataset, title = self._state, self._parent, self._state.dataset, self.windowTitle()
        assert dataset is not None
        write = self.writer()
        out = dialogs.choose_save(
            self, "Name a New Folder", f"{dataset.source.stem}-{self.format.currentData()}"
        )
        if out is None:
            return

        def report(notes: Sequence[str]) -> None:
            state.notify(f"Wrote {out}")
            if notes:
                dialogs.tell(parent, title, "\n\n".join([f"Wrote {out}.", *notes]))

        state.jobs.start(f"Writing {out.name}", lambda progress: write(dataset, out, progress), report)
        super().accept()


class ConvertDialog(ExportDialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        words = "Write the same labels in another format."
        copy = check_box("Copy the pictures too", True)
        super().__init__(state, parent, "Convert", words, ("", copy))
        assert state.dataset is not None
        self.copy, self.losses = copy, Foresight(state, state.dataset, self.format, copy)
        cast(QBoxLayout, self.layout()).insertWidget(2, self.losses)

    def writer(self) -> Writer:
        target, copy = self.format.currentData(), self.copy.isChecked()
        return lambda dataset, out, progress: convert(
            dataset, out, target, copy_images=copy, progress=progress
        )
