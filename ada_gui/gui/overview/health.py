"""The dataset's health: a line for each concern, which leads to its pictures."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.state import State
from ada_gui.gui.widgets.layout import button, column, row
from ada_gui.gui.widgets.table import Cell, PlainTable
from ada_gui.gui.widgets.text import Label, count

if TYPE_CHECKING:
    from ada_gui.workflows.copies.groups import Duplicates
    from ada_gui.workflows.health import Concern, Survey

LINES = 5
AFTER_FIRST_SIGHT_MS = 700
"""The survey loads numba and OpenCV, which must not delay the first thumbnails."""


class Health(QWidget):
    changed = Signal()
    asked = Signal(object)
    """A `Concern`."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._surveying, self._checking = state, state.lane(), state.lane()
        self.survey: Survey | None = None
        """Of the source's pictures."""
        self.concerns: list[Concern] = []
        self.duplicates: Duplicates | None = None
        self._of: Dataset | None = None
        self._tried = False
        self.title = Label("", "section")
        tip = "Look for copies, leaks across splits, and blank, dark or blurred pictures"
        self.check = button("Check the Pictures", self.look, "link", tip=tip)
        self.table = PlainTable("Health", self._cell)
        self.table.picked.connect(lambda rows: self.asked.emit(self.concerns[rows[0]]) if rows else None)
        self.setLayout(column(row(self.title, None, self.check), self.table, gap=2))
        self._timer = QTimer(self, singleShot=True, interval=AFTER_FIRST_SIGHT_MS)
        self._timer.timeout.connect(self._look_if_quick)
        state.dataset_changed.connect(self._start_over)
        FollowLabels(state, self, lambda _: self._recheck())
        self._start_over()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def look(self) -> None:
        """Survey the pictures, however long it takes."""
        if (source := self._state.source) is not None and self.survey is None:
            self._tried = True
            self._surveying.cancel()
            work = partial(_survey, source, always=True)
            self._state.jobs.start("Checking the pictures", work, partial(self._keep, source))

    def _look_if_quick(self) -> None:
        if (source := self._state.source) is not None and self.isVisible() and not self._tried:
            self._tried = True
            self._surveying.request(partial(_survey, source, always=False), partial(self._keep, source))

    def _keep(self, source: Dataset, survey: "Survey | None") -> None:
        if survey is not None and source is self._state.source:
            self.survey = survey
            self._recheck()

    def _start_over(self) -> None:
        self.survey, self._tried = None, False
        self._show(None, [], None)
        self._recheck()
        self._timer.start()

    def _recheck(self) -> None:
        dataset, survey = self._state.dataset, self.survey
        if dataset is None:
            return
        pictures = self._state.source_images

        def work(_: Progress) -> tuple[list["Concern"], "Duplicates | None"]:
            from ada_gui.workflows.health import check_health

            return check_health(dataset, survey and survey.take(pictures))

        self._checking.request(work, lambda found: self._show(dataset, *found))

    @property
    def current(self) -> bool:
        """Whether what it holds is of the labels in use."""
        return self._of is self._state.dataset

    def _show(self, of: Dataset | None, concerns: list["Concern"], duplicates: "Duplicates | None") -> None:
        self._of, self.concerns, self.duplicates = of, concerns, duplicates
        sound = "Health" if self.survey is None else "No copies, leaks or poor pictures"
        self.title.setText(f"Health: {count(len(self.concerns), 'concern')}" if self.concerns else sound)
        self.check.setVisible(self.survey is None)
        self.table.set_rows(len(self.concerns), ("",), ())
        self.table.set_selected([])
        self.table.fit_height(LINES)
        self.changed.emit()

    def _cell(self, place: int, _: int) -> Cell:
        concern = self.concerns[place]
        return Cell(concern.words.removesuffix("."), tone="warning" if concern.harmful else "text")


def _survey(source: Dataset, progress: Progress, *, always: bool) -> "Survey | None":
    from ada_gui.workflows.copies.signing import are_at_hand
    from ada_gui.workflows.health import survey_pictures

    return survey_pictures(source, progress) if always or are_at_hand(source.images) else None
