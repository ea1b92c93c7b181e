import numpy as np
import pytest

from ada_gui.labels.audits import last_audit, remember_audit
from ada_gui.workflows.review import Filter, Queue, Review, items
from ada_gui.workflows.review.chances import errors_left, lesson_of, ranked, rescore
from tests.labels import make, two_families


def decide(queue, verdict, positions):
    queue.decide({item.target: verdict(item, None) for item in map(queue.item, positions)})
    lesson = lesson_of(queue)
    rescore(queue, lesson.positions, lesson.learn())


@pytest.fixture
def queue(tmp_path):
    labels, findings = two_families()
    review = Review(make(tmp_path, labels))
    remember_audit(review, findings(review.dataset))
    return Queue(review, last_audit(review)[1])


def test_with_no_decision_the_audits_scores_stand(queue):
    decide(queue, items.skip, [0])
    assert ranked(queue, np.arange(20)).tolist() == list(range(20))
    assert sum(errors_left(queue, 0.5)) == pytest.approx(queue.findings.score.sum())


def test_findings_like_the_corrected_ones_rise_and_those_like_the_kept_ones_sink(queue):
    before = set(queue.select(Filter()))
    decide(queue, items.keep, [0, 2, 4])
    decide(queue, items.accept, [1, 3, 5])
    listed = ranked(queue, queue.select(Filter())).tolist()
    assert listed[:13] == [0, 1, 2, 3, 4, 5, *range(7, 20, 2)] and before < set(listed)
    assert queue.item(19, 0.5).suggestion and queue.item(6, 0.5).score < 0.5 and queue.item(6, 0.5).suggestion


def test_the_estimate_falls_as_findings_prove_false(queue):
    expected = queue.findings.score[8:].sum()
    decide(queue, items.keep, range(8))
    assert sum(errors_left(queue, 0.5)) < expected / 2
