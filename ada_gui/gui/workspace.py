"""A workspace is a page of the window and its rows in the menus."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from PySide6.QtWidgets import QWidget

from ada_gui.gui.state import State
from ada_gui.gui.widgets.empty import Offer

View = TypeVar("View", bound=QWidget)


def always() -> bool:
    return True


@dataclass(frozen=True)
class Action:
    """One row of a menu. The menus and the list of shortcuts are both made from these."""

    menu: str
    """File, Edit, View, Dataset, Model, Evaluate or Help; `View/Theme` is a submenu."""
    text: str
    run: Callable[[], object]
    shortcut: str = ""
    enabled: Callable[[], bool] = always
    checked: Callable[[], bool] | None = None
    local: bool = False
    """Offered only while its workspace is showing, so that workspaces can share a key."""
    group: str = ""
    """A line separates the groups of a menu."""
    why: str = ""
    """What it lacks while it is disabled, unless that is a dataset, a model or the end of a job."""
    repeats: bool = False
    """Whether a key that is held down runs it again. A decision must not: it would fall on the next box."""


class Workspace(Generic[View]):
    """Made at start-up, so its module must be light: import the view inside `build`."""

    title: ClassVar[str] = ""
    """The name on its tab. Without one it has menu rows only."""
    needs_dataset: ClassVar[bool] = True
    """Whether the welcome screen stands in for it until a dataset is open."""
    preload: ClassVar[tuple[str, ...]] = ()
    """Slow modules without widgets that its view imports. A thread loads them before the view is built."""
    plots: ClassVar[bool] = True
    """Whether its view uses pyqtgraph, which is then loaded with them."""

    def __init__(self, state: State, window: QWidget) -> None:
        self.state = state
        self.window = window
        self.built: View | None = None
        self._loader = state.lane(lasting=True)

    @property
    def view(self) -> View:
        """The page, built on first use."""
        if self.built is None:
            self.built = self.build()
        return self.built

    def show(self) -> View:
        """Bring this workspace to the front."""
        view = self.view
        self.state.workspace_requested.emit(self.title)
        return view

    def load(self, then: Callable[[], object]) -> None:
        """Call `then` once `preload` is imported: at once if it already is."""
        if self.built is not None:
            then()
        else:
            self.after_importing([*self.preload, "pyqtgraph"] if self.plots else self.preload, then)

    def after_importing(self, modules: Sequence[str], then: Callable[[], object]) -> None:
        """A module can take seconds to import, which the GUI thread must not spend."""
        self._loader.start("", lambda _: list(map(importlib.import_module, modules)), lambda _: then())

    def then(self, run: Callable[[View], object]) -> None:
        """Like `run(self.show())`, but without making the window wait for `preload`."""
        self.state.workspace_requested.emit(self.title)
        self.load(lambda: run(self.show()))

    def build(self) -> View:
        raise NotImplementedError

    def actions(self) -> list[Action]:
        return []

    def why_not(self, action: Action) -> str:
        """Why one of its actions is disabled."""
        state = self.state
        if self.needs_dataset and state.dataset is None:
            return "Open a dataset first."
        if action.why:
            return action.why
        if state.jobs.current is not None:
            return f"Wait for “{state.jobs.current.title}” to end, or stop it."
        return "Open or train a model first." if state.model is None else "There is nothing for it to act on."

    def open_own_folder(self, folder: Path | None) -> None:
        """For a page that needs no dataset: open its own data, asking for the folder if none is given."""
        raise NotImplementedError

    def notice_over(self, showing: "Workspace[Any]") -> tuple[str, Offer] | None:
        """What users of the page that is showing should know of this workspace."""
        return None

    def can_leave_dataset(self) -> bool:
        """Asked before the dataset is closed or replaced: the moment to save, or to ask the user."""
        return True

    def can_quit(self) -> bool:
        return self.can_leave_dataset()
