"""The working labels: the source with the decisions applied, as an ordinary dataset."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Annotations, Dataset, Id
from ada_gui.core.names import find_labels
from ada_gui.labels.decisions import CLASS_LIST, Decision, Target
from ada_gui.labels.states import open_work

_SPARE_KEYS = 4096


def fresh_ids(taken: NDArray[Any] | Sequence[Id], wanted: int) -> list[Id]:
    """Numbers past every number in use, as text where all the other ids are text."""
    if isinstance(taken, np.ndarray) and taken.dtype.kind in "iu":
        start = int(taken.max(initial=0)) + 1
        return list(range(start, start + wanted))
    start = 1 + max((int(each) for each in taken if str(each).isdecimal()), default=0)
    as_text = len(taken) > 0 and all(isinstance(each, str) for each in taken)
    return [str(number) if as_text else number for number in range(start, start + wanted)]


@dataclass(frozen=True)
class WorkingClasses:
    """The working labels' classes, and what has become of the source's."""

    names: tuple[str, ...]
    ids: tuple[Id, ...]
    of_source: tuple[str | None, ...]
    """For each of the source's classes, the class that its boxes have now; None if they are deleted."""
    merged: Mapping[str, str]
    """Classes that an accepted fault has emptied into another. They stay listed, so that no index shifts."""

    @classmethod
    def of(
        cls, source: Dataset, decisions: Mapping[Target, Decision], used: Iterable[str]
    ) -> "WorkingClasses":
        """`used` are the classes that decisions give to boxes. New ones go at the end."""
        arranged = decisions.get(CLASS_LIST) or Decision("arrange")
        renamed = dict(arranged.renamed)
        now = [renamed.get(name, name) for name in source.classes]
        merges = {now[t.at]: d.label for t, d in decisions.items() if d.action == "merge"}
        merged = {old: new for old, new in merges.items() if old is not None and new is not None}
        names = source.classes
        if arranged.classes or renamed:
            names = tuple(dict.fromkeys([*arranged.classes, *(name for name in now if name is not None)]))
        ids = source.class_ids
        names += tuple(sorted({*used, *merged.values()} - set(names)))
        if names != source.classes or renamed:
            # A class keeps its id through a change of name, and those merged into it give up theirs.
            id_of = dict(reversed(list(zip(source.classes, source.class_ids, strict=True))))
            heirs = {new: id_of[old] for old, new in reversed(arranged.renamed) if old in id_of}
            heirs |= {name: class_id for name, class_id in id_of.items() if name not in renamed}
            spare = iter(fresh_ids(source.class_ids, len(names)))
            ids = tuple(heirs[name] if name in heirs else next(spare) for name in names)
        return cls(names, ids, tuple(name and merged.get(name, name) for name in now), merged)


def _with_moves(splits: Mapping[str, Indices], moves: Mapping[int, tuple[str, ...]]) -> dict[str, Indices]:
    """A split that loses all its images is gone."""
    moved = {}
    for name in dict.fromkeys([*splits, *sorted({name for homes in moves.values() for name in homes})]):
        staying = np.setdiff1d(splits.get(name, []), list(moves))
        moved[name] = np.union1d(staying, [at for at, homes in moves.items() if name in homes]).astype(
            np.intp
        )
    return {name: members for name, members in moved.items() if len(members)}


