"""Choose a class by typing a few of its letters."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QWidget

from ada_gui.gui.widgets.layout import GAP, column


class ClassPicker(QFrame):
    """A sheet inside the window. One of its own would get the focus late, and a quick "d" would delete."""

    picked = Signal(str)
    closed = Signal()

    def __init__(self, parent: QWidget, classes: Iterable[str], *first: str | None) -> None:
        """The classes named `first` lead the list."""
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "card")
        self._classes = sorted(classes, key=lambda name: ([*first, name].index(name), name.casefold()))
        self._offered: list[str] = []
        prompt = "Type a class, then Enter" if self._classes else "Name a class, then Enter"
        self.search, self.choices = QLineEdit(placeholderText=prompt), QListWidget()
        self.choices.setSpacing(2)
        for part in (self, self.choices):
            part.setFocusProxy(self.search)
        self.setLayout(column(self.search, self.choices, margin=8))
        self.resize(240, min(110 + 28 * len(self._classes), 300))
        self.search.textChanged.connect(self._offer)
        self.choices.itemClicked.connect(self._pick)
        self._offer("")

    def show_beside(self, widget: QWidget, part: QRect | None = None) -> None:
        """Next to a widget, or to a part of it, and inside the page."""
        page, part = self.parentWidget() or widget, part or widget.rect()
        part = part.translated(widget.mapTo(page, QPoint()))
        room = (
            QRect(widget.mapTo(page, QPoint()), widget.size())
            if widget.height() > self.height()
            else page.rect()
        )
        left = (
            part.right() + GAP
            if part.right() + GAP + self.width() <= room.right()
            else part.left() - GAP - self.width()
        )
        self.move(
            max(min(left, room.right() - self.width() - GAP), room.left()),
            max(min(part.top(), room.bottom() - self.height() - GAP), room.top() + GAP),
        )
        self.show()
        self.search.setFocus()
        self.search.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.close()
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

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
