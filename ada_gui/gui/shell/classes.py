"""Adding, renaming, merging, deleting and reordering classes. Each is one undo step, taken at once."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from ada_gui.core.errors import AdaError
from ada_gui.core.words import count, listed
from ada_gui.gui import dialogs
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import button, column, row
from ada_gui.gui.widgets.text import Label, literal
from ada_gui.labels import editing
from ada_gui.labels.decisions import Changes

_INDEX, _NAME, _BOXES = range(3)


class ClassesDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        table = QTreeWidget()
        table.setRootIsDecorated(False)
        table.setUniformRowHeights(True)
        table.setAccessibleName("Classes")
        table.setHeaderLabels(["Index", "Class", "Boxes", "In the source"])
        table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        name = QLineEdit(placeholderText="A new name")
        name.setAccessibleName("A new name")
        edits = state.edits
        self.buttons = buttons = {
            text: button(text, run, tip=tip)
            for text, run, tip in (
                ("Add", self._add, "Add a class of this name at the end."),
                ("Rename", self._rename, "Give the chosen class this name."),
                ("Move Up", partial(self._move, -1), "Alt+Up"),
                ("Move Down", partial(self._move, 1), "Alt+Down"),
                ("Sort by Name", self._sort, ""),
                ("Merge Into…", self._choose_heir, "Give the chosen classes' boxes to another class."),
                ("Delete", self._delete, "Remove the chosen classes, with their boxes (Del)."),
                ("Delete Empty", self._delete_empty, "Remove every class that has no box."),
                ("Undo", edits.undo, "Ctrl+Z"),
                ("Redo", edits.redo, "Ctrl+Shift+Z"),
            )
        }
        add, rename, *tools, undo, redo = buttons.values()
        note, obstacle = Label("", "muted", wrap=True), Label("", "warning", wrap=True)
        body = row((column((table, 1), row((name, 1), add, rename)), 1), column(*tools, None))
        super().__init__(parent, "Classes", (body, 1), obstacle, note, extras=(undo, redo), size=(640, 520))
        self._state, self.table, self.name, self.note, self.obstacle = state, table, name, note, obstacle
        self._renaming = False
        """Whether Enter renames the chosen class, or adds one."""
        self._names: list[str] = []
        for each in (self.confirm, *buttons.values()):
            each.setAutoDefault(False)
        self.confirm.setDefault(False)
        keys = {"Alt+Up": "Move Up", "Alt+Down": "Move Down", "Del": "Delete"}
        for key, text in (keys | {"Ctrl+Z": "Undo", "Ctrl+Shift+Z": "Redo"}).items():
            QShortcut(QKeySequence(key), self, buttons[text].click)
        QShortcut(QKeySequence("F2"), self, self._start_renaming)
        table.itemDoubleClicked.connect(self._start_renaming)
        table.itemSelectionChanged.connect(self._enable)
        name.textChanged.connect(self._enable)
        name.returnPressed.connect(lambda: (rename if self._renaming else add).click())
        state.labels_changed.connect(self._list)
        state.changed.connect(self._enable)
        state.dataset_changed.connect(self.reject)
        self._list()

    @property
    def chosen(self) -> list[str]:
        return [
            self._names[index]
            for index in sorted(map(self.table.indexOfTopLevelItem, self.table.selectedItems()))
        ]

    def choose(self, *names: str) -> None:
        self.table.clearSelection()
        for index, name in enumerate(self._names):
            if name in names and (item := self.table.topLevelItem(index)):
                self.table.setCurrentItem(item, _NAME, self.table.selectionModel().SelectionFlag.NoUpdate)
                item.setSelected(True)

    def merge_into(self, name: str) -> None:
        self._do(lambda: editing.merge_classes(self._state.edits.review, self.chosen, name), name)

    def _list(self) -> None:
        review, chosen = self._state.edits.review, self.chosen
        source, index_of = review.dataset, review.class_map
        self.table.clear()
        self._names = list(review.class_list.names)
        self._boxes = np.bincount(review.working.annotations.label, minlength=len(self._names)).tolist()
        for index, name in enumerate(self._names):
            were = np.flatnonzero(index_of == index).tolist()
            was = listed([f"{label}: {source.classes[label]}" for label in were], 3) or "new"
            if were == [index] and source.classes[index] == name:
                was = "the same"
            elif not were and name in review.class_list.merged:
                was = f"merged into {review.class_list.merged[name]}"
            item = QTreeWidgetItem(self.table, [str(index), name, f"{self._boxes[index]:,}", was])
            for number in (_INDEX, _BOXES):
                item.setTextAlignment(number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        deleted = [name for name, index in zip(source.classes, index_of, strict=True) if index < 0]
        shifted = int(((index_of >= 0) & (index_of != np.arange(len(index_of)))).sum())
        notes = [f"Deleted: {listed(deleted)}."] if deleted else []
        if shifted:
            notes.append(
                f"{count(shifted, 'class has', 'classes have')} another index than in the source. "
                "A YOLO model that was trained on the old indices will not match the saved labels."
            )
        self.note.setText(" ".join(notes) or "Your files stay as they are until you save or export.")
        self.choose(*chosen)
        self._enable()

    def _enable(self) -> None:
        chosen, history, named = self.chosen, self._state.edits.history, bool(self.name.text().strip())
        for text, enabled in {
            "Add": named,
            "Rename": named and len(chosen) == 1,
            "Move Up": chosen and chosen != self._names[: len(chosen)],
            "Move Down": chosen and chosen != self._names[-len(chosen) :],
            "Sort by Name": self._names != sorted(self._names, key=str.casefold),
            "Merge Into…": chosen and len(self._names) > 1,
            "Delete": chosen,
            "Delete Empty": 0 in self._boxes,
            "Undo": history.canUndo(),
            "Redo": history.canRedo(),
        }.items():
            self.buttons[text].setEnabled(bool(enabled))
        self.obstacle.hide()

    def _do(self, change: Callable[[], Changes], *then_choose: str) -> None:
        try:
            self._state.edits.decide(change())
        except AdaError as error:
            self.obstacle.setText(str(error))
            self.obstacle.show()
            return
        self._renaming = False
        self.name.clear()
        self.choose(*then_choose)

    def _start_renaming(self) -> None:
        if len(self.chosen) == 1:
            self._renaming = True
            self.name.setText(self.chosen[0])
            self.name.selectAll()
            self.name.setFocus()

    def _add(self) -> None:
        name = self.name.text().strip()
        self._do(lambda: editing.add_class(self._state.edits.review, name), name)

    def _rename(self) -> None:
        name = self.name.text().strip()
        self._do(lambda: editing.rename_class(self._state.edits.review, self.chosen[0], name), name)

    def _move(self, by: int) -> None:
        names, chosen = self._names[::-by], self.chosen
        for index in range(1, len(names)):
            if names[index] in chosen and names[index - 1] not in chosen:
                names[index - 1], names[index] = names[index], names[index - 1]
        self._do(lambda: editing.reorder_classes(self._state.edits.review, names[::-by]), *chosen)

    def _sort(self) -> None:
        names = sorted(self._names, key=str.casefold)
        self._do(lambda: editing.reorder_classes(self._state.edits.review, names), *self.chosen)

    def _choose_heir(self) -> None:
        menu, anchor = QMenu(self), self.buttons["Merge Into…"]
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        chosen = self.chosen
        for name in sorted(self._names, key=lambda name: (name not in chosen, name.casefold())):
            if [name] != chosen:
                menu.addAction(literal(name), partial(self.merge_into, name))
        menu.popup(anchor.mapToGlobal(anchor.rect().bottomLeft()))

    def _delete(self) -> None:
        chosen = self.chosen
        boxes = sum(self._boxes[self._names.index(name)] for name in chosen)
        question = f"Delete {listed(chosen)}, with {count(boxes, 'box')}? Undo brings them back."
        if not boxes or dialogs.ask(self, "Delete Classes", question, ["Delete"]):
            self._do(lambda: editing.merge_classes(self._state.edits.review, chosen, None))

    def _delete_empty(self) -> None:
        empty = [name for name, boxes in zip(self._names, self._boxes, strict=True) if not boxes]
        self._do(lambda: editing.merge_classes(self._state.edits.review, empty, None))
