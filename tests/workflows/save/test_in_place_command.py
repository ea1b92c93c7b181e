"""`ada apply --in-place` and `ada restore`, with kills, full disks and later edits."""

import errno
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from ada_gui.__main__ import main
from ada_gui.core import backups
from ada_gui.core.errors import AdaError
from ada_gui.formats import WRITABLE_FORMATS, open_dataset, write_dataset
from ada_gui.labels.decisions import Rater
from ada_gui.labels.editing import (
    add_boxes,
    add_class,
    delete_boxes,
    merge_classes,
    relabel_boxes,
    rename_class,
    reorder_classes,
)
from ada_gui.labels.moving import keep_one_copy
from ada_gui.labels.review import Review
from ada_gui.workflows.file_diff import changed_lines
from ada_gui.workflows.save import plan_save, save
from tests.formats.datasets.samples import YOLO_ROW, complaints, files_under, picture, write, yolo_folder
from tests.labels import labels_of, make


@pytest.fixture
def root(tmp_path):
    """Three of its four label files get a correction: a's is to delete one of two identical boxes."""
    root = yolo_folder(tmp_path / "pets", f"{YOLO_ROW}\n" * 2)
    for stem in "bcd":
        picture(root / f"images/train/{stem}.jpg")
        write(root / f"labels/train/{stem}.txt", f"{YOLO_ROW}\n")
    review = Review(open_dataset(root), tmp_path / "r.ada-review")
    review.decide(delete_boxes(review, [1]) | relabel_boxes(review, [2, 3], "cat"))
    return root


def apply(root, *options):
    return ["apply", str(root), str(root.parent / "r.ada-review"), *options]


def corrected(before):
    cat = f"1{YOLO_ROW[1:]}\n".encode()
    return before | {
        "labels/train/a.txt": f"{YOLO_ROW}\n".encode(),
        "labels/train/b.txt": cat,
        "labels/train/c.txt": cat,
    }


def test_a_merge_reaches_the_label_file_of_a_dropped_picture(root):
    review = Review(open_dataset(root))
    review.decide(keep_one_copy(review, 0, [3]))
    review.decide(merge_classes(review, ["dog"], "cat"))
    review.decide(add_class(review, "bird"))
    review.decide(reorder_classes(review, ["bird", "cat"]))
    plan = plan_save(review)
    assert plan.index_lines() == ["dog: 0 → 1", "bird: new → 0"]
    save(plan)
    assert open_dataset(root).class_counts() == {"bird": 0, "cat": 5}


def test_saving_twice_and_restoring(root, capsys):
    before, untouched = files_under(root), (root / "labels/train/d.txt").stat()
    (root / "labels/train/b.txt").chmod(0o664)
    assert main(apply(root, "--in-place")) == 0
    assert files_under(root) == corrected(before)
    assert (root / "labels/train/b.txt").stat().st_mode & 0o777 == 0o664
    assert (root / "labels/train/d.txt").stat().st_mtime_ns == untouched.st_mtime_ns
    assert f"ada restore {root}" in capsys.readouterr().err

    assert main(apply(root, "--in-place")) == 0
    assert files_under(root) == corrected(before) and "Nothing to save" in capsys.readouterr().out
    assert main(["restore", str(root / "data.yaml")]) == 0
    assert files_under(root) == before
    assert main(["restore", str(root)]) == 1


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_class_changes_are_saved_once(tmp_path, format):
    write_dataset(
        make(tmp_path / "coco", classes=["cat", "dog", "fox", "owl"]), root := tmp_path / "pets", format
    )
    review = Review(open_dataset(root), tmp_path / "r.ada-review")
    review.decide(add_boxes(review, 0, [(1, 1, 9, 9)], ["bee"]))
    review.decide(reorder_classes(review, review.working.classes[::-1]))
    for old, new in (("cat", "x"), ("dog", "cat"), ("x", "dog")):
        review.decide(rename_class(review, old, new))
    if "fox" in review.working.classes:
        review.decide(merge_classes(review, ["fox"], None))
    assert main(apply(root, "--in-place")) == 0
    once = files_under(root)
    assert labels_of(open_dataset(root)) == labels_of(review.working)
    assert main(apply(root, "--in-place")) == 0 and files_under(root) == once


