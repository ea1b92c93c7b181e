"""Taking in what happened to the dataset while the user was in another window."""

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.gui.state import State


class CatchingUp:
    """An edit of a box that the files no longer have would not apply, so changed labels are read again."""

    def __init__(self, state: State) -> None:
        self._state, self._lane = state, state.lane()
        self._tried: object = None
        """The change that was last followed. If reading fails, it is not tried at every turn."""
        state.dataset_changed.connect(lambda: setattr(self, "_tried", None))

    def look(self) -> None:
        state, source = self._state, self._state.source
        state.edits.refresh()
        if source is None or not state.edits.ready:
            return
        # A save that only adds label files changes none of those that were read.
        saved = state.edits.review.saved_elsewhere

        def changes(_: Progress) -> object:
            from ada_gui.formats.sources import changed_files

            files = changed_files(source)
            return (files, saved) if files or saved else None

        self._lane.request(changes, lambda change: self._follow(source, change))

    def _follow(self, source: Dataset, change: object) -> None:
        state = self._state
        if change not in (None, self._tried) and state.source is source and not state.io.busy:
            self._tried = change
            state.reload_requested.emit()
            state.notify("The dataset's files have changed, so they are read again.")
