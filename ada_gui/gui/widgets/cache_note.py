"""What a recipe would add to the feature cache, said before it is built."""

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.recipe import Recipe
from ada_gui.gui.state import State
from ada_gui.gui.widgets.text import Label, count, file_size

MOST_LOOKED_AT = 1000
"""Finding a picture in the cache means reading it, so a larger dataset is judged from an even sample."""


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


def _describe(dataset: Dataset, recipe: Recipe) -> str:
    from ada_gui.workflows.prepare import cache_estimate

    stride = -(-len(dataset.images) // MOST_LOOKED_AT) or 1
    sample = dataset.subset(np.arange(0, len(dataset.images), stride))
    absent, size = cache_estimate(sample, recipe)
    if not absent:
        return "Nothing needs adding to the feature cache."
    factor = len(dataset.images) / len(sample.images)
    return (
        f"Features are not cached for {'about ' * (stride > 1)}{count(round(absent * factor), 'image')}. "
        f"They take about {file_size(size * factor)} on disk."
    )
