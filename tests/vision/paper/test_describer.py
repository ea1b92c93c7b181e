from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import torchvision

from ada_gui.core.boxes import as_boxes
from ada_gui.core.cache import cache_sizes
from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import silent
from ada_gui.core.recipe import PAPER
from ada_gui.vision.paper import PaperDescriber, networks
from ada_gui.vision.paper.describer import entry_bytes

BOX = as_boxes([50, 8, 274, 232])
"""224 pixels square, so that its crop is not resampled."""


def crop_of(image):
    crop = torchvision.transforms.functional.to_tensor(read_pixels(image)[8:232, 50:274])
    return torchvision.transforms.functional.normalize(crop, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))[
        None
    ]


def unit(features):
    return torch.nn.functional.normalize(features.flatten(1)).detach().numpy()


@pytest.mark.parametrize(("name", "last_layer"), [("alexnet", "classifier.6"), ("resnet101", "fc")])
def test_a_torchvision_crop_is_the_layer_before_the_classifier(picture, recipe_with, name, last_layer):
    model = torchvision.models.get_model(name).eval()
    recipe = recipe_with(name, model.state_dict(), pooling="crops", proposal_count=1)
    model.set_submodule(last_layer, torch.nn.Identity())
    image = picture()
    assert PaperDescriber(recipe).scene(image).features(BOX) == pytest.approx(
        unit(model(crop_of(image))), abs=2e-4
    )


def test_vgg_gives_fc7_and_the_shared_map_agrees_on_a_whole_picture(picture, monkeypatch):
    torch.manual_seed(0)
    model = timm.models.VGG([4, "M"] * 5, mlp_ratio=1 / 64).eval()
    monkeypatch.setattr(networks, "load_timm", lambda *_: model)
    recipe, image = replace(PAPER, proposal_count=1, patches=196), picture()
    cropped = PaperDescriber(replace(recipe, pooling="crops")).scene(image).features(BOX)
    fc7 = model.forward_head(model.forward_features(crop_of(image)), pre_logits=True)
    assert cropped == pytest.approx(unit(fc7), abs=2e-4)

    square, whole = picture(size=(224, 224), image_id=2), as_boxes([0, 0, 224, 224])
    both = [
        PaperDescriber(replace(recipe, pooling=way)).scene(square).features(whole)
        for way in ("crops", "shared")
    ]
    assert both[0] == pytest.approx(both[1], abs=2e-4)


@pytest.mark.parametrize("pooling", ["shared", "crops"])
@pytest.mark.parametrize("backbone", ["test_resnet", "test_vit", "test_convnext"])
def test_any_timm_backbone_gives_unit_features_of_the_size_foretold(picture, recipe_with, backbone, pooling):
    recipe = recipe_with(backbone, pooling=pooling, proposals="dense", proposal_count=40)
    scene = PaperDescriber(recipe).scene(picture())
    assert scene.proposal_features.dtype == np.float32
    assert np.linalg.norm(scene.proposal_features, axis=1) == pytest.approx(1, abs=1e-3)
    assert sum(cache_sizes().values()) == pytest.approx(entry_bytes(recipe), rel=0.3)
    assert scene.features(as_boxes([])).shape == (0, scene.proposal_features.shape[1])


@pytest.mark.parametrize("pooling", ["shared", "crops"])
def test_kept_boxes_need_no_backbone_and_an_edit_invalidates_nothing(picture, recipe_with, pooling):
    recipe, image = recipe_with(pooling=pooling), picture()
    boxes = as_boxes([[60, 40, 200, 150], [10, 10, 90, 90]])
    scene = PaperDescriber(recipe).scene(image)
    first = scene.features(boxes, keep=True)
    scene.features(boxes + np.array([[0], [5]]), keep=True)
    Path(recipe.weights).unlink()
    again = PaperDescriber(recipe).scene(image)
    mixed = again.features(np.vstack([boxes[::-1], again.proposals[:1]]))
    assert np.array_equal(mixed, np.vstack([first[::-1], scene.proposal_features[:1]]))
    with pytest.raises(AdaError, match="no such weights file"):
        again.features(boxes + 1)


def test_backbones_share_one_shelf_of_proposals(picture, recipe_with):
    for backbone in ("test_resnet", "test_vit"):
        PaperDescriber(recipe_with(backbone)).prepare([picture()], silent)
    assert [name.split("-")[0] for name in cache_sizes()] == ["edgeboxes", "paper", "paper"]


def test_prepare_skips_unreadable_pictures_and_keeps_blank_or_thin_ones(picture, recipe_with):
    images = [picture(image_id=0), picture(None, (900, 2), 1), picture(image_id=2), picture(None, (1, 1), 3)]
    Path(images[2].path).write_bytes(b"not a picture")
    steps, describer = [], PaperDescriber(recipe_with())
    assert not describer.is_cached(images[0])
    assert describer.prepare(images, steps.append) == [0, 1, 3]
    assert describer.is_cached(images[0])
    assert ["2.png" in step.warning for step in steps if step.warning] == [True]


def test_crops_can_be_cancelled_inside_a_picture(picture, recipe_with):
    describing = []

    def cancel_soon(step):
        describing.extend([step] * (step.stage == "Describing proposals"))
        if len(describing) == 3:
            raise Cancelled

    describer, image = PaperDescriber(recipe_with(pooling="crops", proposals="dense")), picture()
    with pytest.raises(Cancelled):
        describer.prepare([image], cancel_soon)
    assert not describer.is_cached(image)


def test_changed_or_foreign_weights_are_refused(picture, recipe_with):
    with pytest.raises(AdaError, match="has changed"):
        PaperDescriber(recipe_with(weights_digest="other")).scene(picture())
    with pytest.raises(AdaError, match="does not hold the weights of alexnet"):
        PaperDescriber(replace(recipe_with(), backbone="alexnet")).scene(picture())


def test_a_failed_download_says_where_the_weights_are(picture, monkeypatch):
    def offline(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", offline)
    with pytest.raises(AdaError, match=r"alexnet-.*\.pth elsewhere and pick it with --weights"):
        PaperDescriber(replace(PAPER, backbone="alexnet")).scene(picture())
