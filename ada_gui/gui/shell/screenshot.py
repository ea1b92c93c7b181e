"""`ada --screenshot`: save the window once it has nothing left to draw, and quit."""

import sys
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from ada_gui.core.errors import explain
from ada_gui.core.files import write_bytes
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.shell.window import FIRST_SIZE, MainWindow
from ada_gui.gui.widgets.rendering import png_of

QUIET_TICKS = 3


class Screenshot(QObject):
    def __init__(self, window: MainWindow, path: Path) -> None:
        super().__init__(window)
        self._window, self._path, self._quiet = window, path, 0
        if QApplication.platformName() == "offscreen":  # Its pretend screen would squeeze the window.
            window.resize(FIRST_SIZE)
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._look)
        self._timer.start()
        window.state.failed.connect(lambda _, failure: self._leave(failure.message))

    def _look(self) -> None:
        self._quiet = 0 if self._window.state.working else self._quiet + 1
        if self._quiet < QUIET_TICKS:
            return
        view = self._window.workspace(InspectWorkspace).built
        try:
            write_bytes(self._path, png_of(self._window))
        except OSError as error:
            self._leave(explain(error) or str(error))
        else:
            self._leave(view.session.failure if view else "")

    def _leave(self, failure: str) -> None:
        self._timer.stop()
        if failure:
            print(f"ada: {failure}", file=sys.stderr)
        QApplication.exit(int(bool(failure)))
