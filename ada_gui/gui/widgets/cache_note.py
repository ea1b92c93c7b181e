"""The time and the disk that extracting would take, said before it starts."""

from ada_gui.core.dataset import Dataset
from ada_gui.core.recipe import Cost, Recipe
from ada_gui.gui.state import State
from ada_gui.gui.widgets.text import Label


class CacheNote(Label):
    def __init__(self, state: State) -> None:
        super().__init__("", "muted", wrap=True)
        self._state, self._lane = state, state.lane(self)

    def estimate(self, recipe: Recipe) -> None:
        if (dataset := self._state.dataset) is not None:
            self.setText("Looking in the feature cache…")
            self._lane.request(
                lambda _: _describe(dataset, recipe),
                self.setText,
                on_error=lambda failure: self.setText(failure.message),
            )


def cost_note(cost: Cost) -> str:
    return f"{cost}." if cost.images else "Nothing needs adding to the feature cache."


def _describe(dataset: Dataset, recipe: Recipe) -> str:
    from ada_gui.workflows.prepare import extraction_cost

    return cost_note(extraction_cost(dataset, recipe))
