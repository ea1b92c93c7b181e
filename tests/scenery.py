"""Made-up landscapes, and datasets of their photos, copies and videos."""

import numpy as np
from PIL import Image as Pillow
from scipy.ndimage import gaussian_filter

from ada_gui.core.dataset import Annotations, Dataset, Image


def landscape(seed, width=400, height=300):
    noise = np.random.default_rng(seed).normal(size=(height, width, 1))
    relief = sum(size * gaussian_filter(noise, (size, size, 0)) for size in (4, 9, 20))
    return Pillow.fromarray((120 + 35 * relief / relief.std() * (1, 0.9, 0.7)).clip(0, 255).astype(np.uint8))


def video(seed, frames, step=25):
    """A camera pans, and something white runs through its view."""
    wide, pictures = landscape(seed, 400 + step * frames), []
    for frame in range(frames):
        pictures.append(wide.crop((step * frame, 0, step * frame + 400, 300)))
        left, top = 100 + 37 * frame % 200, 60 + 53 * frame % 170
        pictures[-1].paste("white", (left, top, left + 12, top + 12))
    return pictures


def dataset_of(pictures, folder, splits=None, labels=None):
    """With one box on each picture."""
    folder.mkdir(exist_ok=True)
    images = []
    for index, picture in enumerate(pictures):
        picture.save(folder / f"{index}.jpg", quality=80)
        images.append(Image(index, f"{index}.jpg", str(folder / f"{index}.jpg"), *picture.size))
    labels = [0] * len(images) if labels is None else labels
    boxes = Annotations.of(range(len(images)), labels, [[40, 50, 140, 120]] * len(images))
    classes = tuple("abcdef"[: max(labels) + 1])
    members = {name: np.array(each) for name, each in (splits or {}).items()}
    return Dataset(folder, "coco", images, classes, tuple(range(1, len(classes) + 1)), boxes, members)
