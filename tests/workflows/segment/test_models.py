import gc
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ada_gui.cli.main import run_command
from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.vision.segment import training
from ada_gui.workflows import segment
from ada_gui.workflows.segment import fast
from ada_gui.workflows.segment.model import FAST, PAPER
from tests.segments import make_folder, save, scene, use_small_models

OPTIONS = {
    "fast": segment.TrainOptions(replace(FAST, patches=48), steps=80),
    "paper": segment.TrainOptions(replace(PAPER, patches=108), solutions=4),
}


@pytest.fixture(scope="module", autouse=True)
def small_models(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        use_small_models(patch, tmp_path_factory.mktemp("cache"))
        yield


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    return segment.open_masks(make_folder(tmp_path_factory.mktemp("train"), range(10)))


@pytest.fixture(scope="module")
def test(tmp_path_factory):
    return segment.open_masks(make_folder(tmp_path_factory.mktemp("test"), range(20, 23), (120, 80)))


@pytest.fixture(scope="module")
def models(train):
    return {name: segment.train_segmenter(train, options) for name, options in OPTIONS.items()}


@pytest.mark.parametrize(("recipe", "least"), [("fast", 0.9), ("paper", 0.7)])
def test_scores_are_those_of_the_exported_masks(models, test, tmp_path, recipe, least):
    segment.save_segmenter(models[recipe], tmp_path / "model")
    model = segment.load_segmenter(tmp_path / "model")
    assert model.about == models[recipe].about
    corpus = segment.segment(model, test)
    truth = np.array([Image.open(mask) for mask in test.masks])
    for decoder, score in segment.score(corpus).decoders.items():
        segment.export_masks(corpus, tmp_path / decoder, decoder)
        found = np.array([Image.open(file) for file in sorted((tmp_path / decoder).iterdir())])
        iou = [
            ((found == k) & (truth == k)).sum() / (((found == k) | (truth == k)) & (truth < 3)).sum()
            for k in range(3)
        ]
        assert score.mean_iou == pytest.approx(np.mean(iou)) == score.curve.mean_iou[-1]
        assert score.mean_iou > least


@pytest.mark.parametrize("recipe", OPTIONS)
def test_a_model_of_format_1_always_opens_and_still_segments(test, recipe):
    model = segment.load_segmenter(Path(__file__).with_name(f"format-1-{recipe}.adaseg"))
    assert model.about.legend.names == ("class 0", "class 1", "class 2")
    assert segment.score(segment.segment(model, test)).decoders["best"].mean_iou > 0.7


def test_the_paper_recipe_keeps_its_study_and_its_solutions(models, test):
    study = models["paper"].about.study
    assert study.solutions == (1, 2, 4, 8, 16)
    assert 0.5 < min(study.with_scores) <= max(study.with_scores) <= study.ceiling + 0.02
    _, rows, solutions = segment.segment(models["paper"], test).regions(0)
    assert solutions.shape == (4, len(rows))


def test_calibration_pictures_are_not_learned_from(models, train):
    assert segment.unseen_pictures(models["fast"], train) == fast.held_out(10) == [5]
    for count in (1, 9, 19, 67, 367, 5000):
        held = fast.held_out(count)
        assert len(set(held) & set(range(count))) == min(count // 10, 200)


def test_training_repeats_exactly(models, train):
    again = segment.train_segmenter(train, OPTIONS["fast"])
    assert all((again.arrays[name] == array).all() for name, array in models["fast"].arrays.items())


def test_a_pool_too_small_for_all_pictures_still_sees_them_all(train, monkeypatch):
    monkeypatch.setattr(training, "POOL_BYTES", 60_000)
    seen, sizes, batch = set(), set(), training.Pool.batch

    def watched(pool, rng):
        seen.update(index for index, _ in pool.held)
        sizes.add(len(pool.held))
        return batch(pool, rng)

    monkeypatch.setattr(training.Pool, "batch", watched)
    segment.train_segmenter(train, replace(OPTIONS["fast"], steps=8))
    assert (len(seen), sizes) == (9, {2})


@pytest.mark.parametrize("recipe", OPTIONS)
def test_pictures_of_odd_shapes(models, tmp_path, recipe):
    for name, shape in {"dot": (1, 1), "strip": (3, 400), "flat": (50, 50)}.items():
        save(tmp_path / f"{name}.png", np.full(shape, 90, np.uint8))
    corpus = segment.segment(models[recipe], segment.open_masks(tmp_path))
    assert [corpus.labels(index).shape for index in range(3)] == [(1, 1), (50, 50), (3, 400)]


def test_large_maps_are_worked_out_reduced(models, test, monkeypatch):
    monkeypatch.setattr(fast, "MAP_VALUES", 120 * 80 * 3 // 4)
    corpus = segment.segment(models["fast"], test)
    assert corpus.areas.sum() == 3 * 120 * 80
    assert (corpus.labels(0) == corpus.truth(0)).mean() > 0.9


def test_cancelling_leaves_nothing_behind(models, test, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def cancel(step):
        if step.done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        segment.export_masks(segment.segment(models["fast"], test), tmp_path / "out", progress=cancel)
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_the_paper_recipe_needs_a_picture_for_each_fold(train):
    with pytest.raises(AdaError, match="at least 3"):
        segment.train_segmenter(train.subset([0, 1]), OPTIONS["paper"])


def test_the_command_line(tmp_path, capsys):
    folder, model, out = (str(tmp_path / name) for name in ("data", "model", "out"))
    make_folder(tmp_path / "data", range(4))
    for mask in (tmp_path / "data/masks").iterdir():
        save(mask, scene(int(mask.stem))[1] + np.uint8(1))
    assert (
        run_command(
            "segment", ["train", folder, "-o", model, "--void", "0", "--patches", "48", "--steps", "80"]
        )
        == 0
    )
    capsys.readouterr()
    assert run_command("segment", ["evaluate", model, folder, "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["decoders"]["best"]["mean_iou"] > 0.9
    assert "flatter" in printed.err

    save(tmp_path / "data/masks/001.png", np.full((72, 96), 9, np.uint8))
    assert run_command("segment", ["evaluate", model, folder]) == 1
    assert "001.png: has the value 9" in capsys.readouterr().err
    assert (
        run_command("segment", ["predict", model, folder, "-o", out, "--decoder", "map", "--void", "0"]) == 0
    )
    assert np.unique(Image.open(tmp_path / "out/001.png")).tolist() == [1, 2, 3]
    assert run_command("segment", ["predict", model, folder, "-o", f"{folder}/masks"]) == 1
    assert "already exists" in capsys.readouterr().err
