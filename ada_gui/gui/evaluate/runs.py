"""The evaluations made on the open dataset."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.progress import Progress
from ada_gui.core.words import count
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State

if TYPE_CHECKING:
    from ada_gui.core.model import Model
    from ada_gui.workflows.evaluate import Evaluation
    from ada_gui.workflows.fixes import FixesTrial

AUTOMATIC, EVERY_IMAGE = "automatic", "every image"
Images = str | tuple[str]
"""One of the two constants, or a split's name in a tuple, since a split can be called anything."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """What is evaluated: a model, or imported detections."""

    name: str
    model: "Model | None" = None
    detections: Detections | None = None
    made_for: Dataset | None = None
    """The labels whose indices the detections have."""

    def is_same(self, other: "Candidate") -> bool:
        return self.model is other.model and self.detections is other.detections


@dataclass(frozen=True, eq=False)
class ScoredRun:
    candidate: Candidate
    images: Images
    title: str
    evaluation: "Evaluation"
    labels: Dataset
    """As they were when it was scored."""
    compared_with: "Evaluation | None" = None
    """The run that it was made to be set beside."""


class Runs(QObject):
    chosen = Signal(int)
    """An entry is new, or was asked for again."""
    renamed = Signal()
    cleared = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.state = state
        self.entries: list[ScoredRun] = []
        self.images: Images = AUTOMATIC
        self._detections_scored = False
        state.detections_changed.connect(lambda: setattr(self, "_detections_scored", False))
        state.dataset_changed.connect(self._clear)
        state.model_changed.connect(self._rename)

    def evaluate_model(self, on_error: Callable[[Failure], object] | None = None) -> None:
        self.evaluate(Candidate(self.state.model_name, model=self.state.model), on_error)

    def held_out(self, model: "Model | None") -> "Evaluation | None":
        """The model's latest score on pictures that it has never seen."""
        scored = (entry for entry in reversed(self.entries) if entry.images == AUTOMATIC)
        return next((entry.evaluation for entry in scored if model and entry.candidate.model is model), None)

    def evaluate_new_detections(self) -> None:
        """Score the imported detections, once."""
        state = self.state
        if state.detections is not None and not self._detections_scored:
            self._detections_scored = True
            name = state.detections_path.name if state.detections_path else "Detections"
            self.evaluate(Candidate(name, None, state.detections, state.dataset))

    def evaluate(self, candidate: Candidate, on_error: Callable[[Failure], object] | None = None) -> None:
        dataset, source, images = self.state.dataset, self.state.source, self.images
        assert dataset is not None
        for index, entry in enumerate(self.entries):
            if entry.candidate.is_same(candidate) and entry.images == images and entry.labels is dataset:
                self.chosen.emit(index)
                return
        name, detections = self._unique_name(candidate), candidate.detections
        if detections is not None and candidate.made_for is not None:
            detections = self.state.carried(detections, candidate.made_for)
        corrections = 0 if dataset is source else self.state.edits.review.corrections

        def work(progress: Progress) -> ScoredRun:
            from ada_gui.workflows.evaluate import covering_split, evaluate

            split = images[0] if isinstance(images, tuple) else None
            if images == AUTOMATIC and detections is not None:
                split = covering_split(dataset, detections)
            evaluation = evaluate(
                dataset,
                model=candidate.model,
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
            return ScoredRun(replace(candidate, name=name), images, title, evaluation, dataset)

        # Scoring detections takes a moment, and need not wait for a training to end.
        jobs = self.state.jobs if candidate.model is not None else self.state.io
        jobs.start(f"Evaluating {name}", work, lambda entry: self._add(entry, source), on_error=on_error)

    def try_fixes(self) -> None:
        """Train on the labels as they were and as they are, and show the two side by side."""
        self.state.show_source(False)
        review, source, dataset = self.state.edits.snapshot(), self.state.source, self.state.dataset
        assert dataset is not None

        def work(progress: Progress) -> "FixesTrial":
            from ada_gui.workflows.fixes import try_fixes

            return try_fixes(review, progress=progress)

        def add(trial: "FixesTrial") -> None:
            other = None
            for model, evaluation in zip(trial.models[::-1], trial.evaluations[::-1], strict=True):
                name = self._unique_name(Candidate(evaluation.run.name, model))
                self._add(
                    ScoredRun(Candidate(name, model), AUTOMATIC, name, evaluation, dataset, other), source
                )
                other = evaluation

        self.state.jobs.start("Training before and after the fixes", work, add)

    def _unique_name(self, candidate: Candidate) -> str:
        """Tells apart two files of one name, or two unsaved models."""
        others = {entry.candidate.name for entry in self.entries if not entry.candidate.is_same(candidate)}
        names = (candidate.name, *(f"{candidate.name} ({number})" for number in range(2, len(others) + 2)))
        return next(name for name in names if name not in others)

    def _add(self, entry: ScoredRun, source: Dataset | None) -> None:
        if source is self.state.source:
            # A score on the source's labels stays, to show what the corrections changed.
            self.entries = [
                old
                for old in self.entries
                if old.labels is source
                or not (old.candidate.is_same(entry.candidate) and old.images == entry.images)
            ] + [entry]
            self._rename()  # The model may have been saved while it was scored.
            self.chosen.emit(len(self.entries) - 1)

    def _rename(self) -> None:
        """Runs follow their model's name when it is saved."""
        model = self.state.model
        for index, entry in enumerate(self.entries):
            if model is not None and entry.candidate.model is model:
                name = self._unique_name(replace(entry.candidate, name=self.state.model_name))
                evaluation = replace(entry.evaluation, run=replace(entry.evaluation.run, name=name))
                title = name + entry.title.removeprefix(entry.candidate.name)
                if name != entry.candidate.name:
                    candidate = replace(entry.candidate, name=name)
                    self.entries[index] = replace(
                        entry, candidate=candidate, title=title, evaluation=evaluation
                    )
                    self.renamed.emit()

    def _clear(self) -> None:
        self.entries, self.images, self._detections_scored = [], AUTOMATIC, False
        self.cleared.emit()
