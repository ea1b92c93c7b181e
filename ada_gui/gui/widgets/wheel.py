"""Fields that leave the mouse wheel to the form around them, until they are given the focus."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSpinBox, QWidget

CLICK_OR_TAB = Qt.FocusPolicy.StrongFocus
"""Under these fields' usual policy, the wheel itself gives them the focus."""


class ComboBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(CLICK_OR_TAB)

    def setEditable(self, editable: bool) -> None:
        super().setEditable(editable)
        self.setFocusPolicy(CLICK_OR_TAB)

    def wheelEvent(self, event: QWheelEvent) -> None:
        _turn_if_focused(self, event, super().wheelEvent)


class SpinBox(QSpinBox):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(CLICK_OR_TAB)

    def wheelEvent(self, event: QWheelEvent) -> None:
        _turn_if_focused(self, event, super().wheelEvent)


class DoubleSpinBox(QDoubleSpinBox):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(CLICK_OR_TAB)

    def wheelEvent(self, event: QWheelEvent) -> None:
        _turn_if_focused(self, event, super().wheelEvent)


def _turn_if_focused(field: QWidget, event: QWheelEvent, turn: Callable[[QWheelEvent], None]) -> None:
    if field.hasFocus():
        turn(event)
    else:
        event.ignore()
