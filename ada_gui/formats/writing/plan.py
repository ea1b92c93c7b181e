"""What every writer works from: the dataset, how it differs from its source, and where files go."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, track
from ada_gui.formats.reading.assemble import Provenance
from ada_gui.formats.reading.draft import Entry
from ada_gui.formats.reading.numbering import alphabetical
from ada_gui.formats.source_fields import unchanged
from ada_gui.formats.writing.names import UniqueNames, safe_name

Item = TypeVar("Item")


@dataclass
class Export:
    dataset: Dataset
    source: Provenance | None
    """Set when the target is the format that was read, whose files are then revised rather than made anew."""
    folder: Path | None
    """None when the labels go into one file, which the writer leaves in `single_file`."""
    copy_images: bool
    extra: Mapping[str, Vector]
    progress: Progress
    single_file: bytes = b""
    counts: Counter[str] = field(default_factory=Counter)
    """Notes for the user, each a template for how often it applies."""

    def note(self, template: str, count: int = 1) -> None:
        if count:
            self.counts[template] += int(count)

    def write(self, name: str, data: bytes) -> None:
        if self.folder is None:
            self.single_file = data
        else:
            self._place(name).write_bytes(data)

    def copy(self, file: str, name: str) -> None:
        shutil.copyfile(file, self._place(name))

    def _place(self, name: str) -> Path:
        assert self.folder is not None
        path = Path(os.path.normpath(self.folder / name))
        if self.folder not in path.parents or path.exists():
            raise AdaError(f"{name}: cannot be written, as that name is taken or lies outside the export.")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def copy_picture(self, image: int, name: str) -> None:
        if self.copy_images:
            if os.path.isfile(path := self.dataset.images[image].path):
                self.copy(path, name)
            else:
                self.note("Pictures not found, whose labels alone are written: {:,}.")

    def each_image(self, stage: str = "Writing labels") -> Iterator[int]:
        return track(range(len(self.dataset.images)), stage, self.progress)

    @cached_property
    def source_images(self) -> Indices:
        """Each image's index in the source; -1 if it is not from there."""
        known = {image.id: index for index, image in enumerate(self.source.images)} if self.source else {}
        return np.array([known.get(image.id, -1) for image in self.dataset.images], np.intp)

    def entry(self, image: int) -> Entry | None:
        """How the source's labels describe an image, if they do."""
        index = self.source_images[image]
        return (
            self.source.entries[index]
            if self.source and index >= 0 and self.source.entries[index].file
            else None
        )

    def source_file(self, file: str) -> str:
        assert self.source is not None
        return unchanged(self.source, file)

    @cached_property
    def origins(self) -> Indices:
        """Each row's origin; -1 if it is new, or is now on another image."""
        rows = self.dataset.annotations
        origins = rows.origin.copy() if self.source else np.full(len(rows), -1)
        if self.source:
            read = np.flatnonzero(origins >= 0)
            same = self.source.annotations.image[origins[read]] == self.source_images[rows.image[read]]
            origins[read[~same]] = -1
        return origins

    def _differs(self, now: np.ndarray, before: Callable[[Provenance], np.ndarray]) -> Mask:
        differs = np.ones(len(now), bool)
        if self.source and (read := self.origins >= 0).any():
            unequal = now[read] != before(self.source)[self.origins[read]]
            differs[read] = unequal.reshape(len(unequal), -1).any(axis=1)
        return differs

    @cached_property
    def moved(self) -> Mask:
        return self._differs(self.dataset.annotations.boxes, lambda source: source.annotations.boxes)

    @cached_property
    def relabelled(self) -> Mask:
        names = np.array(self.dataset.classes, object)[self.dataset.annotations.label]
        return self._differs(names, lambda source: np.array(source.classes, object)[source.annotations.label])

    @cached_property
    def reflagged(self) -> Mask:
        rows = self.dataset.annotations
        difficult = self._differs(rows.difficult, lambda source: source.annotations.difficult)
        return difficult | self._differs(rows.crowd, lambda source: source.annotations.crowd)

    @cached_property
    def changed(self) -> Mask:
        return self.moved | self.relabelled | self.reflagged | bool(self.extra)

    @cached_property
    def _source_rows(self) -> Dataset:
        assert self.source is not None
        return Dataset(self.dataset.source, "", self.source.images, (), (), self.source.annotations)

    def places_read(self, source_images: Iterable[int]) -> set[int]:
        """Where in their file the annotations of these source images were."""
        assert self.source is not None
        places = self.source.places
        return {
            place for index in source_images for place in places[self._source_rows.rows_of(index)].tolist()
        }

    def untouched(self, image: int) -> bool:
        """Whether an image has just the annotations that it was read with."""
        rows, index = self.dataset.rows_of(image), self.source_images[image]
        if index < 0 or self.changed[rows].any():
            return False
        return np.array_equal(np.sort(self.origins[rows]), self._source_rows.rows_of(index))

    def merge(
        self,
        items: Iterable[tuple[int, Item]],
        read: set[int],
        rows: Iterable[int],
        revise: Callable[[Item | None, int], Item],
        foreign: Iterable[int] = (),
    ) -> list[Item]:
        """A file's items, given with their places, after the edits; new rows and `foreign` ones come last.

        An item that was never read, or whose row is unchanged, stays as it is. `revise` makes a row's item
        from a copy of the source's, or from None.
        """
        rows_at: dict[int, list[int]] = defaultdict(list)
        for row in rows:
            origin = self.origins[row]
            rows_at[int(self.source.places[origin]) if self.source and origin >= 0 else -1].append(row)
        merged = []
        for place, item in items:
            if place not in read:
                merged.append(item)
            for copy, row in enumerate(rows_at.get(place, ())):
                merged.append(revise(item, row) if copy or self.changed[row] else item)
        return merged + [revise(None, row) for row in (*rows_at[-1], *foreign)]

    def merge_image(
        self, image: int, items: Sequence[Item], revise: Callable[[Item | None, int], Item]
    ) -> list[Item]:
        """`merge` for a file that holds one image."""
        read = self.places_read([self.source_images[image]]) if self.entry(image) else set()
        return self.merge(enumerate(items), read, self.dataset.rows_of(image).tolist(), revise)

    @property
    def needs_class_list(self) -> bool:
        """Whether the boxes alone would not give back the classes, in their order."""
        classes = list(self.dataset.classes)
        return classes != sorted(classes, key=alphabetical) or not all(self.dataset.class_counts().values())

    def class_name(self, row: int) -> str:
        return self.dataset.classes[self.dataset.annotations.label[row]]

    def stretch(
        self, points: Sequence[Sequence[float]], row: int, scale: Sequence[int] = (1, 1)
    ) -> list[list[float]]:
        """An outline of the row's source box, stretched to its present box. Both are divided by `scale`."""
        assert self.source is not None
        old = self.source.annotations.boxes[self.origins[row]].reshape(2, 2) / scale
        new = self.dataset.annotations.boxes[row].reshape(2, 2) / scale
        self.note("Outlines stretched to fit their moved boxes: {:,}.")
        return ((np.array(points) - old[0]) / (old[1] - old[0]) * (new[1] - new[0]) + new[0]).tolist()

    def can_stretch(self, row: int) -> bool:
        assert self.source is not None
        x1, y1, x2, y2 = self.source.annotations.boxes[self.origins[row]]
        return bool(x2 > x1 and y2 > y1)

    @cached_property
    def split_names(self) -> dict[str, str]:
        """Each split's name as a file may bear it."""
        names = UniqueNames()
        return {split: names.take(safe_name(split)) for split in self.dataset.splits}

    @cached_property
    def homes(self) -> list[str]:
        """One split for each image, the smallest that has it, or none."""
        splits = self.dataset.splits
        homes = np.full(len(self.dataset.images), "", object)
        for split in sorted(splits, key=lambda split: -len(splits[split])):
            homes[splits[split]] = split
        return list(homes)

    def note_overlaps(self) -> None:
        shared = sum(map(len, self.dataset.splits.values())) - sum(map(bool, self.homes))
        self.note("Places in a second split given up, as an image goes to its smallest only: {:,}.", shared)

    def file_names(self, scopes: Sequence[str] | None = None) -> list[str]:
        """A safe file name for each picture. Stems differ within each scope, as label files share them."""
        taken: dict[str, UniqueNames] = defaultdict(UniqueNames)
        names = []
        for index, image in enumerate(self.dataset.images):
            own = os.path.basename(image.path)
            names.append(taken[scopes[index] if scopes else ""].take(safe_name(own)))
            self.note("Pictures renamed, as their names clash or cannot be a file's: {:,}.", names[-1] != own)
        return names

    def carry_left_out(self, name_of: Callable[[str, str], str]) -> None:
        """Copy the label files that were skipped on reading, to `name_of(split, file name)`."""
        for entry in self.source.left_out if self.source and self.folder else ():
            name = name_of(
                self.split_names.get(entry.split, entry.split), safe_name(os.path.basename(entry.file))
            )
            if os.path.isfile(entry.file) and self.folder and not (self.folder / name).exists():
                self.copy(entry.file, name)
                self.note("Unused label files, copied as they are: {:,}.")


def tidy(value: float, digits: int = 6) -> int | float:
    """A coordinate without the dust of binary fractions: 38.99, not 38.99000000000001."""
    rounded = round(float(value), digits)
    return int(rounded) if rounded.is_integer() else rounded
