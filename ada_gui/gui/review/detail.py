"""One item: the picture before and after, side by side, and the reason in words."""

import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.boxes import Box, as_box, as_boxes, iou
from ada_gui.core.dataset import Image
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.review.drawing import extent, outcome_overlay
from ada_gui.gui.review.listing import Listing
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.state import EditRequest
from ada_gui.gui.theme import GREY
from ada_gui.gui.widgets.layout import button, card, column, row
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.text import ElidedLabel, Label, tooltip
from ada_gui.labels.decisions import Decision, LabelledBox, Target
from ada_gui.labels.findings import KIND_NAMES
from ada_gui.workflows.review.deciding import TAKEN, duplicates
from ada_gui.workflows.review.items import (
    Item,
    outcome_in_words,
    reshape,
)

DOUBLE_PRESS_SECONDS = 0.4
_AHEAD = (1, 2, 3, -1)
_NAMED_NEIGHBOURS, _NEIGHBOUR_IOU = 3, 0.1


class Detail(QWidget):
    def __init__(self, session: ReviewSession, listing: Listing) -> None:
        super().__init__()
        self._session, self._listing = session, listing
        self._last_delete: tuple[float, Image | None] = (-np.inf, None)
        self._hovered: Target | None = None
        self._shown: dict[PictureView, Image] = {}
        self.before, self.after = PictureView(session.state), PictureView(session.state)
        self.before.setAccessibleName("Before")
        self.after.setAccessibleName("After")
        self.before_title, self.after_title = Label("", "section"), Label("", "section")
        self.image_name, self.hint = ElidedLabel("", "muted"), ElidedLabel("", "muted")
        self.heading, self.figures = ElidedLabel("", "heading"), Label("", "muted")
        self.figures.setToolTip(
            tooltip(
                "Score: how likely the label is wrong; in a comparison, how large the disagreement is. "
                "Where labels are nearly clean, many high scores are the model's own blunders.\n"
                "Ambiguity: how far careful annotators could differ on this box, from 0 to 1."
            )
        )
        self.reason, self.outcome = Label(wrap=True), ElidedLabel("", "section")
        # Room for two lines, so that the pictures keep their size from one item to the next.
        self.reason.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        tip = "Open this box in Inspect (G), where the model in use plays its game."
        self.game = button("Show its game", self.show_game, "link", tip=tip)
        tip = "Open the picture in the editor (F), to draw boxes or change the others."
        self.whole = button("Whole picture", self.edit, "link", tip=tip)
        self.arrived = Label("Another picture", "warning")
        self.arrived.hide()
        panes = row(
            (column(row(self.before_title, self.arrived, (self.image_name, 1)), (self.before, 1), gap=4), 1),
            (column(row(self.after_title, (self.hint, 1)), (self.after, 1), gap=4), 1),
        )
        words = card(
            row((self.heading, 1), self.figures), self.reason, row((self.outcome, 1), self.whole, self.game)
        )
        self.setLayout(column((panes, 1), words))
        for pane, other in ((self.before, self.after), (self.after, self.before)):
            pane.looked.connect(other.follow)
            pane.hovered.connect(self._hover)
            pane.clicked.connect(lambda target: self.edit(target.at) if target else None)
        self.after.box_edited.connect(self._edited)
        listing.moved.connect(self._moved)
        session.decided.connect(self._refresh)

    def allow_delete(self) -> bool:
        """Not before the picture can have been seen, as when a double press reaches the next one."""
        now, (then, image) = time.monotonic(), self._last_delete
        if not self.after.has_frame or (image != self.after.image and now - then < DOUBLE_PRESS_SECONDS):
            return False
        self._last_delete = now, self.after.image
        return True

    def can_edit(self) -> bool:
        """The editor has the dataset's own labels, of which a rater's are a share with a review apart."""
        state, item = self._session.state, self._listing.item
        own = item is not None and self._listing.queue.review is state.edits.review
        return own and item is not None and state.shown_image(item.image) is not None

    def edit(self, key: int | None = None, *, draw: bool = False) -> None:
        """Open the whole picture in the editor, at this box or else at the item's."""
        state, item = self._session.state, self._listing.item
        if item is not None and self.can_edit() and (image := state.shown_image(item.image)) is not None:
            state.editing_requested.emit(
                EditRequest("Review", image, item.key if key is None else key, draw=draw)
            )

    def show_game(self) -> None:
        state, item = self._session.state, self._listing.item
        if item is None or state.dataset is None:
            return
        row = None if item.key is None else state.dataset.annotations.row_of(item.key)
        if (image := state.shown_image(item.image)) is not None:
            state.inspect(image, row)

    def handle_key(self, event: QKeyEvent) -> bool:
        """The keys that nudge and zoom work wherever the focus is."""
        event.accept()
        self.after.keyPressEvent(event)
        return event.isAccepted()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._frame()

    def _moved(self) -> None:
        listing, item = self._listing, self._listing.item
        if item is None:
            self._shown.clear()
            return
        images = listing.queue.review.dataset.images
        panes = {
            self.before: images[item.image],
            self.after: images[item.image if item.twin is None else item.twin],
        }
        near = [listing.index + step for step in _AHEAD if 0 <= listing.index + step < len(listing.positions)]
        self.before.prefetch([images[listing.item_at(index).image] for index in near])
        self.arrived.setVisible(bool(self._shown) and panes != self._shown)
        if panes != self._shown:
            self._shown = panes
            for pane, image in panes.items():
                pane.show_image(image)
        self._frame()
        self._refresh()

    def _frame(self) -> None:
        item = self._listing.item
        if item is None or not self._shown:
            return
        if box := extent(item):
            self.after.zoom_to(box)
        else:
            self.after.fit()

    def _hover(self, target: Target | None) -> None:
        self._hovered = target
        self._refresh()

    def _refresh(self) -> None:
        item = self._listing.item
        if item is None or not self.isVisible():
            return
        queue = self._listing.queue
        decision = queue.decision(item.target)
        outcome = item.pending(decision)
        before = item.before()
        own = [Overlay(before.box, label=before.label)] if before else []
        self.before.set_overlays([*self._others(queue.judged.boxes_on(item.image), item), *own])
        others = self._others(queue.review.boxes_on(item.image if item.twin is None else item.twin), item)
        shown = outcome_overlay(item, outcome)
        self.after.set_overlays([*others, shown] if shown and not item.is_box else others)
        self.after.set_editable(shown if item.is_box else None)
        self._say(item, decision, outcome)

    def _others(self, boxes: dict[int, LabelledBox], item: Item) -> list[Overlay]:
        """The other boxes are faint. Those that cover most of this one are named."""
        others = {Target("box", key): box for key, box in boxes.items() if key != item.key}
        marks = list(others.values())
        colors = class_colors(self._session.state)
        overlaps = iou(as_boxes(item.box or ()), as_boxes([mark.box for mark in marks])).sum(axis=0)
        named = {
            index for index in np.argsort(-overlaps)[:_NAMED_NEIGHBOURS] if overlaps[index] > _NEIGHBOUR_IOU
        }
        overlays = []
        for index, (target, mark) in enumerate(others.items()):
            overlay = Overlay(mark.box, colors.get(mark.label, GREY), mark.label, key=target)
            if item.box and target != self._hovered:
                overlay = replace(overlay, width=1, opacity=0.8, label=mark.label if index in named else "")
            overlays.append(overlay)
        return overlays

    def _say(self, item: Item, decision: Decision | None, outcome: Decision | None) -> None:
        queue = self._listing.queue
        image = queue.review.dataset.images[item.image]
        self.image_name.setText(image.short_name)
        self.image_name.setToolTip(tooltip(image.path))
        self.before_title.setText("Before" if item.twin is None else "This copy")
        self.after_title.setText("After" if item.twin is None else "The copy that stays")
        if item.twin is not None:
            self.hint.setText(queue.review.dataset.images[item.twin].short_name)
        else:
            self.hint.setText("Drag the box to adjust it" if item.is_box else "")
        self.heading.setText("  ·  ".join(filter(None, (KIND_NAMES[item.kind], item.label))))
        figures = [] if item.score is None else [f"score {item.score:.2f}"]
        if not np.isnan(ambiguity := queue.ambiguity(item)):
            figures.append(f"ambiguity {ambiguity:.2f}")
        self.figures.setText("  ·  ".join(figures))
        self.reason.setText(item.reason)
        taken = outcome is not decision and outcome and duplicates(queue.review, {item: outcome})
        self.outcome.setText(TAKEN if taken else outcome_in_words(item, decision))
        self.game.setEnabled(item.is_box and not item.offered)
        self.whole.setEnabled(self.can_edit())

    def _edited(self, dragged: Box) -> None:
        if (item := self._listing.item) is not None:
            current = self._listing.queue.decision(item.target)
            self._session.decide({item.target: reshape(item, current, as_box(np.round(dragged, 2)))})
