from dataclasses import replace

from PIL import Image as Pillow

from ada_gui.core.dataset import Image
from ada_gui.core.model import starter_model
from ada_gui.core.recipe import FAST, PAPER
from ada_gui.formats import open_dataset
from ada_gui.workflows import head_start as module
from ada_gui.workflows.copies.signing import signatures_of
from ada_gui.workflows.head_start import head_start


def test_new_pictures_get_the_head_start_and_inherit_what_it_saw(sample_dataset, sample_model):
    assert head_start(sample_dataset, FAST).classes == starter_model().classes
    assert sample_model.training.seen > starter_model().training.seen
    assert "starter" in sample_model.training.summary


def test_other_features_get_none(sample_dataset):
    assert head_start(sample_dataset, PAPER) is None
    assert head_start(sample_dataset, replace(FAST, weights="mine.pth", weights_digest="0")) is None


def test_one_resized_copy_of_a_starter_picture_rules_it_out(sample_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "starter_signatures", lambda: signatures_of(sample_dataset.images[:1]))
    Pillow.open(sample_dataset.images[0].path).resize((416, 416)).save(tmp_path / "copy.jpg", quality=60)
    others = sample_dataset.images[1:10]
    assert head_start(replace(sample_dataset, images=others), FAST) is not None
    copy = Image(0, "copy.jpg", str(tmp_path / "copy.jpg"), 416, 416)
    assert head_start(replace(sample_dataset, images=[*others, copy]), FAST) is None


def test_the_starters_own_pictures_are_all_on_record(real_data):
    voc = open_dataset(real_data / "voc", split="train")
    assert [head_start(voc.subset([index]), FAST) for index in (0, 700, 1899)] == [None] * 3
