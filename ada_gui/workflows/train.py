"""Train a model: learn theta, pick the decoder, and fit calibrated detection scores."""

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix
from ada_gui.core.boxes import iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.model import DECODERS, Decoder, Model, Training
from ada_gui.core.progress import Progress, silent, track
from ada_gui.solver.decoding import decode, peaks
from ada_gui.solver.learning import learn_theta
from ada_gui.solver.logistic import calibration, fit_logistic
from ada_gui.workflows.training_set import TrainingSet, TrainOptions, training_set

__all__ = ["TrainOptions", "TrainingSet", "fit", "train", "training_set"]

CORRECT_IOU = 0.5
SPARE_PEAKS = 4
"""Candidates taken per picture and class, beyond the number of annotations."""
SCORER_BYTES = 600_000_000
CLEAR_GAIN = 2.0
"""Standard errors by which a decoder must beat the usual one on validation images to replace it."""


def train(dataset: Dataset, options: TrainOptions | None = None, *, progress: Progress = silent) -> Model:
    """Train on the dataset's training split, or on all but a seeded share if it has none."""
    options = options or TrainOptions()
    return fit(training_set(dataset, options, progress=progress), options, progress=progress)


def fit(data: TrainingSet, options: TrainOptions, *, progress: Progress = silent) -> Model:
    """The cheap half of training. One training set serves any number of methods and settings."""
    dataset, augmentation = data.dataset, options.augmentation
    learned = learn_theta(
        lambda at: data.examples(data.learning[at], augmentation).example(augmentation),
        len(data.learning),
        data.layout,
        method=options.method,
        loss=options.loss,
        l2=options.l2,
        passes=options.passes,
        seed=options.seed,
        progress=progress,
    )
    record = Training(
        dataset=dataset.source.name,
        summary=data.summary,
        annotations=int(dataset.targets.sum()),
        augmentation=augmentation,
        l2=float(options.l2),
        seed=int(options.seed),
        objective=learned.objective,
        feature_mismatch=learned.feature_mismatch,
        seen=data.seen,
    )
    decoder = _best_decoder(data, learned.theta, options, progress)
    scorer = _fit_scorer(data, learned.theta, augmentation, progress) if options.detection else None
    return Model(
        dataset.classes,
        data.recipe,
        options.method,
        options.loss,
        decoder,
        record,
        learned.theta,
        scorer,
        data.lift,
        data.signatures,
    )


def _best_decoder(data: TrainingSet, theta: Matrix, options: TrainOptions, progress: Progress) -> Decoder:
    """By mean IoU on the validation images."""
    dataset, results = data.dataset, []
    for index in track(data.validation.tolist(), "Choosing the decoder", progress):
        examples = data.examples(index, options.augmentation)
        rows = examples.rows
        boxes, features = (
            examples.boxes[: examples.proposal_count],
            examples.features[: examples.proposal_count],
        )
        for label in np.unique(dataset.annotations.label[examples.targets]):
            psi = features @ theta[label]
            guesses = np.array([decode(boxes, psi, decoder, options.loss) for decoder in DECODERS])
            results.append(
                iou(guesses, dataset.framed_boxes[rows[dataset.annotations.label[rows] == label]]).max(1)
            )
    if len(results) < 2:
        return DECODERS[0]
    gains = np.array(results) - np.array(results)[:, :1]
    return DECODERS[(gains.mean(axis=0) - CLEAR_GAIN * gains.std(axis=0) / len(gains) ** 0.5).argmax()]


def _candidates(
    data: TrainingSet, scenes: Indices, theta: Matrix, augmentation: str, progress: Progress
) -> tuple[Matrix, Indices, Mask]:
    """The top boxes after NMS: each one's class's features, that class, and whether it finds an object."""
    dataset, columns, rng = data.dataset, data.layout.columns, np.random.default_rng(0)
    # With many classes or long features, each picture serves as background for only some classes.
    absent_share = SCORER_BYTES / (4 * columns.size * SPARE_PEAKS * max(len(scenes), 1))
    views, labels, correct = [np.empty((0, columns.shape[1]), np.float32)], [], []
    for index in track(scenes.tolist(), "Collecting detections", progress):
        examples = data.examples(index, augmentation)
        rows = examples.rows
        boxes, features = (
            examples.boxes[: examples.proposal_count],
            examples.features[: examples.proposal_count],
        )
        answered, unchecked = data.answers_for(index, boxes), data.unchecked(index)
        counts = np.bincount(dataset.annotations.label[rows], minlength=len(theta))
        asked = (counts > 0) | (rng.random(len(theta)) <= absent_share)
        classes, tops = peaks(iou(boxes, boxes), theta @ features.T, asked * (counts + SPARE_PEAKS))
        for label in np.flatnonzero(asked):
            own, kept = rows[dataset.annotations.label[rows] == label], tops[classes == label]
            found = iou(boxes[kept], dataset.framed_boxes[own]) >= CORRECT_IOU
            hits = (found & (found.cumsum(axis=0) == 1))[:, dataset.targets[own]].any(axis=1)
            counted = answered[kept] & (hits | ~found[:, ~dataset.targets[own]].any(axis=1))
            if unchecked[label]:
                counted &= found.any(axis=1)
            views.append(features[kept[counted]][:, columns[label]])
            labels += [label] * counted.sum()
            correct += hits[counted].tolist()
    return np.concatenate(views), np.array(labels, np.intp), np.array(correct, bool)


def _fit_scorer(data: TrainingSet, theta: Matrix, augmentation: str, progress: Progress) -> Matrix:
    """psi is fixed only up to a constant per picture, so a classifier on its features gives the score."""
    layout = data.layout
    weights = fit_logistic(
        *_candidates(data, data.learning, theta, augmentation, progress),
        len(theta),
        own_l2=10.0 if layout.shared else 0.02,
        shared_l2=0.1 if layout.shared else None,
        progress=progress,
    )
    views, labels, correct = _candidates(data, data.validation, theta, augmentation, progress)
    slope, offset = calibration((views * weights[labels, :-1]).sum(axis=1) + weights[labels, -1], correct)
    return np.c_[layout.expand(slope * weights[:, :-1]), slope * weights[:, -1] + offset].astype(np.float32)
