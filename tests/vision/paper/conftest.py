from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from PIL import Image as Pillow

from ada_gui.core.cache import file_digest
from ada_gui.core.dataset import Image
from ada_gui.core.recipe import PAPER


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def picture(tmp_path):
    """Makes a dark picture with a red rectangle, or a blank one."""

    def make(box=(60, 40, 200, 150), size=(320, 240), image_id=1):
        pixels = np.full((size[1], size[0], 3), 30, np.uint8)
        if box:
            pixels[box[1] : box[3], box[0] : box[2]] = (220, 40, 40)
        path = tmp_path / f"{image_id}.png"
        Pillow.fromarray(pixels).save(path)
        return Image(image_id, path.name, str(path), *size)

    return make


@pytest.fixture
def recipe_with(tmp_path):
    """Makes a paper recipe on weights that are saved here."""

    def make(backbone="test_resnet", state=None, **settings):
        torch.manual_seed(0)
        path = tmp_path / f"{backbone}.pth"
        torch.save(state or timm.create_model(backbone).state_dict(), path)
        chosen = {"weights": str(path), "weights_digest": file_digest(path), "proposal_count": 12}
        return replace(PAPER, backbone=backbone, patches=100, **(chosen | settings))

    return make
