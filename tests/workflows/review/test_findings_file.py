import json

import numpy as np
import pytest

from ada_gui.core.errors import AdaError
from ada_gui.labels.findings_file import read_findings, write_findings
from tests.labels import PETS, make, pets_audit

CONTRACT = ("image_id", "annotation_id", "kind", "score", "bbox", "category_id", "reason")


@pytest.fixture
def path(tmp_path):
    write_findings(tmp_path / "f.json", pets_audit(), make(tmp_path / "pets"))
    return tmp_path / "f.json"


def test_the_file_has_the_datasets_ids_and_cocos_boxes(path):
    records = [[record[key] for key in CONTRACT] for record in json.loads(path.read_text())]
    assert records[1] == [2, 3, "wrong_class", 0.8, [20, 30, 70, 70], 2, "Looks like a dog."]
    assert records[3] == [3, None, "missing", 0.6, [125, 10, 30, 30], 1, "A cat has no box."]


@pytest.mark.parametrize("bare", [False, True])
def test_reading_gives_back_the_findings(path, tmp_path, bare):
    if bare:
        records = [{key: record[key] for key in CONTRACT} for record in json.loads(path.read_text())]
        path.write_text(json.dumps(records[::-1], indent=1), encoding="utf-8-sig")
    read, expected = read_findings(path, make(tmp_path / "pets")), pets_audit()
    for column in ("kind", "score", "image", "annotation", "boxes", "label", "reason"):
        np.testing.assert_array_equal(getattr(read, column), getattr(expected, column))
    np.testing.assert_array_equal(read.ambiguity, np.full(5, np.nan) if bare else expected.ambiguity)


def test_findings_follow_their_boxes_when_ids_shift(path, tmp_path):
    edited = {"b.png": [("ant", (1, 1, 9, 9)), *PETS["b.png"]], "a.png": PETS["a.png"][1:]}
    read = read_findings(path, make(tmp_path / "pets", edited))
    assert (read.annotation.tolist(), read.outdated) == ([1, 2], 3)
    assert read.classes[read.label[0]] == "dog"


def test_a_missing_box_is_outdated_only_by_a_new_annotation(tmp_path):
    crowded = {**PETS, "c.png": [("cat", (126, 10, 155, 41))]}
    dataset, audit = make(tmp_path, crowded), pets_audit()
    write_findings(tmp_path / "f.json", audit.take(np.arange(4)), dataset)
    assert read_findings(tmp_path / "f.json", dataset).outdated == 0
    drawn = make(tmp_path, {**PETS, "c.png": crowded["c.png"] * 2})
    assert read_findings(tmp_path / "f.json", drawn).outdated == 1


def test_a_class_that_was_renamed_is_not_suggested_again(path, tmp_path):
    renamed = {name: [(label.replace("dog", "hound"), box) for label, box in PETS[name]] for name in PETS}
    read = read_findings(path, make(tmp_path / "pets", renamed))
    assert (read.classes, read.annotation.tolist(), read.outdated) == (("cat", "hound"), [0, 3, -1, 0], 1)


def test_other_files_are_refused(path, tmp_path):
    other = make(tmp_path / "other", {"x.png": PETS["a.png"]})
    with pytest.raises(AdaError, match="none of its findings fits"):
        read_findings(path, other)
    with pytest.raises(AdaError, match="is not a findings file"):
        read_findings(other.source, other)
