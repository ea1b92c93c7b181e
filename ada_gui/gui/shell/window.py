"""The main window: tabs, menus and a status bar around the workspaces."""

from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QTabBar

from ada_gui.core.model import SUFFIX
from ada_gui.gui import dialogs
from ada_gui.gui.jobs import Failure
from ada_gui.gui.registry import WORKSPACES
from ada_gui.gui.settings import recall_bytes, remember
from ada_gui.gui.shell.catching_up import CatchingUp
from ada_gui.gui.shell.dataset_menu import DatasetMenu
from ada_gui.gui.shell.files import Files
from ada_gui.gui.shell.help import Help
from ada_gui.gui.shell.labels_menu import LabelsMenu
from ada_gui.gui.shell.menus import Menus
from ada_gui.gui.shell.models import Models
from ada_gui.gui.shell.status import JobBar
from ada_gui.gui.shell.view_menu import ViewMenu
from ada_gui.gui.shell.welcome import Welcome
from ada_gui.gui.state import State
from ada_gui.gui.widgets.empty import Banner, EmptyState
from ada_gui.gui.widgets.layout import button, column, panel, row
from ada_gui.gui.widgets.text import ElidedLabel, count
from ada_gui.gui.workspace import Workspace

Kind = TypeVar("Kind", bound=Workspace[Any])
FIRST_SIZE = QSize(1500, 920)
WINDOW_FRAME = QSize(8, 40)
"""Room for the title bar and borders, whose size is unknown until the window shows."""


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.state = state = State(self)
        self._catching_up = CatchingUp(state)
        self.files = Files(state, self, self._can_leave_dataset, lambda: self.showing)
        registered = [kind(state, self) for kind in WORKSPACES]
        self.pages = [workspace for workspace in registered if workspace.title]
        titles = [workspace.title for workspace in self.pages]
        self.models, datasets = Models(state, self), DatasetMenu(state, self, self.files)
        self.workspaces: list[Workspace[Any]] = [
            self.files,
            ViewMenu(state, self, titles),
            LabelsMenu(state, self),
            datasets,
            *registered,
            self.models,
            Help(state, self, lambda: self.menus.entries),
        ]
        self.showing: Workspace[Any] | None = None
        self._error: QMessageBox | None = None

        self.tabs = QTabBar()
        for title in titles:
            self.tabs.addTab(title)
        self.summary = ElidedLabel("", "muted")
        self.problems = button(
            "", datasets.show_problems, "link", tip="What was skipped, repaired or looks odd"
        )
        self.problems.hide()
        header = panel(row(self.tabs, None, self.summary, self.problems))
        header.setContentsMargins(8, 0, 12, 0)
        self.welcome, self._loading = Welcome(self.files), EmptyState("", "Loading…")
        self.stack = QStackedWidget()
        self.stack.addWidget(self.welcome)
        self.stack.addWidget(self._loading)
        self.notice = Banner()
        self._notice_row = panel(row(self.notice))
        self._notice_row.setContentsMargins(8, 6, 8, 0)
        self.setCentralWidget(panel(column(header, self._notice_row, (self.stack, 1), gap=0)))
        self.job_bar = JobBar(state.jobs)
        for bar in (JobBar(state.io), self.job_bar):
            self.statusBar().addPermanentWidget(bar)
            bar.hide()
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setMinimumHeight(self.job_bar.sizeHint().height() + 6)

        self.menus: Menus = Menus(self.menuBar(), self.workspaces, lambda: self.showing)
        recent = self.menus.menus["File/Open Recent"]
        recent.aboutToShow.connect(partial(self.files.list_recent, recent))
        self.tabs.currentChanged.connect(lambda: self._turn_page(focus=not self.tabs.hasFocus()))
        state.workspace_requested.connect(self.show_workspace)
        state.dataset_changed.connect(self._turn_page)
        state.problems_changed.connect(self._count_problems)
        state.changed.connect(self._refresh)
        state.notified.connect(lambda text: self.statusBar().showMessage(text, 10_000))
        state.failed.connect(self.report)

        self.setAcceptDrops(True)
        if not self.restoreGeometry(recall_bytes("geometry")):
            self.resize((self.screen().availableSize() - WINDOW_FRAME).boundedTo(FIRST_SIZE))
        self._turn_page()

    def begin(
        self,
        dataset: Path | None = None,
        model: Path | None = None,
        images: Path | None = None,
        *,
        game: bool = False,
    ) -> None:
        """Open what the command line names, and the starter model if it names no other.

        Whoever names a model, or asks for a `game`, has come for Inspect.
        """
        if model is None:
            self.models.use_starter()
        else:
            self.models.open(model)
        if dataset is not None:
            self.files.open(dataset, images, page="Inspect" if model or game else "")

    def workspace(self, kind: type[Kind]) -> Kind:
        return next(workspace for workspace in self.workspaces if isinstance(workspace, kind))

    def show_workspace(self, title: str) -> None:
        for index, workspace in enumerate(self.pages):
            if workspace.title == title:
                self.tabs.setCurrentIndex(index)
        self._turn_page()

    def report(self, title: str, failure: Failure) -> None:
        text = failure.message
        # An error in painting comes back with every frame, and must not bury the window in dialogs.
        if self._error is not None and not failure.expected:
            return
        if not failure.expected:
            text = f"ADA met an error that it did not expect. Help > Open Log has the details.\n\n{text}"
        box = dialogs.tell(
            self, f"{title} failed" if title else "Error", text, details=failure.details, error=True
        )

        if not failure.expected:
            self._error = box
            box.finished.connect(lambda: setattr(self, "_error", None))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._catching_up.look()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        models = [path for path in paths if path.suffix == SUFFIX]
        for path in models[:1]:
            self.models.open(path)
        for path in [path for path in paths if path.suffix != SUFFIX][:1]:
            self.files.open_dropped(path, "Inspect" if models else "")

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(workspace.can_quit() for workspace in self.workspaces):
            event.ignore()
            return
        remember("geometry", self.saveGeometry())
        for jobs in self.state.runners:
            jobs.close()

    def _can_leave_dataset(self) -> bool:
        return all(workspace.can_leave_dataset() for workspace in self.workspaces)

    def _turn_page(self, *, focus: bool = True) -> None:
        workspace = self._wanted()
        self.showing = None
        if workspace is None:
            self.stack.setCurrentWidget(self.welcome)
        elif workspace.built is None:
            self.stack.setCurrentWidget(self._loading)
            workspace.load(partial(self._build, workspace, focus))
        else:
            self._present(workspace, focus)
        self._refresh()

    def _wanted(self) -> Workspace[Any] | None:
        """The workspace of the current tab, unless the welcome screen stands in for it."""
        workspace = self.pages[self.tabs.currentIndex()]
        return None if workspace.needs_dataset and self.state.dataset is None else workspace

    def _build(self, workspace: Workspace[Any], focus: bool) -> None:
        """Building a page and first showing it are both slow, so the window answers the user in between."""
        if workspace is self._wanted():
            QTimer.singleShot(1, workspace.view, partial(self._present, workspace, focus))

    def _present(self, workspace: Workspace[Any], focus: bool) -> None:
        if workspace is not self._wanted():
            return
        if self.stack.indexOf(workspace.view) < 0:
            self.stack.addWidget(workspace.view)
        self.stack.setCurrentWidget(workspace.view)
        if focus:
            workspace.view.setFocus()
        self.showing = workspace
        self._refresh()

    def _count_problems(self) -> None:
        problems = len(self.state.problems)
        self.problems.setText(count(problems, "problem"))
        self.problems.setVisible(problems > 0)

    def _refresh(self) -> None:
        if self.state.announcing:
            return
        dataset, parts = self.state.dataset, []
        if dataset is not None:
            parts = [
                dataset.source.name,
                count(len(dataset.images), "image"),
                count(len(dataset.annotations), "box"),
            ]
            if corrections := self.state.edits.review.corrections:
                parts.append(
                    "source labels" if self.state.showing_source else count(corrections, "correction")
                )
        self.summary.setText("  ·  ".join([*parts, self.state.model_name]))
        # A workspace with data and a model of its own names them itself.
        self.summary.setVisible(self.pages[self.tabs.currentIndex()].needs_dataset)
        self.setWindowTitle(f"{dataset.source.name} – ADA" if dataset else "ADA")
        self._show_notice()
        self.menus.refresh()

    def _show_notice(self) -> None:
        notices = (workspace.notice_over(self.showing) for workspace in self.workspaces if self.showing)
        text, offer = next(filter(None, notices), ("", None))
        self.notice.say(text, offer, calm=True)
        self._notice_row.setVisible(bool(text))
