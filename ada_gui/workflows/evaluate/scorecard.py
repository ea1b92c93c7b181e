"""An evaluation's figures at one IoU threshold and one score threshold, and what they are called."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Vector
from ada_gui.core.errors import BadArgument
from ada_gui.solver import metrics
from ada_gui.solver.metrics import Curve, Diagnosis, Verdict, class_mean
from ada_gui.workflows.evaluate.evaluation import Evaluation

DEFAULT_IOU = 0.5
DEFAULT_SCORE = 0.5
TOP1_THRESHOLDS = (0.5, 0.7)


class Term(NamedTuple):
    title: str
    meaning: str


_TERMS = {
    "top1": Term(
        "Top-1", "The share of the images holding the class whose top box overlaps an instance of it"
    ),
    "top1_f": Term("Top-1 f", "Top-1 with the paper's decoder, the predictor's heaviest box"),
    "oracle": Term(
        "Oracle", "The top-1 of a perfect scorer: some box of the label space overlaps an instance"
    ),
    "voc07_ap": Term("VOC07 AP", "PASCAL VOC 2007's average precision, over eleven recall levels"),
    "ap": Term(
        "AP", "Average precision over all points of the precision-recall curve, as in later VOC years"
    ),
    "coco_ap": Term("COCO AP", "COCO's average precision, over IoU thresholds from 0.5 to 0.95"),
    "precision": Term("Precision", "The share of the detections that reach the score which are correct"),
    "recall": Term("Recall", "The share of the annotations found by a detection that reaches the score"),
    "f1": Term("F1", "The harmonic mean of precision and recall"),
}
_SIZES = {"s": "small objects, up to 32²", "m": "medium objects, 32² to 96²", "l": "large objects, from 96²"}
COCO_TERMS = {
    name: Term(name, meaning)
    for name, meaning in {
        "AP": "Average precision, over IoU thresholds from 0.5 to 0.95",
        "AP50": "Average precision at IoU 0.5",
        "AP75": "Average precision at IoU 0.75",
        **{f"AP{size}": f"AP of {words} pixels" for size, words in _SIZES.items()},
        **{f"AR{n}": f"Average recall, with an image's best {n} of a class" for n in (1, 10, 100)},
        **{f"AR{size}": f"AR100 of {words} pixels" for size, words in _SIZES.items()},
    }.items()
}
VERDICTS = {
    Verdict.CORRECT: Term("Correct", "The best detection of an annotation of its class"),
    Verdict.WRONG_CLASS: Term("Wrong class", "Well placed, on an annotation of another class"),
    Verdict.MISPLACED: Term("Misplaced", "Of the right class, with an IoU between 0.1 and the threshold"),
    Verdict.BOTH: Term("Class and place", "Loosely placed, on an annotation of another class"),
    Verdict.DUPLICATE: Term("Duplicate", "A detection with a higher score has found the annotation already"),
    Verdict.BACKGROUND: Term("Background", "On no annotation: a false alarm, or an object nobody labelled"),
    Verdict.MISSED: Term(
        "Missed", "An annotation with no detection, not even a misplaced or wrongly classed one"
    ),
    Verdict.IGNORED: Term(
        "Ignored", "On a difficult or crowd box, or of an unchecked class, so neither right nor wrong"
    ),
}


def term(key: str) -> Term:
    """The words for a figure such as `recall` or `top1@0.7`."""
    name, _, threshold = key.partition("@")
    title, meaning = _TERMS[name]
    return Term(f"{title} @{threshold}", f"{meaning} (IoU above {threshold})") if threshold else _TERMS[name]


def check_thresholds(iou: float, min_score: float) -> None:
    if not 0 < iou <= 1:
        raise BadArgument(f"An IoU threshold is above 0 and at most 1, such as 0.5; {iou:g} is not.")
    if not np.isfinite(min_score):
        raise BadArgument(f"A score threshold is a number, such as 0.5; {min_score:g} is not.")


def percent(value: float) -> str:
    return "–" if np.isnan(value) else f"{100 * value:.1f}"


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Figures are in 0..1, and NaN where there is nothing to measure."""

    evaluation: Evaluation
    iou: float = DEFAULT_IOU
    min_score: float = DEFAULT_SCORE

    def __post_init__(self) -> None:
        check_thresholds(self.iou, self.min_score)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return metrics.diagnose(self.evaluation.matching, self.iou, self.min_score)

    @cached_property
    def per_class(self) -> dict[str, Vector]:
        evaluation = self.evaluation
        figures = {
            f"{key}@{threshold}": localisation.trials.accuracy(threshold)
            for threshold in TOP1_THRESHOLDS
            for key, localisation in evaluation.localisations.items()
        }
        figures["voc07_ap"] = metrics.average_precision(evaluation.matching, self.iou, "voc07")
        figures["ap"] = metrics.average_precision(evaluation.matching, self.iou, "all")
        figures["coco_ap"] = evaluation.coco_scores.per_class[0]
        figures["precision"], figures["recall"], figures["f1"] = self.diagnosis.rates()
        return figures

    @cached_property
    def overall(self) -> dict[str, float]:
        """Means over the classes; precision, recall and F1 pool all classes' detections instead."""
        figures = {key: class_mean(values) for key, values in self.per_class.items()}
        figures["precision"], figures["recall"], figures["f1"] = self.diagnosis.rates(pooled=True)
        return {key: float(value) for key, value in figures.items()}

    @cached_property
    def error_costs(self) -> dict[Verdict, float]:
        return metrics.error_costs(self.evaluation.matching, self.iou)

    def curve(self, label: int | None = None) -> Curve:
        return metrics.curve(self.evaluation.matching, self.iou, label)

    @cached_property
    def best_f1(self) -> tuple[float, float]:
        """The score threshold with the highest pooled F1 on these images, and that F1."""
        curve = self.curve()
        if not len(curve.f1):
            return np.nan, np.nan
        return float(curve.scores[curve.f1.argmax()]), float(curve.f1.max())
