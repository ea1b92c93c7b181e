"""Fields for forms."""

import os

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from ada_gui.core.dataset import Dataset
from ada_gui.gui import dialogs
from ada_gui.gui.widgets.layout import button, column, row
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.gui.widgets.wheel import DoubleSpinBox, SpinBox


def whole_number(value: int, low: int, high: int, tip: str, step: int = 1) -> QSpinBox:
    field = SpinBox()
    field.setRange(low, high)
    field.setSingleStep(step)
    field.setToolTip(tooltip(tip))
    field.setKeyboardTracking(False)
    field.setValue(value)
    return field


def decimal(value: float, low: float, high: float, tip: str, step: float, digits: int = 2) -> QDoubleSpinBox:
    field = DoubleSpinBox()
    field.setDecimals(digits)
    field.setSingleStep(step)
    field.setToolTip(tooltip(tip))
    field.setRange(low, high)
    field.setValue(value)
    return field


def check_box(text: str, checked: bool = False, tip: str = "") -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    box.setToolTip(tooltip(tip))
    return box


class FileField(QWidget):
    """An optional file. `otherwise` says what is used without one."""

    changed = Signal()

    def __init__(self, otherwise: str, filters: str) -> None:
        super().__init__()
        self._filters = filters
        self.line = QLineEdit(placeholderText=otherwise, clearButtonEnabled=True)
        self.browse = button("Choose…", self._choose)
        self.setLayout(row((self.line, 1), self.browse, gap=4))
        self.line.textChanged.connect(self.changed)

    @property
    def path(self) -> str | None:
        text = self.line.text().strip()
        return os.path.abspath(os.path.expanduser(text)) if text else None

    def set_path(self, path: object) -> None:
        self.line.setText("" if path is None else str(path))

    def _choose(self) -> None:
        if path := dialogs.choose_file(self, "Choose a File", self._filters):
            self.set_path(path)


class ClassChecklist(QWidget):
    """Classes to tick, each with its number of boxes."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setAccessibleName("Classes")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.total = Label("", "muted")
        self.all, self.none = (
            button("All", lambda: self.tick(True), "link"),
            button("None", lambda: self.tick(False), "link"),
        )
        heading = row(Label("Classes", "section"), self.total, None, self.all, self.none)
        self.setLayout(column(heading, (self.list, 1), gap=4))
        self.list.itemChanged.connect(self._count)

    def list_classes(self, dataset: Dataset) -> None:
        """Those that have boxes to learn from. One that was not ticked stays so."""
        unticked = {item.data(Qt.ItemDataRole.UserRole) for item in self._items()} - set(self.chosen())
        boxes = np.bincount(dataset.annotations.label[dataset.targets], minlength=len(dataset.classes))
        self.list.clear()
        for name, number in zip(dataset.classes, boxes.tolist(), strict=True):
            if number:
                item = QListWidgetItem(f"{name}  ({number:,})")
                item.setData(Qt.ItemDataRole.UserRole, name)
                item.setCheckState(Qt.CheckState.Unchecked if name in unticked else Qt.CheckState.Checked)
                self.list.addItem(item)
        self._count()

    def tick(self, ticked: bool) -> None:
        self.list.blockSignals(True)
        for item in self._items():
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        self.list.blockSignals(False)
        self._count()

    def chosen(self) -> tuple[str, ...]:
        ticked = (item for item in self._items() if item.checkState() == Qt.CheckState.Checked)
        return tuple(item.data(Qt.ItemDataRole.UserRole) for item in ticked)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(place) for place in range(self.list.count())]

    def _count(self) -> None:
        self.total.setText(f"{len(self.chosen()):,} of {self.list.count():,}")
        self.changed.emit()
