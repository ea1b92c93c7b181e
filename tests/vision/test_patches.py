import gc
import shutil
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from PIL import Image as Pillow

from ada_gui.core import cache
from ada_gui.core.cache import cache_sizes, file_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.core.levels import Level
from ada_gui.core.pinning import with_digest
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import silent
from ada_gui.core.recipe import DINOV2, DINOV2_DIGEST, Cost, Recipe
from ada_gui.vision import engine, extraction, patches
from ada_gui.vision.extraction import STAGE
from ada_gui.vision.lift.mirror import mirror_of
from ada_gui.vision.patch_store import BLOCKS, PatchStore, pack, unpack
from ada_gui.vision.patches import PatchEncoder, quantise
from ada_gui.vision.segment.features import FeatureMaps
from ada_gui.vision.weights import download_weights, load_timm
from ada_gui.workflows.prepare import extraction_cost, prepare
from tests.segments import ColourEncoder, use_small_models

RECIPE = Recipe(patches=20)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "cache"))


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("backbone", [DINOV2, "vit_small_patch16_dinov3", "vit_small_patch14_reg4_dinov2"])
def test_a_backbone_gives_what_timm_gives(backbone, bfloat16, monkeypatch, sample_dataset):
    if bfloat16 and not engine.has_bfloat16():
        pytest.skip("this processor has no bfloat16")
    monkeypatch.setattr(engine, "has_bfloat16", lambda: bfloat16)
    if backbone != DINOV2:  # Only their layouts matter, so nothing is downloaded.
        network = timm.create_model(backbone, dynamic_img_size=True, init_values=0.5, depth=2)
        monkeypatch.setattr(patches, "load_timm", lambda *_, **__: network.eval().requires_grad_(False))
    encoder = PatchEncoder(backbone)
    pixels = read_pixels(sample_dataset.images[0], (7 * encoder.patch_size, 5 * encoder.patch_size))
    settings = encoder.network.pretrained_cfg
    batch = (torch.tensor(pixels) / 255 - torch.tensor(settings["mean"])) / torch.tensor(settings["std"])
    (last,) = encoder.network.forward_intermediates(batch.permute(2, 0, 1)[None], 1, intermediates_only=True)
    expected = torch.nn.functional.layer_norm(last.permute(0, 2, 3, 1), (384,), eps=1e-6)
    cosines = torch.cosine_similarity(encoder.encode([pixels]), expected, -1)
    assert cosines.mean() > (0.998 if bfloat16 else 0.99999)


@pytest.mark.parametrize(
    "backbone", ["vit_relpos_small_patch16_224", "vit_tiny_r_s16_p8_224", "vit_small_patch16_rope_mixed_224"]
)
def test_a_transformer_that_cannot_be_run_is_refused_before_its_download(backbone):
    for use in (PatchEncoder, patches.patch_seconds):
        with pytest.raises(AdaError, match=f"{backbone}: .* Use a plain vision transformer"):
            use(backbone)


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


def test_tiles_are_stitched_into_one_map_from_one_decoding(tmp_path, monkeypatch):
    use_small_models(monkeypatch, tmp_path / "cache")
    colours = np.random.default_rng(0).integers(0, 256, (37, 61, 3), np.uint8)
    colours[:, :30] = 0
    Pillow.fromarray(colours.repeat(4, 0).repeat(4, 1)).save(tmp_path / "a.png")
    image, fine = Image(1, "a.png", str(tmp_path / "a.png"), 244, 148), Level(pixels=4, margin=(3, 3))
    decodings, passes = Mock(wraps=extraction.read_pixels), Mock(wraps=ColourEncoder().encode)
    monkeypatch.setattr(extraction, "read_pixels", decodings)
    monkeypatch.setattr(ColourEncoder, "encode", passes)
    store = PatchStore(Recipe(levels=(Level(100), fine)))
    stitched = store.load(image, fine)
    assert store.is_cached(image) and decodings.call_count == 1
    # The whole picture, four tiles, and one pass for the two that are all black.
    assert sum(len(call.args[0]) for call in passes.call_args_list) == 6
    np.testing.assert_allclose(stitched, passes([read_pixels(image)], ())[0], atol=0.07)
    np.testing.assert_array_equal(store.load(image, fine, (17, 9, 50, 30)), stitched[9:30, 17:50])


def test_tiles_are_kept_up_to_a_size_and_go_with_their_store(tmp_path, monkeypatch, sample_dataset):
    use_small_models(monkeypatch, tmp_path / "cache")
    images, store = sample_dataset.images[:3], PatchStore(RECIPE, kept_bytes=750)
    store.prepare(images, silent)
    reads = Mock(wraps=cache.read_arrays)
    monkeypatch.setattr(cache, "read_arrays", reads)
    for index in (0, 1, 0, 2, 0, 1):  # There is room for two.
        store.load(images[index])
    assert reads.call_count == 4
    gc.collect()
    held = weakref.ref(store)
    del store
    assert held() is None


def test_few_tiles_wait_for_a_batch_of_their_shape(tmp_path, monkeypatch, sample_dataset):
    use_small_models(monkeypatch, tmp_path / "cache")
    monkeypatch.setattr(extraction, "WAITING_BATCHES", 1)
    passes, waiting = Mock(wraps=ColourEncoder().encode), []
    monkeypatch.setattr(ColourEncoder, "encode", passes)

    def count(step):
        if step.stage == STAGE:
            waiting.append(step.done - sum(len(call.args[0]) for call in passes.call_args_list))

    store = PatchStore(Recipe(levels=tuple(Level(side**2) for side in range(3, 13))))
    store.prepare(sample_dataset.images[:1], count)
    assert max(waiting) == ColourEncoder.batch_size and store.is_cached(sample_dataset.images[0])


def test_the_cost_is_told_before_extracting(sample_dataset):
    few, recipe = sample_dataset.subset([0, 1]), Recipe(patches=300)
    cost = extraction_cost(few, recipe)
    prepare(few, recipe)
    assert cost.images == 2 and cost.seconds > 0
    assert cost.bytes == pytest.approx(sum(cache_sizes().values()), rel=0.1)
    assert extraction_cost(few, recipe) == Cost()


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


def test_the_mirror_gives_nearly_the_features_of_the_mirrored_picture(sample_dataset):
    pixels = read_pixels(sample_dataset.images[0], (224, 168))
    plain, mirrored = PatchEncoder(DINOV2).encode([pixels, pixels[:, ::-1]], BLOCKS).numpy()
    mirror = mirror_of(RECIPE)
    assert (
        np.square(mirror.features(plain) - mirrored).mean()
        < 0.5 * np.square(plain[:, ::-1] - mirrored).mean()
    )
    np.testing.assert_allclose(mirror.features(mirror.features(plain)), plain, atol=0.05)
    assert mirror_of(Recipe(backbone="vit_base_patch14_dinov2")) is None
