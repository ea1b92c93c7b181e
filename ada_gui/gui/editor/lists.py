"""The lists beside the picture: its findings, its classes and its boxes."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from ada_gui.gui.editor.hints import Hint
from ada_gui.gui.editor.session import BoxRow, EditorSession
from ada_gui.gui.widgets.layout import button, column, row
from ada_gui.gui.widgets.table import Cell, PlainTable
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.review.items import NO_REPAIR


class _List(QWidget):
    def __init__(self, session: EditorSession, title: str, cell_at: Callable[[int, int], Cell]) -> None:
        super().__init__()
        self._session = session
        self.table, self.total = PlainTable(title, cell_at), Label("", "muted")
        # A click leaves the keys with the picture.
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.heading = row(Label(title, "section"), self.total, None, gap=6)
        self.parts = column(self.heading, (self.table, 1), gap=4)
        self.setLayout(self.parts)


class _KeyedList(_List):
    """Its rows are selected with their boxes."""

    picked = Signal(object)
    """The set of keys."""

    def __init__(self, session: EditorSession, title: str, cell_at: Callable[[int, int], Cell]) -> None:
        super().__init__(session, title, cell_at)
        self.keys: Sequence[Hashable] = ()
        self.table.picked.connect(lambda rows: self.picked.emit({self.keys[row] for row in rows}))
        session.chosen.connect(self._follow)

    def _follow(self) -> None:
        self.table.set_selected([row for row, key in enumerate(self.keys) if key in self._session.selected])


class BoxList(_KeyedList):
    def __init__(self, session: EditorSession) -> None:
        super().__init__(session, "Boxes", self._cell)
        self._rows: Sequence[BoxRow] = ()
        session.listed.connect(self._list)
        session.chosen.connect(self._count)

    def _list(self) -> None:
        self._rows = self._session.visible
        self.keys = [each.key for each in self._rows]
        self.table.set_rows(len(self.keys), ("Class", "Size"), ["0000 × 0000"])

    def _count(self) -> None:
        session = self._session
        counts = {"selected": len(session.selected_rows), "hidden": len(session.rows) - len(session.visible)}
        parts = [
            f"{len(session.rows):,}",
            *(f"{number:,} {word}" for word, number in counts.items() if number),
        ]
        self.total.setText("  ·  ".join(parts))

    def _cell(self, place: int, column: int) -> Cell:
        each = self._rows[place]
        x1, y1, x2, y2 = each.box
        if column:
            corners = f"From ({x1:g}, {y1:g}) to ({x2:g}, {y2:g}), in pixels"
            return Cell(f"{x2 - x1:.0f} × {y2 - y1:.0f}", tone="muted", tip=corners)
        edits = self._session.state.edits
        notes = [each.flag, (edits.origin(each.key) or "edited") if edits.is_changed(each.key) else ""]
        return Cell("  ·  ".join(filter(None, [each.name, *notes])), each.color)


class HintList(_KeyedList):
    def __init__(self, session: EditorSession) -> None:
        super().__init__(session, "Findings", self._cell)
        self._hints: Sequence[Hint] = ()
        self.reason = Label("", "muted", wrap=True)
        # The lists below must not move under the mouse as the reasons come and go.
        self.reason.setFixedHeight(4 * self.fontMetrics().lineSpacing())
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.accept = button("Accept  (A)", session.accept, "primary")
        self.keep = button("Keep  (K)", session.reject, tip="The labels are right as they are.")
        self.parts.addWidget(self.reason)
        self.parts.addLayout(row((self.accept, 1), (self.keep, 1), gap=6))
        session.listed.connect(self._list)
        session.chosen.connect(self._explain)

    def _list(self) -> None:
        self._hints = self._session.hints
        self.keys = [hint.key for hint in self._hints]
        self.table.set_rows(len(self.keys), ("Finding", "Score"), ["0.00"])
        self.table.fit_height(4)
        self.total.setText(f"{len(self.keys):,}")

    def _explain(self) -> None:
        hints = self._session.selected_hints
        words = (
            f"{len(hints):,} selected."
            if hints
            else "Findings are white and dashed in the picture. Click one in this list, or press J."
        )
        if len(hints) == 1:
            remedy = f"Suggested: {hints[0].remedy}" if hints[0].remedy else NO_REPAIR
            words = f"{remedy}. {hints[0].reason}"
        self.reason.setText(words)
        self.reason.setToolTip(tooltip(words))
        self.keep.setText("Leave Out  (K)" if hints and all(hint.is_offer for hint in hints) else "Keep  (K)")
        self.accept.setEnabled(any(hint.remedy for hint in hints))
        self.keep.setEnabled(bool(hints))

    def _cell(self, place: int, column: int) -> Cell:
        hint = self._hints[place]
        if column:
            score = "" if hint.score is None else f"{hint.score:.2f}"
            return Cell(score, tone="muted", tip="How likely it is that the label is wrong")
        return Cell(hint.title, tip=hint.reason)


class ClassSwitches(_List):
    """The picture's classes, each with a tick that hides it."""

    def __init__(self, session: EditorSession) -> None:
        super().__init__(session, "Classes", self._cell)
        self._classes: list[tuple[tuple[str, str], int]] = []
        self.show_all = button("Show all", lambda: session.hide_classes(()), "link", tip="Shift+H")
        self.heading.addWidget(self.show_all)
        self.heading.addStrut(self.show_all.sizeHint().height())
        self.table.cells.ticked.connect(self._tick, Qt.ConnectionType.QueuedConnection)
        self.table.setSelectionMode(PlainTable.SelectionMode.NoSelection)
        self.table.doubleClicked.connect(lambda index: self._select(self._classes[index.row()][0][0]))
        session.listed.connect(self._list)

    def _list(self) -> None:
        counts = Counter((each.name, each.color) for each in self._session.rows)
        self._classes = sorted(counts.items(), key=lambda pair: pair[0][0].casefold())
        self.table.set_rows(len(self._classes), ("Class", "Boxes"), ["0,000"])
        self.table.fit_height(6)
        self.total.setText(f"{len(self._classes):,}")
        self.show_all.setVisible(bool(self._session.hidden))

    def _cell(self, place: int, column: int) -> Cell:
        (name, color), boxes = self._classes[place]
        if column:
            return Cell(f"{boxes:,}", tone="muted")
        tip = f"{name}\nUntick it to hide its boxes, or double-click to select them."
        return Cell(name, color, tip=tip, ticked=name not in self._session.hidden)

    def _tick(self, place: int, shown: bool) -> None:
        name, hidden = self._classes[place][0][0], self._session.hidden
        self._session.hide_classes(hidden - {name} if shown else hidden | {name})

    def _select(self, name: str) -> None:
        self._session.select({each.key for each in self._session.visible if each.name == name})
