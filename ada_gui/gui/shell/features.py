"""Filling, showing and clearing the feature cache."""

from PySide6.QtWidgets import QWidget

from ada_gui.core.cache import cache_root, cache_sizes, clear_cache
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.core.words import file_size
from ada_gui.gui import dialogs
from ada_gui.gui.state import State
from ada_gui.gui.widgets.cache_note import CacheNote
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import button
from ada_gui.gui.widgets.recipe_form import RecipeForm
from ada_gui.gui.widgets.text import Label, count

PREPARING = "Features are extracted whenever they are needed. Doing it now makes every later step quick."


class PrepareDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        recipe, note = RecipeForm(), CacheNote(state)
        super().__init__(
            parent, "Prepare Features", Label(PREPARING, wrap=True), recipe, note, None, confirm="Prepare"
        )
        self._state, self.recipe, self.note = state, recipe, note
        recipe.changed.connect(self._estimate)
        state.dataset_changed.connect(self.reject)
        self.accepted.connect(self._prepare)
        self._estimate()

    def _estimate(self) -> None:
        self.confirm.setEnabled(not self.recipe.lack())
        if not self.recipe.lack():
            self.note.estimate(self.recipe.recipe())

    def _prepare(self) -> None:
        state, dataset, recipe = self._state, self._state.dataset, self.recipe.recipe()
        assert dataset is not None

        def work(progress: Progress) -> Dataset:
            from ada_gui.workflows.prepare import prepare

            return prepare(dataset, recipe, progress=progress)

        state.jobs.start(
            "Preparing",
            work,
            lambda ready: state.notify(f"Features are ready for {count(len(ready.images), 'image')}"),
        )


class CacheDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        total, shelves = Label("Measuring…", "heading"), Label("", wrap=True)
        place = Label(
            f"In {cache_root()}\nClearing loses nothing but the time to extract them again.",
            "muted",
            wrap=True,
        )
        clear = button("Clear the Cache", lambda: self._clear())
        super().__init__(
            parent, "Feature Cache", total, shelves, place, None, extras=[clear], size=(520, 260)
        )
        self._state, self.total, self.shelves, self.clear = state, total, shelves, clear
        self._lane = state.lane(self, lasting=True)
        state.jobs.changed.connect(self._measure)
        self._measure()

    def _measure(self) -> None:
        self.clear.setEnabled(False)
        self._lane.request(lambda _: cache_sizes(), self._show)

    def _show(self, sizes: dict[str, int]) -> None:
        self.total.setText(f"{file_size(sum(sizes.values()))} of cached features")
        self.shelves.setText("\n".join(f"{name}: {file_size(size)}" for name, size in sizes.items()))
        self.clear.setEnabled(bool(sizes) and not self._state.jobs.busy)

    def _clear(self) -> None:
        if dialogs.ask(self, "Clear the Cache", "Delete the cached features of every dataset?", ["Clear"]):
            self._state.jobs.start("Clearing the cache", lambda _: clear_cache())
