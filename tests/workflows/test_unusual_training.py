"""Training on stand-in scenes and stores, so that no backbone runs."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ada_gui.core.boxes import from_xywh
from ada_gui.core.cache import file_digest
from ada_gui.core.dataset import Annotations
from ada_gui.core.model import load_model, save_model
from ada_gui.core.recipe import Recipe
from ada_gui.vision.paper import PaperDescriber
from ada_gui.vision.patch_store import PatchStore
from ada_gui.workflows import training_set as training_set_module
from ada_gui.workflows.examples import SceneExamples
from ada_gui.workflows.games import belongs_to, kin_of
from ada_gui.workflows.prepare import prepare
from ada_gui.workflows.train import TrainOptions, train
from tests.labels import make


def random_boxes(count, seed):
    return from_xywh(np.random.default_rng(seed).integers(1, 70, (count, 4)).astype(float))


@pytest.fixture
def scene():
    def features(boxes, keep=False):
        return (boxes / 100).astype(np.float32)

    boxes = random_boxes(40, 0)
    return SimpleNamespace(
        proposals=boxes,
        proposal_scores=np.ones(40),
        proposal_features=features(boxes),
        features=features,
        boxes_near=lambda box: boxes[:0],
    )


@pytest.fixture
def pets(tmp_path, monkeypatch):
    monkeypatch.setattr(PatchStore, "absent_tiles", lambda store, image: [])
    return make(tmp_path)


def test_in_a_crowd_each_box_plays_for_the_instance_that_it_fits_best(pets, scene):
    crowd = Annotations.of(np.zeros(200), np.arange(200) % 2, random_boxes(200, 1))
    dataset = replace(pets, annotations=replace(crowd, difficult=np.arange(200) % 7 == 0))
    example = SceneExamples(scene, dataset, 0, np.flatnonzero(dataset.targets), False).example("none")
    for row, instance in zip(np.flatnonzero(dataset.targets), example.instances, strict=True):
        playing = belongs_to(example.boxes, dataset.framed_boxes[row], kin_of(dataset, row))
        assert instance.members.tolist() == np.flatnonzero(playing).tolist()


def test_options_from_a_script_give_a_model_that_opens_and_knows_its_weights(
    pets, scene, tmp_path, monkeypatch
):
    monkeypatch.setattr(training_set_module, "prepare", lambda dataset, recipe, progress: dataset)
    monkeypatch.setattr(PaperDescriber, "scene", lambda *_: scene)
    (weights := tmp_path / "mine.pth").write_bytes(b"weights")
    recipe = Recipe("paper", weights=weights)
    options = TrainOptions(recipe=recipe, loss="0.7", l2=np.float64(0.01), seed=np.int64(1), passes=1)
    save_model(train(pets, options), tmp_path / "m.ada")
    model = load_model(tmp_path / "m.ada")
    assert (model.loss, model.training.l2, model.recipe.weights_digest) == (0.7, 0.01, file_digest(weights))


def test_the_fast_recipe_says_which_images_a_proposal_file_leaves_out(pets, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps([{"image_id": 1, "bbox": [0, 0, 9, 9]}]))
    steps = []
    prepare(pets, Recipe(proposals="file", proposal_file=str(tmp_path / "p.json")), progress=steps.append)
    (warning,) = [step.warning for step in steps if step.warning]
    assert "no proposals for 2 of 3 images" in warning
