"""The row of decisions. They apply to the current item, or to everything chosen in the grid."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtWidgets import QWidget

from ada_gui.core.review import Decision
from ada_gui.gui import dialogs
from ada_gui.gui.review.class_picker import ClassPicker
from ada_gui.gui.review.place import Place
from ada_gui.gui.review.session import Session
from ada_gui.gui.widgets.layout import button, row
from ada_gui.gui.widgets.text import ElidedLabel, count
from ada_gui.workflows.review import items
from ada_gui.workflows.review.items import Item

Verdict = Callable[[Item, Decision | None], Decision | None]
ASK_ABOVE = 500

_VERDICTS: dict[str, Verdict] = {
    "accept": items.accept,
    "keep": items.keep,
    "delete": items.delete,
    "skip": items.skip,
    "reopen": items.reopen,
}
_BUTTONS = {
    "accept": ("Accept", "A", "Take what the After picture shows."),
    "keep": ("Keep", "K", "The label is right as it is."),
    "delete": ("Delete", "D", "Remove the box."),
    "relabel": ("Relabel", "R", "Choose another class."),
    "skip": ("Skip", "S", "Decide later."),
}


class Verdicts(QWidget):
    def __init__(self, session: Session, place: Place, chosen: Callable[[], Collection[int] | None]) -> None:
        """`chosen` gives the grid's selection, or None while the grid is not showing."""
        super().__init__()
        self._session, self._place, self._chosen = session, place, chosen
        self.buttons = {
            name: button(
                f"{text}  ({key})", partial(self.give, name), "primary" if key == "A" else "", tip=tip
            )
            for name, (text, key, tip) in _BUTTONS.items()
        }
        self.note = ElidedLabel("", "muted")
        self.undo = button("Undo", session.undo, tip="Ctrl+Z")
        self.redo = button("Redo", session.redo, tip="Ctrl+Shift+Z")
        self.setLayout(row(*self.buttons.values(), (self.note, 1), self.undo, self.redo))

    def refresh(self) -> None:
        for name, each in self.buttons.items():
            each.setEnabled(self.can(name))
        self.undo.setEnabled(self._session.history.canUndo())
        self.redo.setEnabled(self._session.history.canRedo())
        chosen = self._chosen()
        if chosen is not None and len(chosen) > 1:
            self.note.setText(f"{len(chosen):,} chosen")
        else:
            self.note.setText("" if chosen is None else "Shift or Ctrl chooses several, and Ctrl+A all")

    def can(self, name: str) -> bool:
        if not self.isVisible() or self._session.queue is None:
            return False
        if (chosen := self._chosen()) is not None:
            return bool(chosen)
        item = self._place.item
        return item is not None and (name, item.target.type) not in {
            ("delete", "class"),
            ("relabel", "image"),
        }

    def give(self, name: str) -> None:
        if name != "relabel":
            self._apply(name, _VERDICTS[name])
            return
        queue = self._place.queue
        used = (decision.label for decision in queue.review.decisions.values() if decision.label)
        item = self._place.item
        suggested = item.suggestion.label if item and item.suggestion else None
        picker = ClassPicker(self.parentWidget() or self, {*queue.ranking.classes, *used}, suggested)
        picker.picked.connect(
            lambda label: self.can(name) and self._apply(name, partial(items.relabel, label=label))
        )
        self._place.moved.connect(picker.close)
        picker.show_above(self.buttons["relabel"])

    def _apply(self, name: str, verdict: Verdict) -> None:
        place, chosen, queue = self._place, self._chosen(), self._place.queue
        if chosen is not None and len(chosen) > ASK_ABOVE:
            question = f"{name.capitalize()} {count(len(chosen), 'item')}? One Undo takes it all back."
            if (
                not dialogs.ask(self, "Many Decisions", question, [name.capitalize()])
                or queue is not self._session.queue
            ):
                return
        indices = [place.index] if chosen is None else sorted(chosen)
        subjects = list(filter(None, [place.item])) if chosen is None else list(map(place.item_at, indices))
        changes = {item.target: verdict(item, queue.review.decisions.get(item.target)) for item in subjects}
        self._session.decide(changes, subjects[0].target)
        if name == "reopen":
            return
        if place.picked is None or chosen is not None:
            place.advance(indices[-1])
        else:
            place.step(0)
