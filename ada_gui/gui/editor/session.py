"""The picture in hand, its selected boxes, and what the editor's commands do to the working labels."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import Box, as_boxes, iou
from ada_gui.core.dataset import Image
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.editor.clipboard import Copied
from ada_gui.gui.editor.hints import OFFERED, Hint, finding_hints
from ada_gui.gui.state import LabelChange, State
from ada_gui.gui.widgets.text import count
from ada_gui.labels.proposals import Proposal, answered_places, unanswered

SAME_IOU = 0.5
"""An offer that overlaps a box of its class this much is about the same object."""


class BoxRow(NamedTuple):
    key: int
    box: Box
    name: str
    color: str
    flag: str
    """`crowd`, `difficult` or nothing."""


class EditorSession(QObject):
    """No command here leaves the picture but `step`, so a key pressed twice never lands on another one."""

    opened = Signal()
    """Another picture. `listed` follows."""
    listed = Signal()
    """The boxes, the hints or the hidden classes. `chosen` follows."""
    chosen = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.image: Image | None = None
        self.rows: Sequence[BoxRow] = ()
        """The picture's boxes. `visible` leaves out the hidden classes."""
        self.visible: Sequence[BoxRow] = ()
        self.hints: Sequence[Hint] = ()
        self.selected: set[Hashable] = set()
        self.hidden: set[str] = set()
        self.among: Indices | None = None
        """The pictures to step through, if not all."""
        self.proposals: Sequence[Proposal] = ()
        """Those that the user has not answered. Each is its own key."""
        self._proposed: Sequence[Proposal] = ()
        self._offer: Hint | None = None
        self._copied: Copied | None = None
        self._findings: list[Hint] = []
        self._pictures = len(state.dataset.images) if state.dataset else 0
        self._active = False
        state.dataset_changed.connect(self._start_over)
        state.selection_changed.connect(self._follow_selection)
        state.labels_changed.connect(self._follow_labels)
        state.findings_changed.connect(self._follow_findings)
        state.edits.revisited.connect(self._revisit)

    @property
    def index(self) -> int:
        assert self.state.selection is not None
        return self.state.selection.image

    @property
    def selected_rows(self) -> list[BoxRow]:
        return [row for row in self.visible if row.key in self.selected]

    @property
    def selected_hints(self) -> list[Hint]:
        return [hint for hint in self.hints if hint.key in self.selected]

    @property
    def selected_proposals(self) -> list[Proposal]:
        return [each for each in self.proposals if each in self.selected]

    @property
    def is_open(self) -> bool:
        """Whether there is a picture in hand that is not done, and can be edited."""
        state = self.state
        editable = self._active and state.edits.ready and not state.showing_source
        return bool(editable and state.dataset and state.selection and not state.dataset.complete[self.index])

    @property
    def has_work(self) -> bool:
        """Whether any picture is not done."""
        return self.state.dataset is not None and not self.state.dataset.complete.all()

    @property
    def has_copy(self) -> bool:
        return self._copied is not None

    def set_active(self, active: bool) -> None:
        """Hidden, it does no work."""
        self._active = active
        self.refresh()

    def refresh(self) -> None:
        dataset, selection = self.state.dataset, self.state.selection
        if not self._active:
            return
        image = dataset.images[selection.image] if dataset and selection else None
        if image != self.image:
            self.image, self.selected, self._offer = image, set(), None
            self._proposed = ()
            self.opened.emit()
        self.rows = self._read_rows() if image else []
        self.visible = [row for row in self.rows if row.name not in self.hidden]
        keys = {row.key for row in self.visible}
        self._findings = finding_hints(self.state, self.index) if image else []
        hints = [*filter(None, [self._offer]), *self._findings]
        self.hints = [hint for hint in hints if hint.is_offer or hint.key in keys]
        self.proposals = self._unanswered()
        self.listed.emit()
        self.select(self.selected & {*keys, *(hint.key for hint in self.hints), *self.proposals})

    def set_proposals(self, proposals: Sequence[Proposal]) -> None:
        if list(proposals) != list(self._proposed):
            self._proposed = proposals
            self.refresh()

    def select(self, keys: Collection[Hashable]) -> None:
        self.selected = set(keys)
        self.chosen.emit()

    def show_box(self, key: Hashable) -> None:
        """Select a box, even if its class was hidden."""
        self.hidden -= {row.name for row in self.rows if row.key == key}
        self.selected = {key}
        self.refresh()

    def hide_classes(self, names: Collection[str]) -> None:
        self.hidden = set(names)
        self.refresh()

    def offer(self, name: str, box: Box) -> None:
        """Propose a box, which becomes a label only if it is accepted."""

        reason, remedy = "The detector found this, and no label covers it.", f"add this {name} box"
        known: list[BoxRow | Hint] = [
            *self.rows,
            *(hint for hint in self.hints if hint.is_offer and hint.key != OFFERED),
        ]
        same = [
            each for each in known if each.name == name and iou(as_boxes(each.box), as_boxes(box)) >= SAME_IOU
        ]
        offer = Hint(OFFERED, f"Add {name}?", reason, remedy, None, box, name, True)
        self._offer = None if same else offer
        self.show_box(same[0].key if same else OFFERED)

    def pictures(self) -> Indices:
        """Those that `step` walks, the one in hand among them."""
        assert self.state.dataset is not None
        if self.among is not None and self.index in self.among:
            return self.among
        return np.arange(len(self.state.dataset.images))

    def neighbour(self, step: int) -> int | None:
        if self.image is None:
            return None
        pictures = self.pictures()
        place = int((pictures == self.index).argmax()) + step
        return int(pictures[place]) if 0 <= place < len(pictures) else None

    def step(self, step: int) -> None:
        if (image := self.neighbour(step)) is not None:
            self.state.select(image)

    def add(self, boxes: Sequence[Box], names: Sequence[str]) -> None:
        self.hidden -= set(names)
        self.select(self.state.edits.add(self.index, boxes, names))

    def move(self, boxes: Mapping[Hashable, Box]) -> None:
        """A proposal that is moved becomes a label."""
        changed = {key: key._replace(box=box) for key, box in boxes.items() if isinstance(key, Proposal)}
        labels = {key: box for key, box in boxes.items() if isinstance(key, int)}
        self.select({*labels, *self.state.edits.correct_proposals(self.index, changed, labels)})

    def relabel(self, name: str) -> None:
        self.hidden.discard(name)
        keys, changed = [row.key for row in self.selected_rows], self.selected_proposals
        self.state.edits.relabel(keys, name)
        renamed = {each: each._replace(name=name) for each in changed}
        self.select({*keys, *self.state.edits.correct_proposals(self.index, renamed)})

    def delete(self) -> None:
        rows, proposals = self.selected_rows, self.selected_proposals
        self.state.edits.reject_proposals(self.index, proposals, [row.key for row in rows])
        self.state.notify(
            f"Deleted {_in_words(rows)}" if rows else f"Left out {count(len(proposals), 'proposal')}"
        )

    def copy(self) -> None:
        rows = self.selected_rows
        assert self.image is not None
        self._copied = Copied.of(self.image, [row.box for row in rows], [row.name for row in rows])
        self.state.notify(f"Copied {_in_words(rows)}")
        self.state.changed.emit()

    def paste(self) -> None:
        assert self._copied is not None and self.image is not None
        self.add(self._copied.placed_on(self.image, [row.box for row in self.rows]), self._copied.names)

    def cut(self) -> None:
        self.copy()
        self.delete()

    def accept(self) -> None:
        hints, offer = self.selected_hints, self._take_offer()
        self.state.edits.accept_proposals(self.index, self.selected_proposals)
        self.state.edits.accept(*(hint.item for hint in hints if hint.item))
        if offer is not None and offer.name is not None:
            self.add([offer.box], [offer.name])

    def reject(self) -> None:
        hints = self.selected_hints
        self._take_offer()
        self.state.edits.reject_proposals(self.index, self.selected_proposals)
        self.state.edits.reject(*(hint.item for hint in hints if hint.item))
        self.refresh()

    def reopen(self) -> None:
        self.state.edits.reopen(self.index)

    def revert(self) -> None:
        self.state.edits.revert(self.index)

    def hide_selected(self) -> None:
        self.hide_classes(self.hidden | {row.name for row in self.selected_rows})

    def find_similar(self) -> None:
        self.state.similar_requested.emit(self.selected_rows[0].key)

    def show_game(self) -> None:
        assert self.state.dataset is not None
        self.state.inspect(self.index, self.state.dataset.annotations.row_of(self.selected_rows[0].key))

    def _take_offer(self) -> Hint | None:
        offer = self._offer if OFFERED in self.selected else None
        if offer is not None:
            self._offer = None
        return offer

    def _unanswered(self) -> list[Proposal]:
        if not self._proposed or not self.is_open:
            return []
        answered = answered_places(self.state.edits.review).get(self.state.source_image(self.index), [])
        return unanswered(self._proposed, [*answered, *(row.box for row in self.rows)])

    def _read_rows(self) -> list[BoxRow]:
        dataset = self.state.dataset
        assert dataset is not None
        own = dataset.annotations.take(dataset.rows_of(self.index))
        flags = np.where(own.crowd, "crowd", np.where(own.difficult, "difficult", ""))
        colors = list(class_colors(self.state).values())
        columns = (each.tolist() for each in (own.keys, own.boxes, own.label, flags))
        return [
            BoxRow(key, tuple(box), dataset.classes[label], colors[label], flag)
            for key, box, label, flag in zip(*columns, strict=True)
        ]

    def _follow_selection(self) -> None:
        dataset, selection = self.state.dataset, self.state.selection
        if dataset is None or selection is None or dataset.images[selection.image] != self.image:
            self.refresh()

    def _follow_labels(self, change: LabelChange) -> None:
        if change.renumbered and self.state.dataset is not None:
            self.hidden &= set(self.state.dataset.classes)
            if len(self.state.dataset.images) != self._pictures:
                self.among, self._pictures = None, len(self.state.dataset.images)
        self.refresh()

    def _follow_findings(self) -> None:
        """An edit changes the labels too, and one `refresh` is enough."""
        if self._active and self.image and finding_hints(self.state, self.index) != self._findings:
            self.refresh()

    def _revisit(self, image: int, key: int | None) -> None:
        if self._active:
            self.state.select(image)
            self.show_box(key)

    def _start_over(self) -> None:
        self.hidden, self.selected, self.among, self._offer = set(), set(), None, None
        self._pictures = len(self.state.dataset.images) if self.state.dataset else 0
        self.refresh()


def _in_words(rows: Sequence[BoxRow]) -> str:
    return f"a box of {rows[0].name}" if len(rows) == 1 else count(len(rows), "box")
