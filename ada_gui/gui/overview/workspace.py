"""The Overview's tab and menu rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from ada_gui.gui.keys import Key
from ada_gui.gui.overview.searching import Search
from ada_gui.gui.state import State
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.overview.copies import CopiesPage
    from ada_gui.gui.overview.grid import PictureGrid
    from ada_gui.gui.overview.view import OverviewView
    from ada_gui.workflows.copies.groups import Group
    from ada_gui.workflows.similar import Appearances


class OverviewWorkspace(Workspace["OverviewView"]):
    title = "Overview"
    plots = False
    preload = ("ada_gui.workflows.review",)

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(state, window)
        self.search = Search(state)

    def build(self) -> "OverviewView":
        from ada_gui.gui.overview.view import OverviewView

        return OverviewView(self.state, self.search)

    def actions(self) -> list[Action]:
        return [*self._on_the_dataset(), *self._on_the_page()]

    def _on_the_dataset(self) -> list[Action]:
        state = self.state

        return [
            Action("Dataset", "Copies and Leaks", self._show_copies, "", lambda: state.ready, group="splits"),
            Action("Dataset", "Split…", self._split, "", lambda: state.edits.ready, group="splits"),
        ]

    def _on_the_page(self) -> list[Action]:
        def group() -> "Group | None":
            return self.view.copies.group if self.view.page == "Copies" else None

        def has_picture() -> bool:
            return group() is not None or (
                self.view.page == "Pictures" and self.view.pictures.tiles.current >= 0
            )

        def listing() -> "CopiesPage | PictureGrid":
            return self.view.copies if self.view.page == "Copies" else self.view.pictures

        def row(text: str, keys: str, run: Callable[[], object], repeats: bool = False) -> Action:
            why = "Choose a picture first."
            return Action("View", text, run, keys, has_picture, local=True, why=why, repeats=repeats)

        def find() -> None:
            self.view.show_page("Pictures")
            self.view.pictures.search.setFocus()

        return [
            Action("Edit", "Find Image", find, Key.FIND, local=True),
            row("Next Picture", Key.NEXT, lambda: listing().step(1), True),
            row("Previous Picture", Key.PREVIOUS, lambda: listing().step(-1), True),
            row("Open in the Editor", Key.EDITOR, lambda: self.view.edit()),
            row("Draw a Box", Key.DRAW, lambda: self.view.edit(draw=True)),
            row("Find Similar Pictures", Key.SIMILAR, self._similar_pictures),
            row("This Picture's Game", Key.GAME, lambda: self.state.workspace_requested.emit("Inspect")),
            Action(
                "Edit",
                "Keep This Copy",
                lambda: self.view.copies.keep(),
                Key.KEEP,
                lambda: (each := group()) is not None and each.kind == "copies",
                local=True,
                why="Choose a group of copies first, under Copies.",
            ),
            Action(
                "Edit",
                "Move the Group to This Split",
                lambda: self.view.copies.gather(),
                "M",
                lambda: (each := group()) is not None and each.leaks,
                local=True,
                why="Choose a group that leaks first, under Copies.",
            ),
        ]

    def _show_copies(self) -> None:
        def show(view: "OverviewView") -> None:
            view.show_page("Copies")
            view.health.look()

        self.then(show)

    def _split(self) -> None:
        def show() -> None:
            from ada_gui.gui.overview.splitting import SplitDialog

            if self.state.edits.ready:
                SplitDialog(self.state, self.window).open()

        self.after_importing(["ada_gui.workflows.split", "ada_gui.workflows.health"], show)

    def _similar_pictures(self) -> None:
        assert self.state.selection is not None
        picture = self.state.source_image(self.state.selection.image)

        def show(view: "OverviewView", known: "Appearances") -> None:
            if known.dataset is self.state.dataset and (image := self.state.shown_image(picture)) is not None:
                view.show_pictures(
                    known.similar_pictures(image), f"Like {known.dataset.images[image].short_name}"
                )

        self.search.with_appearances(lambda known: self.then(lambda view: show(view, known)))
