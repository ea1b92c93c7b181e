"""Small pictures with masks, and a backbone that costs nothing."""

import numpy as np
import pytest
import torch
from PIL import Image

from ada_gui.core.recipe import Recipe

PAINTS = np.array([(60, 120, 200), (200, 70, 50), (60, 180, 70)])


def scene(seed, size=(96, 72)):
    """Pixels and labels: a red block and a green post on blue, under a void top row."""
    rng = np.random.default_rng(seed)
    labels = np.zeros(size[::-1], np.uint8)
    x, y, post = rng.integers(4, size[0] // 2), rng.integers(4, size[1] // 2), rng.integers(4, size[0] - 16)
    labels[y : y + size[1] // 2, x : x + size[0] // 3] = 1
    labels[size[1] // 4 :, post : post + 10] = 2
    pixels = (PAINTS[labels] + rng.normal(0, 12, (*labels.shape, 3))).clip(0, 255).astype(np.uint8)
    labels[0] = 255
    return pixels, labels


def save(path, array, palette=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(array)
    if palette is not None:
        picture.putpalette(np.asarray(palette, np.uint8).tobytes())
    picture.save(path)


def make_folder(root, seeds, size=(96, 72)):
    for seed in seeds:
        pixels, labels = scene(seed, size)
        save(root / "images" / f"{seed:03}.png", pixels)
        save(root / "masks" / f"{seed:03}.png", labels)
    return root


def make_maps(root, seeds):
    """Calibrated maps, so unsure of class 2 that MAP finds little of it, and their masks."""
    (root / "maps").mkdir(parents=True)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        q = rng.dirichlet([6, 3, 1], (30, 40)).astype(np.float32)
        q[:10] = rng.dirichlet([4, 1, 3], (10, 40))
        q[20:] = rng.dirichlet([40, 0.5, 0.1], (10, 40))
        np.save(root / "maps" / f"{seed:03}.npy", q.transpose(2, 0, 1))
        truth = (rng.random((30, 40, 1)) > q.cumsum(axis=2)).sum(axis=2).clip(max=2)
        save(root / "masks" / f"{seed:03}.png", truth.astype(np.uint8))
    return root / "maps", root / "masks"


class ColourEncoder:
    """Describes a patch by waves of its mean colour."""

    patch_size, depth, batch_size = 4, 4, 3

    def __init__(self, *_):
        pass

    def encode(self, pictures, blocks):
        count, height, width, _ = np.shape(pictures)
        means = np.reshape(pictures, (count, height // 4, 4, width // 4, 4, 3)).mean(axis=(2, 4)) / 255
        waves = np.sin(means @ np.cos(np.arange(3 * 32).reshape(3, 32) ** 2) * 3)
        return torch.tensor(waves, dtype=torch.float32)


def use_small_models(patch: pytest.MonkeyPatch, cache, encoder=ColourEncoder):
    from ada_gui.vision import extraction, patches
    from ada_gui.vision.segment import training

    patch.setenv("ADA_CACHE_DIR", str(cache))
    patch.setattr(patches, "PatchEncoder", encoder)
    patch.setattr(extraction, "_encoders", {})
    if encoder is ColourEncoder:  # The starter and the mirror are for other features.
        patch.setattr(Recipe, "has_usual_backbone", False)
    for name, value in {"WIDE": 8, "NARROW": 8, "BATCH": 8, "LEARNING_RATE": 0.03}.items():
        patch.setattr(training, name, value)
