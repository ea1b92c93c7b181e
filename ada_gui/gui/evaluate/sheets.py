"""Everything that the page shows of one run, worked out off the GUI thread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.solver.metrics import Verdict, class_mean
from ada_gui.workflows.evaluate import Evaluation, Scorecard, cases, common_ground
from ada_gui.workflows.evaluate.cases import Cases
from ada_gui.workflows.evaluate.scorecard import COCO_TERMS, VERDICTS, Term, term

Finder = Callable[[Sequence[Scorecard], int], Cases]
"""Finds the cases of one of the runs on show. It is asked again when a threshold changes."""

JUDGED = [verdict for verdict in Verdict if verdict != Verdict.IGNORED]
FOLLOW_IOU = ("voc07_ap", "ap", "precision", "recall", "f1")
"""The figures that change with the chosen IoU threshold."""


@dataclass(frozen=True, eq=False)
class Table:
    """One column per term. The first row is for all classes, and the rest are the classes'."""

    terms: dict[str, Term]
    values: Matrix
    cases: Callable[[Scorecard, str, int | None], Cases]
    counts: bool = False
    """Counts of boxes, rather than shares."""
    gains: Sequence[float] = ()
    """A second leading row, for the errors."""

    def finder(self, key: str, label: int | None) -> Finder:
        find = self.cases
        return lambda cards, run: find(cards[run], key, label)


@dataclass(frozen=True, eq=False)
class Sheet:
    card: Scorecard
    tables: dict[str, Table]
    confusion: Indices
    notes: list[str]
    best_score: float


def make_sheets(evaluations: Sequence[Evaluation], iou: float, min_score: float) -> list[Sheet]:
    return [_sheet(Scorecard(evaluation, iou, min_score)) for evaluation in evaluations]


def comparable(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """One evaluation as it is, or two on the images and classes that they share."""
    if len(evaluations) == 1:
        return list(evaluations)
    return [Evaluation.of(run) for run in common_ground(*(each.run for each in evaluations))]


def _sheet(card: Scorecard) -> Sheet:
    figures = np.array([np.r_[card.overall[key], values] for key, values in card.per_class.items()])
    coco, counts = card.evaluation.coco_scores.per_class, card.diagnosis.counts()
    tables = {
        "Classes": Table(
            {key: _at_iou(term(key), card) if key in FOLLOW_IOU else term(key) for key in card.per_class},
            figures.T,
            cases.figure_cases,
        ),
        "COCO": Table(COCO_TERMS, np.vstack([class_mean(coco), coco.T]), cases.coco_cases),
        "Errors": Table(
            {verdict.name: _at_iou(VERDICTS[verdict], card) for verdict in JUDGED},
            np.vstack([counts.sum(axis=1), counts.T]).astype(float),
            lambda card, name, label: cases.verdict_cases(card, Verdict[name], label),
            counts=True,
            gains=[card.error_costs.get(verdict, np.nan) for verdict in JUDGED],
        ),
    }
    return Sheet(card, tables, card.diagnosis.confusion(), card.evaluation.notes, card.best_f1[0])


def _at_iou(plain: Term, card: Scorecard) -> Term:
    return Term(f"{plain.title} @{card.iou:g}", f"{plain.meaning} (at the chosen IoU, {card.iou:g})")
