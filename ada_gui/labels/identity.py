"""Knowing a picture and a box again after their files were edited.

Most formats have no annotation ids, and ids made from positions shift when a line is added. So whatever we
store points at a box by what it says: its picture, class and corners, and which copy it is if there are
several.
"""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask
from ada_gui.core.dataset import Dataset, Id, Image
from ada_gui.core.pairs import Grouped, coinciding_pairs, overlapping_pairs
from ada_gui.core.splits import split_roles

SAME_BOX_PIXELS = 0.51
"""Saving labels again, or in another format, may round them."""
SAME_OBJECT_IOU = 0.7
_FINGERPRINT_BYTES = 1 << 15


def fingerprint(path: str) -> str:
    """Tells pictures apart by their length and their middle, which is cheap. Empty if there is no file."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(max(size - _FINGERPRINT_BYTES, 0) // 2)
            return f"{size:x}-{zlib.crc32(file.read(_FINGERPRINT_BYTES)):08x}" if size else ""
    except (OSError, ValueError):
        return ""


class ImageAnchor(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    id: Id
    name: str
    width: int
    height: int
    fingerprint: str = ""

    @classmethod
    def of(cls, image: Image) -> "ImageAnchor":
        return cls(image.id, image.name, image.width, image.height, fingerprint(image.path))

    def differs_from(self, image: Image) -> str:
        """Why this is no longer the picture that the anchor was made for; empty if it may be."""
        if (image.width, image.height) != (self.width, self.height):
            return f"the image is now {image.width} × {image.height} pixels"
        if self.fingerprint and fingerprint(image.path) not in ("", self.fingerprint):
            return "another picture now has its name"
        return ""


class LabelledBoxes(NamedTuple):
    """Boxes with a class, in a dataset's indices. An image or class of -1 matches nothing."""

    image: Indices
    label: Indices
    boxes: Boxes

    @classmethod
    def of(cls, dataset: Dataset, rows: Indices | slice = slice(None)) -> "LabelledBoxes":
        annotations = dataset.annotations
        return cls(annotations.image, annotations.label, annotations.boxes).take(rows)

    def take(self, rows: Indices | Mask | slice) -> "LabelledBoxes":
        return LabelledBoxes(self.image[rows], self.label[rows], self.boxes[rows])

    def grouped(self, dataset: Dataset) -> Grouped:
        known = (self.image >= 0) & (self.label >= 0) & (self.label < len(dataset.classes))
        group = self.image.astype(np.int64) * len(dataset.classes) + self.label
        return Grouped(np.where(known, group, -1), self.boxes)


def _file_name(image: Image | ImageAnchor) -> str:
    return image.name.replace("\\", "/").rpartition("/")[2]


def stem_of(image: Image | ImageAnchor) -> str:
    """The part of a picture's name that every format, and every way of opening it, agrees on."""
    return _file_name(image).rsplit(".", 1)[0]


