"""Which images and classes a model or a set of detections can fairly be scored on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.core.words import count, listed
from ada_gui.workflows.evaluate.evaluation import PAPER_DECODER, Evaluation, require_annotations
from ada_gui.workflows.evaluate.run import Run, covering_split
from ada_gui.workflows.holdout import seen_images, unseen_images

END_PIXEL = np.array([0, 0, 1, 1])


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
    run = _on_vouched(run)
    if classes is not None:
        run = run.on_classes([each for each in classes if each in run.dataset.classes])
    return Evaluation.of(run)


def _unfinished_note(dataset: Dataset) -> str:
    return f"Not scored, because they are not labelled in full: {count(int((~dataset.done).sum()), 'image')}."


def _on_vouched(run: Run) -> Run:
    """Where labels may be lacking, a right detection would count as a false alarm."""
    if not (dataset := run.dataset).done.all():
        run = replace(
            run.on_images(np.flatnonzero(dataset.done)), notes=(*run.notes, _unfinished_note(dataset))
        )
    ids = {image.id for image in run.dataset.images}
    if late := [name for name in dataset.classes if not ids.isdisjoint(dataset.unsought.get(name, ()))]:
        note = f"Not scored, because some pictures are yet to be looked through for it: {listed(late)}."
        run = replace(
            run.on_classes([each for each in dataset.classes if each not in late]), notes=(*run.notes, note)
        )
    if not run.dataset.images:
        raise AdaError(
            f"{dataset.source}: none of these pictures is labelled in full, so none can be scored."
        )
    return run


def _imported_run(detections: Detections, dataset: Dataset, split: str | None, name: str) -> Run:
    if split is None:
        return Run(name, dataset, detections, _whole_scope(dataset, None))
    scope = _whole_scope(dataset.split(split), split)
    run = Run(name, dataset, detections, scope).on_images(dataset.splits[split])
    outside = len(detections) - len(run.detections)
    if not outside:
        return run
    if not len(run.detections):
        covered = covering_split(dataset, detections)
        remedy = f"Choose the {covered} split, which holds them all" if covered else "Choose another split"
        raise AdaError(f"{name}: none of its {outside:,} detections is on the {split} split. {remedy}.")
    return replace(
        run, notes=(f"{outside:,} detection(s) on images outside the {split} split are not scored.",)
    )


def _model_run(
    model: Model, dataset: Dataset, split: str | None, seen: bool, name: str, progress: Progress
) -> Run:
    from ada_gui.workflows.predict import matched_labels, run_models

    part, notes = dataset if split is None else dataset.split(split), []
    if not part.done.all():
        notes.append(_unfinished_note(part))
        part = part.subset(np.flatnonzero(part.done))
    require_annotations(part)
    known = [dataset.classes[label] for label in matched_labels(model, dataset) if label >= 0]
    if seen:
        scope, trained_on = _whole_scope(part, split), seen_images(model, part, progress)
    else:
        (part, scope), trained_on = unseen_images(model, dataset, progress, split), None
    if unknown := [name for name, boxes in part.class_counts().items() if boxes and name not in known]:
        notes.append(f"Not scored, because the model has no such class: {listed(unknown)}.")
    # Boxes made only where the class is annotated serve top-1, but as detections they would leak the labels.
    detects, decoders = model.scorer is not None, (model.decoder, PAPER_DECODER)
    made = run_models([model], part, decoders=decoders, annotated_only=detects, progress=progress)[0]
    if made.unreadable:
        notes.append(
            f"Not scored, because the picture cannot be read: {count(len(made.unreadable), 'image')}."
        )
    if not detects:
        notes.append("This model only localises, so its detections are one box for each image and class.")
    detections = made.localized[model.decoder] if made.detected is None else made.detected
    localized = {str(decoder): boxes for decoder, boxes in made.localized.items()}
    run = Run(name, part, detections, scope, tuple(notes), localized, made.best_iou, trained_on, model.recipe)
    return run.on_images(np.delete(np.arange(len(part.images)), list(made.unreadable))).on_classes(known)


def _whole_scope(part: Dataset, split: str | None) -> str:
    images = count(len(part.images), "image")
    return f"The whole dataset: {images}." if split is None else f"The {split} split: {images}."
