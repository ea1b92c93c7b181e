"""The Help menu."""

import sys
from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QKeySequence
from PySide6.QtWidgets import QPlainTextEdit, QTreeWidget, QTreeWidgetItem, QWidget

from ada_gui import __version__
from ada_gui.core.resources import resource
from ada_gui.gui import dialogs
from ada_gui.gui.settings import log_path
from ada_gui.gui.shell.desktop_entry import install_desktop_entry
from ada_gui.gui.shell.menus import LAST_GROUP, MenuRow
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import button
from ada_gui.gui.widgets.text import Label
from ada_gui.gui.workspace import Action, Workspace

PICTURE_KEYS = (
    ("Zoom", "Wheel, + and −"),
    ("Fit", "Double click, or 0"),
    ("Pan", "Drag bare ground, or arrows"),
    ("In the editor, pan from anywhere", "Middle or right drag"),
    ("In the editor, select several", "Shift+click, or Shift+drag"),
    ("In the editor, let go", "Esc"),
    ("Move the box", "Shift+arrows"),
    ("Resize the box", "Ctrl+Shift+arrows"),
)
ABOUT = f"""ADA {__version__}

Find, fix and understand bounding-box labels with an adversarial annotator. MIT licence.

The method is from “ADA: A Game-Theoretic Perspective on Data Augmentation for Object Detection”.

Features come from DINOv2 (Meta AI, Apache 2.0) through timm. The starter model was trained on PASCAL \
VOC2007 (Everingham et al. and the VOC annotators). The sample is synthetic, composed from public-domain and \
CC0 photos that ship with scikit-image.

Built with Qt for Python (LGPL 3), pyqtgraph, PyTorch, OpenCV, NumPy, SciPy, Numba, Pillow and Matplotlib. \
The colours are Okabe and Ito's, and viridis."""


class Help(Workspace[QWidget]):
    def __init__(self, state: State, window: QWidget, entries: Callable[[], Sequence[MenuRow]]) -> None:
        super().__init__(state, window)
        self._entries = entries

    def actions(self) -> list[Action]:
        rows = [
            Action("Help", "Keyboard Shortcuts", self.show_shortcuts, "F1; Ctrl+/"),
            Action("Help", "Open Log", self.show_log),
        ]
        if sys.platform == "linux":
            rows.append(Action("Help", "Add to the Applications Menu", self.add_to_desktop))
        return [*rows, Action("Help", "About ADA", self.about, group=LAST_GROUP)]

    def show_shortcuts(self) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Everywhere": []}
        for entry in self._entries():
            if keys := entry.item.shortcuts():
                where = f"In {entry.owner.title}" if entry.action.local else "Everywhere"
                native = " or ".join(key.toString(QKeySequence.SequenceFormat.NativeText) for key in keys)
                path = [*entry.action.menu.split("/"), entry.action.text.rstrip("…")]
                groups.setdefault(where, []).append((" › ".join(path), native))
        tree = QTreeWidget(columnCount=2)
        tree.setHeaderHidden(True)
        for where, rows in {**groups, "On a picture": list(PICTURE_KEYS)}.items():
            group = QTreeWidgetItem(tree, [where])
            font = group.font(0)
            font.setBold(True)
            group.setFont(0, font)
            group.addChildren([QTreeWidgetItem(list(row)) for row in rows])
        tree.expandAll()
        tree.setColumnWidth(0, 420)
        Dialog(self.window, "Keyboard Shortcuts", (tree, 1), size=(660, 620)).show()

    def show_log(self) -> None:
        path = log_path()
        text = QPlainTextEdit(readOnly=True, placeholderText="Nothing has gone wrong so far.")
        text.setPlainText(path.read_text("utf-8", "replace") if path.is_file() else "")
        text.moveCursor(text.textCursor().MoveOperation.End)
        place = Label(str(path), "muted", wrap=True)
        place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        folder = button("Show the Folder", lambda: dialogs.reveal(path.parent))
        Dialog(self.window, "Log", (text, 1), place, extras=[folder], size=(820, 520)).show()

    def add_to_desktop(self) -> None:
        self.state.notify(f"Wrote {install_desktop_entry()}")

    def about(self) -> None:
        box = dialogs.tell(self.window, "About ADA", ABOUT)
        box.setIconPixmap(QIcon(str(resource("icons/ada.svg"))).pixmap(64, 64))
