"""A plain table that asks for the cells on screen only."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QIcon, QPixmap, QResizeEvent
from PySide6.QtWidgets import QTableView

from ada_gui.gui.theme import colors
from ada_gui.gui.widgets.text import tooltip

Index = QModelIndex | QPersistentModelIndex
DataRole = Qt.ItemDataRole
LEAST_NAME_WIDTH = 90
SWATCH = QSize(10, 10)


class Cell(NamedTuple):
    text: str
    swatch: str = ""
    """A colour to show before the text."""
    tone: str = "text"
    """A field of the theme's `Colors`."""
    tip: str = ""
    ticked: bool | None = None


class _CellModel(QAbstractTableModel):
    ticked = Signal(int, bool)
    rows: int = 0
    titles: Sequence[str] = ()
    cell_at: Callable[[int, int], Cell]

    def rowCount(self, parent: Index | None = None) -> int:
        return self.rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        answers: dict[int, Any] = {
            DataRole.DisplayRole: self.titles[section],
            DataRole.TextAlignmentRole: _side(section),
        }
        return answers.get(role)

    def data(self, index: Index, role: int = DataRole.DisplayRole) -> Any:
        answer = _ANSWERS.get(role)
        return answer and answer(self.cell_at(index.row(), index.column()), index.column())

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        self.ticked.emit(index.row(), Qt.CheckState(value) == Qt.CheckState.Checked)
        return True

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS


@cache
def _swatch(color: str) -> QIcon:
    """Given a bare colour, Qt would tint it in a selected row."""
    pixmap = QPixmap(SWATCH * 3)
    pixmap.fill(color)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def _side(column: int) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignVCenter | (
        Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    )


_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable
_TICKS = {None: None, True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}
_ANSWERS: dict[int, Callable[[Cell, int], Any]] = {
    DataRole.DisplayRole: lambda cell, _: cell.text,
    DataRole.DecorationRole: lambda cell, _: _swatch(cell.swatch) if cell.swatch else None,
    DataRole.ForegroundRole: lambda cell, _: QColor(getattr(colors(), cell.tone)),
    DataRole.ToolTipRole: lambda cell, _: tooltip(cell.tip or cell.text),
    DataRole.CheckStateRole: lambda cell, _: _TICKS[cell.ticked],
    DataRole.TextAlignmentRole: lambda _, column: _side(column),
}


class PlainTable(QTableView):
    """Names in the first column, which takes up the slack, and figures to their right."""

    picked = Signal(list)
    """The selected rows, after a change by the user."""

    def __init__(self, name: str, cell_at: Callable[[int, int], Cell], *, headed: bool = False) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.cells, self._selecting = _CellModel(self), False
        self.cells.cell_at = cell_at
        self.setModel(self.cells)
        self.setAccessibleName(name)
        self.setProperty("role", "bare")
        self.setIconSize(SWATCH)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setVisible(headed)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionsClickable(False)

    def set_rows(self, rows: int, titles: Sequence[str], widest: Sequence[str]) -> None:
        """`widest` has a text as wide as any, for each column after the first."""
        if (rows, titles) != (self.cells.rows, self.cells.titles):
            scrolled = self.verticalScrollBar().value()
            self.cells.beginResetModel()
            self.cells.rows, self.cells.titles = rows, titles
            self.cells.endResetModel()
            self.updateGeometries()
            self.verticalScrollBar().setValue(scrolled)
        for column, text in enumerate(widest, 1):
            self.setColumnWidth(column, self.fontMetrics().horizontalAdvance(text) + 18)
        self._fit()
        self.viewport().update()

    def fit_height(self, most_rows: int) -> None:
        self.setFixedHeight(min(self.cells.rows, most_rows) * self.verticalHeader().defaultSectionSize())

    def set_selected(self, rows: Sequence[int]) -> None:
        """`rows` are in rising order."""
        chosen, model = QItemSelection(), self.selectionModel()
        for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            places = [row for _, row in run]
            chosen.select(
                self.cells.index(places[0], 0), self.cells.index(places[-1], len(self.cells.titles) - 1)
            )
        self._selecting = True
        if len(rows) == 1:
            model.setCurrentIndex(self.cells.index(rows[0], 0), QItemSelectionModel.SelectionFlag.NoUpdate)
        model.select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._selecting = False

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._selecting:
            spans = self.selectionModel().selection().toList()
            self.picked.emit([row for span in spans for row in range(span.top(), span.bottom() + 1)])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        figures = sum(self.columnWidth(column) for column in range(1, len(self.cells.titles)))
        self.setColumnWidth(0, max(self.viewport().width() - figures, LEAST_NAME_WIDTH))
