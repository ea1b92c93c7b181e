"""Everything that the page shows of one run, worked out off the GUI thread."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix
from ada_gui.core.progress import Progress, silent
from ada_gui.solver.metrics import Verdict, class_mean
from ada_gui.workflows.evaluate import Evaluation, Scorecard, cases, common_ground
from ada_gui.workflows.evaluate.cases import Cases
from ada_gui.workflows.evaluate.difference import FIGURES, Difference, paired_difference
from ada_gui.workflows.evaluate.scorecard import COCO_TERMS, VERDICTS, Term, term

Finder = Callable[[Sequence[Scorecard], int], Cases]
"""Finds the cases of one of the runs on show. It is asked again when a threshold changes."""

JUDGED = [verdict for verdict in Verdict if verdict != Verdict.IGNORED]
HEADLINES = {
    "AP50": Term("mAP50", "COCO's average precision at IoU 0.5; over all classes, their mean"),
    "AP": Term("mAP50-95", "COCO's average precision over IoU thresholds from 0.5 to 0.95"),
}
FOLLOW_IOU = ("precision", "recall", "f1", "ap", "voc07_ap")
"""The figures that change with the chosen IoU threshold."""


@dataclass(frozen=True, eq=False)
class FigureGrid:
    """One column per term. The first row is for all classes, and the rest are the classes'."""

    terms: dict[str, Term]
    values: Matrix
    cases: Callable[[Scorecard, str, int | None], Cases]
    counts: bool = False
    """Counts of boxes, rather than shares."""
    gains: Sequence[float] = ()
    """A second leading row, for the errors."""
    clear: Mapping[str, Mask] = field(default_factory=dict)
    """By term, the rows in which two runs differ by more than chance."""

    def finder(self, key: str, label: int | None) -> Finder:
        find = self.cases
        return lambda cards, run: find(cards[run], key, label)


@dataclass(frozen=True, eq=False)
class RunFigures:
    card: Scorecard
    tables: dict[str, FigureGrid]
    confusion: Indices
    notes: list[str]
    best_score: float
    difference: Difference | None
    """Between the two runs on show, if there are two."""


def figures_of(
    evaluations: Sequence[Evaluation],
    iou: float,
    min_score: float,
    difference: Difference | None = None,
    progress: Progress = silent,
) -> list[RunFigures]:
    """`difference` is that of these evaluations, if it is known already."""
    if len(evaluations) > 1:
        difference = difference or paired_difference(evaluations[0], evaluations[1], progress)
    return [_run_figures(Scorecard(evaluation, iou, min_score), difference) for evaluation in evaluations]


def comparable(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """One evaluation as it is, or two on the images and classes that they share."""
    if len(evaluations) == 1:
        return list(evaluations)
    return [Evaluation.of(run) for run in common_ground(*(each.run for each in evaluations))]


def _run_figures(card: Scorecard, difference: Difference | None) -> RunFigures:
    coco, counts = card.evaluation.coco_scores.per_class, card.diagnosis.counts()
    columns = {key: np.r_[card.overall[key], values] for key, values in card.per_class.items()}
    columns |= {key: np.r_[class_mean(values), values] for key, values in zip(COCO_TERMS, coco, strict=True)}
    clear = dict(zip(FIGURES, difference.clear, strict=True)) if difference else {}
    top1 = [key for key in card.per_class if "@" in key]

    def grid(terms: dict[str, Term], find: Callable[[Scorecard, str, int | None], Cases]) -> FigureGrid:
        return FigureGrid(terms, np.column_stack([columns[key] for key in terms]), find, clear=clear)

    tables = {
        "Classes": grid(HEADLINES | {key: _at_iou(term(key), card) for key in FOLLOW_IOU}, _class_cases),
        "Top-1": grid({key: term(key) for key in top1}, cases.figure_cases),
        "COCO": grid(COCO_TERMS, cases.coco_cases),
        "Errors": FigureGrid(
            {verdict.name: _at_iou(VERDICTS[verdict], card) for verdict in JUDGED},
            np.vstack([counts.sum(axis=1), counts.T]).astype(float),
            lambda card, name, label: cases.verdict_cases(card, Verdict[name], label),
            counts=True,
            gains=[card.error_costs.get(verdict, np.nan) for verdict in JUDGED],
        ),
    }
    return RunFigures(
        card, tables, card.diagnosis.confusion(), card.evaluation.notes, card.best_f1[0], difference
    )


def _class_cases(card: Scorecard, key: str, label: int | None) -> Cases:
    if key not in HEADLINES:
        return cases.figure_cases(card, key, label)
    found = cases.coco_cases(card, key, label)
    return replace(found, title=found.title.replace(f"COCO {key}", HEADLINES[key].title, 1))


def _at_iou(plain: Term, card: Scorecard) -> Term:
    return Term(f"{plain.title} @{card.iou:g}", f"{plain.meaning} (at the chosen IoU, {card.iou:g})")
