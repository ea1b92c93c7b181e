"""The evaluations made on the open dataset."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.progress import Progress
from ada_gui.core.words import count
from ada_gui.gui.state import State

if TYPE_CHECKING:
    from ada_gui.core.model import Model
    from ada_gui.workflows.evaluate import Evaluation

AUTOMATIC, EVERY_IMAGE = "automatic", "every image"
Images = str | tuple[str]
"""One of the two constants, or a split's name in a tuple, since a split can be called anything."""


@dataclass(frozen=True, eq=False)
class Subject:
    """What is evaluated: a model, or imported detections."""

    name: str
    model: "Model | None" = None
    detections: Detections | None = None
    made_for: Dataset | None = None
    """The labels whose indices the detections have."""


@dataclass(frozen=True, eq=False)
class Entry:
    subject: Subject
    images: Images
    title: str
    evaluation: "Evaluation"
    labels: Dataset
    """As they were when it was scored."""


class Runs(QObject):
    chosen = Signal(int)
    """An entry is new, or was asked for again."""
    cleared = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.state = state
        self.entries: list[Entry] = []
        self.images: Images = AUTOMATIC
        self._imported: Detections | None = None
        state.dataset_changed.connect(self._clear)

    def evaluate_model(self) -> None:
        self.evaluate(Subject(self.state.model_name, model=self.state.model))

    def evaluate_new_detections(self) -> None:
        """Score the imported detections, once."""
        state = self.state
        if state.detections is not None and state.detections is not self._imported:
            self._imported = state.detections
            name = state.detections_path.name if state.detections_path else "Detections"
            self.evaluate(Subject(name, None, state.detections, state.dataset))

    def evaluate(self, subject: Subject) -> None:
        dataset, source, images = self.state.dataset, self.state.source, self.images
        assert dataset is not None
        for index, entry in enumerate(self.entries):
            same = entry.subject.model is subject.model and entry.subject.detections is subject.detections
            if same and entry.images == images and entry.labels is dataset:
                self.chosen.emit(index)
                return
        name, detections = self._unique_name(subject), subject.detections
        if detections is not None and subject.made_for is not None:
            detections = self.state.carried(detections, subject.made_for)
        corrections = 0 if dataset is source else self.state.edits.review.corrections

        def work(progress: Progress) -> Entry:
            from ada_gui.workflows.evaluate import covering_split, evaluate

            split = images[0] if isinstance(images, tuple) else None
            if images == AUTOMATIC and detections is not None:
                split = covering_split(dataset, detections)
            evaluation = evaluate(
                dataset,
                model=subject.model,
                detections=detections,
                split=split,
                seen=images == EVERY_IMAGE,
                name=name,
                progress=progress,
            )
            where = split or ("all images" if images == EVERY_IMAGE else "")
            title = " · ".join(
                filter(None, (name, where, count(corrections, "correction") if corrections else ""))
            )
            return Entry(replace(subject, name=name), images, title, evaluation, dataset)

        # Scoring detections takes a moment, and need not wait for a training to end.
        jobs = self.state.jobs if subject.model is not None else self.state.io
        jobs.start(f"Evaluating {name}", work, lambda entry: self._add(entry, source))

    def _unique_name(self, subject: Subject) -> str:
        """Tells apart two files of one name, or two unsaved models."""
        others = {
            entry.subject.name
            for entry in self.entries
            if entry.subject.model is not subject.model or entry.subject.detections is not subject.detections
        }
        names = (subject.name, *(f"{subject.name} ({number})" for number in range(2, len(others) + 2)))
        return next(name for name in names if name not in others)

    def _add(self, entry: Entry, source: Dataset | None) -> None:
        if source is self.state.source:
            self.entries.append(entry)
            self.chosen.emit(len(self.entries) - 1)

    def _clear(self) -> None:
        self.entries, self.images, self._imported = [], AUTOMATIC, None
        self.cleared.emit()
