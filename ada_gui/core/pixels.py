"""The one decoder: the window and the features see the same pixels."""

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from ada_gui.core.arrays import Pixels
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError


def read_pixels(image: Image, size: tuple[int, int] | None = None) -> Pixels:
    """The picture in its labels' frame, as 8-bit RGB, resized to (width, height) if that is given."""
    try:
        with Pillow.open(image.path) as file:
            picture = ImageOps.exif_transpose(file).convert("RGB")
    except OSError as error:
        raise ImageError(f"{image.path}: cannot be read as a picture ({error}).") from error
    return np.array(picture.resize(size or (image.width, image.height), Pillow.Resampling.BICUBIC))
