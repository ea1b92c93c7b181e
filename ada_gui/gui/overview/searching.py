"""Finding what looks alike. The first search describes every box, and later ones only what was edited."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from ada_gui.core.progress import Progress
from ada_gui.gui.state import State

if TYPE_CHECKING:
    from ada_gui.workflows.similar import Appearances


class Search(QObject):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._state = state
        self.known: Appearances | None = None
        state.dataset_changed.connect(lambda: setattr(self, "known", None))
        state.similar_requested.connect(self._similar_boxes)

    def with_appearances(self, then: Callable[["Appearances"], object]) -> None:
        """Call `then` with those of the labels in use."""
        state, dataset, earlier = self._state, self._state.dataset, self.known
        assert dataset is not None
        if earlier is not None and earlier.dataset is dataset:
            then(earlier)
            return
        source = state.source

        def work(progress: Progress) -> "Appearances":
            from ada_gui.workflows.similar import appearances

            return appearances(dataset, earlier, progress)

        def keep(made: "Appearances") -> None:
            if state.source is source:
                self.known = made
                self.with_appearances(then)

        state.jobs.start("Describing the boxes", work, keep)

    def _similar_boxes(self, key: int) -> None:
        def show(known: "Appearances") -> None:
            annotations = known.dataset.annotations
            if (row := annotations.row_of(key)) is not None:
                title = f"Like this {known.dataset.classes[annotations.label[row]]}"
                self._state.boxes_requested.emit(annotations.keys[known.similar_boxes(row)], title)
            else:
                self._state.notify("That box is not in the labels, so nothing can be compared with it.")

        self.with_appearances(show)
