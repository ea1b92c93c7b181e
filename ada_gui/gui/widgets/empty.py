"""What a pane shows when it has nothing yet: why, and what to do next."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from ada_gui.gui.widgets.layout import button, column, panel, row
from ada_gui.gui.widgets.text import Label

Offer = tuple[str, Callable[[], object]]
"""A button's text, and what it does."""


class EmptyState(QWidget):
    def __init__(self, title: str = "", text: str = "", *offers: Offer) -> None:
        super().__init__()
        self.title = Label("", "heading", wrap=True)
        self.text = Label("", "muted", wrap=True)
        self.buttons: list[QPushButton] = []
        self._button_row = row(None, None)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = panel(column(None, self.title, self.text, self._button_row, None, gap=12))
        middle.setMaximumWidth(480)
        self.setLayout(row(None, (middle, 100), None, margin=16))
        self.say(title, text, *offers)

    def say(self, title: str, text: str = "", *offers: Offer) -> None:
        """Replace the words and the buttons. The first offer is the prominent one."""
        self.title.setText(title)
        self.text.setText(text)
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = [
            button(name, run, "" if index else "primary") for index, (name, run) in enumerate(offers)
        ]
        for new in self.buttons:
            self._button_row.insertWidget(self._button_row.count() - 1, new)


class Banner(QFrame):
    """A line of caution above a pane, hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.text = Label("", "warning", wrap=True)
        self._run: Callable[[], object] = lambda: None
        self.button = button("", lambda: self._run(), "link")
        self.setLayout(row((self.text, 1), self.button, margin=4))
        self.setContentsMargins(6, 0, 0, 0)
        self.hide()

    def say(self, text: str, offer: Offer | None = None, *, calm: bool = False) -> None:
        """`calm` is for what is worth knowing but is no cause for caution."""
        for widget, role in ((self, "notice" if calm else "banner"), (self.text, "" if calm else "warning")):
            if widget.property("role") != role:
                widget.setProperty("role", role)
                widget.style().polish(widget)
        self.text.setText(text)
        self.button.setVisible(offer is not None)
        if offer is not None:
            self.button.setText(offer[0])
            self._run = offer[1]
        self.setVisible(bool(text))
