"""One item: the picture before and after, side by side, and the reason in words."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.boxes import Box, as_box, as_boxes, iou
from ada_gui.core.dataset import Image
from ada_gui.gui.review.looks import extent, outcome_overlay
from ada_gui.gui.review.place import Place
from ada_gui.gui.review.session import Session
from ada_gui.gui.theme import ANNOTATION, SUGGESTION
from ada_gui.gui.widgets.layout import button, card, column, row
from ada_gui.gui.widgets.overlays import Overlay, rectangle
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.text import ElidedLabel, Label, tooltip
from ada_gui.labels.decisions import Decision, LabelledBox, Target
from ada_gui.labels.findings import KIND_NAMES
from ada_gui.workflows.review.items import (
    Item,
    outcome_in_words,
    reshape,
    surroundings,
)

_AHEAD = (1, 2, 3, -1)
_NAMED_RIVALS, _RIVAL_IOU = 3, 0.1


class Detail(QWidget):
    def __init__(self, session: Session, place: Place) -> None:
        super().__init__()
        self._session, self._place = session, place
        self._whole = False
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
        self.draw = button("Draw a box", self.toggle_drawing, "link", tip="Add a box that is missing (N).")
        panes = row(
            (column(row(self.before_title, (self.image_name, 1)), (self.before, 1), gap=4), 1),
            (column(row(self.after_title, (self.hint, 1)), (self.after, 1), gap=4), 1),
        )
        words = card(
            row((self.heading, 1), self.figures), self.reason, row((self.outcome, 1), self.draw, self.game)
        )
        self.setLayout(column((panes, 1), words))
        for pane, other in ((self.before, self.after), (self.after, self.before)):
            pane.looked.connect(other.follow)
            pane.hovered.connect(self._hover)
            pane.clicked.connect(lambda target: place.pick(target) if target else None)
        self.after.box_edited.connect(self._edited)
        place.moved.connect(self._moved)
        session.decided.connect(self._refresh)

    def can_draw(self) -> bool:
        item = self._place.item
        return (
            self.isVisible()
            and item is not None
            and item.twin is None
            and bool(self._place.queue.review.class_list.names)
        )

    def toggle_drawing(self) -> None:
        self.after.drawing = not self.after.drawing
        self.after.setCursor(Qt.CursorShape.CrossCursor if self.after.drawing else Qt.CursorShape.ArrowCursor)
        self._refresh()

    def toggle_zoom(self) -> None:
        self._whole = not self._whole
        self._frame()

    def show_game(self) -> None:
        state, item = self._session.state, self._place.item
        if item is None or state.dataset is None:
            return
        row = None if item.key is None else state.dataset.annotations.row_of(item.key)
        if (image := state.shown_image(item.image)) is not None:
            state.inspect(image, row)

    def handle_key(self, event: QKeyEvent) -> bool:
        """Escape and the keys that nudge and zoom work wherever the focus is."""
        if event.key() == Qt.Key.Key_Escape:
            self.toggle_drawing() if self.after.drawing else self._place.step(0)
            return True
        event.accept()
        self.after.keyPressEvent(event)
        return event.isAccepted()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._frame()

    def _moved(self) -> None:
        place, item = self._place, self._place.item
        self.after.drawing = False
        if item is None:
            self._shown.clear()
            return
        images = place.queue.review.dataset.images
        panes = {
            self.before: images[item.image],
            self.after: images[item.image if item.twin is None else item.twin],
        }
        near = [place.index + step for step in _AHEAD if 0 <= place.index + step < len(place.positions)]
        self.before.prefetch([images[place.item_at(index).image] for index in near])
        # A box that was clicked or drawn is already in view.
        stay = place.picked is not None and panes == self._shown
        if panes != self._shown:
            self._shown = panes
            for pane, image in panes.items():
                pane.show_image(image)
        if not stay:
            self._frame()
        self._refresh()

    def _frame(self) -> None:
        item = self._place.item
        if item is None or not self._shown:
            return
        box = None if self._whole else extent(item)
        aspect = self.after.width() / self.after.height()
        region = rectangle(surroundings([box] if box else [], self._shown[self.after], aspect, 0.5))
        for pane in self._shown:
            pane.follow(region)

    def _hover(self, target: Target | None) -> None:
        self._hovered = target
        self._refresh()

    def _refresh(self) -> None:
        item = self._place.item
        if item is None or not self.isVisible():
            return
        queue = self._place.queue
        decision = queue.decision(item.target)
        outcome = item.pending(decision)
        before = item.before()
        own = [Overlay(before.box, label=before.label)] if before else []
        self.before.set_overlays([*self._others(queue.judged.boxes_on(item.image), item), *own])
        others = self._others(
            queue.review.boxes_on(item.image if item.twin is None else item.twin), item, after=True
        )
        shown = outcome_overlay(item, outcome)
        if self.after.drawing:
            self.after.set_overlays([*others, shown] if shown else others)
            # Gives the box that is about to be drawn its colour.
            self.after.set_editable(Overlay((0, 0, 0, 0), SUGGESTION, self._label_to_draw(item)))
            self.after.set_editable(None)
        else:
            self.after.set_overlays([*others, shown] if shown and not item.is_box else others)
            self.after.set_editable(shown if item.is_box else None)
        self._say(item, decision, outcome)

    def _others(self, boxes: dict[int, LabelledBox], item: Item, *, after: bool = False) -> list[Overlay]:
        """The other boxes are faint. Those that cover most of this one have their class, as rivals for it."""
        others = {Target("box", key): box for key, box in boxes.items() if key != item.key}
        marks, queue = list(others.values()), self._place.queue
        overlaps = iou(as_boxes(item.box or ()), as_boxes([mark.box for mark in marks])).sum(axis=0)
        named = {index for index in np.argsort(-overlaps)[:_NAMED_RIVALS] if overlaps[index] > _RIVAL_IOU}
        overlays = []
        for index, (target, mark) in enumerate(others.items()):
            corrected = after and (decision := queue.decision(target)) and decision.edits
            overlay = Overlay(mark.box, SUGGESTION if corrected else ANNOTATION, mark.label, key=target)
            if item.box and target != self._hovered:
                overlay = replace(overlay, width=1, opacity=0.8, label=mark.label if index in named else "")
            overlays.append(overlay)
        return overlays

    def _say(self, item: Item, decision: Decision | None, outcome: Decision | None) -> None:
        queue = self._place.queue
        image = queue.review.dataset.images[item.image]
        self.image_name.setText(image.short_name)
        self.image_name.setToolTip(tooltip(image.path))
        self.before_title.setText("Before" if item.twin is None else "This copy")
        self.after_title.setText("After" if item.twin is None else "The copy that stays")
        if item.twin is not None:
            self.hint.setText(queue.review.dataset.images[item.twin].short_name)
        elif self.after.drawing:
            self.hint.setText("Drag to draw a box, or press Esc")
        elif self._place.picked is not None:
            self.hint.setText("Esc returns to the queue")
        else:
            self.hint.setText("Drag the box to adjust it, or click another" if item.is_box else "")
        self.heading.setText("  ·  ".join(filter(None, (KIND_NAMES[item.kind], item.label))))
        figures = [] if item.score is None else [f"score {item.score:.2f}"]
        if not np.isnan(ambiguity := queue.ambiguity(item)):
            figures.append(f"ambiguity {ambiguity:.2f}")
        self.figures.setText("  ·  ".join(figures))
        self.reason.setText(item.reason)
        prefix = "Suggested" if outcome is item.suggestion and outcome != decision else "Decided"
        self.outcome.setText(f"{prefix}: {outcome_in_words(item, outcome)}" if outcome else "")
        self.game.setEnabled(item.is_box and not item.offered)
        self.draw.setEnabled(item.twin is None)

    def _label_to_draw(self, item: Item) -> str:
        after = item.after(self._place.queue.decision(item.target))
        return after.label if after else item.label or self._place.queue.review.class_list.names[0]

    def _edited(self, dragged: Box) -> None:
        item, box = self._place.item, as_box(np.round(dragged, 2))
        if item is None:
            return
        if self.after.drawing:
            label = self._label_to_draw(item)
            target = Target("box", self._place.queue.review.new_key(item.image, label, box))
            self._session.decide({target: Decision("add", label, box, finding="drawn")})
            self._place.include(target)
        else:
            current = self._place.queue.decision(item.target)
            self._session.decide({item.target: reshape(item, current, box)})
