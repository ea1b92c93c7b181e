"""Keeping the folders, the file names and the lists of the dataset that was read."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ada_gui.formats.files.paths import listing, picture_stem
from ada_gui.formats.reading.draft import SplitList
from ada_gui.formats.reading.pictures import stem_key
from ada_gui.formats.sources import dataset_root
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.text_file import TextFile

_CREDITS = re.compile(r"readme|licen[cs]e|copying|notice|citation", re.I)


def has_source_splits(export: Export) -> bool:
    """Whether every image is the source's, and still in a split that it was in, and in no new one."""
    source, dataset = export.source, export.dataset
    if source is None or (export.source_images < 0).any():
        return False
    nowhere = np.empty(0, np.intp)
    before = np.isin(export.source_images, np.concatenate([nowhere, *source.splits.values()]))
    return all(export.homes[image] for image in np.flatnonzero(before)) and all(
        np.isin(export.source_images[members], source.splits.get(split, nowhere)).all()
        for split, members in dataset.splits.items()
    )


def kept_root(export: Export) -> str:
    """The folder whose layout an export can keep; none if the files lie far apart, or were split anew."""
    if export.source is None or export.extra or not has_source_splits(export):
        return ""
    root = str(dataset_root(export.dataset))
    pictures = [os.path.abspath(image.path) for image in export.dataset.images] if export.pictures else []
    files = [*export.source.stamps, *filter(os.path.isfile, pictures)]
    return root if all(file.startswith(root + os.sep) for file in files) else ""


def carry_credits(export: Export) -> None:
    for item in listing(export.root):
        if _CREDITS.match(item.name) and item.is_file() and item.name not in export.files:
            export.keep(item.path)


def is_kept(export: Export, file: str | None) -> bool:
    """Whether a file that goes with the labels has a place in the kept layout."""
    return bool(export.root and file and (export.in_place or Path(file).is_relative_to(export.root)))


def label_files(export: Export, suffix: str, otherwise: Callable[[str], str]) -> list[str]:
    """Each image's label file. A new one goes with its neighbours', or else to `otherwise(picture)`."""
    assert export.source is not None
    neighbours: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in export.source.entries:
        if entry.file:
            neighbours[os.path.dirname(entry.path)][os.path.dirname(entry.file)] += 1

    def invent(picture: str) -> str:
        folders = neighbours[os.path.dirname(picture)].most_common(1)
        return os.path.join(folders[0][0], picture_stem(picture) + suffix) if folders else otherwise(picture)

    return [
        own.file if (own := export.entry(index)) else invent(image.path)
        for index, image in enumerate(export.dataset.images)
    ]


def remove_dropped_files(export: Export) -> None:
    """In place, and where a picture with no label file is no part of the dataset."""
    if export.in_place and export.source:
        files = (export.source.entries[index].file for index in export.dropped_images)
        export.removed += [export.name_of(export.source_file(file)) for file in files if file]


def revised_lists(export: Export) -> dict[str, bytes]:
    """The source's lists of pictures, by name, without the pictures that have left their splits."""
    lists = export.source.split_lists if export.source else ()
    return {
        export.name_of(each.file): _revised_list(export, each)
        for each in lists
        if is_kept(export, each.file) and os.path.isfile(each.file)
    }


def _revised_list(export: Export, listed: SplitList) -> bytes:
    assert export.source is not None
    source, dataset = export.source, export.dataset
    split = listed.split if listed.split in source.splits else ""
    members = set(
        (dataset.splits.get(split, np.arange(0)) if split else np.arange(len(dataset.images))).tolist()
    )
    paths = {dataset.images[index].path for index in members}
    known = {image.path for image in source.images}
    staying = {stem_key(name) for name in paths}
    staying |= {stem_key(Path(entry.file).stem) for index in members if (entry := export.entry(index))}
    read = {stem_key(name) for entry in source.entries for name in (entry.path, Path(entry.file).stem)}

    def stays(name: str) -> bool:
        if name in known:
            return name in paths
        # A line that names no picture stops most trainers, but in place it is not ours to remove.
        return stem_key(name) in staying or (export.in_place and stem_key(name) not in read)

    text, names = TextFile.read(listed.file), iter(listed.names)
    return text.encode([line for line in text.lines if not line.strip() or stays(next(names, ""))])
