import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import ada_gui as ada
from ada_gui.__main__ import main
from ada_gui.core.dataset import Image
from ada_gui.core.model import load_model, save_model


def test_help_imports_neither_qt_nor_torch():
    output = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ada_gui", "--help"], capture_output=True, text=True
    )
    assert "audit" in output.stdout
    assert not [name for name in ("PySide6", "torch", "numba", "numpy") if f" {name}\n" in output.stderr]


def test_prepare_train_and_predict(sample_dataset, tmp_path, capsys):
    source, model, results = str(sample_dataset.source), str(tmp_path / "m.ada"), tmp_path / "r.json"
    assert main(["prepare", source, "--patches", "120"]) == 0
    assert capsys.readouterr().out == "60 of 60 images are in the cache.\n"
    quick = ["--patches", "120", "--effort", "0.03", "--passes", "1"]
    assert main(["train", source, "-o", model, "--classes", "horse,cat", "--loss", "0.7", *quick]) == 0
    assert (load_model(model).classes, load_model(model).loss) == (("horse", "cat"), 0.7)
    assert main(["predict", model, source, "-o", str(results), "--task", "localize", "--decoder", "f"]) == 0
    ids = dict(zip(sample_dataset.classes, sample_dataset.class_ids, strict=True))
    assert sorted((row["image_id"], row["category_id"]) for row in json.loads(results.read_text())) == sorted(
        (image.id, ids[name]) for image in sample_dataset.images for name in ("cat", "horse")
    )


def test_predicted_labels_replace_the_datasets_own(sample_dataset, sample_model, tmp_path, capsys):
    save_model(sample_model, tmp_path / "m.ada")
    words = ["predict", str(tmp_path / "m.ada"), str(sample_dataset.source), "-o", str(tmp_path / "out")]
    assert main([*words, "--to", "yolo", "--min-score", "0.7"]) == 0
    written, found = ada.open_dataset(tmp_path / "out"), ada.predict(sample_model, sample_dataset)
    assert written.classes == sample_dataset.classes and len(written.images) == 60
    assert len(written.annotations) == (found.scores >= 0.7).sum() > 0
    for more, cause in (
        (["--to", "yolo"], "already exists"),
        (["--to", "yolo", "--min-score", "50"], "from 0 to 1"),
        (["--to", "yolo", "--task", "localize"], "writes detections"),
        (["--min-score", "0.7"], "goes with --to"),
    ):
        assert main(words + more) == 1
        assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "{data}", "-o", "{tmp}/m", "--classes", "yak"], "no class is called 'yak'"),
        (["train", "{data}", "-o", "{tmp}/m", "--split", "dev"], "no split is called 'dev'"),
        (["train", "{data}", "-o", "{tmp}"], "is a folder"),
        (["predict", "{tmp}/none.ada", "{data}", "-o", "{tmp}/r.json"], "none.ada: No such file"),
        (["predict", "{tmp}/m.ada", "{data}", "-o", "{tmp}/m.ada"], "one of the inputs"),
        (["augment", "{data}", "-o", "{tmp}"], "already exists"),
        (["cache", "--clear", "nothing"], "no shelf"),
    ],
)
def test_an_expected_failure_is_one_line(words, cause, sample_dataset, sample_model, tmp_path, capsys):
    save_model(sample_model, tmp_path / "m.ada")
    assert main([word.format(data=sample_dataset.source, tmp=tmp_path) for word in words]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_python_writes_what_the_command_writes_for_bare_photos(sample_dataset, sample_model, tmp_path):
    (tmp_path / "photos").mkdir()
    shutil.copy(sample_dataset.images[0].path, tmp_path / "photos")
    save_model(sample_model, tmp_path / "m.ada")
    photos, ours, theirs = ada.open_dataset(tmp_path / "photos"), tmp_path / "a.json", tmp_path / "b.json"
    ada.write_detections(ours, ada.predict(sample_model, photos), photos)
    assert main(["predict", str(tmp_path / "m.ada"), str(photos.source), "-o", str(theirs)]) == 0
    assert json.loads(ours.read_text()) == json.loads(theirs.read_text()) != []
    with pytest.raises(ada.AdaError, match="has no classes"):
        ada.read_detections(ours, photos)
    assert repr(photos).endswith("photos: 1 image, 0 boxes of no class>")


def test_predicted_labels_leave_out_what_the_model_could_not_judge(sample_dataset, sample_model, tmp_path):
    (tmp_path / "bad.jpg").write_text("not a picture")
    part = sample_dataset.subset(range(3))
    images = [*part.images[:2], Image(9, "bad.jpg", str(tmp_path / "bad.jpg"), 64, 48)]
    dataset = replace(part, images=images, classes=(*part.classes, "yak"), class_ids=(*part.class_ids, 99))
    steps = []
    with pytest.raises(ada.AdaError, match="do not go into"):
        ada.prelabel(sample_model, dataset, tmp_path / "r.json", "yolo", progress=steps.append)
    assert not steps
    notes = ada.prelabel(sample_model, dataset, tmp_path / "out", "coco")
    assert len(ada.open_dataset(tmp_path / "out").images) == 2
    assert "1 picture that cannot be read" in notes[0] and "does not know yak" in notes[1]
