"""Figures by class, one line for each run. Choosing a cell asks for its pictures."""

import textwrap
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.gui.evaluate.figures import FigureGrid, RunFigures
from ada_gui.gui.theme import colors, faded, series
from ada_gui.gui.widgets.table import DataRole, Index
from ada_gui.gui.widgets.text import tooltip
from ada_gui.workflows.evaluate.scorecard import Term, percent

BAR = DataRole.UserRole
ALL, GAINS = -1, -2
NAME_WIDTH, LEAST_WIDTH = 132, 52
FEW_COLUMNS, HEADER_LETTERS = 8, 7


class Line(NamedTuple):
    label: int
    """A class, `ALL` or `GAINS`."""
    run: int


class FigureModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[FigureGrid] = []
        self.terms: dict[str, Term] = {}
        self.keys: list[str] = []
        self.lines: list[Line] = []
        self._shown: Sequence[RunFigures] = ()
        self._values: Matrix = np.zeros(0)
        self._fullest: Vector = np.zeros(0)
        self._sorted_by: tuple[str | None, bool] = (None, False)

    def fill(self, shown: Sequence[RunFigures], name: str) -> None:
        self.beginResetModel()
        self._shown, self.tables = shown, [figures.tables[name] for figures in shown]
        self.terms = max((table.terms for table in self.tables), key=len, default={})
        self.keys, self.lines = list(self.terms), []
        if shown:
            # (runs, classes + 2, keys), so that ALL and GAINS index it from the end.
            self._values = np.full((len(shown), len(self.tables[0].values) + 1, len(self.keys)), np.nan)
            for values, table in zip(self._values, self.tables, strict=True):
                own = [self.keys.index(key) for key in table.terms]
                values[:GAINS, own], values[ALL, own] = table.values[1:], table.values[0]
                values[GAINS, own] = table.gains or np.nan
            self._fullest = np.nan_to_num(self._values[:, :GAINS]).max(axis=(0, 1)).clip(1)
            self._arrange()
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.keys) + 1

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if self.tables:
            self.beginResetModel()
            self._sorted_by = (self.keys[column - 1] if column > 0 else None, order != order.AscendingOrder)
            self._arrange()
            self.endResetModel()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DataRole.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, meaning = (
            self.terms[self.keys[section - 1]]
            if section
            else Term("Class", "Each class, and its boxes to find")
        )
        if role == DataRole.DisplayRole:
            key, falling = self._sorted_by
            lines = self.header_lines(title)
            if section and key == self.keys[section - 1]:
                lines[0] = f"{'↓' if falling else '↑'}{lines[0]}"
            return "\n".join(lines)
        if role == DataRole.TextAlignmentRole:
            return _side(section) | Qt.AlignmentFlag.AlignBottom
        return tooltip(meaning) if role == DataRole.ToolTipRole else None

    def data(self, index: Index, role: int = DataRole.DisplayRole) -> Any:
        line = self.lines[index.row()]
        if role == DataRole.TextAlignmentRole:
            return _side(index.column()) | Qt.AlignmentFlag.AlignVCenter
        if index.column() == 0:
            return self._heading(line, role)
        values, column = self._values[:, line.label, index.column() - 1], index.column() - 1
        value, counts = values[line.run], self.tables[0].counts and line.label != GAINS
        if role == DataRole.DisplayRole:
            if np.isnan(value) or not self.tables[0].counts:
                return percent(value)
            return f"{value:,.0f}" if counts else f"+{percent(value)}"
        if role == BAR:
            return 0.0 if self.tables[0].counts and line.label < 0 else float(value / self._fullest[column])
        if role == DataRole.FontRole:
            if len(values) == 1:
                return _font(bold=line.label == ALL)
            clear = self.tables[0].clear.get(self.keys[column])
            return _font(bold=clear is not None and bool(clear[line.label - ALL] and value == values.max()))
        if role == DataRole.ForegroundRole and (np.isnan(value) or (counts and not value)):
            return QColor(colors().faint)
        return None

    def header_lines(self, title: str) -> list[str]:
        """Any threshold has the last line. A table of many columns wraps the rest, to fit a small screen."""
        name, at, threshold = title.partition(" @")
        if not at or len(self.keys) <= FEW_COLUMNS:
            return title.rsplit(" ", 1)
        return [*textwrap.wrap(name, HEADER_LETTERS, break_long_words=False), f"@{threshold}"]

    def wanted(self, label: int) -> int:
        wanted = self._shown[0].card.evaluation.matching.wanted
        return int(wanted.sum() if label < 0 else wanted[label])

    def _heading(self, line: Line, role: int) -> Any:
        evaluation = self._shown[line.run].card.evaluation
        if line.label == GAINS:
            name, tip = "AP if mended", "What mean AP would gain if this type of error alone were mended"
        else:
            name = "All classes" if line.label == ALL else evaluation.dataset.classes[line.label]
            tip = f"{name}: {self.wanted(line.label):,} to find"
        if role == DataRole.DisplayRole:
            return "" if line.run else name
        if role == DataRole.FontRole:
            return _font(bold=line.label == ALL)
        return tooltip(f"{tip}\n{evaluation.run.name}") if role == DataRole.ToolTipRole else None

    def _arrange(self) -> None:
        key, falling = self._sorted_by
        values = self._values[:, :GAINS]
        labels = np.flatnonzero(~np.isnan(values).all(axis=(0, 2)))
        if key in self.keys:
            column = np.fmax.reduce(values[:, labels, self.keys.index(key)])
            labels = labels[np.argsort(-column if falling else column, kind="stable")]
        elif falling:
            labels = labels[::-1]
        leading = [ALL, GAINS] if self.tables[0].gains else [ALL]
        self.lines = [
            Line(label, run) for label in [*leading, *labels.tolist()] for run in range(len(values))
        ]


