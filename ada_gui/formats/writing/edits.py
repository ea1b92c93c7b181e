"""How a dataset differs from the files that it was read from."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Vector
from ada_gui.core.dataset import Dataset
from ada_gui.formats.reading.assemble import Provenance
from ada_gui.formats.reading.draft import Entry
from ada_gui.formats.source_fields import unchanged

Item = TypeVar("Item")
Revise = Callable[[Item | None, int], Item]
"""Makes a row's or a class's item from the source's, which it leaves as it is, or from None."""


@dataclass
class Edits:
    dataset: Dataset
    source: Provenance | None
    """Set when the target is the format that was read, whose files are then revised rather than made anew."""
    extra: Mapping[str, Vector]

    @cached_property
    def source_images(self) -> Indices:
        """Each image's index in the source; -1 if it is not from there."""
        known = {image.id: index for index, image in enumerate(self.source.images)} if self.source else {}
        return np.array([known.get(image.id, -1) for image in self.dataset.images], np.intp)

    @cached_property
    def dropped_images(self) -> Indices:
        """The source's images that the dataset lacks."""
        return np.setdiff1d(np.arange(len(self.source.images) if self.source else 0), self.source_images)

    def entry(self, image: int) -> Entry | None:
        """How the source's labels describe an image, if they do."""
        index = self.source_images[image]
        entry = self.source.entries[index] if self.source and index >= 0 else None
        return entry if entry and entry.file else None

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

    def source_box(self, row: int) -> Boxes:
        assert self.source is not None
        return self.source.annotations.boxes[self.origins[row]]

    def class_name(self, row: int) -> str:
        return self.dataset.classes[self.dataset.annotations.label[row]]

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
        """The rows that have another class, or whose class has another name."""
        labels = self.dataset.annotations.label
        names = np.array(self.dataset.classes, object)[labels]
        renamed = self._differs(names, lambda read: np.array(read.classes, object)[read.annotations.label])
        return renamed | self._differs(labels, lambda read: self.class_map[read.annotations.label])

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
        if self.source and self.dataset.images[image].id in self.source.unfinished and not self.entry(image):
            # A picture that is found to be empty needs a label file to say so.
            return bool(self.dataset.unlabelled[image])
        return np.array_equal(np.sort(self.origins[rows]), self._source_rows.rows_of(index))

    def merge(
        self,
        items: Iterable[tuple[int, Item]],
        read: set[int],
        rows: Iterable[int],
        revise: Revise[Item],
        foreign: Iterable[int] = (),
        *,
        faulty: Collection[int] = (),
        groups: Iterable[Sequence[int]] = (),
    ) -> list[Item]:
        """A file's items, given with their places, after the edits; new rows and `foreign` ones come last.

        An item that was never read stays as it is. So does an unchanged row's, unless its place is `faulty`.
        Each of `groups` has the places of the items that were read as one row, at the first of them.
        """
        rows_at: dict[int, list[int]] = defaultdict(list)
        for row in rows:
            origin = self.origins[row]
            rows_at[int(self.source.places[origin]) if self.source and origin >= 0 else -1].append(row)
        merged, firsts = [], {place: places[0] for places in groups for place in places}
        for own_place, item in items:
            place = firsts.get(own_place, own_place)
            if place not in read:
                merged.append(item)
            for copy, row in enumerate(rows_at.get(place, ())):
                merged.append(revise(item, row) if copy or self.changed[row] or place in faulty else item)
        return merged + [revise(None, row) for row in (*rows_at[-1], *foreign)]

    def new_groups(self, image: int, stated: Mapping[int, str]) -> dict[int, int]:
        """A free group number for each row that a new class would otherwise make one object with another.

        `stated` has the group of each of the image's places that has one.
        """
        taken: set[tuple[str, str]] = set()
        regrouped: dict[int, int] = {}
        free = 1 + max((int(group) for group in stated.values() if group.isdecimal()), default=0)
        for row in sorted(self.dataset.rows_of(image).tolist(), key=lambda row: bool(self.relabelled[row])):
            if (
                self.source
                and self.origins[row] >= 0
                and (place := self.source.places[self.origins[row]]) in stated
            ):
                if (key := (self.class_name(row), stated[place])) in taken:
                    regrouped[row] = free + len(regrouped)
                taken.add(key)
        return regrouped

    def places_of(self, image: int) -> set[int]:
        """`places_read` for a file that holds one image."""
        return self.places_read([self.source_images[image]]) if self.entry(image) else set()

    def merge_image(
        self, image: int, items: Sequence[Item], revise: Revise[Item], **options: Any
    ) -> list[Item]:
        """`merge` for a file that holds one image."""
        rows = self.dataset.rows_of(image).tolist()
        return self.merge(enumerate(items), self.places_of(image), rows, revise, **options)

    @cached_property
    def class_map(self) -> Indices:
        """Each source class's label now; -1 if it is gone. A class keeps its id when renamed or moved."""
        now = {class_id: label for label, class_id in enumerate(self.dataset.class_ids)}
        return np.array([now.get(key, -1) for key in (self.source.class_ids if self.source else ())], np.intp)

    @cached_property
    def classes_changed(self) -> bool:
        now = self.dataset.classes, self.dataset.class_ids
        return self.source is None or now != (self.source.classes, self.source.class_ids)

    @cached_property
    def reordered(self) -> bool:
        return bool((np.diff(self.class_map[self.class_map >= 0]) < 0).any())

    def merge_classes(
        self, listed: Iterable[tuple[int | None, Item]], revise: Revise[Item], wanted: Iterable[int]
    ) -> list[Item]:
        """A file's list of classes after the edits, with the `wanted` labels added where it lacks them.

        Each item comes with its label in the source, or with None if it must stay, as a placeholder does.
        """
        entries = [(None if old is None else int(self.class_map[old]), item) for old, item in listed]
        items = {label: item for label, item in entries if label is not None and label >= 0}
        labels = list(dict.fromkeys([*items, *wanted]))
        in_order = self.reordered or list(items) == sorted(items)
        waiting = iter(sorted(labels) if in_order else labels)
        merged = []
        for label, item in entries:
            if label is None:
                merged.append(item)
            elif label >= 0 and (following := next(waiting, None)) is not None:
                merged.append(revise(items.get(following), following))
        return merged + [revise(items.get(label), label) for label in waiting]

    def source_label(self, name: str | None) -> int | None:
        return self._source_labels.get(name)

    @cached_property
    def _source_labels(self) -> dict[str | None, int]:
        return {name: label for label, name in enumerate(self.source.classes if self.source else ())}
