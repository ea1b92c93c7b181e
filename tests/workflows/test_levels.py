"""Choosing the scale, cutting a picture into parts, and finding objects across their seams."""

import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image as Pillow

from ada_gui.core import levels
from ada_gui.core.boxes import area, from_xywh, iou
from ada_gui.core.dataset import Annotations, Dataset, Image
from ada_gui.core.errors import Cancelled
from ada_gui.core.levels import Cut, Level, tiles
from ada_gui.core.model import load_model, save_model
from ada_gui.core.recipe import FAST, PAPER, Recipe
from ada_gui.vision.lift.fitting import STAGE
from ada_gui.workflows import training_set
from ada_gui.workflows.audit import audit, verdicts
from ada_gui.workflows.augment import adversarial_boxes
from ada_gui.workflows.detecting import Found, merged
from ada_gui.workflows.inspect.subject import inspect_game
from ada_gui.workflows.levels import settled
from ada_gui.workflows.predict import predict
from ada_gui.workflows.scenes import parts_holding
from ada_gui.workflows.train import TrainOptions, train
from tests.segments import use_small_models


def labelled(frames, sides, folder=Path()):
    """A picture of each size, each with boxes of these sides."""
    images = [Image(at, f"{at}.png", str(folder / f"{at}.png"), *frame) for at, frame in enumerate(frames)]
    boxes = np.tile(np.c_[np.zeros((len(sides), 2)), sides], (len(frames), 1))
    annotations = Annotations.of(np.repeat(np.arange(len(frames)), len(sides)), np.zeros(len(boxes)), boxes)
    return Dataset(folder, "coco", images, ("thing",), (1,), annotations)


def test_large_objects_are_seen_whole_and_small_ones_at_their_own_scale():
    assert settled(FAST, labelled([(500, 375)], [(150, 200)])).levels == (Level(600),)
    small = labelled([(1920, 1080), (4000, 2250)], [(28, 28)])
    assert [level.pixels for level in settled(FAST, small).levels] == [14]
    assert settled(Recipe(detail="low"), small).levels[0].pixels == pytest.approx(14 * 2**0.5)
    assert settled(FAST, labelled([(640, 512)], [(4, 4)])).levels[0].pixels == 7
    for fixed in (PAPER, Recipe(patches=1200)):
        assert settled(fixed, small) == fixed


def test_mixed_sizes_get_several_levels_and_held_out_boxes_have_no_say():
    mixed = labelled([(640, 480)] * 2, [(22, 22), (22, 22), (60, 60), (300, 300)])
    assert [level.patches for level in settled(FAST, mixed).levels] == [600, 2400]
    rows = (mixed.annotations.image == 1) | (mixed.annotations.boxes[:, 2] > 50)
    split = replace(
        mixed,
        annotations=mixed.annotations.take(rows),
        splits={"train": np.array([0]), "test": np.array([1])},
    )
    assert settled(FAST, split).levels == (Level(600),)


@pytest.mark.parametrize("sides", [(30, 30), (900, 14)])
def test_each_box_lies_whole_in_the_part_that_answers_for_it(sides):
    dataset = labelled([(3000, 2000)], [sides])
    cut, rng = Cut(settled(FAST, dataset).levels, dataset.images[0]), np.random.default_rng(0)
    boxes = from_xywh(
        np.c_[rng.random((500, 2)) * np.subtract((3000, 2000), sides), np.tile(sides, (500, 1))]
    )
    assert len(cut.parts) > 4
    for box, owner in zip(boxes, cut.owners(boxes), strict=True):
        frame = cut.frame(cut.parts[owner])
        assert (frame[:2] <= box[:2]).all() and (box[2:] <= frame[2:]).all()
        assert cut.answers_for(owner, box[None]).all()


@pytest.mark.parametrize("size", [(29, 40), (1000, 1), (137, 77), (53, 53)])
def test_the_cores_of_the_tiles_cover_each_patch_once(size):
    covered = np.zeros(size[::-1], int)
    for tile in tiles(Level(pixels=1, margin=(3, 3)), Image(1, "", "", *size)):
        covered[tile.core[1] : tile.core[3], tile.core[0] : tile.core[2]] += 1
        assert max(tile.shape) <= 28 and (np.subtract(tile.core, tile.window) * [1, 1, -1, -1] >= 0).all()
    assert (covered == 1).all()


