"""Asking the user, and telling them."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ada_gui.gui.settings import recall, remember


def tell(parent: QWidget, title: str, text: str, *, details: str = "", error: bool = False) -> QMessageBox:
    """Show a message without waiting for it to be read."""
    box = _message_box(parent, title, text)
    box.setIcon(QMessageBox.Icon.Warning if error else QMessageBox.Icon.Information)
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Ok)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def ask(parent: QWidget, title: str, text: str, answers: Sequence[str], *, safe: str = "") -> str | None:
    """One of the answers, of which the first is the default, or None for Cancel.

    `safe` renames Cancel and makes it the default, where a stray Enter would lose work.
    """
    box = _message_box(parent, title, text)
    box.setIcon(QMessageBox.Icon.Question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    refusal = box.addButton(safe or "Cancel", QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(refusal if safe else buttons[0])
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return next((answer for answer, button in zip(answers, buttons, strict=True) if button is clicked), None)


def choose_file(parent: QWidget, title: str, filters: str = "") -> Path | None:
    dialog = QFileDialog(parent, title, recall("folder"), filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def choose_folder(parent: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(parent, title, recall("folder"))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return _chosen(dialog)


def choose_save(parent: QWidget, title: str, name: str, filters: str = "") -> Path | None:
    """Where to write. A name without a suffix takes that of the chosen filter, such as `PNG (*.png)`."""
    dialog = QFileDialog(parent, title, recall("folder"), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.filterSelected.connect(
        lambda chosen: dialog.setDefaultSuffix(chosen.partition("*.")[2].split(" ")[0].rstrip(")"))
    )
    dialog.selectFile(name)
    return _chosen(dialog)


def reveal(path: Path) -> None:
    """Open a file or folder with the desktop's own program."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def _chosen(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path is not None:
        remember("folder", str(path.parent))
    return path


def _message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    box.setText(text)
    return box
