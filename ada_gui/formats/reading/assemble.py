"""From a reader's draft to a dataset: the repairs and the numbering that every format shares."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.core.dataset import Annotations, Dataset, Id, Image
from ada_gui.core.errors import AdaError
from ada_gui.formats.files.contents import MAX_BOXES_PER_IMAGE
from ada_gui.formats.files.paths import folder_split
from ada_gui.formats.reading.box_layouts import settle_layout
from ada_gui.formats.reading.boxes import numeric_rows, pixel_boxes
from ada_gui.formats.reading.boxless import Boxless, find_unlabelled
from ada_gui.formats.reading.draft import Draft, Entry, Rows, SplitList, Stamp
from ada_gui.formats.reading.frames import reach_of_boxes, settle_frames
from ada_gui.formats.reading.members import Splits, follow_lists, pictured_entries, spare_pictures, unlabelled
from ada_gui.formats.reading.numbering import annotation_ids, image_ids, order_classes
from ada_gui.formats.reading.pictures import find_pictures


@dataclass(frozen=True)
class Conventions:
    """What a format means by the things that it leaves unsaid."""

    name: str
    file_per_image: bool = False
    declares_sizes: bool = False
    counts_from_one: bool = False
    """Corners are pixel numbers from 1, both ends included."""
    unlabelled_is_empty: bool = False
    """A picture of nothing need not have a label file."""
    lists_unlabelled: bool = False
    """Its tools list every picture of a task, whether or not anybody has opened it."""
    embedded_picture: Callable[[Draft, Entry], str] | None = None
    """Gives the path of the picture that a label file holds inside it, or nothing."""


@dataclass(frozen=True, eq=False)
class Provenance:
    """The dataset as it was read, and where each part of it is in the source's files."""

    format: str
    images: Sequence[Image]
    entries: Sequence[Entry]
    """One for each image."""
    left_out: Sequence[Entry]
    """What the labels list that did not become an image."""
    repeats: Sequence[tuple[Entry, Id]]
    """Entries that label an image a second time, each with that image's id."""
    annotations: Annotations
    places: Indices
    areas: Vector
    classes: tuple[str, ...]
    class_ids: tuple[Id, ...]
    stamps: Mapping[str, Stamp]
    settings: Mapping[str, Any]
    sizes_guessed: bool
    revisable: bool
    """Whether an export in the same format can keep the files' own items, and change only the edited ones."""
    splits: Mapping[str, Indices]
    split_lists: Sequence[SplitList]
    unfinished: frozenset[Id]


def assemble(
    draft: Draft,
    conventions: Conventions,
    source: Path,
    *,
    thorough: bool = False,
    boxless: Boxless | None = None,
) -> Dataset:
    images = draft.picture_folder
    draft.settings["declares_sizes"] = conventions.declares_sizes
    rows = draft.take_rows()
    splits: Splits = defaultdict(list)
    kept = _choose_entries(draft, conventions, rows, splits)
    settle_frames(draft, kept, rows, thorough=thorough)
    if rows["unsure"].any():
        sizes = np.array([(entry.width, entry.height) for entry in draft.entries], float)
        settle_layout(draft, rows, np.where(sizes > 0, sizes, np.nan))
    corners = rows["corners"].copy()  # side by side in memory, which makes each pass over them much faster
    usable = numeric_rows(draft, rows, corners)
    guessed = _guess_absent_sizes(draft, kept, rows)
    kept = [index for index in kept if draft.entries[index].sized]
    entries = [draft.entries[index] for index in kept]
    for entry in entries:
        if not entry.name.isascii():
            entry.name = entry.name.encode(errors="replace").decode()  # file names need not be Unicode
    position = np.full(len(draft.entries), -1)
    position[kept] = np.arange(len(kept))
    image_of = position[rows["entry"]]
    usable &= image_of >= 0
    if not usable.all():
        rows, corners, image_of = rows[usable], corners[usable], image_of[usable]

    classes, class_ids, label_of = order_classes(draft, rows)
    frames = np.stack([[entry.width for entry in entries], [entry.height for entry in entries]], axis=1)
    boxes = pixel_boxes(draft, rows, corners, frames.take(image_of, 0), from_one=conventions.counts_from_one)
    annotations = Annotations(
        annotation_ids(draft, usable, rows),
        image_of,
        label_of[rows["label"]],
        boxes,
        rows["difficult"].copy(),
        rows["crowd"].copy(),
        np.arange(len(rows)),
    )
    pictures = [
        Image(image_id, entry.name, entry.path or _expected(entry, images), entry.width, entry.height)
        for image_id, entry in zip(image_ids(draft, entries), entries, strict=True)
    ]
    left_out = [draft.entries[index] for index in np.flatnonzero(position < 0) if draft.entries[index].file]
    if conventions.file_per_image:
        left_out += [Entry("", file, split=folder_split(file, draft.root)) for file in draft.unreadable]
    repeats = [
        (draft.entries[index], pictures[position[owner]].id)
        for index, owner in draft.repeats
        if position[owner] >= 0
    ]
    members = {name: position[list(dict.fromkeys(indices))] for name, indices in splits.items() if name}
    present = {name: found[found >= 0] for name, found in members.items() if (found >= 0).any()}
    present = {} if list(present) == ["default"] else present  # CVAT's word for no split
    waiting = find_unlabelled(
        draft,
        entries,
        np.bincount(image_of, minlength=len(entries)) == 0,
        file_per_image=conventions.file_per_image,
        unlabelled_is_empty=conventions.unlabelled_is_empty,
        lists_unlabelled=conventions.lists_unlabelled,
        told=boxless,
    )
    unfinished = frozenset(pictures[index].id for index in np.flatnonzero(waiting).tolist())
    provenance = Provenance(
        conventions.name,
        pictures,
        entries,
        [entry for entry in left_out if not (draft.only_listed and entry.path)],
        repeats,
        annotations,
        rows["place"].copy(),
        rows["area"].copy(),
        classes,
        class_ids,
        draft.stamps,
        draft.settings,
        guessed,
        draft.revisable,
        present,
        draft.split_lists,
        unfinished,
    )
    problems = draft.log.problems()
    if not pictures:
        loss = draft.log.first_loss
        cause = f"{loss.file}: {loss.message}" if loss else "Its labels list none."
        raise AdaError(f"{source}: has no usable image. {cause}")
    return Dataset(
        source,
        conventions.name,
        pictures,
        classes,
        class_ids,
        annotations,
        present,
        problems,
        provenance,
        unfinished,
    )


