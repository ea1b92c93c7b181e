"""The Overview page: what to do next, the counts and problems, and the pictures."""

from PySide6.QtWidgets import QWidget

from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.overview.counts import Counts
from ada_gui.gui.overview.grid import PictureGrid
from ada_gui.gui.overview.next_step import NextStep
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.widgets.layout import button, card, column, panel, row, splitter
from ada_gui.gui.widgets.text import ElidedLabel, Label, count
from ada_gui.workflows.contents import Contents, PictureFilter, contents
from ada_gui.workflows.problems import folder_of, in_words, shortened

PROBLEMS_SHOWN = 3


class OverviewView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._lane = state, state.lane()
        self.pictures, self.counts = PictureGrid(state), Counts()
        self.next_step = NextStep(state, lambda: self.edit(draw=True))
        self.name, self.facts = ElidedLabel("", "heading"), Label("", "muted", wrap=True)
        self.bare = button("", lambda: self.pictures.set_filter(PictureFilter(bare=True)), "link")
        self.problems_title = Label("", "section")
        self.problems = [ElidedLabel("", "warning") for _ in range(PROBLEMS_SHOWN)]
        self.all_problems = button("Show", state.problems_requested.emit, "link", tip="Ctrl+Shift+P")

        summary = card(column(self.name, self.facts, gap=2), (self.counts, 1), row(self.bare, None))
        problems = card(column(row(self.problems_title, None, self.all_problems), *self.problems, gap=2))
        side = panel(column(card(self.next_step), (summary, 1), problems))
        self.setLayout(column(splitter("overview", (side, 370), (self.pictures, 980)), margin=8))
        self.setFocusProxy(self.pictures)

        self.counts.asked.connect(self.pictures.set_filter)
        self.pictures.tiles.activated.connect(lambda: self.edit())
        state.dataset_changed.connect(self._start_over)
        state.problems_changed.connect(self._list_problems)
        FollowLabels(state, self, lambda _: self._count())
        self._start_over()
        self._list_problems()

    def edit(self, *, draw: bool = False) -> None:
        """The editor then steps through the pictures as they are listed here."""
        if (selection := self._state.selection) is not None:
            self._state.editing_requested.emit(
                EditRequest("Overview", selection.image, among=self.pictures.listed, draw=draw)
            )

    def _start_over(self) -> None:
        dataset = self._state.dataset
        self.name.setText(dataset.source.resolve().name if dataset else "")
        self.facts.clear()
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
