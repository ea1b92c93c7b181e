"""Choose a class by typing a few of its letters."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QWidget

from ada_gui.gui.widgets.layout import column


class ClassPicker(QFrame):
    """A sheet inside the window. One of its own would get the focus late, and a quick "d" would delete."""

    picked = Signal(str)

    def __init__(self, parent: QWidget, classes: Iterable[str], first: str | None) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "card")
        self._classes = sorted(classes, key=lambda name: (name != first, name.casefold()))
        self._offered: list[str] = []
        self.search, self.choices = QLineEdit(placeholderText="Type a class, then Enter"), QListWidget()
        self.choices.setSpacing(2)
        for part in (self, self.choices):
            part.setFocusProxy(self.search)
        self.setLayout(column(self.search, self.choices, margin=8))
        self.resize(280, 320)
        self.search.textChanged.connect(self._offer)
        self.choices.itemClicked.connect(self._pick)
        self._offer("")

    def show_above(self, widget: QWidget) -> None:
        self.move(widget.mapTo(self.parentWidget() or widget, QPoint(0, -self.height() - 4)))
        self.show()
        self.search.setFocus()
        self.search.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.close()
        return False

    def _leave(self) -> None:
        """The page takes the focus back, which closes the sheet."""
        (self.parentWidget() or self).setFocus()
        self.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._pick()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._offered:
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self.choices.setCurrentRow((self.choices.currentRow() + step) % len(self._offered))
        elif event.key() == Qt.Key.Key_Escape:
            self._leave()
        else:
            super().keyPressEvent(event)

    def _offer(self, text: str) -> None:
        typed, folded = text.strip(), text.strip().casefold()
        matches = [name for name in self._classes if folded in name.casefold()]
        matches.sort(
            key=lambda name: (
                name != typed,
                name.casefold() != folded,
                not name.casefold().startswith(folded),
            )
        )
        new = [typed] if typed and typed not in matches else []
        self._offered = matches + new
        self.choices.clear()
        self.choices.addItems(matches + [f"New class “{name}”" for name in new])
        self.choices.setCurrentRow(0)

    def _pick(self) -> None:
        if self._offered:
            name = self._offered[self.choices.currentRow()]
            self._leave()
            self.picked.emit(name)