def _choose_entries(draft: Draft, conventions: Conventions, rows: Rows, splits: Splits) -> list[int]:
    images = draft.picture_folder
    pool = find_pictures(draft, file_per_image=conventions.file_per_image)
    if conventions.embedded_picture:
        for entry in draft.entries:
            entry.path = entry.path or conventions.embedded_picture(draft, entry)
    if images is not None and draft.entries and not any(entry.path for entry in draft.entries):
        raise AdaError(
            f"{images}: holds none of the dataset's pictures, such as {draft.entries[0].name}. "
            "Name the folder that does."
        )
    kept = pictured_entries(draft, rows, splits, file_per_image=conventions.file_per_image)
    kept = follow_lists(draft, kept, pool, splits)
    if conventions.file_per_image and draft.is_folder and not draft.only_listed:
        for path in spare_pictures(draft, kept, pool):
            if conventions.unlabelled_is_empty or (images is None and not draft.split_lists):
                kept.append(draft.add_entry(unlabelled(path, draft.root)))
                splits["" if draft.split_lists else draft.entries[-1].split].append(kept[-1])
            elif images is None:
                draft.log.add(path, "Left out: it has no label file, and no split lists it.")
    if any(not draft.entries[index].file for index in kept):
        kept.sort(key=lambda index: draft.entries[index].path)
    counts = np.bincount(rows["entry"], minlength=len(draft.entries))
    crowded = set(np.flatnonzero(counts > MAX_BOXES_PER_IMAGE).tolist())
    for index in crowded:
        entry = draft.entries[index]
        template = "Skipped {}: it has {:,} boxes, and the limit is {:,}. Cut it into tiles."
        draft.log.lose(entry.file, template, entry.name, counts[index], MAX_BOXES_PER_IMAGE)
    return [index for index in kept if index not in crowded]


def _guess_absent_sizes(draft: Draft, kept: list[int], rows: Rows) -> bool:
    """With no picture at all, labels in pixels still open, for scoring and comparing."""
    if not kept or draft.entries[kept[0]].path:
        return False
    remedy = "Name the picture folder (--images)."
    unsized = np.array([not entry.sized for entry in draft.entries])
    if (rows["relative"] & unsized[rows["entry"]]).any():
        raise AdaError(f"{draft.source}: no pictures were found, and its boxes need their sizes. {remedy}")
    draft.log.add(draft.source, "No pictures were found, so only the labels are open. {}", remedy)
    if not unsized.any():
        return False
    reach = reach_of_boxes(rows, len(draft.entries))
    for index in np.flatnonzero(unsized):
        draft.entries[index].width, draft.entries[index].height = np.ceil(reach[index]).astype(int).tolist()
    draft.log.add(
        draft.source, "Images of unknown size, each taken to end at its boxes: {:,}.", unsized.sum()
    )
    return True


def _expected(entry: Entry, images: str | None) -> str:
    """Where an absent picture would be."""
    name = entry.name.replace("\\", "/").replace("\0", "")
    return name if name[:1] == "/" else f"{images or entry.file.rpartition(os.sep)[0]}{os.sep}{name}"
