"""Class masks in memory, and what their numbers and colours stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Matrix
from ada_gui.core.dataset import Image, Problem
from ada_gui.core.errors import AdaError

Labels = NDArray[np.uint8]
"""(height, width) indices into a legend's classes, or `VOID`."""
VOID = 255
"""The label of a pixel that is neither learned from nor scored. It leaves room for 255 classes."""

_COLOURS = (
    *(0x77AADD, 0xEE8866, 0xEEDD88, 0x332288, 0xFFAABB, 0x117733, 0xAA4499, 0xAAAA00),
    *(0x44BB99, 0x882255, 0xCC3311, 0xCC6677, 0xBBCC33, 0xDDDDDD),
)


@dataclass(frozen=True)
class Legend:
    """The classes of a set of masks."""

    names: tuple[str, ...]
    values: tuple[int, ...]
    """Each class's number in an index mask."""
    colours: tuple[int, ...]
    """As 0xRRGGBB."""
    void: tuple[int, ...] = ()
    """The numbers, or with `by_colour` the colours, that mean no label."""
    by_colour: bool = False

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def numbered(cls, count: int) -> "Legend":
        values = tuple(range(count))
        return cls(tuple(map(numbered_name, values)), values, tuple(map(plain_colour, values)), (VOID,))

    def rgb(self) -> NDArray[np.uint8]:
        """(classes, 3)."""
        return (np.array(self.colours)[:, None] >> np.array([16, 8, 0])).astype(np.uint8)


def numbered_name(value: int) -> str:
    return f"class {value}"


def plain_colour(value: int) -> int:
    """For a class without one: Paul Tol's colours, which suit the colour-blind, and then VOC's."""
    return _COLOURS[value] if value < len(_COLOURS) else voc_colour(value)


def voc_colour(value: int) -> int:
    """PASCAL VOC's palette, which deals the number's bits out to red, green and blue, highest first."""
    return sum((value >> bit & 1) << (23 - 8 * (bit % 3) - bit // 3) for bit in range(16))


@dataclass(frozen=True, eq=False)
class MaskSet:
    """Pictures, some or all with a mask file. An image's id is the name of its mask, without the suffix."""

    source: Path
    images: Sequence[Image]
    masks: Sequence[str | None]
    splits: Mapping[str, Sequence[int]] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()

    def __len__(self) -> int:
        return len(self.images)

    def subset(self, indices: Sequence[int]) -> "MaskSet":
        images, masks = [self.images[i] for i in indices], [self.masks[i] for i in indices]
        return replace(self, images=images, masks=masks, splits={})

    def split(self, name: str) -> "MaskSet":
        if name not in self.splits:
            remedy = f"Its splits are: {', '.join(self.splits)}" if self.splits else "It has no splits"
            raise AdaError(f"{self.source}: no split is called {name!r}. {remedy}.")
        return self.subset(self.splits[name])

    def labelled(self) -> "MaskSet":
        """The pictures that have a mask, of which there must be some."""
        if not any(self.masks):
            raise AdaError(f"{self.source}: no picture has a mask. Put a PNG of the same name in masks/.")
        return self.subset([index for index, mask in enumerate(self.masks) if mask])


def resize_nearest(array: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """A map of labels or ids at this (width, height)."""
    if array.shape[1::-1] == size:
        return array
    down, across = (
        ((np.arange(wanted) + 0.5) * (given / wanted)).astype(np.intp)
        for given, wanted in zip(array.shape[:2], size[::-1], strict=True)
    )
    return array[down][:, across]


def true_areas(ids: NDArray[Any], labels: Labels, count: int, classes: int) -> Matrix:
    """(count, classes): how many pixels of each superpixel truly have each class."""
    pairs = ids.astype(np.intp) * (classes + 1) + np.minimum(labels, classes)
    return np.bincount(pairs.ravel(), minlength=count * (classes + 1)).reshape(count, -1)[:, :-1] * 1.0
