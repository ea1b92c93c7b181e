"""The Problems panel: everything that was skipped or repaired, in reading the dataset or in a job since."""

import os
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QApplication, QTableView, QWidget

from ada_gui.core.dataset import Problem
from ada_gui.core.progress import Progress
from ada_gui.gui.shell.files import Files
from ada_gui.gui.state import State
from ada_gui.gui.widgets.layout import button
from ada_gui.gui.widgets.sheet import Sheet
from ada_gui.gui.widgets.text import Label, count, tooltip

Index = QModelIndex | QPersistentModelIndex


class ProblemTable(QAbstractTableModel):
    problems: Sequence[Problem] = ()
    folder = ""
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
            return text.replace(self.folder, "")
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else None


class ProblemsPanel(Sheet):
    def __init__(self, state: State, parent: QWidget, files: Files) -> None:
        words, table = Label(wrap=True), QTableView(showGrid=False)
        check = button(
            "Check Every Picture",
            lambda: self._check(),
            tip="Open each picture's file, to find the damaged ones",
        )
        extras = [
            check,
            button("Locate Picture Folder…", files.locate_pictures),
            button("Copy", lambda: self._copy()),
        ]
        super().__init__(parent, "Problems", words, (table, 1), extras=extras, size=(900, 480))
        self._state, self._files, self.words, self.check = state, files, words, check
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
        state.problems_changed.connect(self._refresh)
        state.jobs.changed.connect(self._allow_check)
        self._refresh()

    def _refresh(self) -> None:
        dataset, problems = self._state.dataset, self._state.problems
        self.rows.beginResetModel()
        self.rows.problems = problems
        if dataset is not None:
            self.rows.folder = (
                f"{dataset.source if dataset.source.is_dir() else dataset.source.parent}{os.sep}"
            )
        self.rows.endResetModel()
        found = f"Found {count(len(problems), 'problem')}. Your files were not changed."
        self.words.setText(found if problems else "No problems were found.")
        self._allow_check()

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
        lines = (": ".join(filter(None, (problem.file, problem.message))) for problem in self.rows.problems)
        QApplication.clipboard().setText("\n".join(lines))
