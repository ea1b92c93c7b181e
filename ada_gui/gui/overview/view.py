"""The Overview page: what to do next, the counts and problems, and the pictures."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabWidget, QWidget

from ada_gui.core.arrays import Indices
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.overview.counts import Counts
from ada_gui.gui.overview.grid import PictureGrid
from ada_gui.gui.overview.health import Health
from ada_gui.gui.overview.next_step import NextStep
from ada_gui.gui.overview.searching import Search
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.widgets.layout import button, card, column, panel, row, splitter
from ada_gui.gui.widgets.text import ElidedLabel, Label, count
from ada_gui.workflows.contents import Contents, PictureFilter, contents
from ada_gui.workflows.problems import folder_of, in_words, shortened

if TYPE_CHECKING:
    from ada_gui.gui.overview.box_map import BoxMap
    from ada_gui.gui.overview.copies import CopiesPage
    from ada_gui.workflows.health import Concern

PROBLEMS_SHOWN = 3


class OverviewView(QWidget):
    def __init__(self, state: State, search: Search) -> None:
        super().__init__()
        self._state, self._lane = state, state.lane()
        self.pictures, self.counts = PictureGrid(state), Counts()
        self._search, self.health = search, Health(state)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.pictures, "Pictures")
        for name in ("Copies", "Box Map"):
            self.tabs.addTab(panel(column()), name)
        self.tabs.currentChanged.connect(self._build_page)
        self.health.asked.connect(self._show_concern)
        self.next_step = NextStep(state, lambda: self.edit(draw=True))
        self.name, self.facts = ElidedLabel("", "heading"), Label("", "muted", wrap=True)
        self.bare = button("", lambda: self._filter(PictureFilter(bare=True)), "link")
        self.problems_title = Label("", "section")
        self.problems = [ElidedLabel("", "warning") for _ in range(PROBLEMS_SHOWN)]
        self.all_problems = button("Show", state.problems_requested.emit, "link", tip="Ctrl+Shift+P")

        summary = card(column(self.name, self.facts, gap=2), (self.counts, 1), row(self.bare, None))
        problems = card(column(row(self.problems_title, None, self.all_problems), *self.problems, gap=2))
        side = panel(column(card(self.next_step), (summary, 1), card(self.health), problems))
        self.setLayout(column(splitter("overview", (side, 370), (self.tabs, 980)), margin=8))
        self.setFocusProxy(self.pictures)

        self.counts.asked.connect(self._filter)
        self.pictures.tiles.activated.connect(lambda: self.edit())
        state.dataset_changed.connect(self._start_over)
        state.problems_changed.connect(self._list_problems)
        FollowLabels(state, self, lambda _: self._count())
        self._start_over()
        self._list_problems()

    @cached_property
    def copies(self) -> "CopiesPage":
        from ada_gui.gui.overview.copies import CopiesPage

        page = CopiesPage(self._state, self.health)
        page.pictures.activated.connect(lambda: self.edit())
        return page

    @cached_property
    def box_map(self) -> "BoxMap":
        from ada_gui.gui.overview.box_map import BoxMap

        return BoxMap(self._state, self._search)

    @property
    def page(self) -> str:
        return self.tabs.tabText(self.tabs.currentIndex())

    def show_page(self, name: str) -> None:
        self.tabs.setCurrentIndex([self.tabs.tabText(at) for at in range(self.tabs.count())].index(name))

    def show_pictures(self, images: Indices, title: str) -> None:
        self.show_page("Pictures")
        self.pictures.show_only(images, title)

    def _build_page(self) -> None:
        """The others' modules are slow to import, and wait until they are asked for."""
        page: QWidget = self.pictures
        if self.page != "Pictures" and (layout := self.tabs.currentWidget().layout()) is not None:
            layout.addWidget(page := self.copies if self.page == "Copies" else self.box_map)
        self.setFocusProxy(page)
        page.setFocus()
        self._state.changed.emit()

    def _filter(self, wanted: PictureFilter) -> None:
        self.show_page("Pictures")
        self.pictures.set_filter(wanted)

    def _show_concern(self, concern: "Concern") -> None:
        if not self.health.current:
            return
        if concern.about == "copies":
            self.show_page("Copies")
            self.copies.show_group_of(int(concern.images[0]))
        else:
            self.show_pictures(concern.images, concern.words.removesuffix("."))

    def edit(self, *, draw: bool = False) -> None:
        """The editor then steps through the pictures as they are listed here."""
        if (selection := self._state.selection) is not None:
            group = self.copies.group if self.page == "Copies" else None
            among = group.images if group else self.pictures.listed
            self._state.editing_requested.emit(
                EditRequest("Overview", selection.image, among=among, draw=draw)
            )

    def _start_over(self) -> None:
        dataset = self._state.dataset
        self.name.setText(dataset.source.resolve().name if dataset else "")
        self.facts.clear()
        self.show_page("Pictures")
        self.bare.hide()
        self.counts.show_contents(None, {})
        self._count()

    def _count(self) -> None:
        if (dataset := self._state.dataset) is not None:
            self._lane.request(lambda _: contents(dataset), self._show)

    def _show(self, found: Contents) -> None:
        assert self._state.dataset is not None
        sizes = (
            count(int(found.pictures[0]), "image"),
            count(int(found.boxes[:, 0].sum()), "box"),
            count(len(found.classes), "class", "classes"),
            count(len(found.splits), "split") if found.splits else "no splits",
        )
        self.facts.setText("  ·  ".join(sizes))
        self.counts.show_contents(found, class_colors(self._state))
        self.bare.setText(f"{count(found.bare_pictures, 'image')} without a box")
        self.bare.setVisible(0 < found.bare_pictures < int(found.pictures[0]))

    def _list_problems(self) -> None:
        dataset, problems = self._state.dataset, self._state.problems
        self.problems_title.setText(
            f"{count(len(problems), 'problem') if problems else 'No problems'} in the files"
        )
        self.all_problems.setVisible(bool(problems))
        for place, line in enumerate(self.problems):
            line.setVisible(place < len(problems))
            if dataset is not None and place < len(problems):
                line.setText(shortened(in_words(problems[place]), folder_of(dataset)))
