"""The row of decisions. They apply to the current item, or to everything chosen in the grid."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from ada_gui.core.arrays import Indices
from ada_gui.gui import dialogs
from ada_gui.gui.review.listing import Listing
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.widgets.class_picker import ClassPicker
from ada_gui.gui.widgets.layout import button, row
from ada_gui.gui.widgets.text import ElidedLabel, count, tooltip
from ada_gui.labels.decisions import Decision
from ada_gui.workflows.review import items
from ada_gui.workflows.review.deciding import Planned, plan_verdict
from ada_gui.workflows.review.items import Item, Verdict

ASK_ABOVE = 500
"""More decisions than this at once are confirmed first, and worked out on a thread."""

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
_LEAVE_OUT = ("Leave Out", "K", "Do not add this box.")


class Verdicts(QWidget):
    def __init__(
        self, session: ReviewSession, listing: Listing, chosen: Callable[[], Collection[int] | None]
    ) -> None:
        """`chosen` gives the grid's selection, or None while the grid is not showing."""
        super().__init__()
        self._session, self._listing, self._chosen = session, listing, chosen
        self.buttons = {
            name: button(
                f"{text}  ({key})", partial(self.give, name), "primary" if key == "A" else "", tip=tip
            )
            for name, (text, key, tip) in _BUTTONS.items()
        }
        # The buttons must not move under the mouse when this one's text changes.
        self.buttons["keep"].setMinimumWidth(button("Leave Out  (K)", lambda: None).sizeHint().width())
        self.note = ElidedLabel("", "muted")
        self.undo = button("Undo", session.state.edits.undo, tip="Ctrl+Z")
        self.redo = button("Redo", session.state.edits.redo, tip="Ctrl+Shift+Z")
        self.setLayout(row(*self.buttons.values(), (self.note, 1), self.undo, self.redo))

    def refresh(self) -> None:
        for name, each in self.buttons.items():
            each.setEnabled(self.can(name))
        item = self._listing.item if self._session.queue and self._chosen() is None else None
        text, key, tip = (
            _LEAVE_OUT if item and items.is_offer(item, self._decision(item)) else _BUTTONS["keep"]
        )
        self.buttons["keep"].setText(f"{text}  ({key})")
        self.buttons["keep"].setToolTip(tooltip(tip))
        self.undo.setEnabled(self._session.state.edits.history.canUndo())
        self.redo.setEnabled(self._session.state.edits.history.canRedo())
        chosen = self._chosen()
        if chosen is not None and len(chosen) > 1:
            left = len(self._undecided(chosen))
            spared = (
                f", of which {len(chosen) - left:,} stay as already decided" if 0 < left < len(chosen) else ""
            )
            self.note.setText(f"{len(chosen):,} chosen{spared}")
        else:
            self.note.setText("" if chosen is None else "Shift or Ctrl chooses several, and Ctrl+A all")

    def can(self, name: str) -> bool:
        if not self.isVisible() or self._session.queue is None:
            return False
        if (chosen := self._chosen()) is not None:
            return bool(chosen)
        item = self._listing.item
        if item is None or (name == "accept" and item.lacks_repair and not self._is_corrected(item)):
            return False
        return (name, item.target.type) not in {
            ("delete", "class"),
            ("relabel", "image"),
            ("delete", "pattern"),
            ("relabel", "pattern"),
        }

    def give(self, name: str) -> None:
        if name != "relabel":
            self._apply(name, _VERDICTS[name])
            return
        queue = self._listing.queue
        classes = {*queue.review.class_list.names, *filter(None, queue.judged.names)}
        item = self._listing.item
        suggested = item.suggestion.label if item and item.suggestion else None
        picker = ClassPicker(self.parentWidget() or self, classes, suggested)
        picker.picked.connect(lambda label: self._apply(name, partial(items.relabel, label=label)))
        self._listing.moved.connect(picker.close)
        picker.show_beside(self.buttons["relabel"])

    def _decision(self, item: Item) -> Decision | None:
        return self._listing.queue.decision(item.target)

    def _is_corrected(self, item: Item) -> bool:
        return items.state_of(self._decision(item)) == "corrected"

    def _undecided(self, chosen: Collection[int]) -> Indices:
        indices = np.sort(np.fromiter(chosen, np.intp, len(chosen)))
        return indices[self._listing.queue.is_undecided(self._listing.positions[indices])]

    def _apply(self, name: str, verdict: Verdict) -> None:
        if not self.can(name):
            return
        listing, chosen = self._listing, self._chosen()
        if chosen is None:
            assert listing.position is not None
            last, positions = listing.index, [listing.position]
        else:
            # The way to work is to keep the few exceptions, choose everything, and accept the rest.
            indices = (name != "reopen" and self._undecided(chosen).tolist()) or sorted(chosen)
            last, positions = indices[-1], listing.positions[indices].tolist()
        queue = listing.queue
        if name in ("delete", "relabel"):
            positions = np.array(positions)[~np.isin(positions, queue.patterns)].tolist()
        positions = queue.unfolded(np.array(positions, np.intp), decided_too=name == "reopen").tolist()
        if len(positions) > ASK_ABOVE:
            self._apply_to_many(name, verdict, positions)
            return
        planned = plan_verdict(queue, queue.review, self._items(positions), verdict)
        self._session.state.edits.carry_out(planned, queue.review)
        if name != "reopen" and (planned.plan or not planned.note):
            listing.advance(last)

    def _items(self, positions: list[int]) -> Iterator[Item]:
        return map(partial(self._listing.queue.item, threshold=self._listing.threshold), positions)

    def _apply_to_many(self, name: str, verdict: Verdict, positions: list[int]) -> None:
        session, queue = self._session, self._listing.queue
        question = f"{name.capitalize()} {count(len(positions), 'item')}? One Undo takes it all back."
        if not dialogs.ask(self, "Many Decisions", question, [name.capitalize()]):
            return
        earlier = queue.review.snapshot()

        def record(planned: Planned) -> None:
            if session.queue is queue:
                # What the reviewer has decided in the meantime stands.
                now = queue.review.decisions
                rest = {
                    t: entry for t, entry in planned.plan.items() if now.get(t) is earlier.decisions.get(t)
                }
                session.state.edits.carry_out(planned._replace(plan=rest), queue.review)

        job = session.state.io.start(
            "Deciding", partial(plan_verdict, queue, earlier, self._items(positions), verdict), record
        )
        session.reset.connect(job.cancel)
