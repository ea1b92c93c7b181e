"""The order of classes, and ids that are unique whatever the files say."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.dataset import Id
from ada_gui.formats.files.paths import picture_stem, slashed
from ada_gui.formats.reading.draft import Draft, Entry, Rows


def alphabetical(name: str) -> tuple[str, str]:
    return name.casefold(), name


def order_classes(draft: Draft, rows: Rows) -> tuple[tuple[str, ...], tuple[Id, ...], Indices]:
    """The declared classes in their order, then the others alphabetically; and each draft label's place."""
    names = list(draft.labels)
    used = np.flatnonzero(np.bincount(rows["label"], minlength=len(names)))
    others = [label for label in used.tolist() if label not in draft.class_ids]
    others.sort(key=lambda label: (draft.late_ids.get(label, np.inf), alphabetical(names[label])))
    order = [*draft.class_ids, *others]
    label_of = np.full(len(names), -1)
    label_of[order] = np.arange(len(order))
    ids = make_unique([*draft.class_ids.values(), *map(draft.late_ids.get, others)])
    return tuple(names[label] for label in order), tuple(ids), label_of


def make_unique(ids: Sequence[Id | None]) -> list[Id]:
    """The ids, with each absent or repeated one replaced by a number that no other has."""
    following = max((known for known in ids if isinstance(known, int)), default=0)
    unique: dict[Id, None] = {}
    for known in ids:
        if known is None or known in unique:
            known = following = following + 1
        unique[known] = None
    return list(unique)


def annotation_ids(draft: Draft, usable: Mask, rows: Rows) -> NDArray[Any]:
    if not draft.annotation_ids:
        return np.arange(1, len(rows) + 1)
    ids = np.concatenate(draft.annotation_ids)[usable]
    if ids.dtype != object and ((ids[1:] > ids[:-1]).all() or np.diff(np.sort(ids)).all()):
        return ids
    unique = id_column(make_unique(ids.tolist()))
    if changed := int((unique != ids).sum()):
        draft.log.add(
            draft.source, "Annotations renumbered, as they repeat an id or have none: {:,}.", changed
        )
    return unique


def id_column(ids: Sequence[Id | None]) -> NDArray[Any]:
    """Integers where all are, and objects otherwise."""
    if set(map(type, ids)) <= {int}:
        column = np.array(ids, None if ids else np.int64)
        if column.dtype == np.int64:
            return column
    return np.array(ids, object)


def stem_id(name: str) -> Id:
    stem = picture_stem(name)
    return int(stem) if stem.isascii() and stem.isdigit() and len(stem) < 256 else stem


def image_ids(draft: Draft, entries: Sequence[Entry]) -> list[Id]:
    ids = [stem_id(entry.name) if entry.id is None else entry.id for entry in entries]
    counts = Counter(ids)
    if len(counts) == len(ids):
        return ids
    if any(entry.id is not None for entry in entries):
        template = "Images renumbered, as they repeat another's id: {:,}."
        draft.log.add(draft.source, template, len(ids) - len(counts))
        return make_unique(ids)
    # Pictures of several folders share a stem, so their folders join their names.
    places = [entry.path or entry.file for entry in entries]
    shared = os.path.commonpath([os.path.dirname(place) for place in places])
    for index, entry in enumerate(entries):
        if counts[ids[index]] > 1:
            ids[index] = slashed(os.path.relpath(places[index], shared))
            entry.name = str(ids[index]) if entry.path else entry.name
    return make_unique(ids)
