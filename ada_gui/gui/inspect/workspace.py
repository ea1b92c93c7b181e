"""Inspect's tab and menu rows."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from ada_gui.gui.workspace import Action, Workspace, always

if TYPE_CHECKING:
    from ada_gui.gui.inspect.view import InspectView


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

        def key(
            group: str, text: str, keys: str, run: Callable[[], object], needs_game: bool = False
        ) -> Action:
            return Action("View", text, run, keys, playing if needs_game else always, local=True, group=group)

        def switch(text: str, keys: str, box: Callable[[], QCheckBox]) -> Action:
            return Action(
                "View/Show", text, lambda: box().toggle(), keys, always, lambda: box().isChecked(), True
            )

        def layer(name: str) -> QCheckBox:
            return self.view.stage.layers[name]

        return [
            Action(
                "File", "Export View…", lambda: self.view.export_view(), "Ctrl+Shift+V", playing, local=True
            ),
            Action(
                "File", "Export Game…", lambda: self.view.export_game(), "Ctrl+Shift+G", playing, local=True
            ),
            Action("Edit", "Find Image", lambda: self.view.images.search.setFocus(), "Ctrl+F", local=True),
            Action("Edit", "Put y* Back", lambda: self.view.stage.restore_box(), "R", playing, local=True),
            key("move", "Next Image", "J", lambda: self.view.images.step(1)),
            key("move", "Previous Image", "K", lambda: self.view.images.step(-1)),
            key("move", "Next Annotation", "N", lambda: self.view.stage.chooser.step(1)),
            key("move", "Previous Annotation", "Shift+N", lambda: self.view.stage.chooser.step(-1)),
            key("zoom", "Zoom to Annotation", "Z", lambda: self.view.stage.zoom_to_annotation()),
            key("zoom", "Fit Picture", "Shift+Z", lambda: self.view.stage.picture.fit()),
            key("zoom", "Next Figure", "V", self._next_figure),
            key("game", "Stronger Constraint", "]", lambda: self._change_strength(2), True),
            key("game", "Weaker Constraint", "[", lambda: self._change_strength(-2), True),
            key("game", "Replay Algorithm 1", "Space", lambda: self.view.panel.replay.toggle(), True),
            key("game", "Next Round", ".", lambda: self.view.panel.replay.step(1), True),
            key("game", "Previous Round", ",", lambda: self.view.panel.replay.step(-1), True),
            switch("Adversary", "P", partial(layer, "adversary")),
            switch("Predictor", "F", partial(layer, "predictor")),
            switch("Heat Map", "H", partial(layer, "heat")),
            switch("Detections", "D", partial(layer, "detections")),
            switch("Smoothed Adversary", "S", lambda: self.view.stage.smooth),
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
        def load(_: object) -> None:
            import ada_gui.solver.game
            import ada_gui.workflows.inspect.subject  # noqa: F401

        def show(_: None) -> None:
            from ada_gui.gui.inspect.toy import ToyDialog

            ToyDialog(self.state, self.window).show()

        self.state.io.start("Loading the solver", load, show)