def test_it_never_happens_unasked(root, capsys):
    before = files_under(root)
    for options in ((), ("--in-place", "--to", "coco"), (str(root.parent / "out"), "--in-place")):
        with pytest.raises(SystemExit, match="2"):
            main(apply(root, *options))
    assert main(apply(root, str(root))) == 1
    assert main(apply(root, "--in-place", "--dry-run")) == 0
    assert f"changed  labels/train/b.txt\n- {YOLO_ROW}\n+ 1{YOLO_ROW[1:]}\n" in capsys.readouterr().out
    assert files_under(root) == before and not backups.backups_of(root)


KILLED = """
import os, sys
from ada_gui.__main__ import main
left, rename = [int(sys.argv[1])], os.replace
def dying(*paths):
    left[0] -= 1
    return rename(*paths) if left[0] else os.kill(os.getpid(), 9)
os.replace = dying
main(sys.argv[2:])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the child must find the tests' own data folder")
@pytest.mark.parametrize(("renames", "then"), [(1, "save"), (3, "restore"), (4, "save")])
def test_a_kill_midway_leaves_whole_files_and_a_way_on_or_back(root, renames, then):
    before = files_under(root)
    killed = subprocess.run([sys.executable, "-c", KILLED, str(renames), *apply(root, "--in-place")])
    assert killed.returncode == -signal.SIGKILL
    now = files_under(root)
    assert now.keys() == before.keys() and all(
        now[name] in (before[name], corrected(before)[name]) for name in now
    )
    assert ("cut short" in complaints(open_dataset(root))) == (renames > 1)
    if then == "save":
        assert main(apply(root, "--in-place")) == 0
        assert files_under(root) == corrected(before)
    assert main(["restore", str(root)]) == 0
    assert files_under(root) == before and open_dataset(root).problems == ()


def test_a_full_disk_midway_changes_nothing(root, monkeypatch, capsys):
    before, rename = files_under(root), os.replace

    def fail_on_c(draft, path):
        if str(path).endswith("c.txt"):
            raise OSError(errno.ENOSPC, "No space left on device")
        rename(draft, path)

    monkeypatch.setattr(os, "replace", fail_on_c)
    assert main(apply(root, "--in-place")) == 1
    assert "c.txt: No space left" in capsys.readouterr().err and files_under(root) == before


def test_restoring_does_not_lose_later_edits(root, capsys):
    before = files_under(root)
    main(apply(root, "--in-place"))
    write(root / "labels/train/b.txt", "later")
    assert main(["restore", str(root)]) == 1 and "b.txt" in capsys.readouterr().err
    assert main(["restore", str(root), "--force"]) == 0 and files_under(root) == before


def test_what_changed_since_the_preview_or_is_read_only_is_left_alone(root):
    plan = plan_save(Review(open_dataset(root), root.parent / "r.ada-review"))
    (root / "labels/train/c.txt").chmod(0o444)
    with pytest.raises(AdaError, match=r"c\.txt: is read-only"):
        save(plan)
    write(root / "labels/train/b.txt", "")
    before = files_under(root)
    with pytest.raises(AdaError, match=r"b\.txt: has changed"):
        save(plan)
    assert files_under(root) == before


def test_files_that_would_not_read_back_are_put_back(root):
    before, plan = files_under(root), plan_save(Review(open_dataset(root), root.parent / "r.ada-review"))
    with pytest.raises(AdaError, match=r"left as it was.*c\.jpg"):
        save(replace(plan, files=plan.files[:2]))
    assert files_under(root) == before


def test_one_raters_share_is_not_saved_over_everyones(tmp_path):
    boxes = [("cat", (10, 10, 60, 50), {"rater": name}) for name in "xy"]
    with pytest.raises(AdaError, match="remove the others"):
        plan_save(Review(make(tmp_path, {"a.png": boxes}), rater=Rater("rater", "x")))


def test_the_preview_shows_one_long_line_a_record_at_a_time():
    before = "[" + ", ".join(f'{{"id": {n}}}' for n in range(50_000)) + "]"
    lines = changed_lines(before, before.replace('{"id": 7}, ', "").replace('"id": 40000', '"id": -1'))
    assert [line for line in lines if line[0] != " "] == [
        '- {"id": 7}',
        "…",
        '- {"id": 40000}',
        '+ {"id": -1}',
    ]
