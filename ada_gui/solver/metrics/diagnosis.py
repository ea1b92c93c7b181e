"""Why detections are wrong, in the error types of TIDE (Bolya et al., 2020), on VOC's matching."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Vector, freeze_arrays
from ada_gui.solver.metrics.matching import Matching, rank
from ada_gui.solver.metrics.ratios import class_mean, ratio
from ada_gui.solver.metrics.voc import ranked_precision

TOUCHING = 0.1
"""Below this IoU with every annotation, a detection is on the background."""


class Verdict(IntEnum):
    CORRECT = 0
    WRONG_CLASS = 1
    MISPLACED = 2
    BOTH = 3
    DUPLICATE = 4
    BACKGROUND = 5
    MISSED = 6
    """An annotation that no detection finds, not even a misplaced one or one of the wrong class."""
    IGNORED = 7
    """A detection of a difficult or crowd box, or one that the labels cannot call wrong."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The detections that reach a score, judged at one IoU threshold."""

    matching: Matching
    verdict: Indices
    """Per detection, whatever its score."""
    target: Indices
    """Per detection, the annotation that its verdict is about; -1 on the background."""
    kept: Mask
    """Per detection: it reaches the score, and is not ignored."""
    finder: Indices
    """Per annotation, its kept correct detection, or else its best one of a wrong class, or else -1."""
    found: Mask
    """Per annotation: it has a kept correct detection."""
    missed: Mask

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def counts(self) -> Indices:
        """(verdicts, classes), without the ignored. Detections count under the class that they claim."""
        classes = self.matching.classes
        cells = self.verdict[self.kept] * classes + self.matching.detections.label[self.kept]
        counts = np.bincount(cells, minlength=Verdict.IGNORED * classes).reshape(Verdict.IGNORED, classes)
        counts[Verdict.MISSED] = np.bincount(self.matching.annotations.label[self.missed], minlength=classes)
        return counts

    def rates(self, *, pooled: bool = False) -> tuple[Vector, Vector, Vector]:
        """Precision, recall and F1, per class or of all classes' detections pooled."""
        counts = self.counts()
        totals = np.stack(
            [counts[Verdict.CORRECT], counts[: Verdict.MISSED].sum(axis=0), self.matching.wanted]
        )
        correct, kept, wanted = totals.sum(axis=1) if pooled else totals
        return ratio(correct, kept), ratio(correct, wanted), ratio(2 * correct, kept + wanted)

    def attempts(self) -> Indices:
        """Per annotation, its `finder`, or else its best misplaced detection, or else -1."""
        misplaced = self.kept & (self.verdict == Verdict.MISPLACED)
        best = _best_for_each(misplaced, self.target, self.matching.detections.scores)
        loose = np.full(len(self.finder), -1)
        loose[self.target[best]] = best
        return np.where(self.finder < 0, loose, self.finder)

    def pairs(self) -> tuple[Indices, Indices, Indices]:
        """(annotation, detection, cell of the flattened confusion matrix), with -1 for an absent partner.

        Every required annotation and every kept detection is in exactly one pair.
        """
        matching = self.matching
        required = np.flatnonzero(matching.required)
        alone = np.setdiff1d(np.flatnonzero(self.kept), self.finder)
        annotation, detection = np.r_[required, np.full(len(alone), -1)], np.r_[self.finder[required], alone]
        row = np.append(matching.annotations.label, matching.classes)[annotation]
        column = np.append(matching.detections.label, matching.classes)[detection]
        return annotation, detection, row * (matching.classes + 1) + column

    def confusion(self) -> Indices:
        """Annotated class by detected class. The last row is "no annotation", the last column "not found"."""
        side = self.matching.classes + 1
        return np.bincount(self.pairs()[2], minlength=side * side).reshape(side, side)


