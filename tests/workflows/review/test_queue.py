from dataclasses import replace

import numpy as np
import pytest

from ada_gui.labels import editing
from ada_gui.labels.audits import last_audit, remember_audit
from ada_gui.labels.findings import Finding, Findings
from ada_gui.labels.review import open_review
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.overview import overview
from ada_gui.workflows.review import Filter, Queue, Review, corrected_dataset, items
from ada_gui.workflows.review.auditing import last_queue
from tests.labels import PETS, PETS_CORRECTED, labels_of, make, pets_audit


@pytest.fixture
def queue(tmp_path):
    return Queue(Review(make(tmp_path)), pets_audit().strongest())


def listed(queue, **wanted):
    return [queue.item(position) for position in queue.select(Filter(**wanted))]


def give(queue, verdict, chosen, **extra):
    queue.decide({item.target: verdict(item, queue.decision(item.target), **extra) for item in chosen})


def outcome(queue):
    return labels_of(corrected_dataset(queue.review)[0])


def test_filters(queue):
    assert [item.score for item in listed(queue)] == [0.9, 0.8, 0.7, 0.6]
    assert [item.key for item in listed(queue, kind="misplaced", threshold=0)] == [0, 4]
    assert [item.key for item in listed(queue, label="dog", every_box=True)] == [4, 1]
    assert [item.key for item in listed(queue, keys=np.array([1, 0]))] == [1, 0]
    give(queue, items.skip, listed(queue)[:1])
    give(queue, items.delete, listed(queue, keys=np.array([1])))
    assert [item.key for item in listed(queue, state="skipped")] == [0]
    assert [item.key for item in listed(queue, state="corrected")] == [1]


def test_nothing_changes_until_suggestions_are_accepted(queue):
    for verdict in (items.skip, items.keep):
        give(queue, verdict, listed(queue))
        assert outcome(queue) == PETS
    give(queue, items.accept, listed(queue))
    assert outcome(queue) == PETS_CORRECTED


def test_edits_build_on_each_other_and_outlast_accept_and_skip(queue):
    first = listed(queue)[:1]
    give(queue, items.relabel, first, label="fox")
    assert outcome(queue)["a.png"][0] == ("fox", (10, 10, 60, 50))
    give(queue, items.reshape, first, box=(1, 2, 30, 40))
    for verdict in (items.accept, items.skip):
        give(queue, verdict, first)
        assert outcome(queue)["a.png"][0] == ("fox", (1, 2, 30, 40))


def test_a_later_audit_does_not_offer_an_added_box_again(queue):
    give(queue, items.accept, listed(queue, kind="missing"))
    later = Queue(queue.review, replace(pets_audit().strongest(), boxes=pets_audit().strongest().boxes + 2))
    assert listed(later, kind="missing", state="open") == []
    give(later, items.accept, listed(later, kind="missing"))
    assert outcome(later)["c.png"] == PETS_CORRECTED["c.png"]
    silent = Queue(queue.review, pets_audit().strongest().without(np.ones(5, bool)))
    assert [item.kind for item in listed(silent)] == ["drawn"]


def test_a_box_that_was_not_judged_is_never_changed_by_accepting(queue):
    unjudged = Queue(queue.review, replace(pets_audit().strongest(), score=np.array([0.9, 0.8, 0, 0.6, 0.1])))
    assert 3 not in [item.key for item in listed(unjudged, threshold=0)]
    give(unjudged, items.accept, listed(unjudged, keys=np.array([3])))
    assert outcome(unjudged) == PETS


def test_faults_come_first_and_each_annotation_is_listed_once(tmp_path):
    dataset = make(tmp_path, {**PETS, "c.png": [("dog", (30, 30, 30, 110))]})
    queue = Queue(Review(dataset), pets_audit(), find_faults(dataset))
    assert listed(queue)[0].kind == "empty"
    assert [item.key for item in listed(queue, every_box=True)] == [4, 0, 2, 3, 5, 1]


