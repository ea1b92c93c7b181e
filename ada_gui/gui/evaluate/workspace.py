"""The Evaluate tab and its menu."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from ada_gui.gui.evaluate.runs import Runs
from ada_gui.gui.keys import Key
from ada_gui.gui.shell.files import import_detections
from ada_gui.gui.state import State
from ada_gui.gui.widgets.empty import Offer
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
            return self.built is not None and bool(self.built.shown)

        def has_case() -> bool:
            return self.built is not None and self.built.gallery.tiles.current >= 0

        def has_annotation() -> bool:
            return self.built is not None and self.built.gallery.has_annotation()

        rows = [
            ("Evaluate Model", self._model, "Ctrl+E", lambda: state.ready and state.model is not None),
            ("Evaluate COCO Results…", lambda: self._detections(folder=False), "Ctrl+D", is_open),
            ("Evaluate YOLO Folder…", lambda: self._detections(folder=True), "", is_open),
        ]
        no_results, no_case = "Evaluate a model or a file of detections first.", "Choose a picture first."

        def own(text: str, run: Callable[[], object], keys: str, can: Callable[[], bool], why: str) -> Action:
            steps = keys in (Key.NEXT, Key.PREVIOUS)
            return Action(
                "Evaluate", text, run, keys, can, local=True, group="results", why=why, repeats=steps
            )

        return [
            *(Action("Evaluate", *row) for row in rows),
            Action(
                "Evaluate",
                "Did My Fixes Help?",
                self._fixes,
                enabled=lambda: state.ready and state.edits.ready and state.edits.review.corrections > 0,
                why="Correct some labels first, and let any job end.",
            ),
            Action(
                "Evaluate", "Export Results…", lambda: self.view.export(), "", has_results, why=no_results
            ),
            own("Next Picture", lambda: self.view.gallery.step(1), Key.NEXT, has_case, no_case),
            own("Previous Picture", lambda: self.view.gallery.step(-1), Key.PREVIOUS, has_case, no_case),
            own("Fix in the Editor", lambda: self.view.gallery.fix(), Key.EDITOR, has_case, no_case),
            own(
                "This Box's Game",
                lambda: self.view.gallery.inspect(),
                Key.GAME,
                has_annotation,
                "Choose a picture of an annotation. A detection alone has no game.",
            ),
            own(
                "Find Similar Boxes",
                lambda: self.view.gallery.find_similar(),
                Key.SIMILAR,
                has_annotation,
                "Choose a picture of an annotation.",
            ),
            own(
                "Use the Score with the Best F1",
                lambda: self.view.use_best_f1(),
                "B",
                has_results,
                no_results,
            ),
        ]

    def notice_over(self, showing: Workspace[Any]) -> tuple[str, Offer] | None:
        run = self.view.outdated if showing is self else None
        if run is None or self.state.jobs.busy or self.state.io.busy:
            return None
        text = "These figures are for other labels than those in use."
        return text, ("Score it again", lambda: self.runs.evaluate(run.candidate))

    def _model(self) -> None:
        self.state.workspace_requested.emit(self.title)
        self.runs.evaluate_model()

    def _fixes(self) -> None:
        self.then(lambda _: self.runs.try_fixes() if self.state.edits.ready else None)

    def _detections(self, *, folder: bool) -> None:
        self.state.workspace_requested.emit(self.title)
        import_detections(self.state, self.window, folder=folder)