def test_an_object_that_two_parts_report_is_kept_once():
    one = Found(np.array([[0, 0, 10, 10], [50, 0, 60, 10.0]]), np.array([0, 0]), np.array([0.6, 0.5]))
    other = Found(np.array([[1, 0, 11, 10], [50, 0, 60, 10.0]]), np.array([0, 1]), np.array([0.2, 0.4]))
    found = merged([one, other])
    assert (found.labels.tolist(), found.scores.tolist()) == ([0, 0, 1], [0.6, 0.5, 0.4])
    np.testing.assert_allclose(found.boxes[0], [0.25, 0, 10.25, 10])


def dotted(folder, shapes):
    """Grey pictures with a red square of 16 pixels in each cell of 48, for (columns, rows) of cells."""
    rng, parts = np.random.default_rng(0), []
    folder.mkdir()
    for at, (columns, rows) in enumerate(shapes):
        corners = np.mgrid[:columns, :rows].reshape(2, -1).T * 48 + rng.integers(4, 28, (columns * rows, 2))
        pixels = np.full((rows * 48, columns * 48, 3), 120, np.uint8)
        for x, y in corners:
            pixels[y : y + 16, x : x + 16] = 255, 0, 0
        Pillow.fromarray(pixels).save(folder / f"{at}.png")
        parts.append(np.c_[np.full(len(corners), at), corners, corners + 16])
    table, dataset = np.concatenate(parts), labelled([(48 * x, 48 * y) for x, y in shapes], [(1, 1)], folder)
    return replace(dataset, annotations=Annotations.of(table[:, 0], np.zeros(len(table)), table[:, 1:]))


def test_every_one_of_2000_small_objects_is_found_once(tmp_path, monkeypatch):
    use_small_models(monkeypatch, tmp_path / "cache")
    few, crowd = dotted(tmp_path / "few", [(12, 10), (10, 14)]), dotted(tmp_path / "crowd", [(50, 40)])
    save_model(
        train(few, TrainOptions(holdout=0, head_start=False, effort=0.4, passes=2)), tmp_path / "m.ada"
    )
    model = load_model(tmp_path / "m.ada")
    assert model.recipe.levels == settled(FAST, few).levels
    found = predict(model, replace(crowd, annotations=Annotations.of([], [], [])))
    hits = iou(found.boxes[found.scores > 0.5], crowd.annotations.boxes) > 0.5
    assert hits.sum(axis=0).tolist() == [1] * 2000 and len(hits) == 2000

    game, _ = inspect_game(model, crowd, 0, 1234)
    assert iou(game.board.boxes[[game.equilibrium.predictor.argmax()]], crowd.annotations.boxes[[1234]]) > 0.6
    assert inspect_game(model, few, 0, None)[1] == "thing"
    assert len(predict(model, few, "localize").boxes) == 2
    assert len(adversarial_boxes(few, model=model).boxes) > len(few.annotations)


def test_only_the_classes_being_learned_choose_the_scale(tmp_path, monkeypatch):
    mixed = labelled([(640, 480)], [(300, 300)] * 50 + [(22, 22)])
    annotations = replace(mixed.annotations, label=np.r_[np.zeros(50, np.intp), 1])
    mixed = replace(mixed, classes=("large", "small"), class_ids=(1, 2), annotations=annotations)
    monkeypatch.setattr("ada_gui.workflows.training_set.prepare", Mock(side_effect=Cancelled))
    with pytest.raises(Cancelled):
        train(mixed, TrainOptions(classes=("small",), holdout=0))
    assert settled(FAST, mixed).levels == (Level(600),)
    assert training_set.prepare.call_args.args[1].levels[-1].grid(mixed.images[0]) > (50, 0)


def test_a_picture_that_vanishes_in_mid_training_is_skipped(tmp_path, monkeypatch):
    use_small_models(monkeypatch, tmp_path / "cache")
    dataset, warnings = dotted(tmp_path / "few", [(3, 3)] * 4), set()

    def progress(step):
        warnings.add(step.warning)
        if step.stage == STAGE:
            Path(dataset.images[2].path).unlink(missing_ok=True)

    model = train(
        dataset, TrainOptions(holdout=0, head_start=False, effort=0.05, passes=1), progress=progress
    )
    assert np.isfinite(model.theta).all() and any("2.png" in warning for warning in warnings)


