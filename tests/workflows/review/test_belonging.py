"""A review belongs to pictures and labels, not to a path."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from ada_gui.formats import open_dataset, write_dataset
from ada_gui.labels import editing
from ada_gui.labels.audits import last_audit, remember_audit
from ada_gui.labels.decisions import Decision, Target
from ada_gui.labels.store import reviews_folder, stored_name
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.review import export_review, open_review
from ada_gui.workflows.save import plan_save, save
from tests.labels import PETS, PETS_CORRECTED, labels_of, make, pets_audit, write_coco

MANY = PETS | {f"{number}.png": [("dog", (number, 5, 90, 90))] for number in range(10)}
VERSION_1 = Path(__file__).with_name("version-1.ada-review")


def opened(path):
    return open_review(open_dataset(path))


def boxes(review):
    return len(review.working.annotations)


def delete_first(review):
    review.decide(editing.delete_boxes(review, review.working.annotations.keys[:1]))


def correct(review):
    review.decide(editing.move_boxes(review, {0: (12, 14, 70, 58)}))
    review.decide(editing.relabel_boxes(review, [2], "dog"))
    review.decide(editing.delete_boxes(review, [3]))
    review.decide(editing.add_boxes(review, 2, [(125, 10, 155, 40)], ["cat"]))
    review.decide({Target("box", 1): Decision("keep")})


def repaint(*pictures):
    for number, picture in enumerate(pictures):
        Image.new("RGB", (160, 120), (number, 90, 200)).save(picture)


@pytest.fixture
def yolo(tmp_path):
    write_dataset(make(tmp_path / "coco", MANY), tmp_path / "yolo", "yolo")
    return tmp_path / "yolo"


@pytest.fixture
def two_files(tmp_path):
    """Each split has an a.png of its own, with the same labels."""
    for split in ("train", "val"):
        write_coco(tmp_path / "set" / split, name=f"{split}.json")
    repaint(*(tmp_path / "set" / "val").glob("*.png"))
    return tmp_path / "set"


def test_a_yolo_folder_and_its_config_are_one_review(yolo):
    delete_first(opened(yolo))
    delete_first(opened(yolo / "data.yaml"))
    assert [boxes(opened(path)) for path in (yolo, yolo / "data.yaml")] == [13, 13]


def test_a_folder_has_the_decisions_of_its_files_and_they_have_its(two_files):
    train, val = two_files / "train" / "train.json", two_files / "val" / "val.json"
    delete_first(opened(train))
    review = opened(val)
    review.decide(editing.delete_boxes(review, [3, 4]))
    assert [boxes(opened(path)) for path in (train, val, two_files)] == [4, 3, 7]
    whole = opened(two_files)
    whole.decide({next(iter(whole.decisions)): None} | editing.delete_boxes(whole, [6]))
    assert [boxes(opened(path)) for path in (train, val, two_files)] == [5, 2, 7]
    assert [opened(path).stale for path in (train, val, two_files)] == [[], [], []]


def test_other_pictures_under_the_same_names_get_nothing(tmp_path):
    dataset = make(tmp_path)
    shutil.copy(tmp_path / "a.png", tmp_path / "c.png")
    review = open_review(dataset)
    review.decide({fault.target: fault.repair for fault in find_faults(dataset)})
    correct(review)
    review.decide(editing.rename_class(review, "cat", "lynx"))
    remember_audit(review.with_only(()), pets_audit())
    repaint(*tmp_path.glob("*.png"))
    review = opened(tmp_path)
    assert labels_of(review.working) == PETS
    assert {stale.reason for stale in review.stale} == {"another picture now has its name"}
    assert last_audit(review)[1].queue() == []


def test_a_second_window_exports_the_first_ones_decisions(yolo, tmp_path):
    first, second = opened(yolo), opened(yolo / "data.yaml")
    delete_first(first)
    second.decide(editing.add_boxes(second, 0, [(1, 1, 9, 9)], ["cat"]))
    changes = export_review(second, tmp_path / "out").changes
    assert sorted(change.change for change in changes) == ["added", "deleted"]
    assert len(first.refresh()) == 1 and labels_of(first.working) == labels_of(second.working)
    second.decide(dict.fromkeys(second.decisions))
    assert len(first.refresh()) == 2 and first.decisions == {}


def test_fixes_that_the_source_has_taken_are_done_and_return_with_a_backup(tmp_path):
    review = open_review(make(tmp_path))
    remember_audit(review, pets_audit())
    correct(review)
    saved = open_review(make(tmp_path, PETS_CORRECTED))
    assert (saved.done, saved.stale, saved.corrections, len(saved.decisions)) == (4, [], 0, 1)
    assert last_audit(saved)[1].outdated == 0
    assert labels_of(open_review(make(tmp_path)).working) == PETS_CORRECTED


@pytest.mark.parametrize("by_ada", [False, True])
def test_a_swap_of_two_names_is_never_applied_twice(tmp_path, by_ada):
    review = open_review(make(tmp_path))
    correct(review)
    for old, new in (("cat", "?"), ("dog", "cat"), ("?", "dog")):
        review.decide(editing.rename_class(review, old, new))
    review.decide(editing.reorder_classes(review, ["cat", "dog"]))
    swapped = labels_of(review.working)
    if by_ada:
        review.note_saving(review)
    saved = open_review(make(tmp_path, swapped))
    assert (labels_of(saved.working), saved.stale, saved.corrections) == (swapped, [], 0)
    assert labels_of(open_review(make(tmp_path)).working) == swapped


def test_a_box_that_was_added_saved_deleted_and_saved_stays_away(tmp_path):
    review = open_review(make(tmp_path))
    review.decide(editing.add_boxes(review, 2, [(125, 10, 155, 40)], ["cat"]))
    review = open_review(make(tmp_path, labels_of(review.working)))
    review.decide(editing.delete_boxes(review, [5]))
    assert labels_of(open_review(make(tmp_path)).working) == PETS


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
def test_a_dropped_picture_does_not_come_back_as_background_after_a_save(tmp_path, format):
    dataset = make(tmp_path / "pets", MANY)
    shutil.copy(dataset.images[0].path, dataset.images[2].path)
    write_dataset(dataset, tmp_path / "set", format)
    review = opened(tmp_path / "set")
    review.decide({fault.target: fault.repair for fault in find_faults(review.dataset)})
    review.note_saving(review)
    save(plan_save(review))
    saved = opened(tmp_path / "set")
    assert (labels_of(saved.working), saved.stale) == (labels_of(review.working), [])
    assert len(saved.working.images) == len(MANY) - 1


def test_a_review_follows_a_dataset_that_moves(tmp_path):
    correct(open_review(make(tmp_path / "first")))
    for old, new in (("first", "second"), ("second", "third")):
        (tmp_path / old).rename(tmp_path / new)
        delete_first(opened(tmp_path / new))
    assert labels_of(opened(tmp_path / "third").working) == {**PETS_CORRECTED, "a.png": []}


def test_an_export_inherits_what_was_kept_and_then_goes_its_own_way(tmp_path):
    review = open_review(make(tmp_path / "pets", MANY))
    correct(review)
    export_review(review, tmp_path / "out")
    exported = opened(tmp_path / "out")
    assert ([each.action for each in exported.decisions.values()], exported.stale) == (["keep"], [])
    exported.decide(editing.delete_boxes(exported, [5, 6]))
    review.decide(editing.delete_boxes(review, [9]))
    assert (boxes(opened(tmp_path / "out")), boxes(opened(tmp_path / "pets"))) == (13, 14)


def test_other_labels_of_the_same_pictures_have_their_own_review(tmp_path):
    correct(open_review(make(tmp_path, name="first.json")))
    theirs = {name: [(label, (x + 3, *rest)) for label, (x, *rest) in PETS[name]] for name in PETS}
    review = open_review(make(tmp_path, theirs, name="second.json"))
    assert (review.decisions, review.stale) == ({}, [])


def test_another_datasets_damaged_review_stops_nothing(tmp_path):
    reviews_folder().mkdir(parents=True)
    (reviews_folder() / "other.v2.ada-review").write_text("{")
    correct(open_review(make(tmp_path)))
    assert labels_of(opened(tmp_path).working) == PETS_CORRECTED


def test_the_name_under_which_format_1_was_stored():
    assert stored_name(Path("/data/pets/labels.json"), ".ada-review").name == "labels-968ee0231f16.ada-review"


def store_version_1(source):
    reviews_folder().mkdir(parents=True)
    return shutil.copy(VERSION_1, stored_name(source, ".ada-review"))


def test_a_stored_review_of_format_1_goes_on_untouched_and_follows_a_move(tmp_path):
    stored = store_version_1(write_coco(tmp_path / "pets"))
    review = opened(tmp_path / "pets")
    assert labels_of(review.working) == {**PETS_CORRECTED, "b.png": [("fox", (20, 30, 90, 100))]}
    review.decide({Target("box", 0): None})
    (tmp_path / "pets").rename(tmp_path / "moved")
    expected = {**PETS_CORRECTED, "a.png": PETS["a.png"], "b.png": [("fox", (20, 30, 90, 100))]}
    assert labels_of(opened(tmp_path / "moved").working) == expected
    assert stored.read_bytes() == VERSION_1.read_bytes()


@pytest.mark.parametrize(("then", "now"), [("", "data.yaml"), ("data.yaml", "")])
def test_format_1_is_found_by_either_name_of_a_yolo_dataset(yolo, then, now):
    store_version_1(yolo / then)
    assert opened(yolo / now).corrections == 4


def test_format_1_drops_no_picture_that_is_no_longer_identical(tmp_path):
    store_version_1(write_coco(tmp_path, {**PETS, "d.png": [], "e.png": []}))
    review = opened(tmp_path)
    assert len(review.working.images) == 5
    assert "the two pictures are no longer identical" in [stale.reason for stale in review.stale]


def test_a_file_of_format_1_can_be_added_to(tmp_path):
    dataset, path = make(tmp_path / "pets"), Path(shutil.copy(VERSION_1, tmp_path))
    review = open_review(dataset, path)
    review.decide(editing.rename_class(review, "fox", "vixen"))
    assert json.loads(path.read_text().splitlines()[0])["version"] == 2
    assert labels_of(open_review(dataset, path).working)["b.png"] == [("vixen", (20, 30, 90, 100))]
