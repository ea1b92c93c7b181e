"""What an audit must extract first, and the choice between accuracy and speed."""

from PySide6.QtWidgets import QWidget

from ada_gui.core.recipe import Recipe
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.widgets.cache_note import CacheNote
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import form
from ada_gui.gui.widgets.recipe_form import detail_choice
from ada_gui.gui.widgets.text import Label

WHY = "The audit looks at every picture first. That is done once, and you can go on working meanwhile."


class LongAuditDialog(Dialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        detail, note = detail_choice(), CacheNote(session.state)
        super().__init__(
            parent, "Audit", Label(WHY, wrap=True), form(("Detail", detail)), note, None, confirm="Audit"
        )
        self.detail, self.note = detail, note
        detail.currentIndexChanged.connect(lambda: note.estimate(self._recipe()))
        session.state.dataset_changed.connect(self.reject)
        self.accepted.connect(lambda: session.audit(self._recipe()))
        note.estimate(self._recipe())

    def _recipe(self) -> Recipe:
        return Recipe(detail=self.detail.currentData())
