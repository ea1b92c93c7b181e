"""Inspect's tab and menu rows."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from ada_gui.gui.keys import Key
from ada_gui.gui.workspace import Action, Workspace, always

if TYPE_CHECKING:
    from ada_gui.gui.inspect.view import InspectView

NO_GAME = "No game is on show."


class InspectWorkspace(Workspace["InspectView"]):
    title = "Inspect"
    plots = False
    preload = ("ada_gui.workflows.inspect.ambiguity", "ada_gui.workflows.inspect.variations")

    def build(self) -> "InspectView":
        from ada_gui.gui.inspect.view import InspectView

        return InspectView(self.state)

    def actions(self) -> list[Action]:
        state = self.state

        def playing() -> bool:
            return self.view.session.game is not None

        def key(group: str, text: str, keys: str, run: Callable[[], object]) -> Action:
            can = playing if group == "game" else always
            return Action("View", text, run, keys, can, local=True, group=group, why=NO_GAME, repeats=True)

        def export(text: str, keys: str, run: Callable[[], object]) -> Action:
            return Action("File", text, run, keys, playing, local=True, why=NO_GAME)

        def moved(text: str, keys: str, run: Callable[[], object]) -> Action:
            def is_moved() -> bool:
                return self.view.session.moved_box is not None

            return Action("Edit", text, run, keys, is_moved, local=True, why="Drag the white box first.")

        def switch(text: str, keys: str, box: Callable[[], QCheckBox]) -> Action:
            return Action(
                "View/Show", text, lambda: box().toggle(), keys, always, lambda: box().isChecked(), True
            )

        def layer(name: str) -> QCheckBox:
            return self.view.stage.layers[name]

        return [
            export("Export View…", "Ctrl+Shift+V", lambda: self.view.export_view()),
            export("Export Game…", "Ctrl+Shift+G", lambda: self.view.export_game()),
            Action("Edit", "Find Image", lambda: self.view.images.search.setFocus(), Key.FIND, local=True),
            moved("Keep the Dragged Box", Key.ACCEPT, lambda: self.view.stage.keep_box()),
            moved("Put the Box Back", Key.WITHDRAW, lambda: self.view.stage.restore_box()),
            key("move", "Next Image", Key.NEXT, lambda: self.view.images.step(1)),
            key("move", "Previous Image", Key.PREVIOUS, lambda: self.view.images.step(-1)),
            key("move", "Next Box", Key.NEXT_BOX, lambda: self.view.stage.chooser.step(1)),
            key("move", "Previous Box", Key.PREVIOUS_BOX, lambda: self.view.stage.chooser.step(-1)),
            Action(
                "View",
                "Open in the Editor",
                lambda: self.view.stage.edit(),
                Key.EDITOR,
                local=True,
                group="move",
            ),
            key("zoom", "Zoom to the Box", Key.ZOOM_TO_BOX, lambda: self.view.stage.zoom_to_annotation()),
            key("zoom", "Fit Picture", Key.FIT, lambda: self.view.stage.picture.fit()),
            key("zoom", "Next Figure", Key.NEXT_VIEW, self._next_figure),
            key("game", "Stronger Constraint", "Alt+Up", lambda: self._change_strength(2)),
            key("game", "Weaker Constraint", "Alt+Down", lambda: self._change_strength(-2)),
            key("game", "Replay Algorithm 1", "Alt+P", lambda: self.view.panel.replay.toggle()),
            key("game", "Next Round", Key.STEP_ON, lambda: self.view.panel.replay.step(1)),
            key("game", "Previous Round", Key.STEP_BACK, lambda: self.view.panel.replay.step(-1)),
            switch("Adversary", Key.FIRST_LAYER, partial(layer, "adversary")),
            switch("Predictor", "Alt+2", partial(layer, "predictor")),
            switch("Heat Map", "Alt+3", partial(layer, "heat")),
            switch("Detections", "Alt+4", partial(layer, "detections")),
            switch("Smoothed Adversary", "Alt+5", lambda: self.view.stage.smooth),
            Action(
                "Dataset",
                "Measure Ambiguity",
                lambda: self.view.measure_ambiguity(),
                enabled=lambda: state.ready and state.model is not None,
                local=True,
            ),
            Action("Help", "Play the Paper's Three-Box Game", self._open_toy),
        ]

    def _next_figure(self) -> None:
        tabs = self.view.stage.tabs
        tabs.setCurrentIndex((tabs.currentIndex() + 1) % tabs.count())

    def _change_strength(self, steps: int) -> None:
        strip = self.view.panel.strength
        strip.setValue(strip.value() + steps)

    def _open_toy(self) -> None:
        def show() -> None:
            from ada_gui.gui.inspect.toy import ToyDialog

            ToyDialog(self.state, self.window).show()

        self.after_importing(["ada_gui.solver.game", "ada_gui.workflows.inspect.subject"], show)
