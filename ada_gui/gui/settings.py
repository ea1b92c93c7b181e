"""What the window remembers between runs."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter


def settings() -> QSettings:
    folder = platformdirs.user_config_path("ada", appauthor=False)
    return QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)


def recall(key: str, default: str = "") -> str:
    return str(settings().value(key, default))


def remember(key: str, value: str | QByteArray) -> None:
    settings().setValue(key, value)


def recall_bytes(key: str) -> QByteArray:
    value = settings().value(key)
    return value if isinstance(value, QByteArray) else QByteArray()


def remember_splitter(splitter: QSplitter, name: str) -> None:
    """Put a filled splitter back as the user last left it, and keep track of it from now on."""
    key = f"splitters/{name}"
    splitter.restoreState(recall_bytes(key))
    splitter.splitterMoved.connect(lambda: remember(key, splitter.saveState()))


def log_path() -> Path:
    return platformdirs.user_log_path("ada", appauthor=False) / "ada.log"
