"""The Evaluate tab and its menu."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from ada_gui.gui.evaluate.runs import Runs
from ada_gui.gui.shell.files import import_detections
from ada_gui.gui.state import State
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.evaluate.view import EvaluateView


class EvaluateWorkspace(Workspace["EvaluateView"]):
    title = "Evaluate"
    preload = ("ada_gui.workflows.evaluate",)

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(state, window)
        self.runs = Runs(state)

    def build(self) -> "EvaluateView":
        from ada_gui.gui.evaluate.view import EvaluateView

        return EvaluateView(self.state, self.runs)

    def actions(self) -> list[Action]:
        state = self.state

        def is_open() -> bool:
            return state.dataset is not None

        def has_results() -> bool:
            return self.built is not None and bool(self.built.sheets)

        def has_case() -> bool:
            return self.built is not None and self.built.gallery.tiles.current >= 0

        def has_annotation() -> bool:
            return self.built is not None and self.built.gallery.has_annotation()

        rows = [
            ("Evaluate Model", self._model, "Ctrl+E", lambda: state.ready and state.model is not None),
            ("Evaluate COCO Results…", lambda: self._detections(folder=False), "Ctrl+D", is_open),
            ("Evaluate YOLO Folder…", lambda: self._detections(folder=True), "", is_open),
        ]
        own = [
            ("Next Picture", lambda: self.view.gallery.step(1), "]", has_case),
            ("Previous Picture", lambda: self.view.gallery.step(-1), "[", has_case),
            ("Fix in Review", lambda: self.view.gallery.fix(), "F", has_case),
            ("Open Picture in Inspect", lambda: self.view.gallery.inspect(), "I", has_annotation),
            ("Use the Score with the Best F1", lambda: self.view.use_best_f1(), "B", has_results),
        ]
        return [
            *(Action("Evaluate", *row) for row in rows),
            Action("Evaluate", "Export Results…", lambda: self.view.export(), "", has_results),
            *(Action("Evaluate", *row, local=True, group="results") for row in own),
        ]

    def _model(self) -> None:
        self.state.workspace_requested.emit(self.title)
        self.runs.evaluate_model()

    def _detections(self, *, folder: bool) -> None:
        self.state.workspace_requested.emit(self.title)
        import_detections(self.state, self.window, folder=folder)
