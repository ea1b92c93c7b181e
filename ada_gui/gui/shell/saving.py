"""File > Save to Dataset, and taking a save back. Neither changes a file before the user has confirmed it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress
from ada_gui.gui import dialogs
from ada_gui.gui.state import State
from ada_gui.gui.widgets.text import count
from ada_gui.gui.workspace import Action

if TYPE_CHECKING:
    from ada_gui.core.backups import Backup
    from ada_gui.labels.review import Review
    from ada_gui.workflows.save import SavePlan


class Saving:
    def __init__(self, state: State, window: QWidget, picture_folder: Callable[[], Path | None]) -> None:
        self._state, self._window, self._picture_folder = state, window, picture_folder

    def actions(self) -> list[Action]:
        state = self._state

        def has_corrections() -> bool:
            return state.edits.ready and state.edits.review.corrections + state.edits.review.marks > 0

        nothing = "The dataset's files have every correction already."
        return [
            Action(
                "File", "Save to Dataset…", self.preview, "Ctrl+S", has_corrections, group="save", why=nothing
            ),
            Action("File", "Undo Last Save…", self.undo, "", lambda: state.source is not None, group="save"),
        ]

    def preview(self) -> None:
        state, source, review = self._state, self._state.source, self._state.edits.snapshot()

        def plan(progress: Progress) -> "SavePlan":
            from ada_gui.workflows.save import plan_save

            return plan_save(review, progress=progress)

        def show(planned: "SavePlan") -> None:
            from ada_gui.gui.shell.save_dialog import SaveDialog

            if state.source is not source:
                return
            if state.edits.review.decisions != review.decisions:
                self.preview()
            elif not planned.files:
                lines = ["No label file would change.", *planned.notes]
                dialogs.tell(self._window, "Save to Dataset", "\n\n".join(lines))
            else:
                dialog = SaveDialog(state, self._window, planned)
                dialog.accepted.connect(lambda: self._save(planned, review))
                dialog.open()

        state.io.start("Preparing to save", plan, show)

    def _save(self, plan: "SavePlan", saved: "Review") -> None:
        from ada_gui.workflows.save import save

        images, review = self._picture_folder(), self._state.edits.review
        with suppress(AdaError, OSError):  # Its decisions are then known as saved by their boxes alone.
            review.note_saving(saved)
        words = f"Saved {count(len(plan.files), 'file')}. File > Undo Last Save takes it back."
        self._change(
            "Saving to the dataset", lambda progress: save(plan, images=images, progress=progress), words
        )

    def undo(self) -> None:
        from ada_gui.core.backups import backups_of, restore

        state, title, source = self._state, "Undo Last Save", self._state.source
        assert source is not None

        def ask(backups: list["Backup"]) -> None:
            if not backups:
                dialogs.tell(self._window, title, "There is no save to this dataset to take back.")
                return
            files, name = count(len(backups[0].files), "file"), source.source.resolve().name
            question = (
                f"Put {files} of {name} back as before the save of {backups[0].time}?\n\n"
                "Your corrections stay in the review."
            )
            if state.source is source and dialogs.ask(
                self._window, title, question, ["Restore"], safe="Cancel"
            ):
                self._change(
                    "Restoring", lambda progress: restore(backups[0], progress=progress), f"Restored {files}"
                )

        state.io.start("Looking for backups", lambda _: backups_of(source.source), ask)

    def _change(self, title: str, work: Callable[[Progress], object], words: str) -> None:
        state, source = self._state, self._state.source

        def reload(_: object) -> None:
            if state.source is source:
                state.reload_requested.emit()
            state.notify(words)

        state.io.start(title, work, reload)
