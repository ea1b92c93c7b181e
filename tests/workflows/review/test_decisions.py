import errno
import os
import shutil
from pathlib import Path

import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset
from ada_gui.labels.decisions import Decision, Target
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.review import Review, corrected_dataset, open_review
from tests.labels import PETS, labels_of, make

DELETE, KEEP = Decision("delete"), Decision("keep")
MOVE = Decision("change", box=(20, 20, 70, 60))
NEW = (125.0, 10.0, 155.0, 40.0)


def row(number):
    return Target("box", number)


@pytest.fixture
def review(tmp_path):
    return Review(make(tmp_path / "pets"), tmp_path / "r.ada-review")


def reopened(review, labels=PETS, **options):
    return open_review(make(review.dataset.source.parent, labels, **options), review.path)


def test_decisions_and_their_withdrawal_are_saved_as_they_are_made(review):
    review.decide({row(0): DELETE, row(1): KEEP})
    review.decide({row(2): Decision("change", "dög\n", (1.5, 2, 30, 40))})
    review.decide({row(0): None})
    assert set(review.decisions) == {row(1), row(2)}
    assert reopened(review).decisions == review.decisions


def test_a_write_cut_at_any_byte_leaves_the_step_whole_or_absent(review):
    review.decide({row(0): DELETE})
    start = review.path.stat().st_size
    review.decide({row(1): Decision("change", "猫"), row(2): KEEP})
    whole = review.path.read_bytes()
    for end in range(start, len(whole)):
        review.path.write_bytes(whole[:end])
        survivor = open_review(review.dataset, review.path)
        assert len(survivor.decisions) == (3 if end == len(whole) - 1 else 1)
        if end % 50 == 0 or end == len(whole) - 1:
            survivor.decide({row(4): KEEP})
            assert open_review(review.dataset, review.path).decisions == survivor.decisions


def test_decisions_made_on_a_full_disk_go_out_with_the_next_save(review, monkeypatch):
    review.decide({row(0): DELETE})
    size = review.path.stat().st_size

    def fill_up(descriptor):
        os.ftruncate(descriptor, size + 20)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"r\.ada-review"):
        patch.setattr(os, "fsync", fill_up)
        review.decide({row(1): DELETE})
    assert (review.unsaved, set(reopened(review).decisions)) == (1, {row(0)})
    review.decide({row(2): KEEP})
    assert (review.unsaved, set(reopened(review).decisions)) == (0, {row(0), row(1), row(2)})


def test_a_label_file_and_its_folder_share_a_review_that_is_kept_elsewhere(tmp_path):
    dataset = make(tmp_path)
    files = set(tmp_path.iterdir())
    open_review(open_dataset(tmp_path)).decide({row(0): DELETE})
    assert open_review(dataset).decisions == {row(0): DELETE}
    assert set(tmp_path.iterdir()) == files


def test_two_windows_on_one_review_lose_nothing(review):
    other = Review(review.dataset, review.path)
    review.decide({row(0): DELETE})
    other.decide({row(1): KEEP})
    review.decide({row(2): KEEP})
    assert set(reopened(review).decisions) == {row(0), row(1), row(2)}


def test_decisions_follow_their_boxes_when_ids_shift(review):
    review.decide({row(3): DELETE, row(4): Decision("change", "cat")})
    edited = {"c.png": PETS["c.png"], "z.png": [], "b.png": [("ant", (1, 1, 9, 9)), *PETS["b.png"][::-1]]}
    again = reopened(review, edited)
    assert again.stale == []
    assert labels_of(corrected_dataset(again)[0]) == {
        "c.png": [("cat", (30, 30, 120, 110))],
        "z.png": [],
        "b.png": [("ant", (1, 1, 9, 9)), ("cat", (20, 30, 90, 100))],
    }


