import io
import json
import sys

import pytest

from ada_gui.__main__ import main
from tests.formats.datasets.samples import files_under, picture, voc_folder, voc_xml, write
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


@pytest.mark.parametrize(
    "victim",
    ["val.json", "train.json", "train/a.png", "val/a.png", "val/spare.png", "classes.txt", "../link"],
)
@pytest.mark.parametrize("opened", [["ds", "--split", "train"], ["ds/train.json"]])
def test_no_part_of_a_dataset_is_ever_the_output(victim, opened, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for split in ("train", "val"):
        write_coco(tmp_path / "ds" / split).rename(f"ds/{split}.json")
    picture(tmp_path / "ds/val/spare.png")
    write(tmp_path / "ds/classes.txt", "cat\ndog\n")
    (tmp_path / "link").symlink_to("ds/train.json")
    before, out = files_under(tmp_path), f"ds/{victim}"
    for command in (
        ["convert", *opened, out],
        ["audit", *opened, "--faults-only", "-o", out],
        ["audit", *opened, "--faults-only", "--report", out],
        ["compare", opened[0], "ds/train.json", "-o", out],
        ["train", *opened, "-o", out],
    ):
        assert main(command) == 1
        assert "would be overwritten" in capsys.readouterr().err
    assert files_under(tmp_path) == before


def test_an_earlier_result_in_the_datasets_folder_is_replaced(tmp_path):
    write_coco(tmp_path)
    outputs = ["-o", str(tmp_path / "findings.json"), "--report", str(tmp_path / "report.html")]
    assert [main(["audit", str(tmp_path), "--faults-only", *outputs]) for _ in range(2)] == [0, 0]


def test_a_report_holds_no_absolute_path(tmp_path):
    root = tmp_path / "Ann Lee" / "pets"
    for stem, folder in (("a", "C:\\Users\\Ann Lee\\"), ("b", "/home/Ann Lee/my pets/")):
        voc_folder(root, voc_xml(filename=f"{folder}{stem}.jpg"), stem)
    write(root / "Annotations/c.xml", voc_xml(filename="D:\\Ann Lee\\my pets\\gone.jpg"))
    write(root / "Annotations/broken.xml", "<annotation>")
    assert main(["audit", str(root), "--faults-only", "--report", str(tmp_path / "r.html")]) == 0
    page = (tmp_path / "r.html").read_text()
    assert "<p>Annotations/broken.xml: " in page and "gone.jpg" in page
    assert "Ann Lee" not in page and str(tmp_path) not in page


def test_commands_run_with_no_stdout_and_no_stderr(tmp_path, monkeypatch):
    write_coco(tmp_path / "in")
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["convert", str(tmp_path / "in"), str(tmp_path / "out"), "--to", "voc"]) == 0
    assert (tmp_path / "out/Annotations/a.xml").is_file()
