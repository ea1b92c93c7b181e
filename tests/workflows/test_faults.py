import shutil
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core.splits import split_roles
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.review import Review, corrected_dataset
from tests.labels import labels_of, make


def repaired(dataset):
    review = Review(dataset)
    review.decide({fault.target: fault.repair for fault in find_faults(dataset)})
    return corrected_dataset(review)[0]


def with_splits(dataset, **splits):
    return replace(dataset, splits={name: np.array(members) for name, members in splits.items()})


def test_clean_labels_have_no_faults(tmp_path):
    assert find_faults(make(tmp_path)) == []


def test_faults_in_boxes_are_found_and_their_repairs_leave_none(tmp_path):
    good = [("cat", (10, 10, 60, 50)), ("dog", (10, 10, 60, 50)), ("cat", (-1, 70, 40, 121))]
    bad = [
        ("cat", (10, 10, 60, 50)),
        ("cat", (10, 10, 61, 50)),
        ("dog", (30, 30, 30, 80)),
        ("dog", (200, 10, 240, 50)),
        ("dog", (5, 5, 6, 6)),
        ("dog", (100, 60, 175, 100)),
        ("Cat", (90, 5, 120, 30)),
    ]
    dataset = make(tmp_path, {"a.png": good + bad})
    assert [(fault.kind, fault.annotation) for fault in find_faults(dataset)] == [
        ("class_case", 9),
        *[("empty", row) for row in (5, 6, 7)],
        *[("duplicate", row) for row in (3, 4)],
        ("out_of_frame", 8),
    ]
    mended = repaired(dataset)
    assert labels_of(mended) == {"a.png": [*good, ("dog", (100, 60, 160, 100)), ("cat", (90, 5, 120, 30))]}
    assert mended.classes == dataset.classes
    assert find_faults(mended) == []


def test_of_identical_images_the_best_labelled_stays(tmp_path):
    dataset = make(tmp_path)
    shutil.copy(tmp_path / "a.png", tmp_path / "c.png")
    (fault,) = find_faults(dataset)
    assert (fault.kind, fault.image, fault.pictures) == ("identical_image", 2, (0,))
    assert list(labels_of(repaired(dataset))) == ["a.png", "b.png"]


def test_a_copy_across_splits_leaves_training(tmp_path):
    dataset = with_splits(make(tmp_path), train2017=[0, 1], val2017=[2])
    shutil.copy(tmp_path / "a.png", tmp_path / "c.png")
    assert [(fault.kind, fault.image) for fault in find_faults(dataset)] == [("split_leak", 0)]


def test_only_splits_that_should_be_disjoint_leak(tmp_path):
    dataset = with_splits(make(tmp_path), train=[0, 1], val=[2], trainval=[0, 1, 2], test=[1], night=[0, 1])
    assert [(fault.image, fault.repair.splits) for fault in find_faults(dataset)] == [
        (1, ("train", "trainval"))
    ]
    splits = {name: members.tolist() for name, members in repaired(dataset).splits.items()}
    assert splits == {"train": [0], "val": [2], "trainval": [0, 2], "test": [1], "night": [0, 1]}


def test_absent_and_empty_picture_files_are_not_identical(tmp_path):
    dataset = make(tmp_path)
    (tmp_path / "a.png").unlink()
    for name in ("b.png", "c.png"):
        (tmp_path / name).write_bytes(b"")
    assert find_faults(dataset) == []


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("Validation", "val"),
        ("minival", "val"),
        ("trainval", "train val"),
        ("test-dev", "test"),
        ("latest", ""),
    ],
)
def test_split_roles(name, roles):
    assert split_roles(name) == set(roles.split())
