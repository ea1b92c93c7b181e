"""The Dataset menu. Its dialogs are imported when they are asked for."""

import time
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from ada_gui.core.dataset import Problem
from ada_gui.core.progress import Progress
from ada_gui.gui import dialogs
from ada_gui.gui.jobs import Job
from ada_gui.gui.shell.files import Files
from ada_gui.gui.state import State
from ada_gui.gui.workspace import Action, Workspace

WORTH_ASKING_SECONDS = 10
SAVING_SECONDS = 1.0


class DatasetMenu(Workspace[QWidget]):
    def __init__(self, state: State, window: QWidget, files: Files) -> None:
        super().__init__(state, window)
        self._files, self._checking = files, state.lane()
        state.dataset_changed.connect(self._look_at_files)
        state.problems_requested.connect(self.show_problems)

    def actions(self) -> list[Action]:
        state = self.state

        def ready() -> bool:
            return state.ready

        return [
            Action(
                "Dataset", "Problems", self.show_problems, "Ctrl+Shift+P", lambda: state.dataset is not None
            ),
            Action("Dataset", "Convert…", self._convert, enabled=ready),
            Action("Dataset", "Augment…", self._augment, enabled=ready),
            Action("Dataset", "Predict…", self._predict, enabled=lambda: ready() and state.model is not None),
            Action("Dataset", "Prepare Features…", self._prepare, enabled=ready, group="cache"),
            Action("Dataset", "Feature Cache…", self._show_cache, group="cache"),
        ]

    def can_leave_dataset(self) -> bool:
        job = self.state.jobs.current
        return job is None or time.monotonic() - job.created < WORTH_ASKING_SECONDS or self._may_stop(job)

    def can_quit(self) -> bool:
        io = self.state.io
        saved = (
            io.current is None
            or (io.wait(SAVING_SECONDS) and not io.has_waiting)
            or self._may_stop(io.current)
        )
        return saved and self.can_leave_dataset()

    def _may_stop(self, job: Job) -> bool:
        words = f"“{job.title}” has not finished, and going on would stop it."
        return job.cancelled or bool(
            dialogs.ask(self.window, "A Job Is Running", words, ["Stop It"], safe="Keep It Running")
        )

    def show_problems(self) -> None:
        from ada_gui.gui.shell.problems import ProblemsPanel

        panel = self.window.findChild(ProblemsPanel) or ProblemsPanel(self.state, self.window, self._files)
        panel.show()
        panel.raise_()

    def _look_at_files(self) -> None:
        """Opening a dataset reads as few pictures as it can, so damage to them is looked for afterwards."""
        if (dataset := self.state.dataset) is None:
            return

        def work(progress: Progress) -> list[Problem]:
            from ada_gui.workflows.check import cut_short_pictures

            return cut_short_pictures(dataset, progress)

        self._checking.request(work, self.state.add_problems)

    def _convert(self) -> None:
        def show() -> None:
            from ada_gui.gui.shell.exports import ConvertDialog

            ConvertDialog(self.state, self.window).open()

        self._after_loading("convert", show)

    def _augment(self) -> None:
        def show() -> None:
            from ada_gui.gui.shell.augment import AugmentDialog

            AugmentDialog(self.state, self.window).open()

        self._after_loading("augment", show)

    def _predict(self) -> None:
        def show() -> None:
            from ada_gui.gui.shell.predict import PredictDialog

            PredictDialog(self.state, self.window).open()

        self._after_loading("predict", show)

    def _after_loading(self, workflow: str, show: Callable[[], None]) -> None:
        self.after_importing(
            [f"ada_gui.workflows.{workflow}"], lambda: show() if self.state.dataset else None
        )

    def _prepare(self) -> None:
        from ada_gui.gui.shell.features import PrepareDialog

        PrepareDialog(self.state, self.window).open()

    def _show_cache(self) -> None:
        from ada_gui.gui.shell.features import CacheDialog

        CacheDialog(self.state, self.window).open()
