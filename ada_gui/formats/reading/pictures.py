"""Finding the picture that each label speaks of."""

import operator
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from urllib.parse import unquote

from ada_gui.core.splits import split_role
from ada_gui.formats.files.paths import (
    base_name,
    child,
    file_stem,
    folded,
    is_picture,
    listing,
    parts,
    picture_stem,
    slashed,
    walk,
)
from ada_gui.formats.reading.draft import Draft, Entry

_PICTURE_FOLDER = re.compile(
    r"(?<![a-z])(jpe?g_?)?(image|img|photo|pic|picture|frame|jpe?g)s?(?![a-z])", re.I
)
_MASK_FOLDER = re.compile(r"masks?|segmentation(class|object).*", re.I)
_WORD_BREAK = re.compile(r"[_\-. ]")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
"""What Label Studio puts before a picture's name."""
_LEVELS_UP = 3
_FEW = 2000
"""Pairs of label groups and picture folders up to which each pair is simply tried."""


class Pool:
    """The pictures among some files."""

    def __init__(self, files: Sequence[str]) -> None:
        self._files = files

    @cached_property
    def files(self) -> list[str]:
        return [file for file in self._files if is_picture(file)]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for file in self.files:
            by_stem[stem_key(file)].append(file)
        return by_stem

    @cached_property
    def _by_upload_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = defaultdict(list)
        for stem, files in self._by_stem.items():
            for key in {_as_uploaded(stem), _as_uploaded(_UPLOAD_PREFIX.sub("", stem))}:
                by_name[key] += files
        return by_name

    def with_stem(self, key: str) -> list[str]:
        return self._by_stem.get(key, [])

    def named(self, name: str) -> list[str]:
        """The files with this name's stem, in any folder, letter case and picture format."""
        stem = stem_key(name)
        if found := self.with_stem(stem) or self.with_stem(folded(base_name(name))):
            return found
        # Only one side may lose a prefix, since a date looks like one too.
        found = self._by_upload_name.get(_as_uploaded(stem), [])
        if not found and (bare := _UPLOAD_PREFIX.sub("", stem)) != stem:
            found = self._by_upload_name.get(_as_uploaded(bare), [])
            return [file for file in found if _as_uploaded(stem_key(file)) == _as_uploaded(bare)]
        return found

    def for_label(self, file: str) -> list[str]:
        """The pictures that a label file is named after: for `b.webp.txt`, `b.webp.png` or else `b.webp`."""
        return self.with_stem(label_key(file)) or self.named(file_stem(file))

    @cached_property
    def by_folder(self) -> dict[str, dict[str, str]]:
        """Every file's path, by its folder and its exact name."""
        folders: dict[str, dict[str, str]] = defaultdict(dict)
        for file in self._files:
            folder, _, name = file.rpartition(os.sep)
            folders[folder][name] = file
        return folders


def stem_key(name: str) -> str:
    return folded(picture_stem(name))


def label_key(file: str) -> str:
    """The `stem_key` of the picture that a label file is named after."""
    return folded(file_stem(file))


def _as_uploaded(stem: str) -> str:
    """A name as a web server stores it: spaces become underscores, and punctuation goes."""
    return re.sub(r"[^-\w.]", "", unquote(stem).replace(" ", "_"))


def folder_of(path: str) -> str:
    return path.rpartition(os.sep)[0]


def holds_masks(folder: str) -> bool:
    return bool(_MASK_FOLDER.fullmatch(os.path.basename(folder)))


def closeness(
    folder: str, label_place: str, spelt_folder: str = "", split: str = "", top: str = ""
) -> tuple[int, ...]:
    """How well a picture folder suits labels that lie in one place and spell their pictures' folder so.

    One that is named for their split, somewhere below `top`, suits them better than one that is merely near.
    """
    here, there = parts(folder), parts(label_place)
    ending = sum(takewhile(bool, map(operator.eq, reversed(here), reversed(parts(spelt_folder)))))
    words = {*there, *_WORD_BREAK.split("".join(there[-1:]))}
    usual = any(_PICTURE_FOLDER.search(part) for part in here[-2:])
    below, role = parts(folder.removeprefix(top)), split_role(split)
    for_split = 2 if folded(split) in below else role is not None and role in map(split_role, below)
    return not holds_masks(folder), ending, for_split, len(words.intersection(here)), usual


