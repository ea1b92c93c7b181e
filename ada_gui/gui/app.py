"""Starting and stopping the application."""

import builtins
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from ada_gui import __version__
from ada_gui.core.resources import resource
from ada_gui.gui.collector import Collector
from ada_gui.gui.shell.errors import log_unexpected_errors
from ada_gui.gui.shell.screenshot import Screenshot
from ada_gui.gui.shell.window import MainWindow
from ada_gui.gui.theme import apply_theme

PARTING_SECONDS = 5
SWITCH_INTERVAL = 0.0005
"""Many Qt calls let go of the GIL. With Python's usual 5 ms, each would wait that long for a busy job."""


def dress(app: QApplication) -> None:
    """Give the application its name, icon and theme."""
    app.setApplicationName("ADA")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("ada")
    app.setWindowIcon(QIcon(str(resource("icons/ada.svg"))))
    app.setStyle("Fusion")
    apply_theme()
    app.styleHints().colorSchemeChanged.connect(lambda: apply_theme())


def start_application() -> tuple[QApplication, MainWindow]:
    """The application with its window shown, set up so that jobs leave the window responsive."""
    sys.setswitchinterval(SWITCH_INTERVAL)
    # PySide's import hook reads the source of every module imported, for a feature that ADA does not use.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    app = QApplication(sys.argv[:1])
    Collector(app)
    dress(app)
    window = MainWindow()
    log_unexpected_errors(window.state)
    window.show()
    return app, window


def run_window(
    dataset: Path | None = None,
    *,
    model: Path | None = None,
    images: Path | None = None,
    screenshot: Path | None = None,
) -> int:
    """Show the window until it is closed, and return the process's exit status."""
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        if screenshot is None:
            print(
                "ada: there is no display to open the window on. See `ada --help` for the commands.",
                file=sys.stderr,
            )
            return 1
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app, window = start_application()
    signal.signal(signal.SIGINT, lambda *_: window.close())
    if screenshot is not None:
        Screenshot(window, screenshot)
    QTimer.singleShot(0, lambda: window.begin(dataset, model, images, game=screenshot is not None))
    status = app.exec()
    runners = window.state.runners
    for jobs in runners:
        jobs.close()
    if not all(jobs.wait(PARTING_SECONDS) for jobs in runners):
        # A thread is stuck in a library, and Qt would abort. Every write is atomic, so leaving loses nothing.
        os._exit(status)
    return status
