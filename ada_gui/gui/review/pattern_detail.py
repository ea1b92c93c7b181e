"""One pattern: all its pictures, and one of them before and after the repair."""

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ada_gui.core.boxes import hull
from ada_gui.gui.review.drawing import change_overlays
from ada_gui.gui.review.listing import Listing
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.state import EditRequest
from ada_gui.gui.theme import GREY
from ada_gui.gui.widgets.layout import button, card, column, row
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.text import ElidedLabel, Label
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView
from ada_gui.labels.decisions import LabelledBox
from ada_gui.labels.findings import KIND_NAMES
from ada_gui.workflows.review.patterns import PatternSummary

_SIDE, _STRIP_HEIGHT = 104, 124


class PatternDetail(QWidget):
    opened = Signal(int, str)
    """The reviewer wants to go through the members of this pattern, which has this name."""

    def __init__(self, session: ReviewSession, listing: Listing) -> None:
        super().__init__()
        self._session, self._listing = session, listing
        self._pattern: PatternSummary | None = None
        self.before, self.after = PictureView(session.state), PictureView(session.state)
        self.pictures = TileView(session.state, "grid", _SIDE)
        self.pictures.shape = 0.75
        self.pictures.setFixedHeight(_STRIP_HEIGHT)
        for view, name in ((self.before, "Before"), (self.after, "After"), (self.pictures, "Its pictures")):
            view.setAccessibleName(name)
        self.image_name, self.heading = ElidedLabel("", "muted"), ElidedLabel("", "heading")
        self.figures, self.reason = Label("", "muted"), Label(wrap=True)
        self.outcome = ElidedLabel("", "section")
        tip = "List its findings, to make exceptions before you accept the rest."
        self.one_by_one = button("Go through them one by one", self._open, "link", tip=tip)
        self._hint, self._strip = ElidedLabel("", "muted"), card(self.pictures, margin=4)
        panes = row(
            (column(row(Label("Before", "section"), (self.image_name, 1)), (self.before, 1), gap=4), 1),
            (column(row(Label("After", "section"), (self._hint, 1)), (self.after, 1), gap=4), 1),
        )
        words = card(
            row((self.heading, 1), self.figures), self.reason, row((self.outcome, 1), self.one_by_one)
        )
        self.setLayout(column((panes, 1), self._strip, words))
        self.before.looked.connect(self.after.follow)
        self.after.looked.connect(self.before.follow)
        self.pictures.current_changed.connect(self.turn_to)
        self.pictures.activated.connect(lambda: self.edit())
        listing.moved.connect(self._moved)
        session.decided.connect(self._refresh)

    def turn_to(self, place: int) -> None:
        assert self._pattern is not None
        self.pictures.set_current(min(max(place, 0), len(self._pattern.pictures) - 1))
        picture = self._pattern.pictures[self.pictures.current]
        image = self._listing.queue.review.dataset.images[picture]
        self.image_name.setText(image.short_name)
        for pane in (self.before, self.after):
            pane.show_image(image)
        if self._pattern.item.kind == "merged":
            self.after.zoom_to(hull([m.box for m in self._pattern.members_on(picture) if m.box]))
        else:
            self.after.fit()
        self._refresh()

    def edit(self, *, draw: bool = False) -> None:
        """Open the picture on show in the editor."""
        state = self._session.state
        assert self._pattern is not None
        if (image := state.shown_image(self._pattern.pictures[self.pictures.current])) is not None:
            state.editing_requested.emit(EditRequest("Review", image, draw=draw))

    def _moved(self) -> None:
        item, position = self._listing.item, self._listing.position
        if item is None or position is None or not item.is_pattern:
            self._pattern = None
            self.pictures.set_tiles(0)
            return
        self._pattern = PatternSummary(self._listing.queue, position)
        self.pictures.set_tiles(len(self._pattern.pictures), self._tile)
        several = len(self._pattern.pictures) > 1
        self._strip.setVisible(several)
        self._hint.setText("Left and Right turn to its other pictures" if several else "")
        self.turn_to(0)

    def _tile(self, place: int) -> Tile:
        assert self._pattern is not None
        picture = self._pattern.pictures[place]
        image = self._listing.queue.review.dataset.images[picture]
        overlays = change_overlays(self._pattern.changes_on(picture), labelled=False)
        return Tile(image, image.short_name, overlays=overlays, tip=image.name)

    def _refresh(self) -> None:
        if (pattern := self._pattern) is None:
            return
        queue, picture = self._listing.queue, pattern.pictures[self.pictures.current]
        changes, own = pattern.changes_on(picture), {member.key for member in pattern.members_on(picture)}

        def faint(boxes: Iterable[tuple[int, LabelledBox]]) -> list[Overlay]:
            return [Overlay(box.box, GREY, width=1) for key, box in boxes if key not in own]

        drawn = [Overlay(before.box, label=before.label) for before, _ in changes if before]
        self.before.set_overlays([*faint(queue.judged.boxes_on(picture).items()), *drawn])
        self.after.set_overlays([*faint(queue.review.boxes_on(picture).items()), *change_overlays(changes)])
        self.heading.setText(f"{KIND_NAMES[pattern.item.kind]}  ·  {pattern.extent}")
        self.figures.setText(f"score {pattern.item.score:.2f}")
        self.reason.setText(pattern.item.reason)
        self.outcome.setText(pattern.outcome)
        self.pictures.refresh()

    def _open(self) -> None:
        assert self._pattern is not None
        self.opened.emit(self._pattern.item.pattern, KIND_NAMES[self._pattern.item.kind])
