"""A finished table: its figures, its paired differences as a plot, and how it was made."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTableWidget, QTableWidgetItem, QWidget

from ada_gui.gui import theme
from ada_gui.gui.widgets.layout import card, column, panel
from ada_gui.gui.widgets.plots import Plot
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.experiment.table import Block, Grid, Table, class_grid, summary_grid, verdict

TIPS = {
    "Minus ADA": "This method minus ADA on the same images. If the interval holds 0, the two are level.",
    "L2": "The penalty on θ that did best on the validation images",
    "Decoder": "The way of picking one box that did best on the validation images",
    "Paper's decoder": "The same measure, with the box picked as the paper does for this method",
}
LINE_HEIGHT = 26
CELL_GAP = 12


class GridView(QTableWidget):
    """As tall as its rows, so that the page scrolls rather than each table."""

    def __init__(self, grid: Grid, name: str, tips: dict[str, str]) -> None:
        header, *body = grid
        super().__init__(len(body), len(header))
        self.setAccessibleName(name)
        self.setProperty("role", "bare")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(LINE_HEIGHT)
        for place, cells in enumerate(zip(*grid, strict=True)):
            title, *items = (QTableWidgetItem(text) for text in cells)
            title.setText(cells[0].replace(" (other data", "\n(other data") if tips else cells[0])
            title.setToolTip(tooltip(tips.get(cells[0], "")))
            side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
            for item in (title, *items):
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
            self.setHorizontalHeaderItem(place, title)
            for line, item in enumerate(items):
                self.setItem(line, place, item)
        heading = self.horizontalHeader()
        heading.setHighlightSections(False)
        self.ensurePolished()
        self.resizeColumnsToContents()
        for place in range(len(header)):
            self.setColumnWidth(place, max(self.columnWidth(place), self.sizeHintForColumn(place) + CELL_GAP))
        bar = self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(heading.sizeHint().height() + len(body) * self.rowHeight(0) + bar + 4)


def gap_plot(block: Block) -> Plot:
    """Each baseline's difference from ADA, with its interval."""
    plot = Plot("Points above ADA, with the paired 95% interval")
    gaps = [(row.name, gap) for row in block.rows if (gap := row.tuned.versus_ada)]
    for line, (_, gap) in enumerate(gaps):
        plot.curve(gap.interval, (line, line), color=theme.series(0))
        plot.curve(
            [gap.value],
            [line],
            color=theme.series(0),
            symbol="o",
            symbolBrush=theme.series(0),
            symbolPen=None,
        )
    plot.addItem(pg.InfiniteLine(0, pen=pg.mkPen(theme.ADVERSARY, width=2)))
    plot.getAxis("left").setTicks([[(line, name) for line, (name, _) in enumerate(gaps)]])
    plot.getAxis("left").setWidth(96)
    plot.invertY()
    reach = max(1.0, *(abs(end) for _, gap in gaps for end in gap.interval))
    plot.setRange(xRange=(-reach, reach), yRange=(-0.6, len(gaps) - 0.4))
    plot.setFixedHeight(52 + LINE_HEIGHT * len(gaps))
    return plot


def _block_card(table: Table, block: Block) -> QWidget:
    return card(
        Label(verdict(block), wrap=True),
        GridView(summary_grid(table, block), "TableView", TIPS),
        gap_plot(block),
        GridView(class_grid(table, block), "TableView by class", {}),
        title=block.title,
    )


class TableView(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)

    def show_table(self, table: Table) -> None:
        notes = card(Label("\n".join(table.notes), "muted", wrap=True), title="How it was measured")
        self.setWidget(
            page := panel(column(*(_block_card(table, block) for block in table.blocks), notes, None))
        )
        page.setAutoFillBackground(False)
