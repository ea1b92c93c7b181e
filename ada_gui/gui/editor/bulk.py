"""A grid of the pictures that are not done, with their proposals, in which many are accepted at once."""

from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.core.words import count
from ada_gui.gui.class_colors import class_color
from ada_gui.gui.keys import Key
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import button
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.text import Label
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView
from ada_gui.labels import proposals
from ada_gui.labels.decisions import IN_BULK, Decision, Target
from ada_gui.labels.proposals import Proposal
from ada_gui.labels.states import finish_pictures
from ada_gui.workflows.proposing.assistant import Assistant
from ada_gui.workflows.proposing.record import Quality
from ada_gui.workflows.proposing.whole import Detector, propose_all

SIDE = 300
ADVICE = "Surest first. Shift or Ctrl selects several, Ctrl+A all; Enter opens one in the editor."


def review_in_bulk(state: State, source: Assistant | Detector, parent: QWidget) -> None:
    review = state.edits.snapshot()

    def work(progress: Progress) -> tuple[Quality, dict[int, list[Proposal]]]:
        dataset, ready = review.working, source
        if isinstance(ready, Assistant):
            ready = ready.learn(proposals.looked_at(review), progress=progress)
        quality = ready.quality if isinstance(ready, Assistant) else ready.quality(dataset)
        found = propose_all(ready, dataset, progress)
        return quality, {int(review.pictures[index]): each for index, each in found.items()}

    state.jobs.start("Proposing", work, lambda made: BulkDialog(state, parent, *made).open())


class BulkDialog(Dialog):
    def __init__(
        self, state: State, parent: QWidget, quality: Quality, proposed: Mapping[int, Sequence[Proposal]]
    ) -> None:
        """Images count as in the source, since the labels may have changed while the proposals were made."""
        tiles, chosen = (
            TileView(state, "grid", SIDE, multiple=True),
            button("", self._accept_selected, "primary"),
        )
        words = Label(f"{quality} {ADVICE}", "muted", wrap=True)
        size = parent.window().width() - 60, parent.window().height() - 60
        super().__init__(parent, "Accept in Bulk", words, (tiles, 1), extras=[chosen], size=size)
        self._state, self._proposed, self.tiles, self.accept_selected = state, proposed, tiles, chosen
        self._listed: list[tuple[int, list[Proposal]]] = []
        tiles.empty_text, tiles.shape = "Every picture is done.", 0.7
        tiles.selection_changed.connect(self._count)
        tiles.activated.connect(self._edit)
        QShortcut(QKeySequence(Key.ACCEPT), self, self._accept_selected, autoRepeat=False)
        QShortcut(QKeySequence.StandardKey.Undo, self, state.edits.undo)
        state.dataset_changed.connect(self.reject)
        state.labels_changed.connect(self._list)
        self._list()
        tiles.setFocus()

    @property
    def _dataset(self) -> Dataset:
        assert self._state.dataset is not None
        return self._state.dataset

    def _list(self) -> None:
        state, dataset, top = self._state, self._dataset, min(self.tiles.selected, default=0)
        answered, self._listed = proposals.answered_places(state.edits.review), []
        for picture, offered in self._proposed.items():
            if (index := state.shown_image(picture)) is not None and not dataset.complete[index]:
                boxes = [
                    *answered.get(picture, ()),
                    *dataset.annotations.boxes[dataset.rows_of(index)].tolist(),
                ]
                self._listed.append((index, proposals.unanswered(offered, boxes)))
        self._listed.sort(key=lambda pair: -sum(each.score for each in pair[1]) / max(len(pair[1]), 1))
        self.tiles.set_tiles(len(self._listed), self._tile)
        # Nothing stays selected, so that a key pressed twice accepts nothing more.
        self.tiles.set_current(min(top, len(self._listed) - 1))
        self.tiles.selected = set()
        self._count()

    def _count(self) -> None:
        self.accept_selected.setText(f"Accept {count(len(self.tiles.selected), 'Picture')}  (A)")
        self.accept_selected.setEnabled(bool(self.tiles.selected))

    def _tile(self, place: int) -> Tile:
        dataset, (index, offered) = self._dataset, self._listed[place]
        own = dataset.annotations.take(dataset.rows_of(index))
        overlays = [
            Overlay(tuple(box), class_color(self._state, dataset.classes[label]), width=1)
            for box, label in zip(own.boxes.tolist(), own.label, strict=True)
        ]
        overlays += [Overlay(each.box, class_color(self._state, each.name), dashed=True) for each in offered]
        detail = count(len(offered), "proposal") if overlays else "Nothing found: it would be marked as empty"
        return Tile(dataset.images[index], dataset.images[index].short_name, detail, None, overlays)

    def _accept_selected(self) -> None:
        self.accept_pictures(sorted(self.tiles.selected))

    def accept_pictures(self, places: Iterable[int]) -> None:
        state, review = self._state, self._state.edits.review
        chosen = {
            state.source_image(index): offered for index, offered in map(self._listed.__getitem__, places)
        }
        changes: dict[Target, Decision | None] = {}
        for picture, offered in chosen.items():
            changes |= proposals.accept(review, picture, offered, IN_BULK)
        state.edits.decide({**finish_pictures(review, chosen, IN_BULK), **changes})

    def _edit(self, place: int) -> None:
        self._state.select(self._listed[place][0])
        self.accept()