def test_the_last_audit_follows_edited_labels(tmp_path):
    dataset = make(tmp_path)
    assert last_audit(Review(dataset)) is None
    remember_audit(Review(dataset), pets_audit().strongest())
    _, same = last_audit(Review(make(tmp_path)))
    assert (same.annotation.tolist(), same.outdated) == ([0, 2, 3, -1, 4], 0)
    assert (same.title, same.not_judged) == ("An audit", {"dog": "too few examples"})

    edited = {"c.png": PETS_CORRECTED["c.png"], "b.png": [("ant", (1, 1, 9, 9)), *PETS["b.png"]]}
    _, later = last_audit(Review(make(tmp_path, edited)))
    assert (later.annotation.tolist(), later.image.tolist(), later.outdated) == ([3, 4, 0], [1, 1, 0], 2)
    assert later.classes[later.label[0]] == "dog"
    np.testing.assert_array_equal(later.ambiguity, [0.1, np.nan, np.nan, 0.2, 0.3])


def audited_again(review, *findings):
    judged = review.snapshot()
    return Queue(review, Findings.of(judged.working, findings), judged=judged)


def test_a_later_audit_can_doubt_a_correction_and_keeping_then_keeps_it(queue):
    give(queue, items.accept, listed(queue))
    later = audited_again(
        queue.review,
        Finding("wrong_class", 0.9, 0, 0, (12, 14, 70, 58), 1, "The moved box."),
        Finding("misplaced", 0.8, 2, 4, (120, 10, 155, 40), 0, "The added box."),
    )
    assert [(item.box, later.decision(item.target)) for item in listed(later)] == [
        ((12, 14, 70, 58), None),
        ((125, 10, 155, 40), None),
    ]
    for verdict, state in ((items.skip, "skipped"), (items.keep, "kept"), (items.reopen, "open")):
        give(later, verdict, listed(later))
        assert (outcome(later), len(listed(later, state=state))) == (PETS_CORRECTED, 2)
    give(later, items.accept, listed(later))
    assert [outcome(later)["a.png"][0], outcome(later)["c.png"][1]] == [
        ("dog", (12, 14, 70, 58)),
        ("cat", (120, 10, 155, 40)),
    ]
    give(later, items.keep, listed(later))
    assert outcome(later) == PETS_CORRECTED


def test_an_audit_of_the_working_labels_is_there_again_later(tmp_path):
    review = open_review(make(tmp_path))
    review.decide(editing.rename_class(review, "cat", "lynx"))
    review.decide(editing.add_boxes(review, 2, [(1, 1, 30, 30)], ["lynx"]))
    spurious = Finding("spurious", 0.9, 2, 5, (1, 1, 30, 30), 0, "Nothing there.")
    remember_audit(review, Findings.of(review.working, [spurious]))
    review.decide(editing.rename_class(review, "lynx", "puma"))
    queue = last_queue(open_review(make(tmp_path)))
    assert [(item.kind, item.label) for item in listed(queue, state="open")] == [("spurious", "puma")]
    give(queue, items.accept, listed(queue))
    assert outcome(queue)["c.png"] == PETS["c.png"]


def test_suggestions_follow_their_classes(queue):
    review = queue.review
    review.decide(editing.rename_class(review, "dog", "hound"))
    assert listed(queue, kind="wrong_class")[0].suggestion.label == "hound"
    review.decide(editing.merge_classes(review, ["hound"], None))
    assert [item.kind for item in listed(queue)] == ["misplaced", "spurious", "missing"]


def test_drawing_a_missing_object_answers_its_finding(queue):
    assert [item.kind for item in queue.undecided_on(2)] == ["missing"]
    queue.decide(editing.add_boxes(queue.review, 2, [(124, 11, 155, 41)], ["cat"]))
    assert queue.undecided_on(2) == [] and len(listed(queue)) == 4


def test_every_bar_of_the_overview_opens_the_boxes_that_it_counts(queue):
    charts = overview(queue.dataset, queue.findings.ambiguity)
    for chart in (charts.classes, charts.sizes, charts.shapes, charts.positions):
        assert [len(chart.rows(bar)) for bar in range(len(chart.names))] == chart.values.tolist()
    assert charts.sizes.rows(charts.sizes.names.index("16 to 32 px")).tolist() == [3]
    assert charts.positions.rows(charts.positions.names.index("row 4, column 3")).tolist() == [0]
    assert (charts.ambiguity.names, charts.ambiguity.rows(0).tolist()) == (["cat", "dog"], [0, 3, 2])
    np.testing.assert_allclose(charts.ambiguity.values, [0.3, 0.1])