@pytest.mark.parametrize(
    ("edit", "options", "reason"),
    [
        ({"a.png": [("cat", (13, 10, 60, 50))]}, {}, "moved, relabelled or removed"),
        ({"a.png": [("dog", (10, 10, 60, 50))]}, {}, "moved, relabelled or removed"),
        ({"b.png": [("cat", (10, 10, 60, 50))]}, {}, "the image is gone"),
        (PETS, {"size": (320, 240)}, "320 × 240"),
    ],
)
def test_a_decision_that_no_longer_applies_is_listed_kept_and_not_applied(review, edit, options, reason):
    review.decide({row(0): MOVE})
    again = reopened(review, edit, **options)
    assert labels_of(corrected_dataset(again)[0]) == edit
    assert [reason in str(stale) and "a.png" in str(stale) for stale in again.stale] == [True]
    again.save_copy(review.path)
    assert reopened(review).decisions == {row(0): MOVE}


@pytest.mark.parametrize("deleted", [0, 1])
@pytest.mark.parametrize("twin", [(10, 10, 60, 50), (10, 10, 61, 50)])
def test_deleting_a_duplicate_never_takes_the_last_copy(tmp_path, deleted, twin):
    boxes = [("cat", (10, 10, 60, 50)), ("cat", twin)]
    review = Review(make(tmp_path, {"a.png": boxes}), tmp_path / "r.ada-review")
    review.decide({row(deleted): DELETE})
    assert reopened(review, {"a.png": boxes}).decisions == {row(deleted): DELETE}
    again = reopened(review, {"a.png": [boxes[deleted]]})
    assert (again.decisions, len(again.stale) + again.done) == ({}, 1)


def test_dropping_an_identical_image_never_takes_the_last_copy(review):
    shutil.copy(review.dataset.images[0].path, review.dataset.images[2].path)
    review.decide({fault.target: fault.repair for fault in find_faults(review.dataset)})
    assert list(open_review(review.dataset, review.path).decisions) == [Target("image", 2)]
    assert "to stay is gone" in open_review(review.dataset.subset([1, 2]), review.path).stale[0].reason


def test_a_box_that_the_labels_have_gained_is_not_added_again(review):
    review.decide({row(review.new_key(2, "cat", NEW)): Decision("add", "cat", NEW)})
    again = reopened(review, {**PETS, "c.png": [("cat", (126, 10, 155, 41))]})
    assert "now have a box there" in again.stale[0].reason


def test_format_1_always_opens(tmp_path):
    labels = {**PETS, "d.png": [("Cat", (5, 5, 50, 50))], "e.png": []}
    dataset = make(tmp_path, labels)
    shutil.copy(tmp_path / "d.png", tmp_path / "e.png")
    review = open_review(dataset, Path(__file__).with_name("version-1.ada-review"))
    assert [stale.subject.image.name for stale in review.stale] == ["gone.png"]
    assert labels_of(corrected_dataset(review)[0]) == {
        "a.png": [("cat", (12, 14, 70, 58)), ("dog", (80, 20, 140, 90))],
        "b.png": [("fox", (20, 30, 90, 100))],
        "c.png": [("dog", (30, 30, 120, 110)), ("cat", NEW)],
        "d.png": [("cat", (5, 5, 50, 50))],
    }


def test_a_review_survives_an_editor_on_windows(review):
    review.decide({row(0): DELETE, row(1): KEEP})
    review.path.write_bytes(b"\xef\xbb\xbf" + review.path.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert reopened(review).decisions == review.decisions


HEADER = '{"kind":"ada-review","version":1}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not an ADA review"),
        ('{"images": []}', "is not an ADA review"),
        ('{"kind":"ada-review","version":3,"rater":7}\n', "newer ADA"),
        (HEADER + "[{\n[]\n", "line 2 is damaged"),
        (HEADER + '[{"subject":{"type":"class"},"decision":{"action":"delete"}}]', "does not go with"),
        (HEADER + '[{"subject":{"type":"class"},"decision":{"action":"keep","box":[9,9,1,1]}}]', "corners"),
    ],
)
def test_a_bad_review_is_refused_and_left_alone(review, text, message):
    review.path.write_text(text)
    with pytest.raises(AdaError, match=message):
        open_review(review.dataset, review.path)
    assert review.path.read_text() == text
