"""Which images and classes a model or a set of detections can fairly be scored on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.workflows.evaluate.evaluation import PAPER_DECODER, Evaluation, require_annotations
from ada_gui.workflows.evaluate.run import Run, images_in_words, listed
from ada_gui.workflows.holdout import seen_images, unseen_images

END_PIXEL = np.array([0, 0, 1, 1])
USUAL_SILENCE = 0.05
"""Any detector finds nothing on a few images. Above this share, it may never have been shown them."""


def evaluate(
    dataset: Dataset,
    *,
    model: Model | None = None,
    detections: Detections | None = None,
    split: str | None = None,
    classes: Sequence[str] | None = None,
    seen: bool = False,
    inclusive_pixels: bool = False,
    name: str = "",
    progress: Progress = silent,
) -> Evaluation:
    """Score a model, or detections that were read for this dataset.

    A model's training images are left out unless `seen` is set, and the notes then say so.
    `inclusive_pixels` grows every box by a pixel, as scorers do that take a width to be x2 - x1 + 1.
    """
    if classes is not None:
        dataset.labels_of(classes)  # A misspelt class should fail before the model has run.
    if inclusive_pixels:
        if detections is None:
            raise BadArgument("Inclusive pixels apply to imported detections, not to a model's.")
        grown = replace(dataset.annotations, boxes=dataset.annotations.boxes + END_PIXEL)
        dataset = replace(dataset, annotations=grown)
        detections = replace(detections, boxes=detections.boxes + END_PIXEL)
    if model is not None and detections is None:
        run = _model_run(model, dataset, split, seen, name or "Model", progress)
    elif detections is not None and model is None:
        run = _imported_run(detections, dataset, split, name or "Detections")
    else:
        raise BadArgument("Give either a model or detections to evaluate.")
    progress(Step("Scoring"))
    if classes is not None:
        run = run.on_classes([each for each in classes if each in run.dataset.classes])
    return Evaluation.of(run)


def covering_split(dataset: Dataset, detections: Detections) -> str | None:
    """The smallest split that holds every detection, if it is less than the whole dataset."""
    detected = np.unique(detections.image)
    covering = [
        name
        for name, members in dataset.splits.items()
        if len(detected) and len(members) < len(dataset.images) and np.isin(detected, members).all()
    ]
    return min(covering, key=lambda name: len(dataset.splits[name]), default=None)


def _imported_run(detections: Detections, dataset: Dataset, split: str | None, name: str) -> Run:
    run = Run(name, dataset, detections, _whole_scope(dataset, None))
    covered, notes = covering_split(dataset, detections), []
    if split is not None:
        scope = _whole_scope(dataset.split(split), split)
        run = replace(run.on_images(dataset.splits[split]), scope=scope)
        if (outside := len(detections) - len(run.detections)) and not len(run.detections):
            remedy = (
                f"Choose the {covered} split, which holds them all" if covered else "Choose another split"
            )
            raise AdaError(f"{name}: none of its {outside:,} detections is on the {split} split. {remedy}.")
        if outside:
            notes.append(f"{outside:,} detection(s) on images outside the {split} split are not scored.")
    annotated = np.unique(run.dataset.annotations.image[run.dataset.targets])
    passed_over = np.setdiff1d(annotated, run.detections.image)
    if len(passed_over) > USUAL_SILENCE * len(annotated) and len(detections):
        remedy = f" Every detection is on the {covered} split: choose it to score that alone."
        notes.append(
            f"There is no detection at all on {images_in_words(len(passed_over), 'annotated ')}, whose boxes "
            f"count as missed.{remedy if covered not in (None, split) else ''}"
        )
    return replace(run, notes=tuple(notes))


def _model_run(
    model: Model, dataset: Dataset, split: str | None, seen: bool, name: str, progress: Progress
) -> Run:
    from ada_gui.workflows.predict import matched_labels, run_models

    part, notes = dataset if split is None else dataset.split(split), []
    require_annotations(part)
    known = [dataset.classes[label] for label in matched_labels(model, dataset) if label >= 0]
    if seen:
        scope = _whole_scope(part, split)
        if trained := seen_images(model, part, progress).sum():
            notes.append(f"The model was trained on {trained:,} of these images, so the figures flatter it.")
    else:
        part, scope = unseen_images(model, part, progress)
    if unknown := [name for name, count in part.class_counts().items() if count and name not in known]:
        notes.append(f"Not scored, because the model has no such class: {listed(unknown)}.")
    # Boxes made only where the class is annotated serve top-1, but as detections they would leak the labels.
    detects, decoders = model.scorer is not None, (model.decoder, PAPER_DECODER)
    made = run_models([model], part, decoders=decoders, annotated_only=detects, progress=progress)[0]
    if made.unreadable:
        notes.append(
            f"Not scored, because the picture cannot be read: {images_in_words(len(made.unreadable))}."
        )
    if not detects:
        notes.append("This model only localises, so its detections are one box for each image and class.")
    detections = made.localized[model.decoder] if made.detected is None else made.detected
    localized = {str(decoder): boxes for decoder, boxes in made.localized.items()}
    run = Run(name, part, detections, scope, tuple(notes), localized, made.best_iou)
    return run.on_images(np.delete(np.arange(len(part.images)), list(made.unreadable))).on_classes(known)


def _whole_scope(part: Dataset, split: str | None) -> str:
    images = images_in_words(len(part.images))
    return f"The whole dataset: {images}." if split is None else f"The {split} split: {images}."
