"""A dialog in the window's style."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from ada_gui.gui.widgets.layout import Part, button, column, row


class Dialog(QDialog):
    """A column of items over a row of buttons. `confirm` names a button that emits `accepted`."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        *items: Part,
        confirm: str = "",
        extras: Sequence[QWidget] = (),
        size: tuple[int, int] = (480, 0),
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.confirm = button(confirm or "Close", self.accept, "primary" if confirm else "")
        self.confirm.setDefault(True)
        buttons = [button("Cancel", self.reject), self.confirm] if confirm else [self.confirm]
        self.setLayout(column(*items, row(*extras, None, *buttons), margin=16, gap=12))
        self.resize(size[0], max(size[1], self.heightForWidth(size[0])))
