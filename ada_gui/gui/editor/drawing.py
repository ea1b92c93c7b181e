"""Drawing boxes, and naming their class by typing."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtWidgets import QWidget

from ada_gui.core.boxes import Box
from ada_gui.gui.class_colors import class_color
from ada_gui.gui.editor.canvas import Canvas
from ada_gui.gui.editor.proposer import Proposer
from ada_gui.gui.editor.session import BoxRow, EditorSession
from ada_gui.gui.widgets.class_picker import ClassPicker
from ada_gui.gui.widgets.overlays import Overlay, rectangle
from ada_gui.labels.proposals import Proposal


class Drawing(QObject):
    changed = Signal()

    def __init__(self, session: EditorSession, canvas: Canvas, proposer: Proposer, page: QWidget) -> None:
        super().__init__(page)
        self._session, self._canvas, self._page = session, canvas, page
        self._proposer = proposer
        self.name = ""
        """The class of new boxes. While there is none, the user is asked after drawing."""
        self.is_on = self._stays_on = False
        self._known: tuple[str, ...] | None = None
        self.unnamed: Box | None = None
        """A box that was drawn, and waits for its class."""
        canvas.drawn.connect(lambda box: self._drawn(box, rough=proposer.is_on))
        canvas.pointed.connect(lambda point: proposer.snap(point, self._drawn))
        session.state.dataset_changed.connect(self._start_over)
        session.listed.connect(self._follow_classes)

    def toggle(self, *, stay_on: bool = False) -> None:
        self._turn(not self.is_on or stay_on != self._stays_on, stay_on)
        self._canvas.setFocus()

    def stop(self) -> None:
        self._turn(False)

    def choose_class(self) -> None:
        self._ask(self._set_class, self.name, None)

    def relabel(self) -> None:
        session = self._session
        chosen: list[BoxRow | Proposal] = [*session.selected_rows, *session.selected_proposals]
        first = chosen[0]
        suggested = next((hint.name for hint in session.selected_hints if hint.name), first.name)
        self._ask(session.relabel, suggested, first.box)

    def _drawn(self, box: Box, *, rough: bool = False) -> None:
        def add(name: str) -> None:
            self._session.add([box], [name])
            self._set_class(name)
            if rough:
                self._snap(self._session.selected_rows)

        if not self.name:
            self.unnamed = box
            self._ask(add, "", box)
        self._turn(self._stays_on, self._stays_on)
        if self.name:
            add(self.name)

    def _snap(self, rows: Sequence[BoxRow]) -> None:
        """The box is there at once, and snapping is a step of its own: Undo gives the box as it was drawn."""

        def move(row: BoxRow, box: Box) -> None:
            if row in self._session.rows:
                self._session.state.edits.move({row.key: box})

        for row in rows:
            self._proposer.snap(row.box, partial(move, row))

    def _ask(self, then: Callable[[str], object], first: str, beside: Box | None) -> None:
        canvas, present = self._canvas, Counter(row.name for row in self._session.rows)
        picker = ClassPicker(self._page, self._classes(), first, *(name for name, _ in present.most_common()))
        picker.picked.connect(then)
        picker.closed.connect(self._forget_unnamed)
        self._session.opened.connect(picker.close)
        near = canvas.to_screen().mapRect(rectangle(beside)) if beside else QRectF(canvas.width(), 0, 1, 1)
        picker.show_beside(canvas, near.toRect())

    def _forget_unnamed(self) -> None:
        self.unnamed = None
        self.changed.emit()

    def _set_class(self, name: str) -> None:
        self.name = name
        self._turn(self.is_on, self._stays_on)

    def _turn(self, on: bool, stay_on: bool = False) -> None:
        self.is_on, self._stays_on = on, on and stay_on
        self._canvas.set_pen(Overlay((0, 0, 0, 0), self.color, self.name) if on else None)
        self.changed.emit()

    @property
    def color(self) -> str:
        return class_color(self._session.state, self.name)

    def _classes(self) -> tuple[str, ...]:
        dataset = self._session.state.dataset
        return dataset.classes if dataset else ()

    def _follow_classes(self) -> None:
        """A class that was renamed, merged or undone must not come back with the next box."""
        classes, known = self._classes(), self._known
        self._known = classes
        if classes != known and self.name not in classes:
            self._set_class(classes[0] if len(classes) == 1 else "")

    def _start_over(self) -> None:
        self._known = None
        self.stop()
        self._follow_classes()