def diagnose(
    matching: Matching, threshold: float, min_score: float = -np.inf, *, among: Mask | bool = True
) -> Diagnosis:
    """Judge the detections that score at least `min_score`. `among` may drop an image's worst of a class."""
    rules = {
        Verdict.CORRECT: (matching.hits(threshold), matching.nearest),
        Verdict.IGNORED: (~matching.counted(threshold), matching.nearest),
        Verdict.DUPLICATE: (matching.iou >= threshold, matching.nearest),
        Verdict.MISPLACED: (matching.iou >= TOUCHING, matching.nearest),
        Verdict.WRONG_CLASS: (matching.stranger_iou >= threshold, matching.stranger),
        Verdict.BOTH: (matching.stranger_iou >= TOUCHING, matching.stranger),
    }
    conditions, targets = zip(*rules.values(), strict=True)
    verdict, target = (
        np.select(conditions, list(rules), Verdict.BACKGROUND),
        np.select(conditions, targets, -1),
    )
    scores = matching.detections.scores
    kept = among & (scores >= min_score) & (verdict != Verdict.IGNORED)
    finder = np.full(len(matching.annotations), -1)
    confused = _best_for_each(kept & (verdict == Verdict.WRONG_CLASS), target, scores)
    correct = np.flatnonzero(kept & (verdict == Verdict.CORRECT))
    finder[target[confused]] = confused
    finder[target[correct]] = correct
    found = np.zeros(len(finder), bool)
    found[target[correct]] = True
    missed = matching.required & (finder < 0)
    missed[target[kept & (verdict == Verdict.MISPLACED)]] = False
    return Diagnosis(matching, verdict, target, kept, finder, found, missed)


def error_costs(matching: Matching, threshold: float) -> dict[Verdict, float]:
    """How much all-point mAP would rise if one type of error alone were mended, over all scores.

    The best misplaced or wrongly classed detection of an annotation not yet found becomes correct; other
    false detections are dropped; missed annotations stop being required. The gains do not add up.
    """
    diagnosis, detections = diagnose(matching, threshold), matching.detections
    correct = diagnosis.verdict == Verdict.CORRECT
    unfound = np.append(matching.required & ~diagnosis.found, False)[diagnosis.target]

    def mean_ap(ranking: Indices, kept: Mask, label: Indices, hits: Mask, wanted: Indices) -> float:
        rows = ranking[kept[ranking]]
        return float(class_mean(ranked_precision(label[rows], hits[rows], wanted, "all")))

    mended: dict[Verdict, float] = {}
    for kind in map(Verdict, range(Verdict.WRONG_CLASS, Verdict.MISSED)):
        guilty, ranking, label, hits = (
            diagnosis.verdict == kind,
            matching.ranking,
            detections.label,
            correct.copy(),
        )
        if kind in (Verdict.WRONG_CLASS, Verdict.MISPLACED):
            saved = _best_for_each(guilty & unfound, diagnosis.target, detections.scores)
            hits[saved] = True
        if kind == Verdict.WRONG_CLASS:
            label = label.copy()
            label[saved] = matching.annotations.label[diagnosis.target[saved]]
            ranking = rank(label, detections.scores)
        mended[kind] = mean_ap(ranking, diagnosis.kept & (hits | ~guilty), label, hits, matching.wanted)
    as_it_is = matching.ranking, diagnosis.kept, detections.label, correct
    # A class whose annotations are all missed stays in the mean, at zero.
    excused = np.maximum(matching.wanted - diagnosis.counts()[Verdict.MISSED], matching.wanted > 0)
    mended[Verdict.MISSED] = mean_ap(*as_it_is, excused)
    before = mean_ap(*as_it_is, matching.wanted)
    return {kind: after - before for kind, after in mended.items()}


def _best_for_each(candidates: Mask, target: Indices, scores: Vector) -> Indices:
    """Of these detections, the best for each annotation that they are about."""
    rows = np.flatnonzero(candidates)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return rows[np.unique(target[rows], return_index=True)[1]]
