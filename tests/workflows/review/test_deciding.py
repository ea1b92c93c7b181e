import shutil
from dataclasses import replace

import pytest

from ada_gui.labels import editing
from ada_gui.labels.audits import last_audit, remember_audit
from ada_gui.labels.findings import Finding, Findings
from ada_gui.labels.moving import keep_one_copy
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.review import Filter, Queue, Review, items
from ada_gui.workflows.review.deciding import plan_verdict
from tests.labels import PETS, labels_of, make, pets_audit

LEFT, RIGHT = (box for _, box in PETS["b.png"])
FREE = (100, 60, 150, 110)


def accept_all(tmp_path, *findings, drawn=()):
    review = Review(make(tmp_path))
    queue = Queue(review, Findings.of(review.dataset, findings))
    review.decide(editing.add_boxes(review, 1, drawn, ["cat"] * len(drawn)))
    planned = plan_verdict(queue, review, map(queue.item, queue.select(Filter())), items.accept)
    review.record(planned.plan)
    return review, [box for _, box in labels_of(review.working)["b.png"]], planned.note


def moving(row, box, score=0.9):
    return Finding("misplaced", score, 1, row, box, 0, "")


@pytest.mark.parametrize("kind", ["misplaced", "wrong_class"])
def test_a_finding_that_suggests_nothing_stays_open(tmp_path, kind):
    review, _, note = accept_all(tmp_path, replace(moving(2, LEFT), kind=kind))
    assert not review.decisions and "nothing is suggested" in note


def test_no_box_is_moved_or_added_onto_one_drawn_since(tmp_path):
    missing = Finding("missing", 0.8, 1, None, FREE, 0, "")
    _, boxes, note = accept_all(tmp_path, moving(2, FREE), missing, drawn=[FREE])
    assert boxes == [LEFT, RIGHT, FREE] and "1 suggestion" in note


def test_of_two_suggestions_for_one_place_the_stronger_is_taken(tmp_path):
    assert accept_all(tmp_path, moving(2, FREE, 0.7), moving(3, FREE))[1] == [LEFT, FREE]


def test_a_box_may_take_a_place_that_is_being_left(tmp_path):
    assert accept_all(tmp_path, moving(2, RIGHT), moving(3, FREE, 0.7))[1] == [RIGHT, FREE]
    assert accept_all(tmp_path, moving(2, RIGHT), moving(3, FREE, 0.7), drawn=[FREE])[1] == [
        LEFT,
        RIGHT,
        FREE,
    ]


@pytest.mark.parametrize("by_hand", [False, True])
def test_one_copy_of_a_picture_or_box_stays_whichever_was_removed_by_hand(tmp_path, by_hand):
    dataset = make(
        tmp_path, {"a.png": [("cat", FREE)] * 3, "b.png": [("cat", FREE)], "c.png": [("cat", FREE)]}
    )
    shutil.copy(dataset.images[1].path, dataset.images[2].path)
    review = Review(dataset)
    queue = Queue(review, Findings.of(dataset), find_faults(dataset))
    if by_hand:
        review.decide({**editing.delete_boxes(review, [0]), **keep_one_copy(review, 2, [1])})
    review.record(plan_verdict(queue, review, map(queue.item, queue.select(Filter())), items.accept).plan)
    assert labels_of(review.working) == {"a.png": [("cat", FREE)], "bc"[by_hand] + ".png": [("cat", FREE)]}


@pytest.mark.parametrize(
    ("by_hand", "counts"),
    [
        (lambda review: editing.merge_classes(review, ["Cat"], "dog"), {"cat": 2, "dog": 2}),
        (lambda review: editing.rename_class(review, "Cat", "lion"), {"lion": 1, "cat": 2, "dog": 1}),
        (lambda review: editing.rename_class(review, "cat", "kit"), {"Cat": 0, "kit": 3, "dog": 1}),
    ],
)
def test_a_class_that_was_dealt_with_by_hand_is_not_merged_for_its_old_name(tmp_path, by_hand, counts):
    dataset = make(
        tmp_path, {"a.png": [("cat", LEFT), ("cat", FREE)], "b.png": [("Cat", LEFT), ("dog", FREE)]}
    )
    review = Review(dataset)
    queue = Queue(review, Findings.of(dataset), find_faults(dataset))
    queue.decide(by_hand(review))
    review.record(plan_verdict(queue, review, map(queue.item, queue.select(Filter())), items.accept).plan)
    assert review.working.class_counts() == counts


def test_an_audit_stored_without_a_mask_still_says_what_it_judged(tmp_path):
    review = Review(make(tmp_path))
    remember_audit(review, replace(pets_audit(), judged=None, title="Audit of 3 images"))
    assert last_audit(review)[1].judged.tolist() == [True, False, True, True, False]
