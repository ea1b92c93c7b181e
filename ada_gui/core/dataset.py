"""A dataset in memory: images as records, annotations as columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ada_gui.core.arrays import Boxes, Indices, Mask, freeze_arrays, group_rows
from ada_gui.core.boxes import as_boxes, sizes
from ada_gui.core.errors import AdaError
from ada_gui.core.words import count, listed

Id = int | str


class Image(msgspec.Struct, frozen=True, gc=False):
    """One picture. A struct rather than a dataclass, because a dataset can hold a million of them."""

    id: Id
    name: str
    """As the labels spell it."""
    path: str
    """Where the picture is, or where it was expected if it is absent."""
    width: int
    height: int

    @property
    def short_name(self) -> str:
        """Labels often hold whole paths on someone's machine, of which only the end tells pictures apart."""
        path = PureWindowsPath(self.name)
        return path.name if path.root else self.name


@dataclass(frozen=True)
class Problem:
    """Something that was skipped or repaired while reading."""

    file: str
    message: str


@dataclass(frozen=True, eq=False)
class Annotations:
    """People's boxes, one row each."""

    ids: NDArray[Any]
    """Integers, or objects where the source has string ids."""
    image: Indices
    """Index into `Dataset.images`."""
    label: Indices
    """Index into `Dataset.classes`."""
    boxes: Boxes
    difficult: Mask
    crowd: Mask
    origin: Indices
    """The row in the dataset as it was read, by which an export finds what else it said; -1 if new."""
    keys: Indices = field(default_factory=lambda: np.arange(0))
    """Ascending numbers that stay with their boxes through edits and into subsets. The rows, unless given."""

    def __post_init__(self) -> None:
        if len(self.keys) != len(self.image) or (self.keys[1:] <= self.keys[:-1]).any():
            object.__setattr__(self, "keys", np.arange(len(self.image)))
        freeze_arrays(self)

    def __len__(self) -> int:
        return len(self.image)

    @classmethod
    def of(cls, image: ArrayLike, label: ArrayLike, boxes: ArrayLike) -> "Annotations":
        """New, unflagged annotations, numbered from 1."""
        rows = as_boxes(boxes)
        count = len(rows)
        unset = np.zeros(count, bool)
        images, labels = np.asarray(image, np.intp), np.asarray(label, np.intp)
        return cls(np.arange(1, count + 1), images, labels, rows, unset, unset, np.full(count, -1))

    def row_of(self, key: int) -> int | None:
        row = int(np.searchsorted(self.keys, key))
        return row if row < len(self) and self.keys[row] == key else None

    def take(self, rows: Indices | Mask) -> "Annotations":
        return Annotations(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Images, their annotations and how they are split. Derive others with `subset`, `split` or `replace`."""

    source: Path
    """The folder or annotation file that was opened."""
    format: str
    images: Sequence[Image]
    classes: tuple[str, ...]
    class_ids: tuple[Id, ...]
    annotations: Annotations
    splits: Mapping[str, Indices] = field(default_factory=dict)
    """Indices into `images`. Splits may overlap, as `train` and `trainval` do."""
    problems: tuple[Problem, ...] = ()
    provenance: Any = None
    """What the reader kept so that its format's writer can lose nothing. Only `formats` looks inside."""
    unfinished: frozenset[Id] = frozenset()
    """The ids of the images that nobody has vouched for: they may show objects that have no box."""
    unsought: Mapping[str, frozenset[Id]] = field(default_factory=dict)
    """By name, classes that came later, each with the ids of the images not yet looked through for it."""

    def __repr__(self) -> str:
        images, boxes = count(len(self.images), "image"), count(len(self.annotations), "box")
        return f"<Dataset {self.source}: {images}, {boxes} of {listed(self.classes) or 'no class'}>"

    @cached_property
    def _rows_by_image(self) -> tuple[Indices, Indices]:
        return group_rows(self.annotations.image, len(self.images))

    def rows_of(self, image: int) -> Indices:
        """The annotation rows of one image, in the source's order."""
        order, starts = self._rows_by_image
        return order[starts[image] : starts[image + 1]]

    @cached_property
    def image_sizes(self) -> Indices:
        """(images, 2) widths and heights."""
        return np.array([(image.width, image.height) for image in self.images], np.intp).reshape(-1, 2)

    @cached_property
    def framed_boxes(self) -> Boxes:
        """The annotations' boxes, cut to their images."""
        return self.annotations.boxes.clip(0, np.tile(self.image_sizes[self.annotations.image], 2))

    @cached_property
    def targets(self) -> Mask:
        """Which annotations can be learned from: not difficult, not a crowd, not empty inside the frame."""
        flagged = self.annotations.difficult | self.annotations.crowd
        return ~flagged & (sizes(self.framed_boxes) > 0).all(axis=1)

    def _among(self, ids: frozenset[Id]) -> Mask:
        if not ids:
            return np.zeros(len(self.images), bool)
        return np.fromiter((image.id in ids for image in self.images), bool, len(self.images))

    @cached_property
    def done(self) -> Mask:
        """Which images have a box on every object, the `unsought` classes aside. They may be empty."""
        return ~self._among(self.unfinished)

    @cached_property
    def complete(self) -> Mask:
        """Which images are done for every class."""
        return self.done & ~self._among(frozenset().union(*self.unsought.values()))

    @cached_property
    def unlabelled(self) -> Mask:
        """Which images are not done, and have no box either."""
        return ~self.done & (np.bincount(self.annotations.image, minlength=len(self.images)) == 0)

    def unchecked(self, image: int) -> Mask:
        """The classes that may be in an image with no box, so that it is no background for them."""
        if not self.done[image] or not self.unsought:
            return np.full(len(self.classes), not self.done[image])
        return np.array([self.images[image].id in self.unsought.get(name, ()) for name in self.classes], bool)

    def class_counts(self) -> dict[str, int]:
        counts = np.bincount(self.annotations.label, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    def find_image(self, name: str) -> int:
        """The index of the image with this name, file name, stem or id."""
        for spelling in (
            lambda image: image.name,
            lambda image: Path(image.path).name,
            lambda image: Path(image.path).stem,
            lambda image: str(image.id),
        ):
            matches = [index for index, image in enumerate(self.images) if spelling(image) == name]
            if len(matches) == 1:
                return matches[0]
            if matches:
                example = self.images[matches[0]].name
                raise AdaError(
                    f"{self.source}: {len(matches)} images are called {name!r}, such as {example}."
                )
        raise AdaError(f"{self.source}: no image is called {name!r}. Give its file name, stem or id.")

    def labels_of(self, names: Iterable[str]) -> Indices:
        """The indices of these classes."""
        wanted = list(names)
        if unknown := [name for name in wanted if name not in self.classes]:
            known = listed(self.classes, 30) or "none"
            raise AdaError(f"{self.source}: no class is called {unknown[0]!r}. Its classes are: {known}.")
        return np.array([self.classes.index(name) for name in wanted], np.intp)

    def subset(self, images: ArrayLike) -> "Dataset":
        """These distinct images, in this order, with their annotations. Classes and ids stay as they are."""
        kept = np.asarray(images, np.intp)
        position = np.full(len(self.images), -1)
        position[kept] = np.arange(len(kept))
        annotations = self.annotations.take(position[self.annotations.image] >= 0)
        moved = {name: position[members] for name, members in self.splits.items()}
        return replace(
            self,
            images=[self.images[index] for index in kept],
            annotations=replace(annotations, image=position[annotations.image]),
            splits={name: members[members >= 0] for name, members in moved.items() if (members >= 0).any()},
        )

    def split(self, name: str) -> "Dataset":
        """The images of one split, which is then the only split."""
        if name not in self.splits:
            remedy = f"Its splits are: {', '.join(self.splits)}" if self.splits else "It has no splits"
            raise AdaError(f"{self.source}: no split is called {name!r}. {remedy}.")
        part = self.subset(self.splits[name])
        return replace(part, splits={name: np.arange(len(part.images))})
