"""Which entries become the dataset's images, and the splits that they are in."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

from ada_gui.formats.files.paths import base_name, folded, folder_split, parts, slashed
from ada_gui.formats.reading.draft import Draft, Entry, Rows
from ada_gui.formats.reading.pictures import Pool, closeness, folder_of, holds_masks, label_key, stem_key

Splits = dict[str, list[int]]
"""Indices into the draft's entries."""


def pictured_entries(draft: Draft, rows: Rows, splits: Splits, *, file_per_image: bool) -> list[int]:
    """The entries that have a picture of their own. Where no picture exists at all, every entry."""
    entries = draft.entries
    paths = {entry.path for entry in entries}
    plain = len(paths) == len(entries) and all(
        entry.path and entry.path.endswith(entry.name) for entry in entries
    )
    if plain or not any(paths):
        for index, entry in enumerate(entries):
            if entry.split:
                splits[entry.split].append(index)
        return list(range(len(entries)))
    order = list(range(len(entries)))
    if file_per_image:
        claims = Counter(entry.path for entry in entries)
        order.sort(key=lambda index: _distance(entries[index]) if claims[entries[index].path] > 1 else ())
    owners: dict[str, int] = {}
    kept = []
    for index in order:
        entry = entries[index]
        if not entry.path:
            draft.log.lose(entry.file, "Skipped the labels of {}: that picture was not found.", entry.name)
            continue
        owner = owners.setdefault(entry.path, index)
        if entries[owner].file == entry.file:
            owner = index
            kept.append(index)
            if not entry.path.endswith(entry.name):
                _report_misspelling(draft, entry)
        else:
            draft.repeats.append((index, owner))
        splits[entry.split].append(owner)
    if draft.repeats:
        _report_repeats(draft, rows, always=file_per_image)
    return sorted(kept)


def _distance(entry: Entry) -> tuple[int, ...]:
    """Of several label files for one picture, the one named after it and in the usual place is the least."""
    folders = {*parts(folder_of(entry.file))} ^ {*parts(folder_of(entry.path))}
    return label_key(entry.file) != stem_key(entry.path), len(folders - {"labels", "annotations"})


def _report_misspelling(draft: Draft, entry: Entry) -> None:
    spelt, actual = base_name(entry.name), os.path.basename(entry.path)
    if folded(spelt) == stem_key(actual):
        if draft.settings.get("declares_sizes"):
            draft.log.add(entry.file, "The picture's name {!r} has no extension; {} is used.", spelt, actual)
        entry.name = actual
    elif spelt != actual:
        draft.log.add(entry.file, "It names the picture {!r}, but {} is used.", entry.name, actual)
        entry.name = entry.name if folded(spelt) == folded(actual) else actual


def _report_repeats(draft: Draft, rows: Rows, *, always: bool) -> None:
    """A file of all labels beside a file per split repeats them harmlessly; other repeats lose something."""
    boxes = defaultdict(set)
    for entry, label, corners in zip(
        *(rows[key].tolist() for key in ("entry", "label", "corners")), strict=True
    ):
        boxes[entry].add((label, *corners))
    for index, owner in draft.repeats:
        if always or boxes[index] != boxes[owner]:
            entry = draft.entries[index]
            template = "Skipped the labels of {}: that picture is already labelled by {}."
            draft.log.add(entry.file, template, entry.name, draft.entries[owner].file)


def follow_lists(draft: Draft, kept: list[int], pool: Pool, splits: Splits) -> list[int]:
    """Add the listed images to their splits. A listed picture with no labels is an image with no objects."""
    if not draft.split_lists:
        return kept
    entries = draft.entries
    known: dict[str, dict[str, int]] = defaultdict(dict)
    for index in kept:
        entry = entries[index]
        for key in (stem_key(entry.path), label_key(entry.file)):
            known[key][entry.path or entry.file] = index
    skipped = _unused_stems(draft, kept)
    unreadable = {_label_key(draft, file) for file in draft.unreadable}
    listed = set()
    splits.clear()  # lists outrank the names of folders
    for split_list in draft.split_lists:
        for name in split_list.names:
            key = folded(name) if pool.with_stem(folded(name)) else stem_key(name)  # lists may give stems
            candidates = known[key]
            if paths := [*candidates, *(pool.with_stem(key) or pool.named(name))]:
                path = name if name in paths else _nearest(paths, split_list.file, name)
                if path not in candidates:
                    if _label_key(draft, path) in unreadable:
                        continue  # its labels could not be read, which does not make it empty
                    candidates[path] = draft.add_entry(unlabelled(path, draft.root))
                splits[split_list.split].append(candidates[path])
                listed.add(candidates[path])
            elif stem_key(name) not in skipped:
                draft.log.add(split_list.file, "It lists {}, which is not in the dataset.", name)
    if not (draft.only_listed and listed):
        return sorted(listed.union(kept))
    unlisted = [index for index in kept if index not in listed]
    if draft.is_folder and unlisted:
        template = "Labelled pictures that no split lists are left out: {:,}, such as {}."
        draft.log.add(draft.source, template, len(unlisted), entries[unlisted[0]].name)
    return sorted(listed)


def _nearest(paths: list[str], list_file: str, name: str) -> str:
    if len(set(paths)) == 1:
        return paths[0]
    spelt_folder = slashed(name).rpartition("/")[0]
    return max(paths, key=lambda path: closeness(folder_of(path), list_file, spelt_folder))


def unlabelled(path: str, root: str) -> Entry:
    return Entry(os.path.basename(path), "", split=folder_split(path, root), path=path)


def spare_pictures(draft: Draft, kept: Sequence[int], pool: Pool) -> list[str]:
    """The pictures with no label file that lie beside labelled ones, or in a split's folder."""
    used = {draft.entries[index].path for index in kept}
    homes = {folder_of(path) for path in used}
    parents = {folder_of(home) for home in homes}
    unreadable = {_label_key(draft, file) for file in draft.unreadable}
    return [
        path
        for path in pool.files
        if path not in used
        and not holds_masks(folder := folder_of(path))
        and (
            not used
            or folder in homes
            or (folder_of(folder) in parents and folder_split(path, folder_of(folder)))
        )
        and _label_key(draft, path) not in unreadable
    ]


def _label_key(draft: Draft, file: str) -> tuple[str, str]:
    """Equal for a picture and its label file."""
    return folder_split(file, draft.root), label_key(file)


def _unused_stems(draft: Draft, kept: Sequence[int]) -> set[str]:
    """Of the label files that were skipped."""
    used = {draft.entries[index].file for index in kept}
    files = {*draft.unreadable, *(entry.file for entry in draft.entries)}
    return set(map(label_key, files - used))