def find_images(images: Sequence[Image], anchors: Sequence[Image | ImageAnchor]) -> Indices:
    """For each anchor, the index of the image with its name; -1 if there is none, or no telling which."""
    spellings: list[Callable[[Image | ImageAnchor], Hashable]] = [
        lambda image: (image.id, image.name),
        lambda image: image.name,
        _file_name,
        stem_of,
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


def find_anchors(images: Sequence[Image], anchors: Iterable[ImageAnchor]) -> dict[ImageAnchor, int]:
    """Like `find_images`, for anchors made at several times. Their fingerprints tell namesakes apart."""
    wanted = list(dict.fromkeys(anchors))
    namesakes: dict[str, list[int]] = {stem_of(anchor): [] for anchor in wanted}
    for index, image in enumerate(images if wanted else ()):
        namesakes.get(stem_of(image), []).append(index)
    found: dict[ImageAnchor, int] = {}
    by_name = defaultdict(list)
    for anchor in wanted:
        near = [index for index in namesakes[stem_of(anchor)] if _same_folder(anchor, images[index])]
        if anchor.fingerprint and len(near) > 1:
            near = [index for index in near if fingerprint(images[index].path) == anchor.fingerprint]
        if anchor.fingerprint and len(near) == 1:
            found[anchor] = near[0]
        else:
            by_name[anchor.name].append(anchor)
    # One image has several anchors if it was decided on before and after its id changed.
    for turn in range(max(map(len, by_name.values()), default=0)):
        batch = [alike[turn] for alike in by_name.values() if turn < len(alike)]
        found.update(zip(batch, find_images(images, batch).tolist(), strict=True))
    return found


def _unique(keyed: Iterable[tuple[Hashable, int]]) -> dict[Hashable, int]:
    """The keys that occur once."""
    indices: dict[Hashable, int] = {}
    for key, index in keyed:
        indices[key] = -1 if key in indices else index
    return {key: index for key, index in indices.items() if index >= 0}


def _same_folder(one: Image | ImageAnchor, other: Image | ImageAnchor) -> bool:
    """False where both names give a folder and the two disagree about a split."""
    if one.name == other.name:
        return True
    roles = [split_roles(image.name.replace("\\", "/").rpartition("/")[0]) for image in (one, other)]
    return not all(roles) or bool(roles[0] & roles[1])


def labels_digest(dataset: Dataset, image: int) -> int:
    """A number, never zero, that changes with any box of a picture, or for -1 of the whole dataset."""
    annotations = dataset.annotations
    if image < 0:
        parts = [repr(dataset.classes).encode(), annotations.label.tobytes(), annotations.boxes.tobytes()]
    else:
        rows = dataset.rows_of(image)
        names = [dataset.classes[label] for label in annotations.label[rows]]
        parts = [repr(sorted(zip(names, annotations.boxes[rows].tolist(), strict=True))).encode()]
    return 1 + zlib.crc32(b"".join(parts))


def _near(dataset: Dataset, boxes: LabelledBoxes) -> tuple[Indices, Grouped]:
    """The annotations on these boxes' images: one key press must not sort the whole dataset."""
    images = np.unique(boxes.image[boxes.image >= 0])
    if len(images) < 100:
        rows = np.concatenate([images[:0], *(dataset.rows_of(image) for image in images)])
    else:
        rows = np.flatnonzero(np.isin(dataset.annotations.image, images))
    return rows, LabelledBoxes.of(dataset, rows).grouped(dataset)


def _copies(dataset: Dataset, boxes: LabelledBoxes) -> tuple[Indices, Indices, Indices]:
    """For each annotation that equals one of the boxes: that box, the row, and which copy it is."""
    rows, near = _near(dataset, boxes)
    box, match = coinciding_pairs(boxes.grouped(dataset), near, SAME_BOX_PIXELS)
    return box, rows[match], np.arange(len(box)) - np.searchsorted(box, box)


def copy_numbers(dataset: Dataset, rows: Indices) -> Indices:
    """For each of these annotations, how many equal ones come before it."""
    box, row, copy = _copies(dataset, LabelledBoxes.of(dataset, rows))
    return copy[row == rows[box]]


def find_rows(dataset: Dataset, boxes: LabelledBoxes, copies: Indices | int = 0) -> Indices:
    """For each box, the row of that copy of it in the dataset, or -1."""
    box, row, copy = _copies(dataset, boxes)
    wanted = copy == np.broadcast_to(copies, len(boxes.image))[box]
    found = np.full(len(boxes.image), -1)
    found[box[wanted]] = row[wanted]
    return found


def count_equal(dataset: Dataset, boxes: LabelledBoxes) -> Indices:
    """For each box, how many annotations are copies of it."""
    return np.bincount(_copies(dataset, boxes)[0], minlength=len(boxes.image))


def count_overlapping(dataset: Dataset, boxes: LabelledBoxes, but: Indices | Sequence[int] = ()) -> Indices:
    """For each box, how many annotations of its class cover the same object, not counting the rows `but`."""
    rows, near = _near(dataset, boxes)
    box, match = overlapping_pairs(boxes.grouped(dataset), near, SAME_OBJECT_IOU)
    return np.bincount(box[~np.isin(rows[match], but)], minlength=len(boxes.image))
