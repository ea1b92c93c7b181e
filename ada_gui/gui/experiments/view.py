"""The Experiments window: settings on the left, the table on the right."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from ada_gui.core.pinning import with_digest
from ada_gui.core.progress import Progress
from ada_gui.gui import dialogs
from ada_gui.gui.experiments.results import TableView
from ada_gui.gui.experiments.settings import SettingsForm
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.shell.status import JobBar
from ada_gui.gui.state import State
from ada_gui.gui.widgets.cache_note import cost_note
from ada_gui.gui.widgets.empty import EmptyState
from ada_gui.gui.widgets.layout import button, card, column, panel, row, splitter
from ada_gui.gui.widgets.text import ElidedLabel, Label
from ada_gui.workflows import experiment as workflow
from ada_gui.workflows.experiment.designs import DESIGNS
from ada_gui.workflows.experiment.export import as_latex, as_markdown
from ada_gui.workflows.experiment.table import Table


class ExperimentsView(QDialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Experiments – ADA")
        self._state, self._lane = state, state.lane(self)
        self._finished: dict[str, tuple[Table, Path]] = {}
        self._shown: Table | None = None
        self._running: str | None = None
        self.form, self.results, self.empty = SettingsForm(), TableView(), EmptyState()
        self.note, self.heading = Label("", "muted", wrap=True), ElidedLabel("", "heading")
        self.start = button("Run", self.run, "primary", tip="Ctrl+Return")
        self.job_bar = JobBar(state.jobs)
        self.exports = [
            button("Copy Markdown", lambda: self._copy(as_markdown)),
            button("Copy LaTeX", lambda: self._copy(as_latex)),
            button(
                "Open Folder",
                lambda: dialogs.reveal(self._finished[self.form.name][1]),
                tip="CSV, Markdown, LaTeX, JSON and the plot",
            ),
        ]
        self.pages = QStackedWidget()
        self.pages.addWidget(self.empty)
        self.pages.addWidget(self.results)
        settings = card((self.form, 1), self.note, self.start)
        page = panel(column(row((self.heading, 1), *self.exports), (self.pages, 1), self.job_bar))
        self.setLayout(column(splitter("experiments", (settings, 360), (page, 940)), margin=8))
        self.resize(parent.screen().availableSize().boundedTo(QSize(1320, 720)))
        QShortcut(QKeySequence("Ctrl+Return"), self, self.run)

        self.form.changed.connect(self._estimate)
        self.form.changed.connect(self._refresh)
        state.jobs.changed.connect(self._refresh)
        state.dataset_changed.connect(self._follow_dataset)
        FollowLabels(state, self, self.form.classes.list_classes)
        self._follow_dataset()

    def present(self, name: str) -> None:
        self.form.design.setCurrentIndex(self.form.design.findData(name))
        self.show()
        self.raise_()
        self.activateWindow()
        self._estimate()

    def run(self) -> None:
        state, form = self._state, self.form
        if not state.ready or form.lack():
            return
        dataset, name, options, out = state.dataset, form.name, form.options(), form.out
        assert dataset is not None

        def work(progress: Progress) -> Table:
            pinned = replace(options, recipe=with_digest(options.recipe))
            return workflow.experiment(name, dataset, out, pinned, progress=progress)

        def keep(table: Table) -> None:
            self._finished[name] = table, out
            state.notify(f"Wrote {name} to {out}")

        self._running = name
        self._finished.pop(name, None)
        state.jobs.start("Experiment", work, keep).ended.connect(self._end)

    def _end(self) -> None:
        self._running = None
        self._refresh()
        self._estimate()

    def _copy(self, render: Callable[[Table], str]) -> None:
        QGuiApplication.clipboard().setText(render(self._finished[self.form.name][0]))
        self._state.notify("Copied the table")

    def _follow_dataset(self) -> None:
        self._finished.clear()
        if self._state.dataset is None:
            self.hide()
        else:
            self.form.set_dataset(self._state.dataset)

    def _estimate(self) -> None:
        dataset, lack = self._state.dataset, self.form.lack()
        self._lane.cancel()
        self.note.setText(lack or "Looking in the feature cache…")
        if lack or dataset is None or not self.isVisible():
            return
        name, options = self.form.name, self.form.options()

        def describe(progress: Progress) -> str:
            return cost_note(workflow.extraction_needed([name], dataset, options, progress=progress))

        self._lane.request(describe, self.note.setText, on_error=lambda why: self.note.setText(why.message))

    def _refresh(self) -> None:
        name = self.form.name
        table = self._finished[name][0] if name in self._finished else None
        self.heading.setText(DESIGNS[name].title)
        self.start.setEnabled(self._state.ready and not self.form.lack())
        for export in self.exports:
            export.setEnabled(table is not None)
        if name == self._running:
            self.empty.say(
                "Running…", "Each model is saved as it is trained. After a cancel, Run goes on from there."
            )
        else:
            self.empty.say("Choose the classes and images, and press Run", DESIGNS[name].summary)
        if table is not None and table is not self._shown:
            self.results.show_table(table)
            self._shown = table
        self.pages.setCurrentWidget(self.empty if table is None else self.results)
