"""Boxes by class and split. A cell leads to its pictures."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ada_gui.core.arrays import Indices
from ada_gui.gui.widgets.layout import column
from ada_gui.gui.widgets.table import Cell, PlainTable
from ada_gui.workflows.contents import Contents, PictureFilter

TOTALS = ("Images", "Boxes")
"""The rows above the classes'."""


class Counts(QWidget):
    asked = Signal(object)
    """A `PictureFilter`."""

    def __init__(self) -> None:
        super().__init__()
        self.contents: Contents | None = None
        self._colors: Mapping[str, str] = {}
        self._labels: Indices = np.arange(0)
        """The classes, commonest first."""
        self.table = PlainTable("Boxes by class and split", self._cell, headed=True)
        self.table.setSelectionBehavior(PlainTable.SelectionBehavior.SelectItems)
        self.table.setSelectionMode(PlainTable.SelectionMode.SingleSelection)
        self.table.picked.connect(self._ask)
        self.setLayout(column(self.table))

    def show_contents(self, contents: Contents | None, colors: Mapping[str, str]) -> None:
        self.contents, self._colors = contents, colors
        if contents is None:
            self.table.set_rows(0, (), ())
            return
        self._labels = np.argsort(-contents.boxes[:, 0], kind="stable")
        titles, largest = ("All", *contents.splits), np.maximum(contents.pictures, contents.boxes.sum(axis=0))
        widest = [
            max(title[:12], f"{most:,}", key=self.fontMetrics().horizontalAdvance)
            for title, most in zip(titles, largest, strict=True)
        ]
        self.table.set_rows(len(TOTALS) + len(self._labels), ("", *titles), widest)

    def _cell(self, place: int, column: int) -> Cell:
        contents = self.contents
        assert contents is not None
        if place < len(TOTALS):
            figures = (contents.pictures, contents.boxes.sum(axis=0))[place]
            return Cell(f"{figures[column - 1]:,}" if column else TOTALS[place], tone="muted")
        label = int(self._labels[place - len(TOTALS)])
        if not column:
            return Cell(contents.classes[label], self._colors.get(contents.classes[label], ""))
        boxes = contents.boxes[label, column - 1]
        if boxes:
            return Cell(f"{boxes:,}", tip="Click to see these pictures")
        return Cell("0", tone="warning", tip=f"No box of {contents.classes[label]} here")

    def _ask(self, rows: list[int]) -> None:
        if rows and self.contents is not None:
            place, split = rows[0] - len(TOTALS), self.table.selectedIndexes()[0].column() - 2
            holding = self.contents.classes[self._labels[place]] if place >= 0 else None
            self.asked.emit(
                PictureFilter(holding=holding, split=self.contents.splits[split] if split >= 0 else None)
            )
