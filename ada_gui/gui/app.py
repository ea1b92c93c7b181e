"""Starting and stopping the application."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from ada_gui import __version__
from ada_gui.core.resources import resource
from ada_gui.gui.collector import Collector
from ada_gui.gui.shell.window import MainWindow
from ada_gui.gui.theme import apply_theme

PARTING_SECONDS = 10


def dress(app: QApplication) -> None:
    """Give the application its name, icon and theme."""
    app.setApplicationName("ADA")
    app.setApplicationVersion(__version__)
    app.setWindowIcon(QIcon(str(resource("icons/ada.svg"))))
    app.setStyle("Fusion")
    apply_theme()
    app.styleHints().colorSchemeChanged.connect(lambda: apply_theme())


def run_window(
    dataset: Path | None = None,
    *,
    model: Path | None = None,
    images: Path | None = None,
    screenshot: Path | None = None,
) -> int:
    """Show the window until it is closed, and return the process's exit status."""
    app = QApplication(sys.argv[:1])
    dress(app)
    Collector(app)
    window = MainWindow()
    window.show()
    if dataset is not None:
        QTimer.singleShot(0, lambda: window.files.open(dataset, images))
    status = app.exec()
    if not all(jobs.wait(PARTING_SECONDS) for jobs in window.state.runners):
        # A thread is stuck in a library. Every write is atomic, so leaving now loses nothing.
        os._exit(status)
    return status
