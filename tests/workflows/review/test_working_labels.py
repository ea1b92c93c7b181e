"""Any run of edits, class changes, undoing, saving and reopening, beside a plain model of the result."""

import copy
import os
import random
from contextlib import suppress

import pytest

from ada_gui.core.errors import AdaError
from ada_gui.labels import editing
from ada_gui.labels.changes import class_changes, corrected_dataset
from ada_gui.labels.review import Review, open_review
from tests.labels import PETS, labels_of, make

NAMES = ("cat", "dog", "fox", "owl")
PLACES = [(10, 10, 60, 50), (11, 10, 60, 50), (80, 20, 140, 90), (20, 30, 90, 100), (5, 5, 9, 9)]


def boxes_of(dataset):
    rows = dataset.annotations
    columns = rows.keys.tolist(), rows.image.tolist(), rows.label.tolist(), rows.boxes.tolist()
    return {key: (i, dataset.classes[label], tuple(box)) for key, i, label, box in zip(*columns, strict=True)}


class Model:
    def __init__(self, dataset):
        self.boxes, self.classes = boxes_of(dataset), list(dataset.classes)

    def rename(self, old, new):
        self.boxes = {
            key: (image, new if name == old else name, box)
            for key, (image, name, box) in self.boxes.items()
            if new or name != old
        }


def edit(rng, review, model):
    """Alters the model, and returns the changes that should do the same."""
    classes = model.classes = list(review.working.classes)
    name, box, image = rng.choice(NAMES), rng.choice(PLACES), rng.randrange(3)
    how = rng.choice(["add", "move", "relabel", "delete"] * 2 + ["new", "rename", "rename", "merge", "order"])
    if how == "add" or not model.boxes:
        changes = editing.add_boxes(review, image, [box], [name])
        model.boxes[next(iter(changes)).at] = (image, name, box)
        return changes
    key, old = rng.choice(list(model.boxes)), rng.choice(classes)
    image, label, corners = model.boxes[key]
    if how == "move":
        model.boxes[key] = (image, label, box)
        return editing.move_boxes(review, {key: box})
    if how == "relabel":
        model.boxes[key] = (image, name, corners)
        return editing.relabel_boxes(review, [key], name)
    if how == "delete":
        del model.boxes[key]
        return editing.delete_boxes(review, [key])
    if how == "merge":
        into = rng.choice([*(each for each in classes if each != old), None])
        model.rename(old, into)
        classes.remove(old)
        return editing.merge_classes(review, [old], into)
    if how == "order":
        rng.shuffle(classes)
        return editing.reorder_classes(review, classes)
    with suppress(AdaError):
        changes = editing.add_class(review, name) if how == "new" else editing.rename_class(review, old, name)
        if how == "new":
            classes.append(name)
        else:
            model.rename(old, name)
            classes[classes.index(old)] = name
        return changes
    return {}


@pytest.mark.parametrize("seed", range(int(os.environ.get("ADA_RANDOM_RUNS", 25))))
def test_the_working_labels_are_what_was_done_and_what_the_journal_gives(tmp_path, seed):
    rng, review = random.Random(seed), open_review(make(tmp_path))
    model, history = Model(review.working), []
    for _ in range(30):
        turn = rng.random()
        if turn < 0.15 and history:
            model, plan = history.pop()
            review.record(plan)
        elif turn < 0.25:
            labels, classes = labels_of(corrected_dataset(review)[0]), list(review.working.classes)
            review.note_saving(review)
            review = open_review(make(tmp_path, labels, classes=classes))
            assert (review.stale, labels_of(review.working)) == ([], labels)
            assert list(review.working.classes) == classes
            model, history = Model(review.working), []
        else:
            before = copy.deepcopy(model)
            plan = review.plan(edit(rng, review, model))
            history.append((before, review.reverse(plan)))
            review.record(plan)
            if any(target.type == "classes" for target in plan):
                assert list(review.working.classes) == model.classes
        assert boxes_of(review.working) == model.boxes
        again = open_review(review.dataset)
        assert sorted(boxes_of(again.working).values()) == sorted(model.boxes.values())
        assert (again.working.classes, again.stale) == (review.working.classes, [])
        assert len(set(review.working.class_ids)) == len(review.working.classes)


@pytest.fixture
def review(tmp_path):
    return Review(make(tmp_path, classes=["cat", "dog", "emu"]))


def test_ids_stay_with_their_classes_and_the_changes_of_index_are_listed(review):
    review.decide(editing.rename_class(review, "dog", "hound"))
    review.decide(editing.merge_classes(review, ["cat"], "hound"))
    review.decide(editing.add_class(review, "fox"))
    review.decide(editing.reorder_classes(review, ["emu", "fox", "hound"]))
    assert (review.working.class_ids, review.class_map.tolist()) == ((3, 4, 2), [2, 2, 0])
    assert [(each.change, each.old_class, each.new_class, each.note) for each in class_changes(review)] == [
        ("class merged", "cat", "hound", "3 boxes, index 0 → 2"),
        ("class renamed", "dog", "hound", "2 boxes, index 1 → 2"),
        ("class moved", "emu", "emu", "0 boxes, index 2 → 0"),
        ("class added", "", "fox", "index 1"),
    ]


def test_a_change_that_is_taken_back_by_hand_leaves_no_decision(review):
    review.decide(editing.rename_class(review, "dog", "hound"))
    review.decide(editing.rename_class(review, "hound", "dog"))
    review.decide(editing.move_boxes(review, {0: (1, 1, 9, 9)}))
    review.decide(editing.move_boxes(review, {0: PETS["a.png"][0][1]}))
    assert (review.decisions, review.working) == ({}, review.dataset)


@pytest.mark.parametrize("name", ["cat", " cat ", "", "two\nlines"])
def test_a_class_needs_a_name_of_its_own(review, name):
    with pytest.raises(AdaError):
        editing.rename_class(review, "dog", name)


def test_keys_stay_with_their_boxes_into_a_split(review):
    review.decide(editing.delete_boxes(review, [0]))
    review.decide(added := editing.add_boxes(review, 1, [(1, 1, 9, 9)], ["emu"]))
    part, (new,) = review.working.subset([1]), added
    assert part.annotations.keys.tolist() == [2, 3, new.at]
    assert (part.annotations.row_of(new.at), part.annotations.row_of(1)) == (2, None)
