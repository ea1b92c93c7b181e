import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.cli.main import run_command
from ada_gui.core.errors import AdaError
from ada_gui.workflows.evaluate import (
    Evaluation,
    Scorecard,
    common_ground,
    covering_split,
    evaluate,
    save_scorecards,
    summary,
)

CAT, DOG = [10, 10, 40, 40], [60, 10, 20, 20]


def with_splits(dataset):
    return replace(dataset, splits={"train": np.array([0]), "test": np.array([1]), "both": np.array([0, 1])})


@pytest.mark.parametrize("ids", [(0, 1), ("b-2", "a-1")])
def test_id_zero_and_string_ids_score_like_any_other(pets, ids):
    results = [(image, category, box, 0.9) for image in ids for category, box in ((0, CAT), (7, DOG))]
    dataset, detections = pets(results, ids)
    figures = summary(Scorecard(evaluate(dataset, detections=detections)))
    assert set(figures["overall"].values()) == {1}
    assert (figures["coco"]["AP"], figures["coco"]["APl"], figures["notes"]) == (1, None, [])


def test_no_detections_score_zero_and_say_so(pets):
    dataset, detections = pets([])
    figures = summary(Scorecard(evaluate(dataset, detections=detections)))
    assert (figures["coco"]["AP"], figures["overall"]["recall"], figures["overall"]["precision"]) == (
        0,
        0,
        None,
    )
    assert figures["errors"]["missed"]["count"] == 4
    assert figures["notes"] == ["There are no detections, so every annotation is missed."]


def test_strays_and_silent_classes_are_counted_and_explained(pets):
    dataset, detections = pets([(0, 0, CAT, 1), (1, 0, CAT, 1), (99, 0, CAT, 1), (0, 3, DOG, 1)])
    figures = summary(Scorecard(evaluate(dataset, detections=detections)))
    assert (figures["unmatched"], figures["classes"]["cat"]["ap"], figures["classes"]["dog"]["ap"]) == (
        2,
        1,
        0,
    )
    assert all(words in " ".join(figures["notes"]) for words in ("no image", "no class", "as zero: dog"))


def test_results_for_one_split_point_to_it(pets):
    dataset, detections = pets([(1, 0, CAT, 1), (1, 7, DOG, 1)])
    dataset = with_splits(dataset)
    assert covering_split(dataset, detections) == "test"
    assert "Every detection is on the test split" in evaluate(dataset, detections=detections).notes[0]
    assert evaluate(dataset, detections=detections, split="test").coco["AP"] == 1
    runs = (evaluate(dataset, detections=detections, split=split).run for split in (None, "test"))
    assert Evaluation.of(common_ground(*runs)[0]).notes == []
    with pytest.raises(AdaError, match="Choose the test split"):
        evaluate(dataset, detections=detections, split="train")


def test_an_unlabelled_dataset_is_refused(pets):
    dataset, detections = pets([(0, 0, CAT, 1)])
    with pytest.raises(AdaError, match="no annotation to score against"):
        evaluate(replace(dataset, annotations=dataset.annotations.take([])), detections=detections)


def test_two_runs_are_compared_on_what_they_share(pets):
    dataset, detections = pets([(0, 7, DOG, 1), (1, 7, DOG, 0.5), (1, 0, DOG, 1)])
    whole = evaluate(dataset, detections=detections).run
    parts = {
        name: evaluate(with_splits(dataset), detections=detections, split=name, classes=["dog"]).run
        for name in ("train", "test")
    }
    for run in common_ground(whole, parts["test"]):
        assert ([image.id for image in run.dataset.images], run.dataset.classes) == ([1], ("dog",))
        assert (run.detections.scores.tolist(), Evaluation.of(run).coco["AP"]) == ([0.5], 1)
    with pytest.raises(AdaError, match="share no image"):
        common_ground(*parts.values())


def test_csv_has_a_row_per_class_and_keeps_names_as_text(pets, tmp_path):
    dataset, detections = pets([(0, 0, CAT, 1), (1, 0, CAT, 1)], names=("=cat", "chien, é"))
    save_scorecards([Scorecard(evaluate(dataset, detections=detections))], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["class"], row["ap"], row["AP50"], row["precision"]) for row in csv.DictReader(file)]
    assert rows == [
        ("all classes", "0.5", "0.5", "1.0"),
        ("'=cat", "1.0", "1.0", "1.0"),
        ("chien, é", "0.0", "0.0", ""),
    ]


@pytest.fixture
def command(pets, tmp_path):
    pets([(0, 0, CAT, 0.9), (1, 0, CAT, 0.4)])
    files = [str(tmp_path / "truth.json"), "--detections", str(tmp_path / "results.json")]
    return lambda *words: run_command("evaluate", [*files, *map(str, words)])


def test_the_command_prints_and_saves_the_same_json(command, capsys, tmp_path):
    assert command("--json", "--classes", "cat", "--score", 0.3, "-o", tmp_path / "out.json") == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads((tmp_path / "out.json").read_text())
    assert list(printed["coco"])[:2] == ["AP", "AP50"] and len(printed["coco"]) == 12
    assert (list(printed["classes"]), printed["overall"]["recall"]) == (["cat"], 1)


def test_the_command_prints_a_table(command, capsys):
    assert command() == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["cat", "2", *["100.0"] * 6, "50.0", "66.7"] in rows


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--iou", 50], "at most 1"),
        (["--score", "nan"], "is a number"),
        (["--classes", "cow"], "no class is called 'cow'"),
        (["-o", "out.xlsx"], "JSON or CSV"),
    ],
)
def test_bad_options_cost_one_line(command, capsys, words, cause):
    assert command(*words) == 1
    printed = capsys.readouterr()
    assert cause in printed.err.splitlines()[-1] and not printed.out


@pytest.mark.parametrize("name", ["truth.json", "results.json"])
def test_the_command_never_saves_over_its_input(command, tmp_path, name):
    before = (tmp_path / name).read_bytes()
    assert command("-o", tmp_path / name) == 1
    assert (tmp_path / name).read_bytes() == before