@pytest.mark.parametrize("giants", [1, 3])
def test_a_few_giant_boxes_do_not_make_a_part_of_a_whole_large_picture(giants):
    dataset = labelled([(10_000, 10_000)], [(28, 28)] * 200 + [(9000, 9000)] * giants)
    recipe, image = settled(FAST, dataset), dataset.images[0]
    assert [level.pixels for level in recipe.levels] == [14]
    for part, _ in parts_holding(recipe, image, dataset.framed_boxes):
        assert area(np.array(part.window)) < 60_000 < np.prod(recipe.levels[0].grid(image)) / 8


def test_boxes_of_one_size_get_the_same_levels_however_many_there_are():
    chosen = {settled(FAST, labelled([(1920, 1080)], [(23, 23)] * count)).levels for count in range(1, 40)}
    assert len(chosen) == 1


@pytest.fixture
def odd(tmp_path, monkeypatch):
    """Pictures of one pixel, of one row and of nothing, and boxes that are giant, outside or empty."""
    use_small_models(monkeypatch, tmp_path / "cache")
    monkeypatch.setattr(levels, "MOST_WIDENING", 100)
    usual, rng = dotted(tmp_path / "odd", [(14, 10), *[(3, 2)] * 6]), np.random.default_rng(0)
    images = list(usual.images)
    for at, size in enumerate([(1, 1), (1500, 1), (3, 14_000), (600, 500)], len(images)):
        images.append(Image(at, f"{at}.png", str(tmp_path / "odd" / f"{at}.png"), *size))
        Pillow.fromarray(rng.integers(0, 99, (*size[::-1], 3), np.uint8)).save(images[-1].path)
    extra = [
        (0, 0, 0, 672, 480),
        (0, 700, 10, 800, 50),
        (0, 30, 30, 30, 90),
        (0, -20, -20, 9, 9),
        (1, 5, 5, 5.001, 5.001),
        (7, 0, 0, 1, 1),
        (8, 100, 0, 900, 1),
        (9, 0, 50, 3, 70),
    ]
    table = np.vstack([np.c_[usual.annotations.image, usual.annotations.boxes], extra])
    annotations = Annotations.of(table[:, 0], np.zeros(len(table)), table[:, 1:])
    return replace(usual, images=images, annotations=annotations)


LEVELS = Level(4), Level(pixels=200, margin=(3, 3)), Level(pixels=14, margin=(3, 3))
"""The first owns no box."""


@pytest.mark.parametrize("count", [1, 3])
def test_odd_pictures_and_boxes_go_through_every_workflow(odd, count):
    recipe = Recipe(levels=LEVELS[-count:])
    options = TrainOptions(recipe=recipe, holdout=0, head_start=False, effort=0.03, passes=1)
    model = train(odd, replace(options, augmentation="jitter"))
    assert np.isfinite(model.theta).all() and np.isfinite(model.scorer).all()
    for task in ("detect", "localize"):
        found = predict(model, odd, task)
        assert (found.boxes >= 0).all() and (found.boxes[:, 2:] <= odd.image_sizes[found.image] + 1e-6).all()
    assert found.image.tolist() == list(range(len(odd.images)))
    assert np.isfinite(adversarial_boxes(odd, model=model).weights).all()
    for row in np.flatnonzero(odd.targets)[-6:].tolist():
        assert np.isfinite(inspect_game(model, odd, odd.annotations.image[row], row)[0].equilibrium.value)


def test_odd_pictures_and_boxes_are_audited(odd, monkeypatch):
    monkeypatch.setattr(sys.modules["ada_gui.workflows.audit"], "EFFORT", 0.02)
    monkeypatch.setattr(verdicts, "JUDGES", 1)
    findings = audit(odd, recipe=Recipe(levels=LEVELS))
    assert np.isfinite(findings.ambiguity[odd.targets]).all()
    assert all(0 <= one.score <= 1 and np.isfinite(one.box).all() for one in findings.findings)
