"""Run a model on a dataset's pictures. No prediction depends on the dataset's boxes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector
from ada_gui.core.boxes import as_boxes, intersection, iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, BadArgument, ImageError
from ada_gui.core.levels import Cut
from ada_gui.core.model import Decoder, Model
from ada_gui.core.names import match_classes
from ada_gui.core.progress import Progress, Step, silent, track, warn
from ada_gui.core.recipe import Scene
from ada_gui.core.words import listed
from ada_gui.solver.decoding import decode
from ada_gui.workflows.detecting import Found, detect_objects, detection_scores, merged
from ada_gui.workflows.prepare import readable_images
from ada_gui.workflows.scenes import describer_of

Task = Literal["localize", "detect"]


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


def _table(found: Mapping[int, Found]) -> Detections:
    """From each image's boxes."""
    boxes, labels, scores = Found.joined(list(found.values()))
    images = np.repeat(np.array(list(found), np.intp), [len(one.scores) for one in found.values()])
    return Detections(images, labels, boxes, scores)


def matched_labels(model: Model, dataset: Dataset) -> Indices:
    """For each of the model's classes, the dataset's label of that name, in any case, or -1."""
    labels = match_classes(dataset.classes, model.classes)
    if (labels < 0).all():
        raise AdaError(
            f"{dataset.source}: has none of the model's classes ({listed(model.classes, 5)}). "
            "Train a model on this dataset, or rename its classes."
        )
    return labels


class _Pass:
    """What one model makes of one picture, gathered part by part. Labels are the model's."""

    def __init__(self, model: Model, localised: Indices, detected: Mask) -> None:
        self._model, self._localised, self._detected = model, localised, detected
        self._best: dict[int, tuple[float, Boxes, Vector]] = {}
        self.parts: list[Found] = []

    def look(self, scene: Scene, answers_for: Callable[[Boxes], Mask]) -> None:
        model, boxes, features = self._model, scene.proposals, scene.proposal_features
        if model.theta.shape[1] != features.shape[1]:
            raise AdaError("The model's weights do not fit its recipe's features. Train it again.")
        potentials, scores = (model.theta @ features.T).astype(np.float64), detection_scores(model, features)
        if len(self._localised) and len(own := np.flatnonzero(answers_for(boxes))):
            for label in self._localised.tolist():
                score = scores[label, own[potentials[label, own].argmax()]]
                if label not in self._best or score > self._best[label][0]:
                    self._best[label] = score, boxes[own], potentials[label, own]
        if self._detected.any():
            found = detect_objects(boxes, potentials, scores * self._detected[:, None])
            self.parts.append(found.take(np.flatnonzero(answers_for(found.boxes))))

    def localized(self, decoder: Decoder) -> Found:
        best = self._best.values()
        boxes = as_boxes([decode(boxes, psi, decoder, self._model.loss) for _, boxes, psi in best])
        return Found(boxes, np.array(list(self._best), np.intp), np.array([score for score, *_ in best]))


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
    labels, recipe = matched_labels(models[0], dataset), models[0].recipe
    localized: list[dict[Decoder, dict[int, Found]]] = [
        {name: {} for name in ([model.decoder] if decoders is None else decoders)} for model in models
    ]
    detected: list[dict[int, Found] | None] = [
        {} if detect and model.scorer is not None else None for model in models
    ]
    best_iou = np.zeros(len(dataset.annotations))
    readable = readable_images(dataset, recipe, progress)
    describer, unreadable = describer_of(models[0], progress), set(range(len(dataset.images))) - set(readable)

    def relabelled(found: Found) -> Found:
        return found._replace(labels=labels[found.labels])

    for done, index in enumerate(track(readable, "Predicting", progress)):
        image, rows = dataset.images[index], dataset.rows_of(index)
        wanted = np.isin(labels, dataset.annotations.label[rows]) if annotated_only else labels >= 0
        passes = [
            _Pass(model, np.flatnonzero(wanted & bool(by_decoder)), (labels >= 0) & (found is not None))
            for model, by_decoder, found in zip(models, localized, detected, strict=True)
        ]
        cut = Cut(recipe.seen_at, image)
        try:
            for owner, part in enumerate(cut.parts):
                scene = describer.scene(image, part)
                near = rows[intersection(cut.frame(part), dataset.annotations.boxes[rows]) > 0]
                reached = iou(dataset.annotations.boxes[near], scene.proposals).max(axis=1)
                best_iou[near] = np.maximum(best_iou[near], reached)
                for one in passes:
                    one.look(scene, partial(cut.answers_for, owner))
                # A large picture must not hold up a cancel.
                progress(Step("Predicting", done, len(readable)))
        except ImageError as error:
            warn(progress, str(error))
            unreadable.add(index)
            continue
        for one, by_decoder, found in zip(passes, localized, detected, strict=True):
            for decoder, by_image in by_decoder.items():
                by_image[index] = relabelled(one.localized(decoder))
            if found is not None:
                found[index] = relabelled(merged(one.parts))
    return [
        ModelRun(
            {name: _table(by_image) for name, by_image in by_decoder.items()},
            None if found is None else _table(found),
            best_iou,
            tuple(sorted(unreadable)),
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
        (run,) = run_models([model], dataset, decoders=[name], detect=False, progress=progress)
        return run.localized[name]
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
