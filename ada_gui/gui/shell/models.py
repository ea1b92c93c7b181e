"""The Model menu's files: opening, saving, the starter model and backbone weights."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ada_gui.core.cache import file_digest
from ada_gui.core.errors import AdaError
from ada_gui.core.kept_weights import keep_weights
from ada_gui.core.model import SUFFIX, Model, load_model, save_model, starter_model, with_weights
from ada_gui.core.progress import Progress
from ada_gui.core.recipe import DINOV2, DINOV2_DIGEST
from ada_gui.gui import dialogs
from ada_gui.gui.jobs import Failure
from ada_gui.gui.model_saving import may_drop_unsaved, save_model_as
from ada_gui.gui.state import State
from ada_gui.gui.widgets.recipe_form import WEIGHT_FILES
from ada_gui.gui.workspace import Action, Workspace

MODEL_FILES = f"ADA models (*{SUFFIX});;All files (*)"


def save_current_model(state: State, parent: QWidget) -> bool:
    model = state.model
    if model is None:
        return False
    name = (
        state.model_path.name
        if state.model_path
        else f"{Path(model.training.dataset).stem or 'model'}{SUFFIX}"
    )
    path = save_model_as(state, parent, name, MODEL_FILES, partial(save_model, model))
    if path is not None and state.model is model:
        state.set_model(model, "file", path)
    return path is not None


def may_drop_model(state: State, parent: QWidget) -> bool:
    """Whether the model in use can be replaced, asking first if it was never saved."""
    save = partial(save_current_model, state, parent)
    return state.model_origin != "unsaved" or may_drop_unsaved(parent, "The model that you trained", save)


class Models(Workspace[QWidget]):
    needs_dataset = False

    def actions(self) -> list[Action]:
        state = self.state

        def has_model() -> bool:
            return state.model is not None

        return [
            Action("Model", "Open Model…", self.choose, "Ctrl+M"),
            Action(
                "Model",
                "Save Model…",
                lambda: save_current_model(state, self.window),
                "Ctrl+Shift+S",
                has_model,
            ),
            Action(
                "Model",
                "Use the Starter Model",
                self.use_starter,
                enabled=lambda: state.model_origin != "starter",
                why="It is in use already.",
            ),
            Action("Model", "Backbone Weights…", self.choose_weights, group="weights"),
        ]

    def can_quit(self) -> bool:
        return may_drop_model(self.state, self.window)

    def choose(self) -> None:
        if path := dialogs.choose_file(self.window, "Open a Model", MODEL_FILES):
            self.open(path)

    def open(self, path: Path) -> None:
        def keep(model: Model) -> None:
            if may_drop_model(self.state, self.window):
                self.state.set_model(model, "file", path)

        def fail(failure: Failure) -> None:
            self.state.failed.emit(f"Opening {path.name}", failure)
            if self.state.model is None:
                self.use_starter()

        self.state.io.start(f"Opening {path.name}", lambda _: load_model(path), keep, on_error=fail)

    def use_starter(self) -> None:
        def keep(model: Model) -> None:
            if may_drop_model(self.state, self.window):
                self.state.set_model(model, "starter")

        self.state.io.start("Opening the starter model", lambda _: starter_model(), keep)

    def choose_weights(self) -> None:
        """The default backbone's file serves every job from now on; any other must be the current model's."""
        path, state = dialogs.choose_file(self.window, "Backbone Weights", WEIGHT_FILES), self.state
        if path is None:
            return
        model = state.model
        usual = model is None or (model.recipe.backbone == DINOV2 and not model.recipe.weights)

        def work(progress: Progress) -> Model | None:
            if file_digest(path) == DINOV2_DIGEST:
                keep_weights(DINOV2, path)
            elif usual:
                raise AdaError(
                    f"{path}: is not model.safetensors of timm/{DINOV2}, which the model in use needs. "
                    "To train on other weights, choose them in the Train tab."
                )
            # A copy, so that a game that failed for want of weights is tried again.
            return model and (replace(model) if usual else with_weights(model, path))

        def keep(ready: Model | None) -> None:
            if state.model is model:
                state.set_model(ready, state.model_origin, state.model_path)
            state.notify(f"Using {path.name}")

        state.io.start(f"Reading {path.name}", work, keep)
