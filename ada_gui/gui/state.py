"""The one owner of what the workspaces share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from ada_gui.core.arrays import Vector
from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.detections import Detections
from ada_gui.core.model import Model
from ada_gui.core.progress import Step
from ada_gui.gui.jobs import Jobs, Lane

ModelOrigin = Literal["starter", "file", "unsaved"]


@dataclass(frozen=True)
class Selection:
    image: int
    annotation: int | None = None
    """A row of the dataset's annotations."""


class State(QObject):
    """Read the attributes freely, on the GUI thread; change them only through the methods."""

    dataset_changed = Signal()
    """The selection, detections and ambiguity are already reset, and every job on the old one cancelled."""
    model_changed = Signal()
    selection_changed = Signal()
    detections_changed = Signal()
    ambiguity_changed = Signal()
    problems_changed = Signal()
    changed = Signal()
    """Anything that could enable or disable an action. Emit it when your own actions need another look."""
    workspace_requested = Signal(str)
    correction_requested = Signal(object)
    """A `Target` to open in Review: an annotation, or a box that might be added."""
    opening_requested = Signal(object)
    """The `Path` of a dataset to open in place of this one."""
    pictures_requested = Signal()
    """The user wants to say where the dataset's pictures are."""
    notified = Signal(str)
    failed = Signal(str, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.model: Model | None = None
        self.model_origin: ModelOrigin = "starter"
        self.model_path: Path | None = None
        self.selection: Selection | None = None
        self.detections: Detections | None = None
        self.detections_path: Path | None = None
        self.ambiguity: Vector | None = None
        """Per annotation; NaN where unknown."""
        self.image_ambiguity: Vector | None = None
        """Per image, that of its most ambiguous annotation."""
        self._problems: dict[Problem, None] = {}
        # A job can warn thousands of times a second; listeners hear of it a few times a second.
        self._problems_timer = QTimer(self, singleShot=True, interval=200)
        self._problems_timer.timeout.connect(self.problems_changed)

        self.jobs = Jobs(self)
        """Long work on the dataset."""
        self.io = Jobs(self)
        """Opening and saving files, which neither waits for a long job nor ends with the dataset."""
        for jobs in (self.jobs, self.io):
            jobs.changed.connect(self.changed)
            jobs.failed.connect(self.failed)
            jobs.stepped.connect(self._note_warning)
        self.jobs.stopped.connect(lambda title: self.notify(f"Stopped “{title}”"))
        self._lanes: list[Lane] = []
        self._lasting_lanes: list[Lane] = []
        for signal in (
            self.dataset_changed,
            self.model_changed,
            self.selection_changed,
            self.detections_changed,
        ):
            signal.connect(self.changed)

    @property
    def ready(self) -> bool:
        """A dataset is open and no long job is running: when most actions are enabled."""
        return self.dataset is not None and not self.jobs.busy

    @property
    def model_name(self) -> str:
        if self.model is None:
            return "No model"
        if self.model_path is not None:
            return self.model_path.name
        return "Starter model" if self.model_origin == "starter" else "Unsaved model"

    @property
    def working(self) -> bool:
        """Whether any job or lane is running."""
        return any(jobs.busy for jobs in self.runners)

    @property
    def problems(self) -> list[Problem]:
        """What was skipped or repaired, in reading the dataset and in the jobs since."""
        return list(self._problems)

    @property
    def runners(self) -> list[Jobs]:
        return [self.jobs, self.io, *self._lanes, *self._lasting_lanes]

    def lane(self, owner: QObject | None = None, *, lasting: bool = False) -> Lane:
        """A new latest-request-only lane. Unless it is `lasting`, a change of dataset cancels its work.

        Name an `owner` that can be deleted, such as a dialog, so that no result reaches it afterwards.
        """
        lane = Lane(self)
        lane.failed.connect(self.failed)
        (self._lasting_lanes if lasting else self._lanes).append(lane)
        if owner is not None:
            owner.destroyed.connect(lane.close)
        return lane

    def set_dataset(self, dataset: Dataset | None) -> None:
        for jobs in (self.jobs, *self._lanes):
            jobs.cancel()
        self.dataset = dataset
        self.detections = self.detections_path = self.ambiguity = self.image_ambiguity = None
        self._problems = dict.fromkeys(dataset.problems if dataset else ())
        self.selection = self._selection_of(0, None) if dataset is not None and dataset.images else None
        self.dataset_changed.emit()
        self.problems_changed.emit()

    def set_model(self, model: Model | None, origin: ModelOrigin, path: Path | None = None) -> None:
        self.model, self.model_origin, self.model_path = model, origin, path
        self.model_changed.emit()

    def set_detections(self, detections: Detections | None, path: Path | None = None) -> None:
        self.detections, self.detections_path = detections, path
        self.detections_changed.emit()

    def set_ambiguity(self, per_annotation: Vector | None) -> None:
        self.ambiguity, self.image_ambiguity = per_annotation, None
        if per_annotation is not None and self.dataset is not None:
            self.image_ambiguity = np.full(len(self.dataset.images), np.nan)
            np.fmax.at(self.image_ambiguity, self.dataset.annotations.image, per_annotation)
        self.ambiguity_changed.emit()

    def add_problems(self, problems: Iterable[Problem]) -> None:
        self._problems |= dict.fromkeys(problems)
        if not self._problems_timer.isActive():
            self._problems_timer.start()

    def select(self, image: int, annotation: int | None = None) -> None:
        """Select an annotation, or else the image's first."""
        selection = self._selection_of(int(image), annotation)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def inspect(self, image: int, annotation: int | None = None) -> None:
        """Jump to an annotation's game."""
        self.select(image, annotation)
        self.workspace_requested.emit("Inspect")

    def notify(self, text: str) -> None:
        """Say in the status bar that something was done."""
        self.notified.emit(text)

    def _selection_of(self, image: int, annotation: int | None) -> Selection:
        assert self.dataset is not None
        if annotation is None and len(rows := self.dataset.rows_of(image)):
            annotation = rows[self.dataset.targets[rows].argmax()]
        return Selection(image, None if annotation is None else int(annotation))

    def _note_warning(self, step: Step) -> None:
        if step.warning:
            self.add_problems([Problem("", step.warning)])
            self.notify(step.warning)
