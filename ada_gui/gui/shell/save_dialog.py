"""What saving would change in the dataset's own files, line by line."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QWidget

from ada_gui.core.words import listed
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import column, row
from ada_gui.gui.widgets.text import Label, bulleted, count
from ada_gui.labels.changes import changes_in_words
from ada_gui.workflows.save import SavePlan, fate

_MOST_LINES = 2000
_TINTS = {"-": QColor(230, 110, 30, 60), "+": QColor(30, 140, 230, 60)}
"""Orange and blue, which the colour-blind can tell apart, and see-through to suit either theme."""


class _Tints(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if text[:1] in _TINTS:
            style = QTextCharFormat()
            style.setBackground(_TINTS[text[0]])
            self.setFormat(0, 2 * len(text), style)  # Qt counts UTF-16 units.


class SaveDialog(Dialog):
    def __init__(self, state: State, parent: QWidget, plan: SavePlan) -> None:
        files, diff = QListWidget(), QPlainTextEdit()
        files.setAccessibleName("Files that change")
        files.setTextElideMode(Qt.TextElideMode.ElideLeft)
        files.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        files.setStyleSheet("QListWidget::item { padding: 3px 2px; }")
        files.setUniformItemSizes(True)
        files.addItems([plan.name(f) + ("" if fate(f) == "changed" else f" ({fate(f)})") for f in plan.files])
        diff.setAccessibleName("Changed lines")
        diff.setReadOnly(True)
        diff.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        diff.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        diff.setTabStopDistance(2 * diff.fontMetrics().horizontalAdvance("0"))
        about = (
            f"Only {'this file' if len(plan.files) == 1 else 'these files'} of {plan.root} will change. "
            "A backup is kept outside that folder, and File > Undo Last Save restores it."
        )
        words = [
            Label(changes_in_words(plan.changes), "section", wrap=True),
            Label(about, "muted", wrap=True),
        ]
        warnings = list(plan.notes)
        if any(old is not None for _, old, _ in plan.renumbered):
            warnings.insert(0, "A model trained before this save keeps the old class indices.")
        if plan.renumbered:
            words.append(Label(f"Class indices: {listed(plan.index_lines(), 20)}", wrap=True))
        if warnings:
            words.append(Label(bulleted(warnings), "warning", wrap=True))
        panes, confirm = row((files, 1), (diff, 2)), f"Save {count(len(plan.files), 'File')}"
        super().__init__(
            parent, "Save to Dataset", column(*words, gap=6), (panes, 1), confirm=confirm, size=(940, 580)
        )
        self.files, self.diff, self._plan, self._lane = files, diff, plan, state.lane(self)
        _Tints(diff.document())
        files.currentRowChanged.connect(self._show)
        files.setCurrentRow(0)
        files.setFocus()
        state.dataset_changed.connect(self.reject)
        state.labels_changed.connect(self.reject)

    def _show(self, index: int) -> None:
        plan = self._plan
        self.diff.clear()
        self._lane.request(
            lambda _: "\n".join(plan.diff(plan.files[index], _MOST_LINES)), self.diff.setPlainText
        )
