from dataclasses import replace

import pytest
from PIL import Image as Pillow
from PIL import ImageOps

from ada_gui.core.errors import AdaError
from ada_gui.core.model import Training, load_model, save_model, starter_model
from ada_gui.core.seeded import picture_keys
from ada_gui.core.signatures import STORED_KEYPOINTS, resized
from ada_gui.formats import open_dataset
from ada_gui.workflows.copies.signing import signatures_of
from ada_gui.workflows.holdout import seen_images, unseen_images
from tests.scenery import dataset_of, landscape, video


def trained_on(images, *, signed=True):
    signatures = resized(signatures_of(images if signed else []), STORED_KEYPOINTS)
    return replace(
        starter_model(), training=Training(seen=frozenset(picture_keys(images))), signatures=signatures
    )


def test_a_saved_model_knows_altered_copies_of_pictures_that_are_gone(tmp_path):
    first, second = landscape(0), landscape(1)
    save_model(trained_on(dataset_of([first, second], tmp_path / "old").images), tmp_path / "m.ada")
    pictures = [ImageOps.mirror(first), landscape(2), second.crop((60, 40, 340, 260))]
    new, model = dataset_of(pictures, tmp_path / "new"), load_model(tmp_path / "m.ada")
    assert seen_images(model, new).tolist() == [True, False, True]
    with pytest.raises(AdaError, match="every one of these images, or on a copy"):
        unseen_images(model, new.subset([0, 2]))


def test_a_model_with_digests_alone_knows_copies_of_the_pictures_at_hand(tmp_path):
    pictures = [landscape(0), landscape(0).reduce(2), landscape(1)]
    dataset = dataset_of(pictures, tmp_path, {"train": [0], "test": [1, 2]})
    part, words = unseen_images(trained_on(dataset.images[:1], signed=False), dataset, split="test")
    assert [image.id for image in part.images] == [2]
    assert "1 that it was trained on" in words


def test_neighbouring_frames_are_left_out_unless_little_else_is_there(tmp_path):
    dataset = dataset_of([*video(0, 3), landscape(1), landscape(2)], tmp_path)
    model = trained_on(dataset.images[1:2])
    part, words = unseen_images(model, dataset)
    assert [image.id for image in part.images] == [3, 4]
    assert "2 neighbouring frames of its training images are left out" in words
    part, words = unseen_images(model, dataset.subset([0, 1, 2]))
    assert [image.id for image in part.images] == [0, 2]
    assert "flatter" in words and "never seen" not in words


def test_training_records_its_pictures(sample_model, sample_dataset, tmp_path):
    again = dataset_of([Pillow.open(image.path).reduce(2) for image in sample_dataset.images], tmp_path)
    assert seen_images(sample_model, again).tolist() == seen_images(sample_model, sample_dataset).tolist()


def test_the_starter_and_its_heirs_know_its_photos_saved_again(real_data, sample_model, tmp_path):
    voc = open_dataset(real_data / "voc")
    chosen = [*voc.splits["train"][:12], *voc.splits["test"][:12]]
    again = dataset_of([Pillow.open(voc.images[index].path) for index in chosen], tmp_path)
    for model in (starter_model(), sample_model):
        assert seen_images(model, again).tolist() == [True] * 12 + [False] * 12
