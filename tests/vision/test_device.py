import numpy as np
import pytest
import torch

import ada_gui as ada
from ada_gui.core.boxes import paired_iou
from ada_gui.vision import extraction
from ada_gui.vision.device import best_device, on_gpu
from ada_gui.vision.patch_store import PatchStore


@pytest.fixture
def use_device(monkeypatch, tmp_path):
    def use(name):
        monkeypatch.setenv("ADA_DEVICE", name)
        monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / name))
        monkeypatch.setattr(extraction, "_encoders", {})
        best_device.cache_clear()

    yield use
    best_device.cache_clear()


def test_the_cpu_can_be_chosen_over_a_gpu(use_device, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    use_device("")
    assert best_device().type == "cuda"
    use_device("cpu")
    assert best_device().type == "cpu"


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_named(use_device, name):
    use_device(name)
    with pytest.raises(ada.AdaError, match=f"ADA_DEVICE is '{name}'"):
        best_device()


@pytest.mark.skipif(not on_gpu(), reason="there is no GPU")
def test_a_gpu_agrees_with_the_cpu(use_device, sample_dataset):
    dataset, maps, found = sample_dataset.subset(range(12)), [], []
    for name in (str(best_device()), "cpu"):
        use_device(name)
        found.append(ada.predict(ada.starter_model(), dataset, "localize"))
        maps.append(np.concatenate([PatchStore(ada.FAST).load(image).ravel() for image in dataset.images]))
    assert np.corrcoef(maps)[0, 1] > 0.998
    confident = found[1].scores > 0.5
    assert confident.any()
    assert np.median(paired_iou(found[0].boxes, found[1].boxes)[confident]) > 0.97
