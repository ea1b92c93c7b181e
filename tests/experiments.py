"""A small dataset and a tiny backbone, on which a whole experiment takes a second or two."""

import json
from dataclasses import replace

import numpy as np
import timm
import torch
from PIL import Image as Pillow

from ada_gui.core.cache import file_digest
from ada_gui.core.recipe import PAPER

COLORS = {"red": (220, 40, 40), "blue": (40, 60, 220)}


def write_squares(folder, count=32):
    """One coloured rectangle on noise in each picture, as a COCO file."""
    rng, images, annotations = np.random.default_rng(0), [], []
    folder.mkdir(exist_ok=True)
    for index in range(count):
        pixels = rng.integers(100, 130, (96, 128, 3), np.uint8)
        x, y, width, height = rng.integers((4, 4, 40, 36), (56, 36, 68, 56)).tolist()
        pixels[y : y + height, x : x + width] = list(COLORS.values())[index % 2]
        Pillow.fromarray(pixels).save(folder / f"{index}.png")
        images.append({"id": index, "file_name": f"{index}.png", "width": 128, "height": 96})
        annotations.append(
            {"id": index + 1, "image_id": index, "category_id": 1 + index % 2, "bbox": [x, y, width, height]}
        )
    categories = [{"id": 1 + label, "name": name} for label, name in enumerate(COLORS)]
    path = folder / "labels.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return path


def tiny_recipe(folder, backbone="test_resnet"):
    torch.manual_seed(0)
    path = folder / f"{backbone}.pth"
    torch.save(timm.create_model(backbone).state_dict(), path)
    return replace(
        PAPER, backbone=backbone, weights=str(path), weights_digest=file_digest(path), proposal_count=20
    )