def find_pictures(draft: Draft, *, file_per_image: bool) -> Pool:
    """Set `path` on every entry whose picture exists. Returns the pictures that they were chosen from."""
    if draft.picture_folder is not None:
        pool = Pool(walk(draft.picture_folder, draft.progress))
        _match(draft, [entry for entry in draft.entries if not entry.path], pool, file_per_image)
        return pool
    for entry in draft.entries:
        if ("/" in entry.name or "\\" in entry.name) and not entry.path:
            _follow_spelt_path(entry, file_per_image)
    waiting = [entry for entry in draft.entries if not entry.path]
    pool = own = Pool(draft.files)
    found = _match(draft, waiting, pool, file_per_image)
    for level, files in enumerate(_nearby_files(draft) if waiting and not found else ()):
        pool = Pool(files)
        # Far from the labels, a few equal names may well be chance.
        if level >= 2 and 2 * sum(bool(pool.named(entry.name)) for entry in waiting[:1000]) < len(
            waiting[:1000]
        ):
            continue
        if _match(draft, waiting, pool, file_per_image):
            return pool
    return own


def _follow_spelt_path(entry: Entry, file_per_image: bool) -> None:
    name = slashed(entry.name)
    if not file_per_image or stem_key(name) == label_key(entry.file):
        path = os.path.normpath(os.path.join(folder_of(entry.file), name))
        if os.path.isfile(path):
            entry.path = path


def _nearby_files(draft: Draft) -> Iterator[list[str]]:
    """The files of folders that are named like picture folders, one level further up each time."""
    spelt = {part for entry in draft.entries[:1000] for part in parts(entry.name)[:-1]}
    hints = spelt | {"data", *_WORD_BREAK.split(folded(os.path.basename(draft.source)))}
    folder = draft.root
    for level in range(_LEVELS_UP + 1):
        files = walk(folder, deep=False) if level == 1 else []
        for item in listing(folder):
            hinted = folded(item.name) in hints and (level == 0 or (level == 1 and item.name != "data"))
            usual = _PICTURE_FOLDER.search(item.name) and len(_WORD_BREAK.split(item.name)) <= 2
            if (hinted or usual) and os.path.isdir(item):
                files += walk(item.path, draft.progress)
            elif level == 0 and (inner := child(item.path, "JPEGImages")):
                files += walk(inner, draft.progress)
        yield sorted(files)
        folder = os.path.dirname(folder)


def _match(draft: Draft, entries: Sequence[Entry], pool: Pool, file_per_image: bool) -> bool:
    """Labels that lie together get one home folder, so that `val/1.txt` never takes `train/1.jpg`."""
    if not any(is_picture(name) for names in pool.by_folder.values() for name in names):
        return False

    def candidates(entry: Entry) -> list[str]:
        # A label file is renamed with its picture far more often than the name inside it is.
        return (file_per_image and pool.for_label(entry.file)) or pool.named(entry.name)

    groups: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        label_place, name = folder_of(entry.file) if file_per_image else entry.file, entry.name
        spelt_folder = slashed(name).rpartition("/")[0] if "/" in name or "\\" in name else ""
        groups[label_place, spelt_folder, entry.split].append(entry)
    homes = {}
    for (label_place, spelt_folder, split), members in groups.items():
        counts: Counter[str] = Counter()
        if not file_per_image and len(groups) * len(pool.by_folder) < _FEW:
            # Exact names spare a large dataset the index of stems.
            names = [base_name(entry.name) for entry in members[:: len(members) // 100 + 1]]
            counts.update(
                folder for folder, files in pool.by_folder.items() for name in names if name in files
            )
        counts = counts or Counter(folder_of(path) for entry in members for path in candidates(entry))
        top = os.path.commonpath(list(counts)) if counts else ""
        ranks = {
            folder: (closeness(folder, label_place, spelt_folder, split, top), count)
            for folder, count in counts.items()
        }
        homes[label_place, spelt_folder, split] = max(ranks, key=ranks.__getitem__, default="")
    taken = set(homes.values())
    for key, members in groups.items():
        exact, cut = {} if file_per_image else pool.by_folder.get(homes[key], {}), len(key[1]) + bool(key[1])
        for entry in members:
            entry.path = exact.get(entry.name[cut:]) or _choose(
                draft, entry, candidates(entry), homes[key], taken
            )
    return any(entry.path for entry in entries)


def _choose(draft: Draft, entry: Entry, paths: list[str], home: str, taken: set[str]) -> str:
    """The picture in the labels' home folder, or else one in a folder that is no other labels' home."""
    candidates = [path for path in paths if folder_of(path) == home] or [
        path for path in paths if folder_of(path) not in taken and not holds_masks(folder_of(path))
    ]
    if len(candidates) > 1:
        name = base_name(entry.name)
        exact = [path for path in candidates if name in (base_name(path), picture_stem(path))]
        candidates = exact or candidates
    if len(candidates) > 1:
        draft.log.add(entry.file, "{!r} could be {} or {}; the first is used.", entry.name, *candidates[:2])
    return candidates[0] if candidates else ""
