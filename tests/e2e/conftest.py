"""The real window, and a user's hands on it."""

import gc
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from ada_gui.gui import dialogs
from ada_gui.gui.app import dress
from ada_gui.gui.settings import settings
from ada_gui.gui.shell.window import MainWindow

PATIENCE_MS = 120_000


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.paths = []
        """What the next file dialogs return; None cancels one."""
        self.answers = []
        """The buttons pressed in the next questions; None is Cancel. Without one, the last button is."""
        self.questions = []

    def settle(self):
        """Wait until no job or lane is running, and what they asked for is painted."""
        for _ in range(2):
            self.qtbot.wait(5)
            self.qtbot.waitUntil(lambda: not self.window.state.working, timeout=PATIENCE_MS)

    def open(self, path):
        self.window.files.open(Path(path))
        self.settle()

    def action(self, text):
        """The QAction of the menu row with this text, with or without its ellipsis."""
        self.window.menus.refresh()
        entries = self.window.menus.entries
        return next(
            e.item for e in entries if e.item.isVisible() and text in (e.action.text, e.action.text[:-1])
        )

    def menu(self, text, *paths):
        """Trigger a menu row, giving these paths to its file dialogs."""
        self.paths += paths
        action = self.action(text)
        assert action.isEnabled(), f"{text} is disabled"
        action.trigger()

    def press(self, keys):
        """Type a shortcut such as `Ctrl+2` or `Down` into whatever has the focus."""
        self.qtbot.keySequence(QApplication.focusWidget() or self.window, keys)

    def click(self, widget, point=None):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())

    def drag(self, widget, start: QPoint, end: QPoint):
        self.qtbot.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
        for point in ((start + end) / 2, end):
            self.qtbot.mouseMove(widget, point)
        self.qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)

    def messages(self):
        """Read and dismiss the open message boxes."""
        boxes = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
        texts = [box.text() for box in boxes]
        for box in boxes:
            box.accept()
        self.window.activateWindow()
        return texts

    def _answer(self, parent, title, text, answers, **_):
        self.questions.append(text)
        return self.answers.pop(0) if self.answers else answers[-1]

    def _pick(self, dialog):
        dialog.deleteLater()
        path = self.paths.pop(0)
        return path and Path(path)


@pytest.fixture(scope="session")
def dressed(qapp):
    dress(qapp)


@pytest.fixture
def user(qtbot, dressed, monkeypatch):
    """Someone at a fresh window. The test fails on a leaked thread, or on an error that it did not expect."""
    settings().clear()
    threads = set(threading.enumerate())
    gc.disable()  # As in the application: widgets must not be finalised on worker threads.
    window = MainWindow()
    user = User(window, qtbot)
    monkeypatch.setattr(dialogs, "ask", user._answer)
    monkeypatch.setattr(dialogs, "_chosen", user._pick)
    bugs = []
    window.state.failed.connect(lambda title, failure: failure.expected or bugs.append(failure.details))
    window.resize(1366, 740)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield user
    unread = [text for text in user.messages() if "did not expect" in text]
    user.answers.clear()
    assert window.close()
    user.settle()  # Times out if a job ignores the closing.
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()
    assert not [thread for thread in set(threading.enumerate()) - threads if not thread.daemon]
    assert not unread, bugs


@pytest.fixture
def window(user):
    return user.window
