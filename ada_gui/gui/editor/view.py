"""The Editor page: one large picture, a bar above it, and its lists at the side."""

from collections.abc import Collection, Hashable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from ada_gui.core.boxes import Box, hull
from ada_gui.gui.class_colors import class_color
from ada_gui.gui.editor.canvas import Canvas
from ada_gui.gui.editor.drawing import Drawing
from ada_gui.gui.editor.labelling import LabellingCard
from ada_gui.gui.editor.lists import BoxList, ClassSwitches, HintList
from ada_gui.gui.editor.proposer import Proposer
from ada_gui.gui.editor.session import EditorSession
from ada_gui.gui.editor.tones import ToneSliders
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.theme import GREY
from ada_gui.gui.widgets.layout import button, card, column, icon_button, panel, row, splitter
from ada_gui.gui.widgets.overlays import Overlay, swatch
from ada_gui.gui.widgets.text import ElidedLabel, Label, literal

AHEAD = (1, -1, 2)
ADVICE = {
    "drawing": "Drag, or click two corners. Enter places a box in the middle. Esc stops.",
    "snapping": "Click an object, or drag roughly around it. Ctrl+Z takes a snap back. Esc stops.",
    "proposals": "Dashed boxes are proposals. Delete the wrong ones, draw the missing (N), then press Space.",
    "proposal": "A accepts it, D leaves it out. Dragging it, or R, corrects it.",
    "naming": "Type the class, then Enter. The next boxes get the same, until C changes it.",
    "selected": "Drag or Shift+arrows to move, Ctrl+Shift+arrows to resize. R relabels, D deletes.",
    "boxes": "Click a box to select it, Shift+click or Shift+drag for several. N draws a new one.",
    "empty": "This picture has no boxes. Press N and drag to draw one.",
}


