"""Finding images and annotations again after their files were edited.

Most formats have no annotation ids, and ids made from positions shift when a line is added. So whatever we
store points at an annotation by what it says: its image, class and box, and which copy it is if there are
several.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask
from ada_gui.core.dataset import Dataset, Id, Image
from ada_gui.core.pairs import Grouped, coinciding_pairs, overlapping_pairs

SAME_BOX_PIXELS = 0.51
"""Saving labels again, or in another format, may round them."""
SAME_OBJECT_IOU = 0.7
_ROLE = re.compile(r"train|(?:(?<=train)|(?<=mini)|(?<![a-z]))val|(?<![a-z])test")


class ImageAnchor(msgspec.Struct, frozen=True, gc=False):
    id: Id
    name: str
    width: int
    height: int

    @classmethod
    def of(cls, image: Image) -> "ImageAnchor":
        return cls(image.id, image.name, image.width, image.height)


class Marks(NamedTuple):
    """Boxes with a class, in a dataset's indices. An image or class of -1 matches nothing."""

    image: Indices
    label: Indices
    boxes: Boxes

    @classmethod
    def of(cls, dataset: Dataset, rows: Indices | slice = slice(None)) -> "Marks":
        annotations = dataset.annotations
        return cls(annotations.image, annotations.label, annotations.boxes).take(rows)

    def take(self, rows: Indices | Mask | slice) -> "Marks":
        return Marks(self.image[rows], self.label[rows], self.boxes[rows])

    def grouped(self, dataset: Dataset) -> Grouped:
        known = (self.image >= 0) & (self.label >= 0) & (self.label < len(dataset.classes))
        group = self.image.astype(np.int64) * len(dataset.classes) + self.label
        return Grouped(np.where(known, group, -1), self.boxes)


def _file_name(image: Image | ImageAnchor) -> str:
    return image.name.replace("\\", "/").rpartition("/")[2]


def find_images(images: Sequence[Image], anchors: Sequence[Image | ImageAnchor]) -> Indices:
    """For each anchor, the index of its image; -1 if there is none, or no telling which."""
    spellings: list[Callable[[Image | ImageAnchor], Hashable]] = [
        lambda image: (image.id, image.name),
        lambda image: image.name,
        _file_name,
        lambda image: _file_name(image).rsplit(".", 1)[0],
    ]
    found = np.full(len(anchors), -1)
    for spelling in spellings:
        lost = np.flatnonzero(found < 0).tolist()
        if not lost:
            break
        # A looser spelling must not hand train/1.jpg, which is gone, the labels of val/1.jpg.
        free = np.setdiff1d(np.arange(len(images)), found).tolist()
        candidates = _unique((spelling(images[index]), index) for index in free)
        claims = _unique((spelling(anchors[index]), index) for index in lost)
        for key, index in claims.items():
            if key in candidates and _same_folder(anchors[index], images[candidates[key]]):
                found[index] = candidates[key]
    return found


def _unique(keyed: Iterable[tuple[Hashable, int]]) -> dict[Hashable, int]:
    """The keys that occur once."""
    indices: dict[Hashable, int] = {}
    for key, index in keyed:
        indices[key] = -1 if key in indices else index
    return {key: index for key, index in indices.items() if index >= 0}


def _same_folder(one: Image | ImageAnchor, other: Image | ImageAnchor) -> bool:
    """False where both names give a folder and the two disagree about a split."""
    roles = [split_roles(image.name.replace("\\", "/").rpartition("/")[0]) for image in (one, other)]
    return not all(roles) or bool(roles[0] & roles[1])


def split_roles(name: str) -> frozenset[str]:
    """Which of train, val and test a split's or folder's name claims to be; `trainval` is two."""
    return frozenset(_ROLE.findall(name.lower()))


def _near(dataset: Dataset, marks: Marks) -> tuple[Indices, Grouped]:
    """The annotations on the marks' images: one key press must not sort the whole dataset."""
    images = np.unique(marks.image[marks.image >= 0])
    if len(images) < 100:
        rows = np.concatenate([images[:0], *(dataset.rows_of(image) for image in images)])
    else:
        rows = np.flatnonzero(np.isin(dataset.annotations.image, images))
    return rows, Marks.of(dataset, rows).grouped(dataset)


def _copies(dataset: Dataset, marks: Marks) -> tuple[Indices, Indices, Indices]:
    """For each annotation that equals a mark: the mark, the annotation's row, and which copy it is."""
    rows, near = _near(dataset, marks)
    mark, match = coinciding_pairs(marks.grouped(dataset), near, SAME_BOX_PIXELS)
    return mark, rows[match], np.arange(len(mark)) - np.searchsorted(mark, mark)


def copy_numbers(dataset: Dataset, rows: Indices) -> Indices:
    """For each of these annotations, how many equal ones come before it."""
    mark, row, copy = _copies(dataset, Marks.of(dataset, rows))
    return copy[row == rows[mark]]


def find_rows(dataset: Dataset, marks: Marks, copies: Indices) -> Indices:
    """For each mark, the row of that copy of it in the dataset, or -1."""
    mark, row, copy = _copies(dataset, marks)
    wanted = copy == copies[mark]
    found = np.full(len(copies), -1)
    found[mark[wanted]] = row[wanted]
    return found


def count_rivals(dataset: Dataset, marks: Marks) -> Indices:
    """For each mark, how many annotations of its class cover the same object."""
    mark, _ = overlapping_pairs(marks.grouped(dataset), _near(dataset, marks)[1], SAME_OBJECT_IOU)
    return np.bincount(mark, minlength=len(marks.image))


def find_labels(classes: Sequence[str], names: Iterable[str]) -> Indices:
    """For each name, the index of the first class that has it, or -1."""
    labels = {name: label for label, name in reversed(list(enumerate(classes)))}
    return np.array([labels.get(name, -1) for name in names], np.intp)
