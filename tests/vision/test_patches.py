import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch

from ada_gui.core.cache import file_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.core.pinning import with_digest
from ada_gui.core.recipe import DINOV2, DINOV2_DIGEST, Recipe
from ada_gui.vision.extraction import STAGE
from ada_gui.vision.patch_store import PatchStore, entry_bytes, pack, unpack
from ada_gui.vision.patches import PatchEncoder, quantise
from ada_gui.vision.segment.features import FeatureMaps
from ada_gui.vision.weights import download_weights, load_timm

RECIPE = Recipe(patches=20)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "cache"))


def test_the_real_backbone_gives_what_timm_gives():
    encoder = PatchEncoder(DINOV2)
    pixels = np.random.default_rng(0).integers(0, 256, (42, 70, 3), np.uint8)
    settings = encoder.network.pretrained_cfg
    batch = (torch.tensor(pixels) / 255 - torch.tensor(settings["mean"])) / torch.tensor(settings["std"])
    (last,) = encoder.network.cpu().forward_intermediates(
        batch.permute(2, 0, 1)[None], 1, intermediates_only=True
    )
    expected = torch.nn.functional.layer_norm(last.permute(0, 2, 3, 1), (384,), eps=1e-6).numpy()
    np.testing.assert_allclose(PatchEncoder(DINOV2).encode([pixels]).cpu(), expected, atol=0.05)


def test_packing_keeps_each_channel_to_a_thirtieth_of_its_range():
    features = np.random.default_rng(0).normal(size=(5, 7, 6)).astype(np.float32) * [1, 100, 0, 1, 1, 1e-3]
    (rounded,) = quantise(torch.tensor(features[None]), 4)
    error = np.abs(unpack(pack(rounded)) - features).max(axis=(0, 1))
    assert (error <= np.ptp(features, axis=(0, 1)) / 29.9 + 1e-6).all()


def test_extraction_resumes_and_skips_unreadable_pictures(sample_dataset, tmp_path):
    (tmp_path / "bad.jpg").write_text("not a picture")
    broken = [Image(name, name, str(tmp_path / name), 64, 48) for name in ("bad.jpg", "gone.jpg")]
    images, store, steps = [*sample_dataset.images[:4], *broken], PatchStore(RECIPE), []

    def stop_midway(step):
        if step.stage == STAGE and step.done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        store.prepare(images[:4], stop_midway)
    assert store.prepare(images, steps.append) == [0, 1, 2, 3]
    assert {step.total for step in steps if step.stage == STAGE} == {3}
    assert sorted(Path(step.warning.split(": ")[0]).name for step in steps if step.warning) == [
        "bad.jpg",
        "gone.jpg",
    ]
    assert store.shelf.path(images[0]).stat().st_size == pytest.approx(entry_bytes(RECIPE), rel=0.1)


def test_a_copy_of_the_weights_gives_the_same_features_and_cache(sample_dataset, tmp_path, monkeypatch):
    copy = shutil.copy(download_weights(DINOV2), tmp_path / "mine.safetensors")
    picked = PatchStore(replace(RECIPE, weights=str(copy), weights_digest=file_digest(copy)))
    assert file_digest(copy) == DINOV2_DIGEST
    assert picked.shelf == PatchStore(RECIPE).shelf
    from_file = picked.load(sample_dataset.images[0])
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "another"))
    np.testing.assert_array_equal(from_file, PatchStore(RECIPE).load(sample_dataset.images[0]))


def test_offline_with_no_weights_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(AdaError, match=r"could not be downloaded.*model\.safetensors.*--weights") as failure:
        download_weights(DINOV2)
    assert "\n" not in str(failure.value)


def test_a_file_that_holds_no_weights_is_named(tmp_path):
    (tmp_path / "notes.pth").write_text("hello")
    with pytest.raises(AdaError, match=r"notes\.pth: does not hold the weights"):
        load_timm(DINOV2, str(tmp_path / "notes.pth"))


def test_other_weights_never_share_the_usual_weights_cache(tmp_path):
    (tmp_path / "mine.pth").write_text("other weights")
    mine = replace(RECIPE, weights=str(tmp_path / "mine.pth"))
    for store in (PatchStore, FeatureMaps):
        assert store(RECIPE).shelf != store(mine).shelf == store(with_digest(mine)).shelf


def test_cached_features_are_read_without_timm():
    modules = "import sys, ada_gui.vision.lift.describer, ada_gui.workflows.segment.fast; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", modules], text=True).split()
    assert "torch" in imported and not {"timm", "torchvision"} & set(imported)