class WorkingLabels:
    """Columns indexed by key, which a decision alters in place. Making a dataset of them is one pass."""

    def __init__(self, source: Dataset, first_new_key: int) -> None:
        self._source = source
        self._columns: dict[str, NDArray[Any]] = {}
        for column in fields(Annotations):
            values = getattr(source.annotations, column.name)
            self._columns[column.name] = np.zeros((first_new_key, *values.shape[1:]), values.dtype)
            self._columns[column.name][source.annotations.keys] = values
        del self._columns["keys"]
        self._columns["boxes"] = self._columns["boxes"].astype(np.float64, copy=False)
        self._columns["label"] = self._columns["label"].astype(np.intp, copy=False)
        self._present = np.zeros(first_new_key, bool)
        self._present[source.annotations.keys] = True
        self._first_new_key = first_new_key
        self._names: dict[str, int] = {}
        """The `label` column holds a source's class, or a number past those for a name in a decision."""
        self._wider: dict[Target, Decision] = {}
        """The edits of images and classes."""
        self._last: Dataset | None = source
        """The latest dataset, while only corners have changed since: the next can share its other columns."""
        self._grow(first_new_key)

    def set_box(self, key: int, image: int, decision: Decision | None) -> None:
        if key >= len(self._present):
            self._grow(key)
        columns, source = self._columns, self._source
        was = self._present[key], columns["label"][key]
        row = None if key >= self._first_new_key else source.annotations.row_of(key)
        if row is not None:
            columns["label"][key] = source.annotations.label[row]
            columns["boxes"][key] = source.annotations.boxes[row]
        action = decision.action if decision else "keep"
        self._present[key] = action == "add" if row is None else action != "delete"
        columns["image"][key] = image
        if decision and decision.label:
            number = self._names.setdefault(decision.label, len(self._names))
            columns["label"][key] = len(source.classes) + number
        if decision and decision.box:
            columns["boxes"][key] = decision.box
        if was != (self._present[key], columns["label"][key]):
            self._last = None

    def set_wider(self, target: Target, decision: Decision | None) -> None:
        self._wider.pop(target, None)
        self._last = None
        if decision and decision.edits:
            self._wider[target] = decision
        if target.type in ("image", "split"):
            vars(self).pop("_pictures", None)
        vars(self).pop("_open_work", None)

    @cached_property
    def _open_work(self) -> tuple[frozenset[Id], dict[str, frozenset[Id]]]:
        return open_work(self._source, self._wider)

    def class_list(self) -> WorkingClasses:
        labels = self._columns["label"]
        given = labels[self._present & (labels >= len(self._source.classes))] - len(self._source.classes)
        names = list(self._names)
        return WorkingClasses.of(self._source, self._wider, (names[number] for number in np.unique(given)))

    @property
    def pictures(self) -> Indices:
        """For each picture that is left, its index in the source."""
        return self._pictures[1]

    @cached_property
    def _pictures(self) -> tuple[Dataset, Indices]:
        source = self._source
        edits = {target.at: d.splits for target, d in self._wider.items() if target.type == "image"}
        kept = np.delete(np.arange(len(source.images)), [at for at, splits in edits.items() if not splits])
        moves = {target.at: d.splits for target, d in self._wider.items() if target.type == "split"}
        if not edits and not moves:
            return source, kept
        splits = {
            name: members[~np.isin(members, [at for at, leaves in edits.items() if name in leaves])]
            for name, members in source.splits.items()
        }
        splits = _with_moves(splits, moves) if moves else splits
        bare = replace(source, splits=splits, annotations=Annotations.of([], [], []))
        bare = bare.subset(kept) if len(kept) < len(source.images) else bare
        vars(bare)["image_sizes"] = source.image_sizes[kept]
        return bare, kept

    def dataset(self, classes: WorkingClasses) -> Dataset:
        """Rows keep their order, ids and origin, and added boxes come last."""
        if (last := self._last) is None:
            self._last = self._gathered(classes)
        else:
            boxes = self._columns["boxes"].take(last.annotations.keys, 0)
            self._last = replace(last, annotations=replace(last.annotations, boxes=boxes))
        # They are slow to gather, and no edit of a box changes them.
        vars(self._last)["image_sizes"] = self._pictures[0].image_sizes
        return self._last

    def _gathered(self, classes: WorkingClasses) -> Dataset:
        source, (frame, kept) = self._source, self._pictures
        given = (classes.merged.get(name, name) for name in self._names)
        label_of = find_labels(classes.names, [*classes.of_source, *given, None])
        if classes.of_source == source.classes == classes.names[: len(source.classes)]:
            label_of[: len(source.classes)] = np.arange(len(source.classes))  # Even if two share a name.
        columns = self._columns | {"label": label_of[self._columns["label"]]}
        present = self._present & (columns["label"] >= 0)
        if len(kept) < len(source.images):
            image_of = np.full(len(source.images), -1)
            image_of[kept] = np.arange(len(kept))
            columns["image"] = image_of[columns["image"]]
            present &= columns["image"] >= 0
        keys = np.flatnonzero(present)
        annotations = Annotations(**{name: each.take(keys, 0) for name, each in columns.items()}, keys=keys)
        unfinished, unsought = self._open_work
        return replace(
            frame,
            classes=classes.names,
            class_ids=classes.ids,
            annotations=annotations,
            unfinished=unfinished,
            unsought={name: images for name, images in unsought.items() if name in classes.names},
        )

    def _grow(self, key: int) -> None:
        old = len(self._present)
        extra = key + _SPARE_KEYS + (old - self._first_new_key) - old
        self._present = np.append(self._present, np.zeros(extra, bool))
        ids = fresh_ids(self._source.annotations.ids, old + extra - self._first_new_key)[-extra:]
        for name, column in self._columns.items():
            spare = np.zeros((extra, *column.shape[1:]), column.dtype)
            self._columns[name] = np.concatenate([column, spare])
        self._columns["ids"][old:], self._columns["origin"][old:] = ids, -1
