"""The one owner of what the workspaces share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal, SignalInstance

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.boxes import Box
from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.detections import Detections
from ada_gui.core.model import Model
from ada_gui.core.progress import Step
from ada_gui.gui.edits import EditHistory
from ada_gui.gui.jobs import Jobs, Lane
from ada_gui.gui.selection import Selection
from ada_gui.labels.decisions import Target
from ada_gui.labels.findings import DEFAULT_THRESHOLD
from ada_gui.labels.renumbering import class_names_now, per_box, renumbered

if TYPE_CHECKING:
    from ada_gui.labels.review import Review
    from ada_gui.workflows.review import Queue

MANY_EDITS = 5000
"""Listeners to a step of this many are not told on which images it fell."""
ModelOrigin = Literal["starter", "file", "unsaved"]


@dataclass(frozen=True)
class LabelChange:
    images: frozenset[int] | None
    """Those whose boxes changed; None if any may have."""
    renumbered: bool
    """Whether the list of images or of classes changed."""


@dataclass(frozen=True, eq=False)
class EditRequest:
    """A picture to open in the editor."""

    origin: str
    """The title of the page to come back to."""
    image: int
    key: int | None = None
    """A box to select."""
    offer: tuple[str, Box] | None = None
    """The class and place of a box that might be added."""
    among: Indices | None = None
    """The pictures to step through, if not all."""
    draw: bool = False


class State(QObject):
    """Read the attributes freely, on the GUI thread; change them only through the methods."""

    dataset_changed = Signal()
    """Another one. The selection, detections and ambiguity are already reset, and its jobs cancelled."""
    labels_changed = Signal(object)
    """A `LabelChange`. The selection and detections already follow it, and no job is cancelled."""
    findings_changed = Signal()
    """Another `queue`, or a decision in it."""
    model_changed = Signal()
    selection_changed = Signal()
    detections_changed = Signal()
    ambiguity_changed = Signal()
    problems_changed = Signal()
    changed = Signal()
    """Anything that could enable or disable an action. Emit it when your own actions need another look."""
    workspace_requested = Signal(str)
    editing_requested = Signal(object)
    """An `EditRequest`."""
    similar_requested = Signal(int)
    """The key of a box whose likes are wanted."""
    boxes_requested = Signal(object, str)
    """The keys of boxes to list in Review's grid, in that order, and a title for them."""
    problems_requested = Signal()
    audit_requested = Signal()
    reload_requested = Signal()
    """The source's files have changed, and are to be read again."""
    pictures_requested = Signal()
    """The user wants to say where the dataset's pictures are."""
    notified = Signal(str)
    failed = Signal(str, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.source: Dataset | None = None
        """As it was read. It stays the same object until another dataset is opened."""
        self.dataset: Dataset | None = None
        """The labels in use: the working labels, unless `showing_source`."""
        self.showing_source = False
        self.announcing = False
        """While pages are hearing of a change, and some still show the old state. `changed` follows."""
        self.edits = EditHistory(self)
        self.edits.recorded.connect(self._follow_decisions)
        self.queue: Queue | None = None
        self.threshold = DEFAULT_THRESHOLD
        """The score from which a finding is flagged."""
        self._pictures: Indices = np.arange(0)
        self.model: Model | None = None
        self.model_origin: ModelOrigin = "starter"
        self.model_path: Path | None = None
        self.selection: Selection | None = None
        self.detections: Detections | None = None
        self.detections_path: Path | None = None
        self._imported: tuple[Detections, Dataset] | None = None
        self.given_ambiguity: Vector | None = None
        """As it was measured, on the boxes with `_ambiguity_keys`."""
        self._ambiguity_keys: Indices = np.arange(0)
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

    @cached_property
    def ambiguity(self) -> Vector | None:
        """Per annotation; NaN where unknown."""
        if self.given_ambiguity is None or self.dataset is None:
            return None
        return per_box(self.given_ambiguity, self._ambiguity_keys, self.dataset)

    @cached_property
    def image_ambiguity(self) -> Vector | None:
        """Per image, that of its most ambiguous annotation."""
        if self.ambiguity is None or self.dataset is None:
            return None
        highest = np.full(len(self.dataset.images), np.nan)
        np.fmax.at(highest, self.dataset.annotations.image, self.ambiguity)
        return highest

    @property
    def source_images(self) -> Indices:
        return self._pictures

    def source_image(self, image: int) -> int:
        """The index in the source of an image of `dataset`."""
        return int(self._pictures[image])

    def shown_image(self, source_image: int) -> int | None:
        index = int(np.searchsorted(self._pictures, source_image))
        return index if index < len(self._pictures) and self._pictures[index] == source_image else None

    def set_dataset(self, dataset: Dataset | None) -> None:
        """Like `open`, but reading the review here and now."""
        from ada_gui.labels.review import open_review

        self.open(open_review(dataset) if dataset else None)

    def open(self, review: "Review | None", load_error: str = "", *, again: bool = False) -> None:
        """Turn to a dataset and its review. If it is the same one read `again`, a long job goes on."""
        then, selection, detections = self.dataset, self.selection, self.detections
        for jobs in self._lanes if again else (self.jobs, *self._lanes):
            jobs.cancel()
        self.edits.start_over(review, load_error)
        self.source, self.dataset = (review.dataset, review.working) if review else (None, None)
        self._pictures = review.pictures if review else np.arange(0)
        self.showing_source, self.threshold = False, DEFAULT_THRESHOLD
        self.queue = self.selection = self.detections = self._imported = self.given_ambiguity = None
        self._forget_ambiguity()
        self._problems = dict.fromkeys(self.source.problems if self.source else ())
        if (now := self.dataset) is not None and now.images:
            self.selection = Selection.of(now, selection.image if again and selection else 0)
        if again and then and now and detections is not None:
            self.detections = renumbered(detections, then, then.classes, now)
            self._imported = self.detections, now
        else:
            self.detections_path = None
        self._announce(self.dataset_changed)
        self.problems_changed.emit()

    def show_source(self, wanted: bool) -> None:
        """Use the source's labels everywhere, or the working labels again."""
        if wanted != self.showing_source:
            self.showing_source = wanted
            self._use_labels(None)
            self.changed.emit()

    def carried(self, detections: Detections, then: Dataset) -> Detections:
        """Detections made for earlier labels of this dataset, in the indices of those in use."""
        assert self.dataset is not None
        return renumbered(detections, then, class_names_now(self._review_in_use(), then), self.dataset)

    def set_model(self, model: Model | None, origin: ModelOrigin, path: Path | None = None) -> None:
        self.model, self.model_origin, self.model_path = model, origin, path
        self._announce(self.model_changed)

    def set_detections(
        self, detections: Detections | None, path: Path | None = None, made_for: Dataset | None = None
    ) -> None:
        """`made_for` are the labels whose indices they have, if those are no longer in use."""
        made_for = made_for or self.dataset
        self._imported = (detections, made_for) if detections is not None and made_for else None
        self.detections, self.detections_path = self._imported and self.carried(*self._imported), path
        self._announce(self.detections_changed)

    def set_ambiguity(self, per_annotation: Vector | None, of: Dataset | None = None) -> None:
        """`of` are the labels that it was measured on, if those are no longer in use."""
        self.given_ambiguity = per_annotation
        if dataset := of or self.dataset:
            self._ambiguity_keys = dataset.annotations.keys
        self._forget_ambiguity()
        self.ambiguity_changed.emit()

    def add_problems(self, problems: Iterable[Problem]) -> None:
        self._problems |= dict.fromkeys(problems)
        if not self._problems_timer.isActive():
            self._problems_timer.start()

    def select(self, image: int, annotation: int | None = None) -> None:
        """Select an annotation, or else the image's first."""
        assert self.dataset is not None
        selection = Selection.of(self.dataset, image, annotation)
        if selection != self.selection:
            self.selection = selection
            self._announce(self.selection_changed)

    def inspect(self, image: int, annotation: int | None = None) -> None:
        """Jump to an annotation's game."""
        self.select(image, annotation)
        self.workspace_requested.emit("Inspect")

    def notify(self, text: str) -> None:
        """Say in the status bar that something was done."""
        self.notified.emit(text)

    def _announce(self, signal: SignalInstance, *news: object) -> None:
        outer, self.announcing = self.announcing, True
        signal.emit(*news)
        self.announcing = outer
        self.changed.emit()

    def _review_in_use(self) -> "Review":
        return self.edits.review.with_only(()) if self.showing_source else self.edits.review

    def _forget_ambiguity(self) -> None:
        for name in ("ambiguity", "image_ambiguity"):
            vars(self).pop(name, None)

    def _follow_decisions(self, review: "Review", targets: list[Target]) -> None:
        if self.queue is not None and self.queue.review is review:
            self.queue.refresh(targets)
        if review is self.edits.review and targets:
            few = (
                not self.showing_source
                and len(targets) < MANY_EDITS
                and all(t.type in ("box", "state") for t in targets)
            )
            self.showing_source = False
            self._use_labels({review.targets.image_of(target) for target in targets} if few else None)
        self.findings_changed.emit()
        self.changed.emit()

    def _use_labels(self, source_images: set[int] | None) -> None:
        review, then, selection = self._review_in_use(), self.dataset, self.selection
        if then is None or review.working is then:
            return
        picture, key = (self.source_image(selection.image), selection.key(then)) if selection else (0, None)
        now = self.dataset = review.working
        self._pictures = review.pictures
        self._forget_ambiguity()
        shifted = now.images is not then.images or now.classes != then.classes or source_images is None
        if self._imported and shifted:
            self.detections = self.carried(*self._imported)
        row = None if key is None else now.annotations.row_of(key)
        image = int(np.searchsorted(self._pictures, picture))  # The next one, if that picture is gone.
        self.selection = selection = Selection.of(now, image, row) if now.images else None
        shown = (image for image in map(self.shown_image, source_images or ()) if image is not None)
        self._announce(self.labels_changed, LabelChange(None if shifted else frozenset(shown), shifted))
        if selection is None or (self.source_image(selection.image), selection.key(now)) != (picture, key):
            self.selection_changed.emit()

    def _note_warning(self, step: Step) -> None:
        if step.warning:
            self.add_problems([Problem("", step.warning)])
            self.notify(step.warning)
