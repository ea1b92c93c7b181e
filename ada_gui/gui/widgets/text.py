"""Labels and words. Qt renders text that looks like HTML, and users' names can look like anything."""

import html
from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip

from ada_gui.core.words import count as count

TextRole = Literal["", "title", "heading", "section", "figure", "muted", "warning"]


class Label(QLabel):
    """Plain text, whatever it holds."""

    def __init__(self, text: str = "", role: TextRole = "", *, wrap: bool = False, tip: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setToolTip(tooltip(tip))


class ElidedLabel(Label):
    """One line that is cut short rather than widen the window. Its tooltip then has all of it."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self.is_cut():
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def is_cut(self) -> bool:
        return self._fitting_text() != self.text()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self._fitting_text())

    def _fitting_text(self) -> str:
        room = self.contentsRect().width() + 1
        return self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room)


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


def bulleted(lines: Sequence[str]) -> str:
    return "\n".join(f"• {line}" if len(lines) > 1 else line for line in lines)


def literal(text: str) -> str:
    """For a menu, button or tab, where `&` would otherwise mark a shortcut."""
    return text.replace("&", "&&")
