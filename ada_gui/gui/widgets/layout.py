"""Short ways to arrange widgets with the window's spacing."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ada_gui.core.resources import resource
from ada_gui.gui.settings import remember_splitter
from ada_gui.gui.widgets.text import Label, literal, tooltip
from ada_gui.gui.widgets.wheel import ComboBox

GAP = 8
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or layout, one with its stretch, or None for empty space that stretches."""
BoxLayout = TypeVar("BoxLayout", bound=QBoxLayout)


def row(*items: Part, margin: int = 0, gap: int = GAP) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, margin, gap)


def column(*items: Part, margin: int = 0, gap: int = GAP) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, margin, gap)


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setHorizontalSpacing(12)
    layout.setVerticalSpacing(GAP)
    for name, field in rows:
        label = Label(name, "muted")
        label.setMinimumHeight(label.fontMetrics().height() + 12)  # Level with the text of a padded field.
        if isinstance(field, QWidget):
            label.setToolTip(field.toolTip())
            field.setAccessibleName(name)
        layout.addRow(label, field)
    return layout


def align_forms(*forms: QFormLayout) -> None:
    """Start the fields of several forms at the same place."""
    items = [
        one.itemAt(line, QFormLayout.ItemRole.LabelRole) for one in forms for line in range(one.rowCount())
    ]
    labels = [label for item in items if item and (label := item.widget())]
    widest = max(label.sizeHint().width() for label in labels)
    for label in labels:
        label.setMinimumWidth(widest)


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def card(*items: Part, title: str = "", margin: int = 12) -> QFrame:
    """A column on a raised, rounded sheet."""
    frame = QFrame()
    frame.setProperty("role", "card")
    frame.setLayout(column(*([Label(title, "section")] if title else []), *items, margin=margin))
    return frame


def splitter(name: str, *panes: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Panes with their first sizes in pixels, the largest taking up slack. The user's are kept by name."""
    split = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    split.setChildrenCollapsible(False)
    split.setHandleWidth(GAP)
    sizes = [size for _, size in panes]
    for index, (pane, size) in enumerate(panes):
        split.addWidget(pane)
        split.setStretchFactor(index, int(size == max(sizes)))
    split.setSizes(sizes)
    remember_splitter(split, name)
    return split


def button(
    text: str, run: Callable[[], object], role: Literal["", "primary", "link"] = "", *, tip: str = ""
) -> QPushButton:
    widget = QPushButton(literal(text))
    widget.setProperty("role", role)
    widget.setToolTip(tooltip(tip))
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: run())
    return widget


def icon_button(icon: str, tip: str, run: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setToolTip(tooltip(tip))
    widget.setAccessibleName(tip)
    widget.setIconSize(QSize(12, 12))
    widget.clicked.connect(lambda: run())
    set_icon(widget, icon)
    return widget


def set_icon(widget: QToolButton, icon: str) -> None:
    widget.setIcon(QIcon(str(resource(f"icons/{icon}.svg"))))


def choice(options: Iterable[tuple[str, Any]] = (), *, tip: str = "") -> QComboBox:
    """A drop-down of (text, value) that long texts do not widen. `currentData()` is the value."""
    box = ComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    box.setMaxVisibleItems(24)
    box.setToolTip(tooltip(tip))
    for text, value in options:
        box.addItem(text, value)
    return box


def _fill(layout: BoxLayout, items: Iterable[Part], margin: int, gap: int) -> BoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, stretch)
        else:
            layout.addLayout(part, stretch)
    return layout
