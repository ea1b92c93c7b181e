"""Altered copies of a dataset's pictures, as exports and scrapers make them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageEnhance, ImageOps

from ada_gui.core.dataset import Image
from ada_gui.core.pixels import read_pixels


def _cropped(picture: Pillow.Image, rng: np.random.Generator) -> Pillow.Image:
    left, top = (int(rng.integers(side // 3)) for side in picture.size)
    return picture.crop((left, top, left + 2 * picture.width // 3, top + 2 * picture.height // 3))


ALTERATIONS: dict[str, Callable[[Pillow.Image, np.random.Generator], Pillow.Image]] = {
    "encoded again": lambda picture, _: picture,
    "halved": lambda picture, _: picture.reduce(2),
    "stretched": lambda picture, _: picture.resize((640, 640 if picture.width != picture.height else 400)),
    "padded": lambda picture, _: ImageOps.pad(
        picture, (640, 640 if picture.width != picture.height else 480), color=(114, 114, 114)
    ),
    "mirrored": lambda picture, _: ImageOps.mirror(picture),
    "turned by 10": lambda picture, _: picture.rotate(10, Pillow.Resampling.BILINEAR),
    "turned by 90": lambda picture, _: picture.transpose(Pillow.Transpose.ROTATE_90),
    "grey": lambda picture, _: picture.convert("L"),
    "brightened": lambda picture, _: ImageEnhance.Brightness(picture).enhance(1.3),
    "cropped": _cropped,
}


def plant(images: Sequence[Image], count: int, folder: Path) -> list[tuple[int, str, Image]]:
    """One copy each of `count` pictures, the alterations in turn: its original, how it differs, and it."""
    rng, planted = np.random.default_rng(0), []
    for turn, index in enumerate(rng.permutation(len(images))[:count].tolist()):
        name = list(ALTERATIONS)[turn % len(ALTERATIONS)]
        copy = ALTERATIONS[name](Pillow.fromarray(read_pixels(images[index])), rng)
        path = folder / f"{rng.integers(1 << 60):x}.jpg"
        copy.save(path, quality=60)
        planted.append((index, name, Image(path.stem, path.name, str(path), *copy.size)))
    return planted
