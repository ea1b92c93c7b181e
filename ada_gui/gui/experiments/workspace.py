"""The Experiments submenu."""

from functools import partial
from typing import TYPE_CHECKING

from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.experiments.view import ExperimentsView

# Short copies of the designs' titles, because no workflow may be imported at start-up.
MENU_ROWS = {
    "table1": "Table 1: No Augmentation, IoU 0.5…",
    "table2": "Table 2: No Augmentation, IoU 0.7…",
    "table3": "Table 3: Augmentation by Overlap…",
    "table4": "Table 4: Augmentation by Rank…",
    "table5": "Table 5: Detection…",
    "table6": "Table 6: Backbones…",
    "stress": "Stress Test…",
}


class ExperimentsWorkspace(Workspace["ExperimentsView"]):
    """A window of its own, since a run can take hours and the tabs stay useful meanwhile."""

    def build(self) -> "ExperimentsView":
        from ada_gui.gui.experiments.view import ExperimentsView

        return ExperimentsView(self.state, self.window)

    def actions(self) -> list[Action]:
        return [
            Action(
                "Evaluate/Experiments",
                text,
                partial(self._open, name),
                "Ctrl+Shift+E" if name == "table1" else "",
                lambda: self.state.dataset is not None,
            )
            for name, text in MENU_ROWS.items()
        ]

    def _open(self, name: str) -> None:
        self.view.present(name)
