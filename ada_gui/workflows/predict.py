"""Run a model on a dataset's pictures. No prediction depends on the dataset's boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit

from ada_gui.core.arrays import Boxes, Indices, Vector
from ada_gui.core.boxes import as_boxes, iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, BadArgument, ImageError
from ada_gui.core.model import Decoder, Model
from ada_gui.core.names import match_classes
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.core.recipe import Scene
from ada_gui.core.words import listed
from ada_gui.solver.decoding import blend, decode, peaks
from ada_gui.workflows.prepare import readable_images
from ada_gui.workflows.scenes import describer_of

Task = Literal["localize", "detect"]

LOWEST_SCORE = 0.002
MOST_DETECTIONS = 100
"""Per picture and class."""


@dataclass(frozen=True, eq=False)
class ModelRun:
    """What one pass of a model over a dataset gives. Labels are the dataset's."""

    localized: Mapping[Decoder, Detections]
    """One box per picture and class, for each decoder asked for."""
    detected: Detections | None
    best_iou: Vector
    """Per annotation, the best IoU that any proposal reaches: the oracle's."""
    unreadable: tuple[int, ...]
    """The images that were skipped, each with a warning."""


class _Collector:
    def __init__(self) -> None:
        self._rows: list[tuple[int, int, Vector, float]] = []

    def add(self, image: int, label: int, box: Vector, score: float) -> None:
        self._rows.append((image, label, box, score))

    def detections(self) -> Detections:
        images, labels, boxes, scores = zip(*self._rows, strict=True) if self._rows else [()] * 4
        return Detections(
            np.array(images, np.intp), np.array(labels, np.intp), as_boxes(boxes), np.array(scores, float)
        )


def matched_labels(model: Model, dataset: Dataset) -> Indices:
    """For each of the model's classes, the dataset's label of that name, in any case, or -1."""
    labels = match_classes(dataset.classes, model.classes)
    if (labels < 0).all():
        raise AdaError(
            f"{dataset.source}: has none of the model's classes ({listed(model.classes, 5)}). "
            "Train a model on this dataset, or rename its classes."
        )
    return labels


def _scores(model: Model, scene: Scene, potentials: Vector) -> Vector:
    """(classes, proposals). A model that only localises has nothing better than its potential."""
    if model.scorer is None:
        return expit(potentials)
    return expit(model.scorer[:, :-1] @ scene.proposal_features.T + model.scorer[:, -1:])


def detect_class(boxes: Boxes, overlaps: Vector, psi: Vector, scores: Vector) -> tuple[Boxes, Vector]:
    """One class's detections: the potential's peaks, each blended with its neighbours."""
    plausible = np.flatnonzero(scores >= LOWEST_SCORE)
    kept = plausible[peaks(overlaps[np.ix_(plausible, plausible)], psi[plausible], MOST_DETECTIONS)]
    return blend(boxes, overlaps[kept], psi, kept), scores[kept]


def run_models(
    models: Sequence[Model],
    dataset: Dataset,
    *,
    decoders: Sequence[Decoder] | None = None,
    detect: bool = True,
    annotated_only: bool = False,
    progress: Progress = silent,
) -> list[ModelRun]:
    """Run models that were fitted on one training set, describing each picture once.

    `decoders` defaults to each model's own. `annotated_only` localises a class only in the pictures that are
    labelled with it, which is all that top-1 accuracy reads.
    """
    labels = matched_labels(models[0], dataset)
    localized = [
        {name: _Collector() for name in ([model.decoder] if decoders is None else decoders)}
        for model in models
    ]
    detected = [_Collector() if detect and model.scorer is not None else None for model in models]
    best_iou = np.zeros(len(dataset.annotations))
    readable = set(readable_images(dataset, models[0].recipe, progress))
    describer, unreadable = describer_of(models[0], progress), []
    for index, image in enumerate(track(dataset.images, "Predicting", progress)):
        if index not in readable:
            unreadable.append(index)
            continue
        try:
            scene = describer.scene(image)
        except ImageError as error:
            warn(progress, str(error))
            unreadable.append(index)
            continue
        boxes, rows = scene.proposals, dataset.rows_of(index)
        overlaps = iou(boxes, boxes) if detect else boxes[:0]
        best_iou[rows] = iou(dataset.annotations.boxes[rows], boxes).max(axis=1)
        present = set(dataset.annotations.label[rows].tolist())
        for model, by_decoder, found in zip(models, localized, detected, strict=True):
            if model.theta.shape[1] != scene.proposal_features.shape[1]:
                raise AdaError("The model's weights do not fit its recipe's features. Train it again.")
            potentials = (model.theta @ scene.proposal_features.T).astype(np.float64)
            for label, psi, scores in zip(
                labels.tolist(), potentials, _scores(model, scene, potentials), strict=True
            ):
                if label < 0:
                    continue
                if label in present or not annotated_only:
                    for decoder, collector in by_decoder.items():
                        collector.add(
                            index, label, decode(boxes, psi, decoder, model.loss), scores[psi.argmax()]
                        )
                if found and scores.max() >= LOWEST_SCORE:
                    for box, score in zip(*detect_class(boxes, overlaps, psi, scores), strict=True):
                        found.add(index, label, box, score)
    return [
        ModelRun(
            {name: rows.detections() for name, rows in by_decoder.items()},
            found.detections() if found else None,
            best_iou,
            tuple(unreadable),
        )
        for by_decoder, found in zip(localized, detected, strict=True)
    ]


def with_model_classes(dataset: Dataset, model: Model) -> Dataset:
    """A bare folder of photos takes the model's classes, numbered from 1. Any other dataset keeps its own."""
    if dataset.classes:
        return dataset
    return replace(dataset, classes=model.classes, class_ids=tuple(range(1, len(model.classes) + 1)))


def predict(
    model: Model,
    dataset: Dataset,
    task: Task = "detect",
    *,
    decoder: Decoder | None = None,
    progress: Progress = silent,
) -> Detections:
    """`localize` gives one box per picture and class; `detect` gives every object, with a calibrated score.

    Classes are matched by name, and labelled as in `with_model_classes(dataset, model)`.
    """
    dataset = with_model_classes(dataset, model)
    if lacking := [
        name for name, label in zip(model.classes, matched_labels(model, dataset), strict=True) if label < 0
    ]:
        warn(
            progress, f"Not predicted, because the dataset has no class of that name: {listed(lacking, 30)}."
        )
    if task == "localize":
        name = decoder or model.decoder
        return run_models([model], dataset, decoders=[name], detect=False, progress=progress)[0].localized[
            name
        ]
    if task != "detect":
        raise BadArgument(f"{task!r} is not a task. Use localize or detect.")
    if decoder:
        raise BadArgument("A decoder picks one box for each class, so it applies only to the localize task.")
    if model.scorer is None:
        raise AdaError(
            "This model was trained without detection scores. Train it again with them, or localize."
        )
    detections = run_models([model], dataset, decoders=(), progress=progress)[0].detected
    assert detections is not None
    return detections
