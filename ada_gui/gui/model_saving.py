"""Saving a model, of boxes or of masks, and asking before one that was never saved is dropped."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ada_gui.gui import dialogs
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State


def save_model_as(
    state: State, parent: QWidget, name: str, filters: str, write: Callable[[Path], object]
) -> Path | None:
    """Ask where, and write. It takes a moment only, and whoever asks may be about to drop the model."""
    path = dialogs.choose_save(parent, "Save the Model", name, filters)
    if path is None:
        return None
    try:
        write(path)
    except OSError as error:
        state.failed.emit("Saving the model", Failure(error))
        return None
    state.notify(f"Saved {path}")
    return path


def may_drop_unsaved(parent: QWidget, model: str, save: Callable[[], bool]) -> bool:
    answer = dialogs.ask(parent, "Unsaved Model", f"{model} has not been saved.", ("Save…", "Discard"))
    return answer == "Discard" or (answer is not None and save())
