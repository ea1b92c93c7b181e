"""The View menu's rows that belong to no workspace."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from ada_gui.gui.shell.menus import LAST_GROUP
from ada_gui.gui.state import State
from ada_gui.gui.theme import choose_theme, chosen_theme
from ada_gui.gui.workspace import Action, Workspace


class ViewMenu(Workspace[QWidget]):
    def __init__(self, state: State, window: QWidget, titles: Sequence[str]) -> None:
        super().__init__(state, window)
        self._titles = titles

    def actions(self) -> list[Action]:
        pages = [
            Action("View", title, partial(self.state.workspace_requested.emit, title), f"Ctrl+{number}")
            for number, title in enumerate(self._titles, 1)
        ]
        themes = [
            Action(
                "View/Theme",
                name.title(),
                partial(choose_theme, name),
                checked=partial(_is_chosen, name),
                group=LAST_GROUP,
            )
            for name in ("system", "light", "dark")
        ]
        return pages + themes


def _is_chosen(theme: str) -> bool:
    return chosen_theme() == theme
