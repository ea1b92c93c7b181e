"""Mirrored pictures to learn from, with no second pass of the backbone.

Mirroring a picture reverses its columns of patches, and turns each patch's features around in some fifty
directions. That reflection belongs to the backbone, and is measured once by scripts/make_mirror.py.
"""

from typing import NamedTuple

import numpy as np

from ada_gui.core.archive import read_arrays
from ada_gui.core.arrays import Boxes, Matrix, Vector
from ada_gui.core.recipe import Recipe
from ada_gui.core.resources import resource
from ada_gui.vision.lift.crops import Crop

MIRROR_FILE = "mirror.npz"


class Mirror(NamedTuple):
    mean: Vector
    handedness: Matrix
    """(channels, k) measures what changes sign."""
    directions: Matrix
    """(k, channels) along which it lies."""

    def features(self, features: Matrix) -> Matrix:
        """Of (rows, columns, channels) patches."""
        flat = features[:, ::-1].reshape(-1, features.shape[-1])
        turned = (flat @ self.handedness - self.mean @ self.handedness) @ (-2 * self.directions)
        return np.add(turned, flat, out=turned).reshape(features.shape)

    def crop(self, crop: Crop) -> Crop:
        return crop._replace(
            patches=self.features(crop.patches), boxes=mirrored_boxes(crop.boxes, 0, crop.patches.shape[1])
        )


def mirrored_boxes(boxes: Boxes, left: float, right: float) -> Boxes:
    return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [left + right, 0, left + right, 0]


def mirror_of(recipe: Recipe) -> Mirror | None:
    if not recipe.has_usual_backbone:
        return None
    return Mirror(
        **{name: array.astype(np.float32) for name, array in read_arrays(resource(MIRROR_FILE)).items()}
    )
