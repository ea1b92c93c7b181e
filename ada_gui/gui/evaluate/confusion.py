"""The confusion matrix. Choosing a cell asks for its pictures."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from ada_gui.gui.evaluate.figures import RunFigures
from ada_gui.gui.theme import colors, faded, series
from ada_gui.gui.widgets.layout import choice, column, row
from ada_gui.gui.widgets.table import DataRole, Index
from ada_gui.gui.widgets.text import ElidedLabel, tooltip
from ada_gui.workflows.evaluate.cases import confusion_cases, confusion_title

NAME_ROOM = 88
LEAST_CELL, SCROLLED_CELL, LARGEST_CELL = 13, 24, 56
LISTED_PAIRS = 30


class _Counts(QAbstractTableModel):
    def __init__(self, figures: RunFigures, labels: list[int]) -> None:
        super().__init__()
        self.classes, self.labels = figures.card.evaluation.dataset.classes, labels
        self.counts = figures.confusion[np.ix_(labels, labels)]
        self._totals = self.counts.sum(axis=1).clip(1)

    def share(self, cell: tuple[int, int]) -> float:
        return float(self.counts[cell] / self._totals[cell[0]])

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.labels)

    columnCount = rowCount

    def name(self, section: int, orientation: Qt.Orientation) -> str:
        rest = "not found" if orientation == Qt.Orientation.Horizontal else "nothing"
        return (*self.classes, rest)[self.labels[section]]

    def data(self, index: Index, role: int = DataRole.DisplayRole) -> Any:
        cell = index.row(), index.column()
        title = confusion_title(self.classes, self.labels[cell[0]], self.labels[cell[1]])
        words = f"{title}: {self.counts[cell]:,} ({self.share(cell):.0%} of the row)"
        return {DataRole.ToolTipRole: tooltip(words), DataRole.AccessibleTextRole: words}.get(DataRole(role))


class _Names(QHeaderView):
    """Class names, turned upright above the columns."""

    def __init__(self, orientation: Qt.Orientation, counts: _Counts) -> None:
        super().__init__(orientation)
        self._counts = counts
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(LEAST_CELL)

    def sectionSizeFromContents(self, section: int) -> QSize:
        return QSize(NAME_ROOM, NAME_ROOM)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        font = self.font()
        font.setPixelSize(min(self.fontInfo().pixelSize(), self.defaultSectionSize() - 2))
        painter.setFont(font)
        painter.setPen(QColor(colors().muted if section == self.count() - 1 else colors().text))
        name = self._counts.name(section, self.orientation())
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, NAME_ROOM - 8)
        middle = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        if self.orientation() == Qt.Orientation.Vertical:
            painter.drawText(rect.adjusted(0, 0, -6, 0), middle | Qt.AlignmentFlag.AlignRight, name)
            return
        painter.translate(rect.bottomLeft())
        painter.rotate(-90)
        painter.drawText(QRect(6, 0, rect.height(), rect.width()), middle, name)


class _Heat(QStyledItemDelegate):
    def __init__(self, view: "ConfusionTable") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, cell, frame = self._view, (index.row(), index.column()), option.rect.adjusted(0, 0, -1, -1)
        count, theme = view.counts.counts[cell], colors()
        painter.save()
        # The square root lets a rare confusion show beside a full diagonal.
        strength = 0.1 + 0.8 * np.sqrt(view.counts.share(cell))
        painter.fillRect(frame, faded(series(view.run), strength) if count else faded(theme.raised, 0.5))
        text = f"{count / 1000:.0f}k" if count > 999 and frame.width() < 40 else str(count or "")
        font = view.font()
        font.setPixelSize(int(min(view.fontInfo().pixelSize(), 1.55 * frame.width() / max(len(text), 2.2))))
        painter.setFont(font)
        painter.setPen(QColor("#10141a" if strength > 0.7 else theme.text))
        painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, text)
        if view.selectionModel().isSelected(index):
            painter.setPen(QColor(theme.text))
            painter.drawRect(frame.adjusted(0, 0, -1, -1))
        painter.restore()


class ConfusionTable(QTableView):
    asked = Signal(object, int)

    def __init__(self, figures: RunFigures, run: int, labels: list[int]) -> None:
        super().__init__()
        self.run, self.counts = run, _Counts(figures, labels)
        self.setHorizontalHeader(_Names(Qt.Orientation.Horizontal, self.counts))
        self.setVerticalHeader(_Names(Qt.Orientation.Vertical, self.counts))
        self.setModel(self.counts)
        self.setItemDelegate(_Heat(self))
        self.setAccessibleName("Confusion matrix")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setProperty("role", "bare")
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.pressed.connect(self.choose)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        super().keyPressEvent(event)
        if self.currentIndex() != before or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self.choose(self.currentIndex())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        width, height = ((side - NAME_ROOM - 4) // self.counts.rowCount() for side in self.size().toTuple())
        if min(width, height) < LEAST_CELL:
            width = height = SCROLLED_CELL
        height = int(np.clip(min(height, width * 1.4), LEAST_CELL, LARGEST_CELL))
        self.verticalHeader().setDefaultSectionSize(height)
        self.horizontalHeader().setDefaultSectionSize(int(np.clip(width, LEAST_CELL, 1.8 * height)))

    def choose(self, index: QModelIndex) -> None:
        if index.isValid():
            row, column = self.counts.labels[index.row()], self.counts.labels[index.column()]
            self.asked.emit(lambda cards, run: confusion_cases(cards[run], row, column), self.run)


class Confusion(QWidget):
    asked = Signal(object, int)

    def __init__(self) -> None:
        super().__init__()
        self.matrices: list[ConfusionTable] = []
        self.commonest = choice(tip="Go to one of the pairs of classes that are confused most often")
        self.commonest.setMinimumWidth(240)
        self.commonest.activated.connect(self._go_to_pair)
        self._row = row()
        hint = ElidedLabel("Rows are annotated, columns detected. Shaded by share of the row.", "muted")
        self.setLayout(column(row(self.commonest, (hint, 1)), (self._row, 1), gap=0))
        self.setContentsMargins(0, 8, 0, 0)

    def show_runs(self, shown: Sequence[RunFigures]) -> None:
        for old in self.matrices:
            old.hide()
            old.deleteLater()
        self.matrices = []
        self.commonest.clear()
        if not shown:
            return
        used = np.any([figures.confusion.any(axis=axis) for figures in shown for axis in (0, 1)], axis=0)
        labels = [*np.flatnonzero(used[:-1]).tolist(), len(used) - 1]
        for run, figures in enumerate(shown):
            matrix = ConfusionTable(figures, run, labels)
            matrix.asked.connect(self.asked)
            self.matrices.append(matrix)
            self._row.addWidget(matrix)
        self._list_pairs(shown[0].card.evaluation.dataset.classes, labels)

    def _list_pairs(self, classes: tuple[str, ...], labels: list[int]) -> None:
        most = reduce(np.maximum, (matrix.counts.counts[:-1, :-1] for matrix in self.matrices))
        cells = np.argwhere(most)
        cells = cells[cells[:, 0] != cells[:, 1]]
        self.commonest.addItem("Most confused…" if len(cells) else "No class is taken for another")
        self.commonest.setEnabled(bool(len(cells)))
        for cell in cells[np.argsort(-most[*cells.T], kind="stable")[:LISTED_PAIRS]].tolist():
            counts = " and ".join(f"{matrix.counts.counts[*cell]:,}" for matrix in self.matrices)
            self.commonest.addItem(
                f"{confusion_title(classes, labels[cell[0]], labels[cell[1]])} ({counts})", cell
            )

    def _go_to_pair(self) -> None:
        if cell := self.commonest.currentData():
            for matrix in self.matrices:
                matrix.setCurrentIndex(matrix.counts.index(*cell))
            worse = max(self.matrices, key=lambda matrix: matrix.counts.counts[*cell])
            worse.choose(worse.currentIndex())
