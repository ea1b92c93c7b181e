"""The cases behind a figure must add up to that figure."""

import numpy as np
import pytest

from ada_gui.solver.metrics import COCO_NAMES, Verdict
from ada_gui.workflows.evaluate import Scorecard, cases, evaluate


@pytest.fixture
def cards(pets):
    def card(seed):
        rng = np.random.default_rng(seed)
        boxes = np.array([[10, 10, 40, 40], [60, 10, 20, 20]])[rng.integers(2, size=200)]
        columns = (
            rng.integers(30, size=200),
            rng.choice([0, 7], 200),
            boxes * rng.lognormal(0, 0.15, (200, 4)),
        )
        results = zip(*(column.tolist() for column in (*columns, rng.random(200))), strict=True)
        dataset, detections = pets(results, range(30))
        return Scorecard(evaluate(dataset, detections=detections), 0.5, 0.3)

    return card(0), card(1)


@pytest.mark.parametrize("key", ["top1@0.5", "top1@0.7", "precision", "recall"])
def test_a_share_is_the_share_of_correct_cases(cards, key):
    card = cards[0]
    assert 0 < card.per_class[key][1] < 1
    assert cases.figure_cases(card, key, 1).correct.mean() == pytest.approx(card.per_class[key][1])


def test_counts_are_numbers_of_cases(cards):
    card = cards[0]
    for (row, column), count in np.ndenumerate(card.diagnosis.confusion()):
        assert len(cases.confusion_cases(card, row, column)) == count
    for (verdict, label), count in np.ndenumerate(card.diagnosis.counts()):
        assert cases.verdict_cases(card, Verdict(verdict), label).verdict.tolist() == [verdict] * count


def test_the_most_confident_error_comes_first(cards):
    found = cases.figure_cases(cards[0], "ap@0.6")
    wrong = ~cards[0].evaluation.matching.hits(0.6)
    assert found.scores[0] == cards[0].evaluation.run.detections.scores[wrong].max()
    assert found.correct[-1] and (found.iou[found.correct] >= 0.6).all()


def test_coco_cases_keep_to_their_size_and_limit(cards):
    card = cards[0]
    sizes = {name: len(cases.coco_cases(card, name)) for name in COCO_NAMES}
    assert (sizes["ARs"], sizes["ARm"], sizes["ARl"]) == (30, 30, 0)
    assert (
        cases.coco_cases(card, "AR1").correct.sum()
        == card.evaluation.localisations["top1"].trials.hits(0.5).sum()
    )


def test_differences_are_the_annotations_that_one_run_alone_finds(cards):
    first, second = (set(np.flatnonzero(card.diagnosis.found)) for card in cards)
    found = cases.found_by_one_only(*cards)
    assert set(found.annotation[found.correct]) == first - second != set()
    assert set(found.annotation[~found.correct]) == second - first != set()
