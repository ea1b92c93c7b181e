"""From a figure to the boxes behind it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Vector
from ada_gui.core.boxes import area, paired_iou
from ada_gui.solver.metrics import Diagnosis, Matching, Verdict, diagnose
from ada_gui.solver.metrics.coco import in_sizes
from ada_gui.solver.metrics.diagnosis import TOUCHING
from ada_gui.workflows.evaluate.evaluation import Evaluation
from ada_gui.workflows.evaluate.scorecard import VERDICTS, Scorecard, term

SIDES = ("Wrong", "Correct")
_SIZES = {"s": (1, "small"), "m": (2, "medium"), "l": (3, "large")}


@dataclass(frozen=True, eq=False)
class Cases:
    """One row for each thing that a figure counts: a detection, an annotation, or a pair of them."""

    title: str
    matching: Matching
    annotation: Indices
    """A row of the matching's annotations, or -1; `detection` likewise."""
    detection: Indices
    verdict: Indices
    iou: Vector
    """NaN for a box with no partner."""
    context: Callable[[Scorecard], Diagnosis] = lambda card: card.diagnosis
    """Which other detections belong in a case's picture, for this run or one beside it, and how they fare."""
    sides: tuple[str, str] = SIDES
    """What to call the cases that are not `correct`, and those that are."""

    def __len__(self) -> int:
        return len(self.verdict)

    @property
    def correct(self) -> Mask:
        return self.verdict == Verdict.CORRECT

    @property
    def scores(self) -> Vector:
        return np.append(self.matching.detections.scores, np.nan)[self.detection]

    def image(self, case: int) -> int:
        matching, annotation = self.matching, self.annotation[case]
        if annotation >= 0:
            return int(matching.annotations.image[annotation])
        return int(matching.detections.image[self.detection[case]])

    def take(self, rows: Indices | Mask) -> "Cases":
        columns = {name: getattr(self, name)[rows] for name in ("annotation", "detection", "verdict", "iou")}
        return replace(self, **columns)

    def worst_first(self) -> "Cases":
        """Confident errors, then misses, then the correct ones."""
        return self.take(np.lexsort((-self.scores, self.correct)))


def figure_cases(card: Scorecard, key: str, label: int | None = None) -> Cases:
    """Behind one of `card.per_class`. `top1`, `top1_f`, `oracle` and `ap` take any threshold after an `@`."""
    name, _, given = key.partition("@")
    threshold = float(given or card.iou)
    if name in card.evaluation.localisations:
        return _trials(card.evaluation, name, threshold, label)
    if name in ("precision", "recall", "f1"):
        diagnosis, settings = card.diagnosis, _settings(card)
    else:
        diagnosis, settings = diagnose(card.evaluation.matching, threshold), f"IoU {threshold:g}, any score"
    detections, annotations = _of_class(diagnosis, label)
    title = _title(card.evaluation, term(name).title, label, settings)
    if name == "recall":
        return _per_annotation(title, diagnosis, annotations)
    unfound = annotations & ~diagnosis.found & (name != "precision")
    return _seen_at(threshold, _per_detection(title, diagnosis, detections, unfound))


def coco_cases(card: Scorecard, name: str, label: int | None = None) -> Cases:
    """Behind one of COCO's twelve, at its own IoU threshold or, if it averages over ten, at the card's."""
    evaluation, matching = card.evaluation, card.evaluation.matching
    kind, detail = name[:2], name[2:]
    threshold = int(detail) / 100 if detail in ("50", "75") else card.iou
    limit = int(detail) if kind == "AR" and detail.isdigit() else 100
    size, words = _SIZES.get(detail, (0, "all"))
    diagnosis = diagnose(matching, threshold, among=matching.place < limit)
    detections, annotations = _of_class(diagnosis, label)
    fits = in_sizes(evaluation.coco_scores.areas)[:, size]
    title = _title(evaluation, f"COCO {name}", label, f"{words} sizes, shown at IoU {threshold:g}")
    if kind == "AR":
        return _seen_at(threshold, _per_annotation(title, diagnosis, annotations & fits))
    own_size = in_sizes(area(matching.detections.boxes))[:, size]
    detections &= np.where(diagnosis.verdict == Verdict.CORRECT, fits[diagnosis.target], own_size)
    return _seen_at(
        threshold, _per_detection(title, diagnosis, detections, annotations & fits & ~diagnosis.found)
    )


def verdict_cases(card: Scorecard, verdict: Verdict, label: int | None = None) -> Cases:
    diagnosis = card.diagnosis
    detections, annotations = _of_class(diagnosis, label)
    title = _title(card.evaluation, VERDICTS[verdict].title, label, _settings(card))
    missed = annotations & diagnosis.missed & (verdict == Verdict.MISSED)
    return _per_detection(title, diagnosis, detections & (diagnosis.verdict == verdict), missed)


