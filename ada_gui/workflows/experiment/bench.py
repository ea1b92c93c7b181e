"""One training set's models and predictions, each saved as it is made so that a run can resume."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ada_gui import __version__
from ada_gui.core.archive import DamagedArchive, read_arrays, write_arrays
from ada_gui.core.arrays import Arrays, Vector
from ada_gui.core.cache import digest, file_digest
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.model import DECODERS, SUFFIX, Model, load_model, save_model
from ada_gui.core.progress import Progress, Step
from ada_gui.core.seeded import picture_keys
from ada_gui.workflows.predict import ModelRun, run_models
from ada_gui.workflows.train import TrainingSet, TrainOptions, fit

_COLUMNS = ("image", "label", "boxes", "scores")
DETECTED = ""
"""Stands for the decoder of a detection, where there is no choice."""


@dataclass(frozen=True, eq=False)
class Prediction:
    by_decoder: Mapping[str, Detections]
    best_iou: Vector
    """Per annotation, the best that any proposal reaches."""


def fingerprint(dataset: Dataset) -> str:
    """Changes with any picture, class or box."""
    rows = dataset.annotations
    columns = (rows.image, rows.label, rows.boxes, rows.difficult, rows.crowd, dataset.image_sizes)
    return digest(picture_keys(dataset.images), dataset.classes, *(column.tobytes() for column in columns))


def _stored(path: Path) -> Arrays | None:
    with suppress(FileNotFoundError, DamagedArchive):
        return read_arrays(path)
    return None


def _as_arrays(run: ModelRun) -> Arrays:
    found = {DETECTED: run.detected} if run.detected is not None else run.localized
    columns = {
        f"{name}-{column}": getattr(rows, column) for name, rows in found.items() for column in _COLUMNS
    }
    return {"best_iou": run.best_iou, **columns}


def _as_prediction(arrays: Arrays) -> Prediction:
    names = [key.removesuffix("-boxes") for key in arrays if key.endswith("-boxes")]
    columns: dict[str, Any] = {name: [arrays[f"{name}-{column}"] for column in _COLUMNS] for name in names}
    return Prediction({name: Detections(*columns[name]) for name in names}, arrays["best_iou"])


class Bench:
    """Every method trains on this one training set, and so on the same features and the same lift."""

    def __init__(self, training: Dataset, shared: TrainOptions, folder: Path, progress: Progress) -> None:
        self._training, self._shared, self._progress = training, shared, progress
        recipe = shared.recipe
        files = [file_digest(file) for file in (recipe.proposal_file, recipe.edge_model) if file]
        self.folder = folder / digest(
            __version__, fingerprint(training), recipe, files, shared.effort, shared.seed
        )

    def options(self, **changes: Any) -> TrainOptions:
        return replace(self._shared, **changes)

    def predictions(self, wanted: Sequence[TrainOptions], dataset: Dataset) -> list[Prediction]:
        """Those not saved yet come from one pass over the pictures. All must be of one task."""
        images = fingerprint(dataset)
        paths = {options: self.folder / f"{digest(options)}-{images}.npz" for options in wanted}
        found = {options: arrays for options, path in paths.items() if (arrays := _stored(path))}
        if absent := [options for options in paths if options not in found]:
            models = [self._model(options, done, len(absent)) for done, options in enumerate(absent)]
            detect = absent[0].detection
            decoders = () if detect else DECODERS
            runs = run_models(
                models,
                dataset,
                decoders=decoders,
                detect=detect,
                annotated_only=True,
                progress=self._progress,
            )
            for options, run in zip(absent, runs, strict=True):
                found[options] = _as_arrays(run)
                write_arrays(paths[options], found[options], durable=False)
        return [_as_prediction(found[options]) for options in wanted]

    def _model(self, options: TrainOptions, done: int, total: int) -> Model:
        path = self.folder / f"{digest(options)}{SUFFIX}"
        with suppress(FileNotFoundError, DamagedArchive):
            return load_model(path)

        def report(step: Step) -> None:
            self._progress(step if step.warning else Step("Training the methods", done, total))

        model = fit(self._training_set, options, progress=report)
        save_model(model, path)
        return model

    @cached_property
    def _training_set(self) -> TrainingSet:
        # A GPU would not fit the same lift twice, and a resumed run must compare like with like.
        path, summary = self.folder / "lift.npz", f"{len(self._training.images)} images of an experiment."
        data = TrainingSet(
            self._training, self._shared, summary, self._progress, validate=False, lift=_stored(path)
        )
        write_arrays(path, data.lift)
        return data
