import io
import json
import sys

import pytest

from ada_gui.__main__ import main
from tests.labels import PETS, write_coco


@pytest.mark.parametrize("command", [["train"], ["predict", "starter"]])
def test_labels_inside_a_folder_are_never_the_output(command, tmp_path, capsys):
    labels = write_coco(tmp_path)
    before = labels.read_bytes()
    assert main([*command, str(tmp_path), "-o", str(labels)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "one of the inputs" in line
    assert labels.read_bytes() == before


def test_a_name_that_the_terminal_cannot_show_is_spelt_out(tmp_path, monkeypatch):
    write_coco(tmp_path, {"a.png": [("猫", (10, 10, 60, 50))]})
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, "cp1252", write_through=True))
    assert main(["check", str(tmp_path)]) == 0
    assert rb"1 \u732b" in written.getvalue()


@pytest.fixture
def results_in_a_splits_own_ids(tmp_path):
    """As Roboflow exports them, each split's file counts its images from the start."""
    write_coco(tmp_path / "data" / "train", {f"t{name}": boxes[:1] for name, boxes in PETS.items()})
    truth = json.loads(write_coco(tmp_path / "data" / "valid").read_text())["annotations"]
    (tmp_path / "r.json").write_text(json.dumps([row | {"score": 0.9} for row in truth]))
    return ["evaluate", str(tmp_path / "data"), "--detections", str(tmp_path / "r.json"), "--json"]


def test_a_split_is_scored_in_the_ids_of_its_own_file(results_in_a_splits_own_ids, capsys):
    assert main([*results_in_a_splits_own_ids, "--split", "valid"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["coco"]["AP"], figures["images"], figures["notes"]) == (pytest.approx(1), 3, [])


def test_ids_that_several_files_use_are_not_matched_in_silence(results_in_a_splits_own_ids, capsys):
    assert main(results_in_a_splits_own_ids) == 0
    assert "same image ids" in json.loads(capsys.readouterr().out)["notes"][0]
