"""A source's targets: a key for each box that it has or might get, and the subject that each is stored as."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ada_gui.core.boxes import Box, as_box
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.labels.decisions import Target
from ada_gui.labels.identity import ImageAnchor, copy_numbers
from ada_gui.labels.journal import Subject


class NewBox(NamedTuple):
    """A box that the source lacks, as it was first drawn or offered."""

    image: int
    label: str
    box: Box
    copy: int = 0


class Targets:
    """Shared by a review and its snapshots, so that a key means the same in all of them."""

    def __init__(self, source: Dataset, first_new_key: int) -> None:
        self._source, self.first_new_key = source, first_new_key
        self.new_boxes: dict[int, NewBox] = {}
        self._keys: dict[NewBox, int] = {}
        self._counter = itertools.count(first_new_key)

    def row(self, key: int) -> int | None:
        """In the source; None for a new box."""
        if key >= self.first_new_key:
            return None
        annotations = self._source.annotations
        row = key if len(annotations) == self.first_new_key else annotations.row_of(key)
        if row is None:
            raise AdaError(f"{self._source.source}: has no box with the key {key}.")
        return row

    def key_for(self, new: NewBox) -> int:
        """The same offer always gets the same key."""
        if new not in self._keys:
            self.new_boxes[self._keys.setdefault(new, next(self._counter))] = new
        return self._keys[new]

    def unused_key(self, new: NewBox, stored: Collection[Subject]) -> int:
        """A key for another box, even if one was first drawn in the very same place."""
        copies = (new._replace(copy=number) for number in itertools.count())
        return self.key_for(
            next(n for n in copies if n not in self._keys and self._addition(n) not in stored)
        )

    def image_of(self, target: Target) -> int:
        """-1 for classes."""
        if target.type != "box":
            return target.at if target.type in ("image", "state", "split") else -1
        row = self.row(target.at)
        return self.new_boxes[target.at].image if row is None else int(self._source.annotations.image[row])

    def subjects(self, targets: Collection[Target]) -> list[Subject]:
        source, annotations = self._source, self._source.annotations
        rows = {t: row for t in targets if t.type == "box" and (row := self.row(t.at)) is not None}
        copies = dict(
            zip(rows, copy_numbers(source, np.array([*rows.values()], np.intp)).tolist(), strict=True)
        )
        images = set(map(self.image_of, targets)) - {-1}
        anchors = {image: ImageAnchor.of(source.images[image]) for image in images}

        def subject(target: Target) -> Subject:
            anchor = anchors.get(self.image_of(target))
            if (row := rows.get(target)) is not None:
                name, box = source.classes[annotations.label[row]], as_box(annotations.boxes[row])
                return Subject("annotation", anchor, name, box, copies[target])
            if target.type == "box":
                return self._addition(self.new_boxes[target.at], anchor)
            assert target.type != "pattern"
            return Subject(target.type, anchor, source.classes[target.at] if target.type == "class" else "")

        return list(map(subject, targets))

    def target(self, subject: Subject, at: int) -> Target:
        """`at` is where the subject was found, as in its `Fate`."""
        if subject.type == "annotation":
            return Target("box", int(self._source.annotations.keys[at]))
        if subject.type == "addition":
            assert subject.box is not None
            return Target("box", self.key_for(NewBox(at, subject.label, subject.box, subject.copy)))
        return Target(subject.type, at)

    def _addition(self, new: NewBox, anchor: ImageAnchor | None = None) -> Subject:
        anchor = anchor or ImageAnchor.of(self._source.images[new.image])
        return Subject("addition", anchor, new.label, new.box, new.copy)
