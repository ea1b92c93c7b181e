"""Keeping a page up with the working labels, at no cost while it is hidden."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.gui.state import State


class FollowLabels(QObject):
    """Calls `update` with the labels when they change while the widget shows, or else when it next does."""

    def __init__(self, state: State, widget: QWidget, update: Callable[[Dataset], object]) -> None:
        super().__init__(widget)
        self._state, self._widget, self._update, self._behind = state, widget, update, False
        state.labels_changed.connect(self._change)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and self._behind:
            self._catch_up()
        return False

    def _change(self) -> None:
        self._behind = True
        if self._widget.isVisible():
            self._catch_up()

    def _catch_up(self) -> None:
        self._behind = False
        if self._state.dataset is not None:
            self._update(self._state.dataset)