class EditorView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.origin = ""
        """The page that sent the user here."""
        self.session = session = EditorSession(state, self)
        self.canvas, self.tones = Canvas(state), ToneSliders()
        self.hints, self.classes, self.boxes = HintList(session), ClassSwitches(session), BoxList(session)
        self.proposer = Proposer(session, self)
        self.labelling = LabellingCard(session, self.proposer)
        self.drawing = Drawing(session, self.canvas, self.proposer, self)
        self._overlays: Sequence[Overlay] = ()
        self._lay_out()

        session.opened.connect(self._open)
        session.listed.connect(self._list)
        session.chosen.connect(self._paint)
        self.canvas.chosen.connect(session.select)
        self.canvas.moved.connect(session.move)
        self.canvas.activated.connect(
            lambda: self.drawing.relabel() if session.selected_rows or session.selected_proposals else None
        )
        self.drawing.changed.connect(self._paint)
        self.tones.changed.connect(self.canvas.set_tones)
        state.dataset_changed.connect(self.tones.reset)
        state.edits.revisited.connect(lambda *_: self.reveal_selected())
        for part in (self.hints, self.boxes):
            part.picked.connect(self.pick)

    def open(self, request: EditRequest) -> None:
        """Another page has asked for the picture that is now selected."""
        session = self.session
        session.among = request.among
        session.set_active(True)
        self._prefetch()
        self.origin = request.origin
        self.back.setText(f"Back to {self.origin}  (F)")
        self.back.show()
        if request.offer is not None:
            session.offer(*request.offer)
        else:
            session.show_box(request.key)
        self.reveal_selected()
        if request.draw:
            self.drawing.toggle()

    def pick(self, keys: Collection[Hashable]) -> None:
        self.session.select(keys)
        if len(keys) == 1:
            self.reveal_selected()

    def step_box(self, step: int, keys: Sequence[Hashable]) -> None:
        places = [place for place, key in enumerate(keys) if key in self.session.selected]
        start = places[-1 if step > 0 else 0] if places else min(-step, 0)
        self.pick({keys[(start + step) % len(keys)]})

    @property
    def open_questions(self) -> list[Hashable]:
        """The findings, and then the proposals, the least sure first."""
        return [*self.hints.keys, *reversed(self.session.proposals)]

    def selected_extent(self) -> Box | None:
        session = self.session
        boxes = [each.box for each in session.selected_rows] + [hint.box for hint in session.selected_hints]
        boxes += [each.box for each in session.selected_proposals]
        return hull(boxes) if boxes else None

    def reveal_selected(self) -> None:
        if box := self.selected_extent():
            self.canvas.reveal(box)

    def zoom_to_selected(self) -> None:
        if box := self.selected_extent():
            self.canvas.zoom_to(box, 1)

    def toggle_names(self) -> None:
        self.canvas.named = not self.canvas.named
        self.canvas.redraw()

    def go_back(self) -> None:
        self._state.workspace_requested.emit(self.origin)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Which it is when the window is minimised.
            self.session.set_active(False)
            self.session.among = None
            self.drawing.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Escape lets go of one thing at a time."""
        if event.key() != Qt.Key.Key_Escape:
            super().keyPressEvent(event)
        elif not self.canvas.cancel():
            if not self.drawing.is_on:
                self.session.select(())
            self.drawing.stop()
            self.canvas.setFocus()

    def _lay_out(self) -> None:
        session = self.session
        self.previous = icon_button("back", "Previous picture ([)", lambda: session.step(-1))
        self.next = icon_button("forward", "Next picture (])", lambda: session.step(1))
        self.name, self.place = ElidedLabel("", "section"), Label("", "muted")
        self.advice = ElidedLabel("", "muted")
        self.back = button("", self.go_back, "link")
        self.back.hide()
        self.draw = button(
            "Draw  (N)", self.drawing.toggle, tip="One box. Shift+N goes on drawing until Esc."
        )
        self.draw.setCheckable(True)
        self.pen_class = button("", self.drawing.choose_class, tip="The class of new boxes (C)")
        bar = row(
            row(self.previous, self.next, gap=2),
            self.name,
            (self.place, 1),
            self.back,
            self.draw,
            self.pen_class,
        )
        self._hint_card = card(self.hints, margin=8)
        self._labelling_card = card(self.labelling, margin=8)
        side = column(
            self._labelling_card,
            self._hint_card,
            (card(self.classes, (self.boxes, 1), margin=8), 1),
            card(self.tones, margin=8),
        )
        stage = column(bar, (self.canvas, 1), self.advice, gap=6)
        self.setLayout(column(splitter("editor", (panel(stage), 1080), (panel(side), 262)), margin=8))
        self.setFocusProxy(self.canvas)
        for each in self.findChildren(QAbstractButton):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the picture.

    def _open(self) -> None:
        session = self.session
        self.canvas.show_image(session.image)
        self.name.setText(session.image.short_name if session.image else "This dataset has no pictures")
        self._prefetch()

    def _prefetch(self) -> None:
        if (dataset := self._state.dataset) is not None:
            near = (self.session.neighbour(step) for step in AHEAD)
            self.canvas.prefetch([dataset.images[image] for image in near if image is not None])

    def _list(self) -> None:
        session = self.session
        labels = [
            Overlay(each.box, each.color, each.name, dashed=bool(each.flag), key=each.key, urgent=False)
            for each in session.visible
        ]
        proposed = [
            Overlay(
                each.box,
                class_color(self._state, each.name),
                f"{each.name}?",
                dashed=True,
                key=each,
                urgent=False,
            )
            for each in session.proposals
        ]
        self._labelling_card.setVisible(session.has_work)
        self.canvas.snaps = self.proposer.is_on
        self._overlays = [*labels, *proposed, *(hint.overlay() for hint in session.hints if hint.is_offer)]
        self._hint_card.setVisible(bool(session.hints))
        self.classes.setVisible(bool(session.rows))
        self.previous.setEnabled(session.neighbour(-1) is not None)
        self.next.setEnabled(session.neighbour(1) is not None)
        self.place.setText(self._place_in_words())

    def _place_in_words(self) -> str:
        session, dataset = self.session, self._state.dataset
        if session.image is None or dataset is None:
            return ""
        pictures = session.pictures()
        place = f"{(pictures == session.index).argmax() + 1:,} of {len(pictures):,}"
        if len(pictures) < len(dataset.images):
            place += " in the overview's filter"
        return f"{place}  ·  {session.image.width} × {session.image.height}"

    def _paint(self) -> None:
        session, drawing = self.session, self.drawing
        notes = [hint.overlay() for hint in session.hints if not hint.is_offer]
        if drawing.unnamed:
            notes.append(Overlay(drawing.unnamed, drawing.color, fill=0.15))
        offers = {hint.key for hint in session.hints if hint.is_offer}
        self.canvas.set_boxes(self._overlays, session.selected, notes, offers)
        self.draw.setChecked(drawing.is_on)
        self.draw.setEnabled(session.image is not None and self._state.edits.ready)
        name = self.fontMetrics().elidedText(drawing.name, Qt.TextElideMode.ElideRight, 160)
        self.pen_class.setText(literal(f"{name or 'Class'}  (C)"))
        self.pen_class.setIcon(swatch(drawing.color if name else GREY))
        mood = "selected" if session.selected_rows else "boxes" if session.rows else "empty"
        if session.proposals and not session.selected_rows:
            mood = "proposal" if session.selected_proposals else "proposals"
        if drawing.is_on:
            mood = "snapping" if self.canvas.snaps else "drawing"
        self.advice.setText(ADVICE["naming" if drawing.unnamed else mood])
        self._state.changed.emit()
