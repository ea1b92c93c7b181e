from dataclasses import replace

import numpy as np
import pytest
import timm
import torch

import ada_gui as ada
from ada_gui.core.boxes import paired_iou
from ada_gui.core.recipe import PAPER
from ada_gui.vision import extraction
from ada_gui.vision.device import best_device
from ada_gui.vision.paper import PaperDescriber
from ada_gui.vision.patch_store import PatchStore


@pytest.fixture
def use_device(monkeypatch, tmp_path):
    def use(name):
        monkeypatch.setenv("ADA_DEVICE", name)
        monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / f"cache-{name}"))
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


@pytest.fixture
def on_both(use_device):
    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        pytest.skip("there is no GPU")

    def run(work):
        results = []
        for name in ("", "cpu"):
            use_device(name)
            results.append(work())
        return results

    return run


def test_a_gpu_finds_the_cpus_features_and_boxes(on_both, sample_dataset):
    dataset = sample_dataset.subset(range(12))
    gpu, cpu = on_both(lambda: ada.predict(ada.starter_model(), dataset, "localize"))
    confident = cpu.scores > 0.5
    assert confident.any() and np.median(paired_iou(gpu.boxes, cpu.boxes)[confident]) > 0.97
    maps = on_both(lambda: np.concatenate([PatchStore(ada.FAST).load(i).ravel() for i in dataset.images]))
    assert np.corrcoef(maps)[0, 1] > 0.998


def test_a_model_from_a_gpu_runs_on_the_cpu(on_both, use_device, sample_dataset, quick_options):
    use_device("")
    model = ada.train(sample_dataset, quick_options)
    gpu, cpu = on_both(lambda: ada.evaluate(sample_dataset, model=model).coco["AP50"])
    assert cpu > 0.5 and gpu == pytest.approx(cpu, abs=0.03)


@pytest.mark.parametrize("backbone", ["resnet18", "vgg11"])
def test_a_gpu_finds_the_cpus_paper_features(on_both, sample_dataset, tmp_path, backbone):
    torch.manual_seed(0)
    torch.save(timm.create_model(backbone).state_dict(), tmp_path / "weights.pth")
    recipe = replace(PAPER, backbone=backbone, weights=str(tmp_path / "weights.pth"))
    image, boxes = sample_dataset.images[0], sample_dataset.annotations.boxes[sample_dataset.rows_of(0)]

    def describe():
        describers = (PaperDescriber(replace(recipe, pooling=pooling)) for pooling in ("shared", "crops"))
        return np.hstack([describer.box_features(image, boxes, keep=False) for describer in describers])

    np.testing.assert_allclose(*on_both(describe), atol=2e-3)
