"""pyqtgraph plots in the window's theme."""

import html
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ada_gui.gui.theme import colors
from ada_gui.gui.widgets.layout import column

AFTER_FIRST_PAINT_MS = 15


class Plot(pg.PlotWidget):
    """A quiet plot that keeps to its data and follows the theme. Colour its curves with `theme.series`."""

    def __init__(self, x_label: str = "", y_label: str = "", *, legend: bool = False) -> None:
        super().__init__(enableMenu=False)
        self._axis_labels = {"bottom": x_label, "left": y_label}
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.showGrid(x=False, y=True, alpha=0.35)
        if legend:
            self.addLegend(offset=(-8, 4))
        self.restyle()

    def curve(
        self, x: Any = (), y: Any = (), *, color: str, name: str = "", dashed: bool = False, **options: Any
    ) -> pg.PlotDataItem:
        """Add a line. The name is plain text; other options go to `PlotDataItem`."""
        pen = pg.mkPen(color, width=2, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        return self.plot(list(x), list(y), pen=pen, name=html.escape(name) or None, antialias=True, **options)

    def restyle(self) -> None:
        """Called when the theme changes. Extend it to recolour items of your own."""
        self._theme = theme = colors()
        self.setBackground(theme.panel)
        for side, text in self._axis_labels.items():
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme.border)
            axis.setTickPen(theme.faint)
            axis.setTextPen(theme.muted)
            axis.setStyle(maxTickLevel=0 if side == "left" else 1)
            # Without the empty ranges, a second call turns 0.2 into 200 even though prefixes are off.
            axis.setLabel(html.escape(text) or None, color=theme.muted, siPrefixEnableRanges=())
        if (legend := self.plotItem.legend) is not None:
            legend.setLabelTextColor(theme.text)
            for _, label in legend.items:
                label.setText(label.text)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # Every new parent sends this event too, as does pyqtgraph's constructor, and restyling is slow.
        if event.type() == QEvent.Type.StyleChange and vars(self).get("_theme", colors()) != colors():
            self.restyle()


AnyPlot = TypeVar("AnyPlot", bound=Plot)


class LazyPlot(QWidget, Generic[AnyPlot]):
    """The place of a `Plot`, which is slow to build and so waits until the page around it has been shown."""

    def __init__(self, build: Callable[[], AnyPlot], draw: Callable[[AnyPlot], object]) -> None:
        super().__init__()
        self.built: AnyPlot | None = None
        self._build, self._draw = build, draw
        self._place = column()
        self.setLayout(self._place)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def plot(self) -> AnyPlot:
        if self.built is None:
            self.built = self._build()
            self._draw(self.built)
            self._place.addWidget(self.built)
        return self.built

    def redraw(self) -> None:
        if self.built is not None:
            self._draw(self.built)

    def showEvent(self, event: QShowEvent) -> None:
        if self.built is None:
            QTimer.singleShot(AFTER_FIRST_PAINT_MS, self, lambda: self.plot)
