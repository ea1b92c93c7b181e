import json

import pytest
from pycocotools.coco import COCO

from ada_gui.cli.main import run_command
from ada_gui.core.resources import resource
from tests.formats.datasets.samples import voc_folder, voc_object, voc_xml, write


def check(capsys, *words):
    assert run_command("check", [*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_check_counts_flagged_boxes_but_not_labels_with_no_image(tmp_path, capsys):
    voc_folder(
        tmp_path,
        voc_xml(voc_object().replace("</name>", "</name><difficult>1</difficult>") + voc_object("cat")),
    )
    orphan = write(tmp_path / "Annotations/b.xml", voc_xml(filename="b.jpg"))
    picture = tmp_path / "JPEGImages/a.jpg"
    picture.write_bytes(picture.read_bytes()[:-40])
    report = check(capsys, tmp_path)
    assert (report["format"], report["images"], report["boxes"]) == ("voc", 1, 2)
    assert report["classes"] == {"cat": 1, "dog": 1}
    assert [problem["file"] for problem in report["problems"]] == [str(orphan), str(picture)]


def test_check_in_words_keeps_names_from_steering_the_terminal(tmp_path, capsys):
    voc_folder(tmp_path, voc_xml(voc_object("dog&#x9b;2J")))
    assert run_command("check", [str(tmp_path)]) == 0
    assert "1 dog\\x9b2J\nProblems  none" in capsys.readouterr().out


def test_the_sample_is_clean_and_converts_to_coco_that_pycocotools_reads(tmp_path, capsys):
    sample = check(capsys, resource("sample"))
    assert (sample["images"], sample["problems"]) == (60, [])
    assert run_command("convert", [str(resource("sample")), str(tmp_path / "yolo"), "--to", "YOLO"]) == 0
    assert run_command("convert", [str(tmp_path / "yolo"), str(tmp_path / "out.json")]) == 0
    capsys.readouterr()
    assert check(capsys, tmp_path / "out.json", "--images", tmp_path / "yolo/images") == sample
    assert len(COCO(tmp_path / "out.json").getAnnIds(iscrowd=False)) == sample["boxes"]


@pytest.mark.parametrize(
    ("out", "format", "cause"), [("in", "coco", "never overwritten"), ("a.json", "voc", "a folder")]
)
def test_a_refusal_is_one_line(tmp_path, capsys, out, format, cause):
    assert (
        run_command("convert", [str(voc_folder(tmp_path / "in")), str(tmp_path / out), "--to", format]) == 1
    )
    assert cause in capsys.readouterr().err.splitlines()[-1]
