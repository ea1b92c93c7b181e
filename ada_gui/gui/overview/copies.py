"""Groups of copies and of frames, side by side: keep one copy, or move a group into one split."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from ada_gui.core.boxes import as_box
from ada_gui.core.splits import splits_by_image
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.overview.grid import DENSE
from ada_gui.gui.overview.health import Health
from ada_gui.gui.overview.splitting import SplitDialog, move_pictures
from ada_gui.gui.state import State
from ada_gui.gui.theme import YELLOW
from ada_gui.gui.widgets.empty import EmptyState
from ada_gui.gui.widgets.layout import button, card, column, panel, row, splitter
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.text import ElidedLabel, Label, count, literal
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView
from ada_gui.labels.moving import keep_one_copy

if TYPE_CHECKING:
    from ada_gui.workflows.copies.groups import Duplicates, Group

SIDE = 300
DISAGREEMENTS_SHOWN = 3


class CopiesPage(QStackedWidget):
    def __init__(self, state: State, health: Health) -> None:
        super().__init__()
        self._state, self._health = state, health
        self._found: Duplicates | None = None
        self._homes: list[tuple[str, ...]] = []
        self.groups, self.pictures = TileView(state, "list"), TileView(state, "grid", SIDE)
        self.groups.setAccessibleName("Groups")
        self.pictures.setAccessibleName("The group's pictures")
        self.pictures.shape = 0.75
        self.title, self.advice = Label("", "heading"), Label("", "muted", wrap=True)
        self.differences = [ElidedLabel("", "warning") for _ in range(DISAGREEMENTS_SHOWN)]
        self.keep_button = button("Keep This Copy", self.keep, tip="Drop the others from the dataset (K)")
        self.move_button = button("", self.gather, tip="Put the whole group where the chosen picture is (M)")
        resplit = button("Split Anew…", lambda: SplitDialog(state, self.window()).open(), "link")
        heading = column(self.title, self.advice, *self.differences, gap=2)
        detail = panel(
            column(heading, (self.pictures, 1), row(self.keep_button, self.move_button, None, resplit))
        )
        self.empty = EmptyState()
        self.addWidget(card(self.empty))
        self.addWidget(card(splitter("copies", (self.groups, 260), (detail, 700)), margin=8))
        self.setFocusProxy(self.pictures)
        self.groups.current_changed.connect(self._show_group)
        self.pictures.current_changed.connect(self._offer)
        health.changed.connect(self._list)
        health.changed.connect(state.changed)
        self.groups.current_changed.connect(state.changed)
        self._list()

    @property
    def group(self) -> "Group | None":
        """None too while an edit is being taken in: the pictures may have other numbers by then."""
        ready = self._found is not None and self.groups.current >= 0 and self._health.current
        return self._found.groups[self.groups.current] if ready and self._found else None

    @property
    def picture(self) -> int:
        assert self._found is not None
        return int(self._found.groups[self.groups.current].images[self.pictures.current])

    def showEvent(self, event: QShowEvent) -> None:
        if self.groups.current >= 0:
            self._offer()

    def step(self, step: int) -> None:
        if 0 <= self.groups.current + step < self.groups.count:
            self.choose(self.groups.current + step)
            self._state.changed.emit()

    def choose(self, place: int) -> None:
        self.groups.set_current(place)
        self._show_group()

    def show_group_of(self, image: int) -> None:
        groups = self._found.groups if self._found else []
        self.choose(
            next((place for place, each in enumerate(groups) if image in each.images), self.groups.current)
        )

    def keep(self) -> None:
        state, group = self._state, self.group
        if group is not None and group.kind == "copies":
            kept, *copies = state.source_images[np.r_[self.picture, group.images]].tolist()
            state.edits.decide(keep_one_copy(state.edits.review, kept, copies))
            state.notify(f"Dropped {count(len(copies) - 1, 'copy', 'copies')}. No file is deleted.")

    def gather(self) -> None:
        if (group := self.group) is not None and group.leaks and self._homes[self.picture]:
            homes = list(self._homes)
            for image in group.images.tolist():
                homes[image] = self._homes[self.picture]
            move_pictures(self._state, self._state.source_images, homes)

    def _list(self) -> None:
        self._found, place = self._health.duplicates, max(self.groups.current, 0)
        groups = self._found.groups if self._found else []
        self.groups.set_tiles(len(groups), self._group_tile)
        self.setCurrentIndex(int(bool(groups)))
        if self._found is None:
            words = "It finds copies that were resized, mirrored, turned or cut, and frames of a video."
            self.empty.say("Look for copies and leaks", words, ("Check the Pictures", self._health.look))
        elif not groups:
            self.empty.say("No copies", "Every picture shows another scene, so nothing leaks across splits.")
        else:
            self._homes = splits_by_image(self._found.dataset.splits, len(self._found.dataset.images))
            self.choose(min(place, len(groups) - 1))

    def _group_tile(self, place: int) -> Tile:
        assert self._found is not None
        group = self._found.groups[place]
        facts = [f"in {', '.join(group.roles)}"] if group.roles else []
        facts += ["labels differ"] if group.disagreements else []
        image, badge = self._found.dataset.images[group.images[0]], "Leak" if group.leaks else ""
        return Tile(image, str(group), " · ".join(facts) or image.short_name, None, (), badge, YELLOW)

    def _show_group(self) -> None:
        if self._found is None or self.groups.current < 0:
            return
        found, group = self._found, self._found.groups[self.groups.current]
        self.pictures.set_tiles(len(group.images), lambda place: self._tile(found, group, place))
        self.title.setText(f"{group} of one {'picture' if group.kind == 'copies' else 'scene'}")
        leak = f"They are in several splits ({', '.join(group.roles)}), so scores flatter a model."
        self.advice.setText(leak if group.leaks else "They do not leak across splits.")
        for place, line in enumerate(self.differences):
            line.setVisible(place < len(group.disagreements))
            if place < len(group.disagreements):
                line.setText(group.disagreements[place].in_words(found.dataset))
        # Frames follow the most of them, which changes the splits least.
        homes = [self._homes[image] for image in group.images]
        usual = max(dict.fromkeys(homes), key=homes.count)
        self.pictures.set_current(0 if group.kind == "copies" else homes.index(usual))
        self._offer()

    def _offer(self) -> None:
        assert self._found is not None and self._state.dataset is not None
        group, home = self._found.groups[self.groups.current], self._homes[self.picture]
        if self.isVisible() and self._found.dataset.images is self._state.dataset.images:
            self._state.select(self.picture)
        self.keep_button.setVisible(group.kind == "copies")
        self.move_button.setVisible(group.leaks and bool(home))
        self.move_button.setText(literal(f"Move All to {' and '.join(home)}"))

    def _tile(self, found: "Duplicates", group: "Group", place: int) -> Tile:
        dataset, image = found.dataset, int(group.images[place])
        rows, picture, colors = dataset.rows_of(image), dataset.images[image], class_colors(self._state)
        disputed = {row for each in group.disagreements for row in (each.row, each.other_row)}
        overlays = []
        for each in rows.tolist():
            box, name = (
                as_box(dataset.annotations.boxes[each]),
                dataset.classes[dataset.annotations.label[each]],
            )
            plain = Overlay(box, colors.get(name, YELLOW), width=1 if len(rows) > DENSE else 2)
            overlays.append(Overlay(box, YELLOW, name, 3) if each in disputed else plain)
        overlays += [
            Overlay(each.box, YELLOW, "missing", dashed=True)
            for each in group.disagreements
            if each.other_image == image and each.other_row is None
        ]
        detail = f"{picture.width} × {picture.height}, {count(len(rows), 'box')}"
        return Tile(picture, picture.short_name, detail, None, overlays, ", ".join(self._homes[image]))
