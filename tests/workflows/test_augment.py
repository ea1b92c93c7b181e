import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from ada_gui.core.boxes import paired_iou
from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset
from ada_gui.vision.torch_dataset import AdversarialDataset
from ada_gui.workflows.augment import AugmentOptions, adversarial_boxes, augment

OPTIONS = AugmentOptions(min_iou=0.6, keep=0.2)


@pytest.fixture(scope="module")
def dataset(sample_dataset):
    return replace(sample_dataset.subset(range(8)), splits={"train": np.arange(6), "test": np.arange(6, 8)})


@pytest.fixture(scope="module")
def distribution(dataset, sample_model):
    return adversarial_boxes(dataset, OPTIONS, model=sample_model)


def test_the_adversary_stays_near_and_leaves_test_images_alone(distribution, dataset):
    overlaps = paired_iou(dataset.annotations.boxes[distribution.owners], distribution.boxes)
    tested = dataset.annotations.image[distribution.owners] >= 6
    assert 0.6 <= overlaps[~tested].min() < 0.9
    assert (overlaps[tested] == 1).all()
    assert np.bincount(distribution.owners, distribution.weights) == pytest.approx(1)


def test_draws_follow_the_weights(distribution):
    drawn, own = distribution.draw(np.zeros(4000, int), np.random.default_rng(0)), distribution.owners == 0
    shares = (drawn[:, None] == distribution.boxes[own]).all(axis=2).mean(axis=0)
    assert shares == pytest.approx(distribution.weights[own], abs=0.03)


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
def test_samples_are_seeded_and_keep_one_box_an_object(format, dataset, sample_model, tmp_path):
    augment(dataset, tmp_path / "one", replace(OPTIONS, format=format), model=sample_model)
    augment(dataset, tmp_path / "two", replace(OPTIONS, format=format, copies=2), model=sample_model)
    one, same, other = (open_dataset(tmp_path / name).annotations.boxes for name in ("one", "two/1", "two/2"))
    assert len(one) == len(dataset.annotations)
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


def test_weighted_boxes_sum_to_one_for_each_instance(dataset, sample_model, tmp_path):
    augment(dataset, tmp_path / "w.json", replace(OPTIONS, mode="weighted"), model=sample_model)
    rows = json.loads((tmp_path / "w.json").read_text())["annotations"]
    totals = np.bincount([int(row["instance"]) for row in rows], [row["weight"] for row in rows])[1:]
    assert totals == pytest.approx(np.ones(len(dataset.annotations)), abs=1e-4)
    assert len({row["id"] for row in rows}) == len(rows) > len(totals)
    with pytest.raises(AdaError, match="only COCO"):
        AugmentOptions(mode="weighted", format="yolo")


def test_the_torch_dataset_draws_afresh_and_repeats_under_a_seed(distribution, dataset):
    items = AdversarialDataset(distribution)

    def epochs():
        torch.manual_seed(0)
        return [items[0][1]["boxes"].tolist() for _ in range(5)]

    assert epochs() == epochs()
    assert len({str(boxes) for boxes in epochs()}) > 1
    picture, target = items[0]
    assert picture.shape == (3, dataset.images[0].height, dataset.images[0].width)
    assert target["labels"].tolist() == (dataset.annotations.label[dataset.rows_of(0)] + 1).tolist()