def confusion_cases(card: Scorecard, row: int, column: int) -> Cases:
    diagnosis, classes = card.diagnosis, card.evaluation.dataset.classes
    annotation, detection, cell = diagnosis.pairs()
    inside = cell == row * (len(classes) + 1) + column
    title = f"{confusion_title(classes, row, column)} · {_settings(card)}"
    if column == len(classes):
        return _per_annotation(title, diagnosis, annotation[inside])
    return _per_detection(title, diagnosis, detection[inside], annotation[:0])


def confusion_title(classes: tuple[str, ...], row: int, column: int) -> str:
    if column == len(classes):
        return f"{classes[row]}, not found" if row < len(classes) else "Nothing annotated or detected"
    if row == len(classes):
        return f"Detected as {classes[column]}, with no annotation of its own"
    return f"{classes[row]}, detected as {classes[column]}"


def found_by_one_only(card: Scorecard, other: Scorecard, label: int | None = None) -> Cases:
    """The annotations that exactly one of two runs on common ground finds, as the first of them fared."""
    annotations = _of_class(card.diagnosis, label)[1] & (card.diagnosis.found != other.diagnosis.found)
    title = _title(card.evaluation, "Found by one run only", label, _settings(card))
    sides = f"Only {other.evaluation.run.name}", f"Only {card.evaluation.run.name}"
    return replace(_per_annotation(title, card.diagnosis, annotations), sides=sides)


def _seen_at(threshold: float, cases: Cases) -> Cases:
    return replace(cases, context=lambda card: diagnose(card.evaluation.matching, threshold, card.min_score))


def _settings(card: Scorecard) -> str:
    return f"IoU {card.iou:g}, score from {card.min_score:.3g}"


def _title(evaluation: Evaluation, figure: str, label: int | None, settings: str) -> str:
    return f"{figure} · {'all classes' if label is None else evaluation.dataset.classes[label]} · {settings}"


def _of_class(diagnosis: Diagnosis, label: int | None) -> tuple[Mask, Mask]:
    """The kept detections and the required annotations."""
    matching = diagnosis.matching
    return (
        diagnosis.kept & (label is None or matching.detections.label == label),
        matching.required & (label is None or matching.annotations.label == label),
    )


def _trials(evaluation: Evaluation, name: str, threshold: float, label: int | None) -> Cases:
    trials, matching = evaluation.localisations[name].trials, evaluation.localisations[name].matching
    verdict = np.select(
        [trials.hits(threshold), trials.detection < 0, trials.iou >= min(TOUCHING, threshold)],
        [Verdict.CORRECT, Verdict.MISSED, Verdict.MISPLACED],
        Verdict.BACKGROUND,
    )

    def context(card: Scorecard) -> Diagnosis:
        localisations = card.evaluation.localisations
        own = localisations.get(name, localisations["top1"])
        tops = np.isin(np.arange(len(own.matching.detections)), own.trials.detection)
        return diagnose(own.matching, np.nextafter(threshold, 1), among=tops)

    cases = Cases(
        _title(evaluation, term(name).title, label, f"IoU above {threshold:g}"),
        matching,
        trials.annotation,
        trials.detection,
        verdict,
        trials.iou if name == "oracle" else np.where(trials.detection < 0, np.nan, trials.iou),
        context,
    )
    return (cases if label is None else cases.take(trials.label == label)).worst_first()


def _per_detection(
    title: str, diagnosis: Diagnosis, detections: Mask | Indices, unfound: Mask | Indices
) -> Cases:
    """These detections, each with the annotation that it is about, and these annotations on their own."""
    rows, alone = np.arange(len(diagnosis.target))[detections], np.arange(len(diagnosis.found))[unfound]
    return _cases(
        title, diagnosis, np.r_[diagnosis.target[rows], alone], np.r_[rows, np.full(len(alone), -1)]
    )


def _per_annotation(title: str, diagnosis: Diagnosis, annotations: Mask | Indices) -> Cases:
    """These annotations, each with the detection that came closest to finding it."""
    rows = np.arange(len(diagnosis.found))[annotations]
    return _cases(title, diagnosis, rows, diagnosis.attempts()[rows])


def _cases(title: str, diagnosis: Diagnosis, annotation: Indices, detection: Indices) -> Cases:
    matching, paired = diagnosis.matching, (annotation >= 0) & (detection >= 0)
    iou = np.full(len(paired), np.nan)
    iou[paired] = paired_iou(
        matching.annotations.boxes[annotation[paired]], matching.detections.boxes[detection[paired]]
    )
    verdict = np.append(diagnosis.verdict, Verdict.MISSED)[detection]
    return Cases(title, matching, annotation, detection, verdict, iou).worst_first()
