"""Saying of many pictures at once whether they are done."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from ada_gui.core.arrays import Mask
from ada_gui.core.states import states_in_words
from ada_gui.core.words import count, listed
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import choice, form
from ada_gui.gui.widgets.text import Label
from ada_gui.labels import states
from ada_gui.labels.decisions import Changes

WORDS = (
    "Only a picture that is done teaches background, and is audited and scored. It may be empty. "
    "One that is not labelled yet is left out of exports."
)


class PictureStatesDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        review = state.edits.review
        dataset, sought = review.working, states.sought_classes(review.decisions)
        boxed = np.bincount(dataset.annotations.image, minlength=len(dataset.images)) > 0
        offers: list[tuple[str, Callable[[], Changes]]] = []

        def offer(words: str, which: Mask, mark: Callable[..., Changes]) -> None:
            if which.any():
                change = partial(mark, review, review.pictures[which].tolist())
                offers.append((f"{words} ({count(int(which.sum()), 'picture')})", change))

        offer("Those with boxes are done", boxed & ~dataset.done, states.finish_pictures)
        offer("Those with no box show nothing", ~boxed & ~dataset.done, states.finish_pictures)
        offer("Those with no box are not labelled yet", ~boxed & dataset.done, states.reopen_pictures)
        offer("Those with boxes are only partly labelled", boxed & dataset.done, states.reopen_pictures)
        if dataset.unsought:
            words = f"The finished pictures lack no box of {listed(list(dataset.unsought))}"
            offers.append((words, partial(states.seek_classes, ())))
        for name in (name for name in dataset.classes if name not in sought and dataset.done.any()):
            words = f"Look for {name} in the finished pictures"
            offers.append((words, partial(states.seek_classes, [*sought, name])))

        change = choice((words, place) for place, (words, _) in enumerate(offers))
        now = Label(f"{states_in_words(dataset)}.", "section")
        parts = now, Label(WORDS, "muted", wrap=True), form(("Change", change)), None
        super().__init__(parent, "Picture States", *parts, confirm="Apply", size=(520, 0))
        self._state, self._offers, self.change = state, offers, change
        self.confirm.setEnabled(bool(offers))
        state.dataset_changed.connect(self.reject)

    def accept(self) -> None:
        edits, changes = self._state.edits, self._offers[self.change.currentData()][1]()
        review = edits.review
        self._state.jobs.start(
            "Marking", lambda _: review.plan(changes), lambda plan: edits.record(plan, review)
        )
        super().accept()
