"""The Problems panel: everything that was skipped or repaired, in reading the dataset or in a job since."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QApplication, QTableView, QWidget

from ada_gui.core.dataset import Problem
from ada_gui.core.progress import Progress
from ada_gui.gui.shell.files import Files
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import button
from ada_gui.gui.widgets.table import Index
from ada_gui.gui.widgets.text import Label, count, tooltip
from ada_gui.workflows.problems import folder_of, image_of, in_words, shortened

COVERAGE = (
    "This list holds what was skipped, repaired or looked odd in reading the files. Errors in the labels, "
    "such as duplicate boxes and identical images, are in Review."
)


class ProblemTable(QAbstractTableModel):
    problems: Sequence[Problem] = ()
    folder = Path()
    """Left off the front of file names."""

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.problems)

    def columnCount(self, parent: Index | None = None) -> int:
        return 2

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return ("File", "What happened")[section % 2] if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        problem = self.problems[index.row()]
        text = problem.message if index.column() else problem.file
        if role == Qt.ItemDataRole.DisplayRole:
            return shortened(text, self.folder)
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else None


class ProblemsPanel(Dialog):
    def __init__(self, state: State, parent: QWidget, files: Files) -> None:
        words, table = Label(wrap=True), QTableView(showGrid=False)
        check = button(
            "Check Every Picture",
            lambda: self._check(),
            tip="Open each picture's file, to find the damaged ones",
        )
        show = button(
            "Show Image", lambda: self._show_image(), tip="Open the chosen row's image in the editor"
        )
        extras = [
            show,
            check,
            button("Locate Picture Folder…", files.locate_pictures),
            button("Copy", lambda: self._copy()),
        ]
        super().__init__(parent, "Problems", words, (table, 1), extras=extras, size=(900, 480))
        self._state, self._files, self.words, self.check = state, files, words, check
        self.table, self.show_button, self._lane = table, show, state.lane(self)
        self.rows = ProblemTable(self)
        table.setModel(self.rows)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setAlternatingRowColors(True)
        table.setTabKeyNavigation(False)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 10)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setStretchLastSection(True)
        table.setColumnWidth(0, 260)
        table.doubleClicked.connect(self._show_image)
        table.selectionModel().currentChanged.connect(lambda index: show.setEnabled(index.isValid()))
        state.problems_changed.connect(self._refresh)
        state.jobs.changed.connect(self._allow_check)
        self._refresh()

    def _refresh(self) -> None:
        dataset, problems = self._state.dataset, self._state.problems
        self.rows.beginResetModel()
        self.rows.problems = problems
        if dataset is not None:
            self.rows.folder = folder_of(dataset)
        self.rows.endResetModel()
        found = f"Found {count(len(problems), 'problem')} in {self.rows.folder}. Your files were not changed."
        verdict = found if problems else "The files were read without a problem."
        self.words.setText(f"{verdict}\n{COVERAGE}")
        self.show_button.setEnabled(False)
        self._allow_check()

    def _show_image(self) -> None:
        state, dataset, index = self._state, self._state.dataset, self.table.currentIndex()
        if dataset is None or not index.isValid():
            return
        problem = self.rows.problems[index.row()]

        def show(image: int | None) -> None:
            if image is None:
                state.notify("This problem names no image of the open dataset.")
            else:
                state.editing_requested.emit(EditRequest("Overview", image))

        self._lane.request(lambda _: image_of(problem, dataset), show)

    def _allow_check(self) -> None:
        self.check.setEnabled(self._state.ready)

    def _check(self) -> None:
        state, images = self._state, self._files.picture_folder
        if state.dataset is None:
            return
        source = state.dataset.source

        def work(progress: Progress) -> Sequence[Problem]:
            from ada_gui.workflows.check import check

            return check(source, images=images, progress=progress).problems

        def keep(problems: Sequence[Problem]) -> None:
            state.add_problems(problems)
            state.notify("Checked every picture")

        state.jobs.start("Checking the dataset", work, keep)

    def _copy(self) -> None:
        QApplication.clipboard().setText("\n".join(map(in_words, self.rows.problems)))
