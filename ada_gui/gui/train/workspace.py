"""Train's tab and menu rows."""

from typing import TYPE_CHECKING

from ada_gui.gui.evaluate.runs import Runs
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.train.view import TrainView


class TrainWorkspace(Workspace["TrainView"]):
    title = "Train"
    preload = ("ada_gui.workflows.train", "ada_gui.workflows.evaluate")

    def build(self) -> "TrainView":
        from ada_gui.gui.train.view import TrainView

        runs = self.state.findChild(Runs)
        assert runs is not None
        return TrainView(self.state, runs)

    def actions(self) -> list[Action]:
        return [
            Action(
                "Model",
                "Train",
                lambda: self.then(lambda view: view.train()),
                "Ctrl+T",
                lambda: self.state.ready,
            )
        ]
