"""What can be done to the working labels from any page: undo, their classes, and a look at the source's."""

from typing import Any

from PySide6.QtWidgets import QWidget

from ada_gui.core.words import count
from ada_gui.gui.widgets.empty import Offer
from ada_gui.gui.workspace import Action, Workspace


class LabelsMenu(Workspace[QWidget]):
    def actions(self) -> list[Action]:
        state, edits = self.state, self.state.edits
        return [
            Action(
                "Edit", "Undo", edits.undo, "Ctrl+Z", edits.history.canUndo, why="There is nothing to undo."
            ),
            Action(
                "Edit",
                "Redo",
                edits.redo,
                "Ctrl+Shift+Z; Ctrl+Y",
                edits.history.canRedo,
                why="There is nothing to redo.",
            ),
            Action(
                "View",
                "Source Labels",
                lambda: state.show_source(not state.showing_source),
                "Ctrl+L",
                lambda: state.showing_source or (edits.ready and edits.review.corrections > 0),
                lambda: state.showing_source,
                why="Nothing is corrected yet, so these are the source's labels.",
            ),
            Action(
                "Dataset",
                "Classes…",
                self._edit_classes,
                "Ctrl+Shift+C",
                lambda: edits.ready,
                why="The saved review cannot be read.",
            ),
            Action(
                "Dataset", "Picture States…", self._edit_states, enabled=lambda: edits.ready and state.ready
            ),
        ]

    def notice_over(self, showing: Workspace[Any]) -> tuple[str, Offer] | None:
        state, edits = self.state, self.state.edits
        if not showing.needs_dataset:
            return None
        if edits.save_error:
            return f"The latest decisions are not saved yet. {edits.save_error}", (
                "Try again",
                edits.save_again,
            )
        if edits.load_error:
            text = f"These are the source's labels, as the saved review cannot be opened. {edits.load_error}"
            return text, ("Try again", state.reload_requested.emit)
        if state.showing_source:
            corrections = count(edits.review.corrections, "correction")
            text = f"These are the source's labels, without your {corrections}."
            return text, ("Back to the working labels", lambda: state.show_source(False))
        if showing.title == "Overview" and edits.ready and (place := edits.review.copied_from):
            corrections = count(edits.review.corrections, "correction")
            text = f"These labels have {corrections} from your review of the same ones at {place}."
            return text, ("Leave them out", lambda: edits.decide(dict.fromkeys(edits.review.decisions)))
        return None

    def _edit_states(self) -> None:
        from ada_gui.gui.shell.picture_states import PictureStatesDialog

        self.state.show_source(False)
        PictureStatesDialog(self.state, self.window).open()

    def _edit_classes(self) -> None:
        from ada_gui.gui.shell.classes import ClassesDialog

        self.state.show_source(False)
        ClassesDialog(self.state, self.window).open()
