"""The Overview's tab and menu rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ada_gui.gui.keys import Key
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.overview.view import OverviewView


class OverviewWorkspace(Workspace["OverviewView"]):
    title = "Overview"
    plots = False
    preload = ("ada_gui.workflows.review",)

    def build(self) -> "OverviewView":
        from ada_gui.gui.overview.view import OverviewView

        return OverviewView(self.state)

    def actions(self) -> list[Action]:
        def has_picture() -> bool:
            return self.view.pictures.tiles.current >= 0

        def row(text: str, keys: str, run: Callable[[], object], repeats: bool = False) -> Action:
            why = "Choose a picture first."
            return Action("View", text, run, keys, has_picture, local=True, why=why, repeats=repeats)

        return [
            Action("Edit", "Find Image", lambda: self.view.pictures.search.setFocus(), Key.FIND, local=True),
            row("Next Picture", Key.NEXT, lambda: self.view.pictures.step(1), True),
            row("Previous Picture", Key.PREVIOUS, lambda: self.view.pictures.step(-1), True),
            row("Open in the Editor", Key.EDITOR, lambda: self.view.edit()),
            row("Draw a Box", Key.DRAW, lambda: self.view.edit(draw=True)),
            row("This Picture's Game", Key.GAME, lambda: self.state.workspace_requested.emit("Inspect")),
        ]
