"""Other people's networks: one .npy file of class probabilities, or of logits, for each picture."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from ada_gui.core.arrays import Matrix
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError
from ada_gui.core.masks import VOID
from ada_gui.formats.files.contents import BadFile
from ada_gui.formats.files.paths import walk, with_suffix

SLACK = 0.05
"""How far from 1 a pixel's probabilities may sum, as they do after rounding to bytes or half floats."""


class ProbabilityMaps:
    """Arrays of (classes, height, width) or (height, width, classes), or (height, width) for a foreground."""

    def __init__(self, folder: Path, *, logits: bool = False) -> None:
        files = with_suffix(walk(str(folder)), ".npy")
        if not files:
            raise AdaError(f"{folder}: holds no .npy files. Save one for each picture with numpy.save.")
        self._logits = logits
        self._class_axis = self._find_class_axis(files[0])
        self.classes = max(self._open(files[0]).shape[2], 2)
        if self.classes > VOID:
            raise BadFile(files[0], f"has {self.classes} classes, and at most {VOID} fit in a mask.")
        self.images = [self._describe(Path(file), folder) for file in files]
        """Each map as a picture of its size, named after its file."""

    def read(self, image: Image) -> Matrix:
        """(height, width, classes) float32, each pixel summing to 1."""
        values = self._as_floats(self._open(image.path))
        if self._logits:
            values = expit(values) if values.shape[2] == 1 else softmax(values, axis=2)
        if not np.isfinite(values).all():
            raise BadFile(image.path, "holds NaN or infinite values. Save it again from the network.")
        if values.shape[2] == 1:
            values = np.concatenate([1 - values, values], axis=2)
        if not _are_probabilities(values):
            raise BadFile(
                image.path,
                "does not hold probabilities that sum to 1 over the classes. Apply a softmax, or say that "
                "these are logits (--logits).",
            )
        return values / values.sum(axis=2, keepdims=True)

    def _as_floats(self, stored: NDArray[Any]) -> Matrix:
        values = np.array(stored, np.float32, order="C")
        return values / 255 if stored.dtype == np.uint8 and values.max() > 1 and not self._logits else values

    def _find_class_axis(self, file: str) -> int:
        array = _load(file)
        first, last = array.shape[0], array.shape[2]
        if not self._logits:
            fits = [_are_probabilities(np.moveaxis(self._as_floats(array), axis, 2)) for axis in (0, 2)]
            if fits[0] != fits[1]:
                return 0 if fits[0] else 2
        if first == last > 1 and self._logits:
            raise BadFile(file, f"has shape {array.shape}, so its class axis is unclear. Save probabilities.")
        return 0 if first <= last else 2

    def _open(self, file: str) -> NDArray[Any]:
        return np.moveaxis(_load(file), self._class_axis, 2)

    def _describe(self, file: Path, folder: Path) -> Image:
        height, width, classes = self._open(str(file)).shape
        if max(classes, 2) != self.classes:
            raise BadFile(
                file, f"has {classes} classes where the first map has {self.classes}. Save it alike."
            )
        return Image(file.relative_to(folder).with_suffix("").as_posix(), file.name, str(file), width, height)


def _load(file: str) -> NDArray[Any]:
    try:
        array = np.lib.format.open_memmap(file, "r")
    except (ValueError, EOFError) as error:
        raise BadFile(
            file, f"is not an array of numbers, or is cut short ({error}). Save it again."
        ) from error
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "fiub":
        raise BadFile(
            file, f"holds {array.dtype} of shape {array.shape}. Save (classes, height, width) floats."
        )
    return array[None] if array.ndim == 2 else array


def _are_probabilities(values: Matrix) -> bool:
    return bool(values.min() >= 0 and np.abs(values.sum(axis=2) - 1).max() <= SLACK)
