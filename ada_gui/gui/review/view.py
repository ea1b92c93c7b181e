"""The Review page: a queue with one item in detail, a grid of crops, and charts."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QProgressBar, QPushButton, QStackedWidget, QWidget

from ada_gui.core.arrays import Indices
from ada_gui.gui.review.chart_page import ChartPage
from ada_gui.gui.review.detail import Detail
from ada_gui.gui.review.drawing import tile_of
from ada_gui.gui.review.files import ReviewFiles
from ada_gui.gui.review.filters import FilterBar
from ada_gui.gui.review.listing import Listing
from ada_gui.gui.review.notices import Notices, explain_empty
from ada_gui.gui.review.pattern_detail import PatternDetail
from ada_gui.gui.review.reranking import Reranking
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.review.verdicts import Verdicts
from ada_gui.gui.widgets.empty import EmptyState
from ada_gui.gui.widgets.layout import button, card, column, panel, row, splitter
from ada_gui.gui.widgets.text import ElidedLabel, Label
from ada_gui.gui.widgets.tiles import TileView
from ada_gui.labels.decisions import CLASS_LIST, Decision

PAGES = {
    "Queue": "One at a time (Q).",
    "Grid": "Many at once (W).",
    "Charts": "Boxes by class, size, shape and place (E).",
}


class ReviewView(QWidget):
    def __init__(self, session: ReviewSession, files: ReviewFiles) -> None:
        super().__init__()
        self.session, self._files, state = session, files, session.state
        self.listing = Listing(session, self)
        self.filters = FilterBar()
        self.notices = Notices(session, files, self.filters)
        self.list, self.grid = TileView(state, "list", 72), TileView(state, "grid", 132, multiple=True)
        self.list.setAccessibleName("Queue")
        self.grid.setAccessibleName("Grid")
        self.detail, self.charts, self.empty = (
            Detail(session, self.listing),
            ChartPage(session),
            EmptyState(),
        )
        self.pattern = PatternDetail(session, self.listing)
        self._reranking = Reranking(session, self.isVisible, self)
        self.verdicts = Verdicts(session, self.listing, self._chosen)
        self.page, self._choosing = "Queue", False
        self._arranged: Decision | None = None
        self._lay_out()
        self._connect()
        self._reset()

    def show_page(self, page: str) -> None:
        self.page = page
        self.tabs[page].setChecked(True)
        self._turn()
        self.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Up and Down walk the queue, and the picture's own keys work, whichever of the two has the focus."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if (
            event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down)
            and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self.listing.step(1 if event.key() == Qt.Key.Key_Down else -1)
            return True
        if not self.pattern.isVisible():
            return self.detail.handle_key(event)
        if turning := event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.pattern.turn_to(
                self.pattern.pictures.current + (1 if event.key() == Qt.Key.Key_Right else -1)
            )
        return turning

    def _lay_out(self) -> None:
        self.tabs = {
            page: button(page, partial(self.show_page, page), tip=tip) for page, tip in PAGES.items()
        }
        group = QButtonGroup(self)
        for page, tab in self.tabs.items():
            tab.setCheckable(True)
            tab.setChecked(page == self.page)
            group.addButton(tab)
        self.source, self.progress_text = ElidedLabel("", "muted"), Label("", "muted")
        self.source.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.progress = QProgressBar()
        self.progress.setFixedWidth(110)
        self.audit = button("Audit", self._files.audit, tip="Look for bad boxes (Ctrl+B).")
        self.stop_comparing = button("Stop comparing", self.session.show_last_audit)
        self.report = button(
            "Report…", self._files.save_report, tip="Save one HTML file to send to a colleague."
        )
        self.export = button("Export…", self._files.export, tip="Write the corrected dataset to a new place.")
        self._filter_row = panel(row(self.filters, None, self.progress_text, self.progress))
        self._details = QStackedWidget()
        self._details.addWidget(self.detail)
        self._details.addWidget(self.pattern)
        self._pages: dict[str, QWidget] = {
            "Queue": splitter("review", (card(self.list, margin=4), 270), (self._details, 1000)),
            "Grid": card(self.grid, margin=4),
            "Charts": self.charts,
        }
        self._stack = QStackedWidget()
        for widget in (*self._pages.values(), self.empty):
            self._stack.addWidget(widget)
        top = row(
            row(*self.tabs.values(), gap=2),
            (self.source, 1),
            self.stop_comparing,
            self.audit,
            self.report,
            self.export,
        )
        self.setLayout(column(top, self.notices, self._filter_row, (self._stack, 1), self.verdicts, margin=8))

    def _connect(self) -> None:
        listing = self.listing
        self.session.reset.connect(self._reset)
        self.session.decided.connect(self._count)
        self.session.decided.connect(self._note_use)
        self.session.state.changed.connect(self._enable)
        self.filters.changed.connect(self._filter)
        self.session.state.labels_changed.connect(self._follow_classes)
        # An undo on another page must not move the item that the reviewer will come back to.
        self.session.state.edits.step_revisited.connect(
            lambda target: listing.revisit(target) if self.isVisible() else None
        )
        listing.listed.connect(self._listed)
        listing.moved.connect(self._moved)
        listing.reranked.connect(self._reranked)
        self._reranking.learned.connect(self._learned)
        self.list.current_changed.connect(listing.move_to)
        self.grid.selection_changed.connect(self._chose)
        self.grid.activated.connect(lambda: self.show_page("Queue"))
        self.charts.opened.connect(self.show_boxes)
        self.pattern.opened.connect(lambda number, name: self.filters.show_only(None, name, number))
        self.filters.let_go.connect(self.setFocus, Qt.ConnectionType.QueuedConnection)
        for each in (*self.verdicts.findChildren(QPushButton), *self._details.findChildren(QPushButton)):
            # A click must not take the arrow keys away from the list.
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for widget in (
            self.list,
            self.detail.before,
            self.detail.after,
            self.pattern.before,
            self.pattern.after,
        ):
            widget.installEventFilter(self)

    def _filter(self) -> None:
        state, wanted = self.session.state, self.filters.filter
        self.listing.relist(wanted)
        if wanted.threshold != state.threshold:
            state.threshold = wanted.threshold
            state.findings_changed.emit()

    def _follow_classes(self) -> None:
        """Only a change of the classes alters the list: an item stays where it is once it is decided."""
        queue = self.session.queue
        if queue is not None and queue.review.decisions.get(CLASS_LIST) != self._arranged:
            self._arranged = queue.review.decisions.get(CLASS_LIST)
            self.filters.list_classes()
            self.filters.choose(self.filters.state, self.filters.state.currentData())

    def _chosen(self) -> Collection[int] | None:
        return self.grid.selected if self.page == "Grid" else None

    def _chose(self) -> None:
        """The queue follows the grid, without cutting the grid's choice back to one."""
        self._choosing = True
        self.listing.move_to(self.grid.current)
        self._choosing = False

    def show_boxes(self, keys: Indices, title: str) -> None:
        self.filters.show_only(keys, title)
        self.show_page("Grid")

    def _reset(self) -> None:
        queue = self.session.queue
        self._arranged = queue.review.decisions.get(CLASS_LIST) if queue is not None else None
        self.filters.set_queue(queue, self.session.state.threshold)
        self.charts.refresh()
        self.source.setText("" if queue is None else queue.findings.title or "Not audited yet")
        self.stop_comparing.setVisible(self.session.comparison is not None)
        if self.isVisible():
            self.setFocus()

    def _listed(self) -> None:
        listing = self.listing
        for tiles in (self.list, self.grid):
            tiles.set_tiles(
                len(listing.positions), lambda index: tile_of(listing.queue, listing.item_at(index))
            )
        self._count()

    def _learned(self) -> None:
        if self.page == "Queue":  # The grid has many items in hand at once.
            self.listing.rerank(self.filters.filter)
        self._count()

    def _reranked(self) -> None:
        self.filters.count_kinds()
        for tiles in (self.list, self.grid):
            tiles.extend_to(len(self.listing.positions))

    def _moved(self) -> None:
        self._note_use()
        self.list.set_current(self.listing.index)
        if not self._choosing:
            self.grid.set_current(self.listing.index)
        self._turn()

    def _turn(self) -> None:
        had_focus = self._stack.isAncestorOf(self.window().focusWidget())
        loaded = self.session.queue is not None
        something = {
            "Queue": self.listing.position is not None,
            "Grid": self.listing.index >= 0,
            "Charts": loaded,
        }
        shown = self._pages[self.page] if something[self.page] else self.empty
        turned = shown is not self._stack.currentWidget()
        self._stack.setCurrentWidget(shown)
        at_pattern = (item := self.listing.item) is not None and item.is_pattern
        self._details.setCurrentWidget(self.pattern if at_pattern else self.detail)
        self._filter_row.setVisible(loaded and self.page != "Charts")
        self.verdicts.setVisible(shown is not self.empty and self.page != "Charts")
        focus = {"Queue": self.list, "Grid": self.grid, "Charts": self.charts}[self.page]
        self.setFocusProxy(self.empty if shown is self.empty else focus)
        if turned and had_focus:
            self.setFocus()
        self.session.state.changed.emit()

    def _count(self) -> None:
        listed, queue = self.listing.positions, self.session.queue
        states = queue.count("state", listed) if queue else {}
        done, skipped = states.get("kept", 0) + states.get("corrected", 0), states.get("skipped", 0)
        decided = f"{done:,} of {len(listed):,} decided"
        self.progress_text.setText(f"{decided}, {skipped:,} skipped" if skipped else decided)
        self.progress.setRange(0, max(len(listed), 1))
        self.progress.setValue(done)
        for part in (self.progress, self.progress_text):
            part.setVisible(len(listed) > 0)
        self.notices.refresh(done, skipped, len(listed))
        for tiles in (self.list, self.grid):
            tiles.refresh()

    def _enable(self) -> None:
        loaded = self.session.queue is not None
        self.audit.setEnabled(self.session.state.ready)
        self.report.setEnabled(loaded)
        self.export.setEnabled(loaded)
        self.verdicts.refresh()
        if self._stack.currentWidget() is self.empty:
            explain_empty(self.empty, self.session, self._files, self.filters)

    def _note_use(self) -> None:
        self.session.in_use = self.isVisible() and self.listing.position is not None

    def showEvent(self, event: QEvent) -> None:
        self._enable()
        self._note_use()
        self._reranking.start()

    def hideEvent(self, event: QEvent) -> None:
        self.session.in_use = False
