"""The real window under a script's hands, for the benchmarks and the manual's screenshots."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog

from ada_gui.gui import dialogs
from ada_gui.gui.app import start_application
from ada_gui.gui.jobs import Failure

QUIET_TURNS = 3


class Driver:
    """Each method returns once the window is idle again. Any failure ends the process."""

    def __init__(self, width: int = 1366, height: int = 740) -> None:
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        self.app, self.window = start_application()
        self.state = self.window.state
        self.state.failed.connect(self._fail)
        self.window.resize(width, height)

    def settle(self) -> None:
        quiet = 0
        while quiet < QUIET_TURNS:
            loop = QEventLoop()
            QTimer.singleShot(20, loop.quit)
            loop.exec()
            quiet = 0 if self.state.working else quiet + 1

    def menu(self, menu: str, text: str) -> None:
        self.window.menus.refresh()
        entries = self.window.menus.entries
        rows = (e for e in entries if (e.action.menu, e.action.text.rstrip("…")) == (menu, text))
        next(entry.item for entry in rows if entry.item.isEnabled()).trigger()
        self.settle()

    def answer_with(self, path: Path) -> None:
        """What file dialogs return from now on, without being shown."""
        dialogs._chosen = lambda dialog: path

    def dialog(self) -> QDialog:
        return next(child for child in self.window.findChildren(QDialog) if child.isVisible())

    def confirm(self) -> None:
        self.dialog().accept()
        self.settle()

    def train_segmenter(self, folder: Path) -> None:
        self.menu("View", "Segment")
        self.answer_with(folder)
        self.menu("File", "Open Pictures and Masks")
        self.menu("Model", "Train Segmentation Model")
        self.confirm()

    def _fail(self, title: str, failure: Failure) -> None:
        print(f"{title}: {failure.details or failure.message}", file=sys.stderr, flush=True)
        os._exit(1)
