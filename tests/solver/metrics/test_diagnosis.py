import numpy as np
import pytest

from ada_gui.solver.metrics import Verdict, diagnose, error_costs, match


def box(x, width=10):
    return [x, 0, x + width, 10]


@pytest.fixture
def one_of_each(matched):
    truth = [(0, 0, box(0)), (0, 1, box(20)), (0, 0, box(40)), (0, 1, box(60)), (0, 0, box(80), "difficult")]
    found = [box(0), box(20), box(40, 3), box(60, 3), box(0), box(200), box(80)]
    return matched(truth, [(0, 0, place, 0.9 - 0.1 * n) for n, place in enumerate(found)])


def test_each_type_of_error_is_told_apart(one_of_each):
    diagnosis = diagnose(one_of_each, 0.5)
    assert diagnosis.verdict.tolist() == [verdict for verdict in Verdict if verdict != Verdict.MISSED]
    assert diagnosis.target.tolist() == [0, 1, 2, 3, 0, -1, 4]
    assert np.flatnonzero(diagnosis.missed).tolist() == [3]
    assert diagnosis.confusion().tolist() == [[1, 0, 1], [1, 0, 1], [4, 0, 0]]
    np.testing.assert_allclose(diagnosis.rates(pooled=True), [1 / 6, 1 / 4, 2 / 10])


def test_the_score_threshold_turns_errors_into_misses(one_of_each):
    diagnosis = diagnose(one_of_each, 0.5, 0.9)
    assert diagnosis.counts().sum(axis=1).tolist() == [1, 0, 0, 0, 0, 0, 3]
    np.testing.assert_allclose(diagnosis.rates(), [[1, np.nan], [1 / 2, 0], [2 / 3, 0]])


def test_costs_are_the_gain_from_mending_one_type(one_of_each):
    costs = error_costs(one_of_each, 0.5)
    assert costs[Verdict.WRONG_CLASS] == pytest.approx(0.5 / 2)
    assert costs[Verdict.MISPLACED] == pytest.approx(0.5 * 2 / 3 / 2)
    assert costs[Verdict.DUPLICATE] == costs[Verdict.BACKGROUND] == costs[Verdict.MISSED] == 0


def test_the_confusion_matrix_accounts_for_every_box_once(awkward):
    annotations, _, detections, _ = awkward(3)
    matching = match(annotations, detections, 3)
    diagnosis = diagnose(matching, 0.5, 0.7)
    confusion, counts = diagnosis.confusion(), diagnosis.counts()
    assert confusion.sum(axis=1)[:3].tolist() == matching.wanted.tolist()
    assert confusion.sum(axis=0)[:3].tolist() == counts[: Verdict.MISSED].sum(axis=0).tolist()
    assert confusion.diagonal()[:3].tolist() == counts[Verdict.CORRECT].tolist()


def test_nothing_to_judge(matched):
    assert diagnose(matched([], []), 0.5).confusion().sum() == 0
    assert error_costs(matched([(0, 0, box(0))], []), 0.5)[Verdict.MISSED] == 0
