"""One block of a table: tune every method alike on validation images, then score it on test images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.solver.metrics import Top1, average_precision, class_mean, match, oracle, top1
from ada_gui.solver.metrics.resampling import resample
from ada_gui.workflows.experiment.bench import Bench, Prediction
from ada_gui.workflows.experiment.bootstrap import score_of
from ada_gui.workflows.experiment.designs import PAPER_DECODERS, Arm, Comparison
from ada_gui.workflows.experiment.sampling import Parts
from ada_gui.workflows.experiment.table import Block, Outcome, Row
from ada_gui.workflows.train import TrainOptions

TUNING_OFFSETS = (-0.05, 0.0, 0.05)
"""Tuning averages the measure over nearby thresholds, which steadies it on a few images."""


@dataclass(frozen=True)
class Pick:
    """The settings that won on the validation images, and how they did on the test images."""

    l2: float
    decoder: str
    figures: Matrix
    """(resamples, classes)."""


@dataclass(frozen=True)
class Repeat:
    """One draw of the training images."""

    picks: dict[tuple[Arm, bool], Pick]
    """By arm, and by whether the decoder is the paper's."""
    oracle: Matrix


def _figures(
    comparison: Comparison,
    dataset: Dataset,
    found: Detections,
    threshold: float,
    weights: Matrix | None = None,
) -> Vector:
    matching = match(dataset.annotations, found, len(dataset.classes))
    if comparison.task == "detect":
        return average_precision(matching, threshold, "voc07", weights)
    return top1(matching).accuracy(threshold, weights)


def _merit(comparison: Comparison, dataset: Dataset, found: Detections) -> float:
    figures = [
        _figures(comparison, dataset, found, comparison.threshold + offset) for offset in TUNING_OFFSETS
    ]
    return float(class_mean(np.array(figures)).mean())


def _oracle(comparison: Comparison, dataset: Dataset, prediction: Prediction, weights: Matrix) -> Matrix:
    found = next(iter(prediction.by_decoder.values()))
    matching = match(dataset.annotations, found, len(dataset.classes))
    if comparison.task == "localize":
        return oracle(matching, prediction.best_iou).accuracy(comparison.threshold, weights)
    # Detection must find every instance, so each is a trial of its own.
    rows, every = np.flatnonzero(matching.required), dataset.annotations
    trials = Top1(
        matching.classes,
        every.image[rows],
        every.label[rows],
        np.full(len(rows), -1),
        rows,
        prediction.best_iou[rows],
    )
    return trials.accuracy(comparison.threshold, weights)


def _tune(
    comparison: Comparison, bench: Bench, validation: Dataset, l2_grid: Sequence[float]
) -> dict[tuple[Arm, bool], tuple[TrainOptions, str]]:
    detection = comparison.task == "detect"
    tried = [
        (
            arm,
            bench.options(
                method=arm.method, loss=arm.loss, augmentation=arm.augmentation, l2=l2, detection=detection
            ),
        )
        for arm in comparison.arms
        for l2 in l2_grid
    ]
    best: dict[tuple[Arm, bool], tuple[float, TrainOptions, str]] = {}
    predictions = bench.predictions([options for _, options in tried], validation)
    for (arm, options), prediction in zip(tried, predictions, strict=True):
        for decoder, found in prediction.by_decoder.items():
            merit = _merit(comparison, validation, found)
            for key in {(arm, False), (arm, decoder == PAPER_DECODERS[arm.method])}:
                if key not in best or merit > best[key][0]:
                    best[key] = merit, options, decoder
    return {key: (options, decoder) for key, (_, options, decoder) in best.items()}


def run_repeat(
    comparison: Comparison, bench: Bench, parts: Parts, l2_grid: Sequence[float], weights: Matrix
) -> Repeat:
    """Only the winners ever see the test images. `weights` are the resamples of those."""
    winners = _tune(comparison, bench, parts.validation, l2_grid)
    predictions = bench.predictions([options for options, _ in winners.values()], parts.test)
    picks = {
        key: Pick(
            options.l2,
            decoder,
            _figures(comparison, parts.test, prediction.by_decoder[decoder], comparison.threshold, weights),
        )
        for (key, (options, decoder)), prediction in zip(winners.items(), predictions, strict=True)
    }
    return Repeat(picks, _oracle(comparison, parts.test, predictions[0], weights))


def summarise(comparison: Comparison, repeats: Sequence[Repeat], seed: int) -> Block:
    """Average the repeats. They are resampled too, so that the interval covers the luck of the draw."""
    shares = resample(len(repeats), np.random.default_rng(seed)) / len(repeats)

    def averaged(figures: list[Matrix]) -> Matrix:
        return np.einsum("dr,rdc->dc", shares, figures)

    def outcome(arm: Arm, as_paper: bool) -> Outcome:
        own, ada = (
            [repeat.picks[each, as_paper] for repeat in repeats] for each in (arm, comparison.arms[0])
        )
        figures, reference = (averaged([pick.figures for pick in picks]) for picks in (own, ada))
        return Outcome(
            score_of(class_mean(figures)),
            tuple((100 * figures[0]).tolist()),
            None if arm.method == "ada" else score_of(class_mean(figures - reference)),
            tuple(pick.l2 for pick in own),
            tuple(pick.decoder for pick in own),
        )

    rows = tuple(
        Row(
            arm.name,
            outcome(arm, False),
            outcome(arm, True) if comparison.task == "localize" else None,
            arm.printed,
        )
        for arm in comparison.arms
    )
    ceiling = averaged([repeat.oracle for repeat in repeats])
    return Block(
        comparison.title,
        comparison.measure,
        rows,
        score_of(class_mean(ceiling)),
        tuple((100 * ceiling[0]).tolist()),
    )