def _side(column: int) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft


def _font(*, bold: bool) -> QFont:
    font = QFont()
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


class _BarDelegate(QStyledItemDelegate):
    """A thin bar under each figure, in its run's colour."""

    def __init__(self, model: FigureModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if index.column() == 0:
            self._paint_name(painter, QStyleOptionViewItem(option), index)
        else:
            super().paint(painter, option, index)
        cell, run, runs = QRectF(option.rect), self._model.lines[index.row()].run, len(self._model.tables)
        if (share := self._model.data(index, BAR) or 0) > 0:
            width = max((cell.width() - 14) * share, 1)
            bar = QRectF(cell.right() - 4 - width, cell.bottom() - 4, width, 2)
            painter.fillRect(bar, faded(series(run), 0.6))
        if run == runs - 1 and (runs > 1 or self._model.lines[index.row()].label < 0):
            painter.fillRect(QRectF(cell.left(), cell.bottom() - 1, cell.width(), 1), QColor(colors().border))

    def _paint_name(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line, cell = self._model.lines[index.row()], QRectF(option.rect)
        boxes = "" if line.label == GAINS else f"{self._model.wanted(line.label):,}"
        painter.save()
        painter.setPen(QColor(colors().muted))
        if len(self._model.tables) == 1:
            painter.drawText(cell, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, boxes)
        else:
            painter.fillRect(QRectF(cell.right() - 9, cell.center().y() - 4, 8, 8), QColor(series(line.run)))
            if line.run and boxes:
                painter.drawText(cell.adjusted(3, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, f"{boxes} to find")
            boxes = "00"
        painter.restore()
        option.rect = option.rect.adjusted(0, 0, -option.fontMetrics.horizontalAdvance(boxes), 0)
        super().paint(painter, option, index)


class FigureTable(QTableView):
    asked = Signal(object, int)
    """A `Finder`, and its run."""
    class_chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.figures = name, FigureModel()
        self._current: tuple[Line, str] | None = None
        self._widths: list[int] = []
        self.setModel(self.figures)
        self.setItemDelegate(_BarDelegate(self.figures))
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setProperty("role", "bare")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)
        self.figures.modelReset.connect(self._restore)
        self.pressed.connect(self._choose)

    def show_runs(self, shown: Sequence[RunFigures]) -> None:
        self.figures.fill(shown, self.name)
        titles = (self.figures.header_lines(term.title) for term in self.figures.terms.values())
        self._widths = [
            max(LEAST_WIDTH, max(map(self.fontMetrics().horizontalAdvance, each)) + 16) for each in titles
        ]
        self._fit()

    def cell(self, key: str, label: int = ALL, run: int = 0) -> QModelIndex:
        return self.figures.index(
            self.figures.lines.index(Line(label, run)), self.figures.keys.index(key) + 1
        )

    def mark(self, key: str | None) -> None:
        """Highlight a figure of all classes, or nothing, without asking for pictures."""
        self._current = None if key is None else (Line(ALL, 0), key)
        self._restore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        super().keyPressEvent(event)
        if self.currentIndex() != before or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self._choose(self.currentIndex())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Share the width among the columns that fit whole, since half of a number reads as another."""
        room = self.viewport().width() - NAME_WIDTH
        fitting = max(sum(edge <= room for edge in accumulate(self._widths)), 1)
        spare = max(room - sum(self._widths[:fitting]), 0)
        self.setColumnWidth(0, NAME_WIDTH)
        for column, width in enumerate(self._widths, 1):
            self.setColumnWidth(column, width + spare // fitting)

    def _restore(self) -> None:
        self.clearSelection()
        if self._current and self._current[0] in self.figures.lines and self._current[1] in self.figures.keys:
            line, key = self._current
            self.setAutoScroll(False)
            self.setCurrentIndex(self.cell(key, *line))
            self.setAutoScroll(True)

    def _choose(self, index: QModelIndex) -> None:
        if not index.isValid():
            return
        line = self.figures.lines[index.row()]
        table, key = self.figures.tables[line.run], self.figures.keys[max(index.column(), 1) - 1]
        if key in table.terms:
            label = line.label if line.label >= 0 else None
            self.asked.emit(table.finder(key, label), line.run)
            self.class_chosen.emit(label)
            self._current = (line, key)
            self._restore()
