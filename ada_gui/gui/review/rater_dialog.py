"""Which field of the file says who drew a box, and which two people to compare."""

from PySide6.QtWidgets import QWidget

from ada_gui.gui import dialogs
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import choice, form
from ada_gui.gui.widgets.text import Label
from ada_gui.workflows.compare import compare_raters, rater_fields

_TITLE = "Compare Raters"


def choose_raters(session: ReviewSession, parent: QWidget) -> None:
    dataset = session.state.source
    assert dataset is not None

    def ask(fields: dict[str, list[str]]) -> None:
        if fields:
            RaterDialog(session, fields, parent).open()
        else:
            text = f"{dataset.source.name} has no field, such as rater_id, that could say who drew each box."
            dialogs.tell(parent, _TITLE, text)

    session.state.jobs.start("Looking for raters", lambda _: rater_fields(dataset), ask)


class RaterDialog(Dialog):
    def __init__(self, session: ReviewSession, fields: dict[str, list[str]], parent: QWidget) -> None:
        field, first, second = choice((name, name) for name in fields), choice(), choice()
        about = (
            "You correct the first rater's boxes, with the second's as the suggestions. "
            "An export then holds one set of labels."
        )
        rows = form(("Field", field), ("First rater", first), ("Second rater", second))
        super().__init__(parent, _TITLE, Label(about, "muted", wrap=True), rows, confirm="Compare")
        self._session, self._fields = session, fields
        self.field, self.first, self.second, self.compare = field, first, second, self.confirm
        self.accepted.connect(self._start)
        self.field.currentIndexChanged.connect(self._list_raters)
        for box in (self.first, self.second):
            box.currentIndexChanged.connect(self._check)
        session.state.dataset_changed.connect(self.reject)
        self._list_raters()

    def _list_raters(self) -> None:
        for index, box in enumerate((self.first, self.second)):
            box.clear()
            box.addItems(self._fields[self.field.currentData()])
            box.setCurrentIndex(index)

    def _check(self) -> None:
        self.compare.setEnabled(self.first.currentIndex() != self.second.currentIndex())

    def _start(self) -> None:
        field, raters = self.field.currentData(), (self.first.currentText(), self.second.currentText())
        self._session.compare(
            "Comparing raters",
            lambda data, progress: compare_raters(data, field, raters, progress=progress),
            raters=True,
        )
