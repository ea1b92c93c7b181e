"""Finding the picture that each label speaks of."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ada_gui.formats.draft import Draft, Entry
from ada_gui.formats.paths import (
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

_PICTURE_FOLDER = re.compile(
    r"(?<![a-z])(jpe?g_?)?(image|img|photo|pic|picture|frame|jpe?g)s?(?![a-z])", re.I
)
_MASK_FOLDER = re.compile(r"masks?|segmentation(class|object).*", re.I)
_LEVELS_UP = 3


class Pool:
    """Picture files, by stem."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = [file for file in files if is_picture(file)]
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for file in self.files:
            self._by_stem[stem_key(file)].append(file)

    def named(self, name: str) -> list[str]:
        """The files with this name's stem, in any folder, letter case and picture format."""
        return self._by_stem.get(stem_key(name), [])


def stem_key(name: str) -> str:
    return folded(picture_stem(name))


def folder_of(path: str) -> str:
    return path.rpartition(os.sep)[0]


def holds_masks(folder: str) -> bool:
    return bool(_MASK_FOLDER.fullmatch(os.path.basename(folder)))


def closeness(folder: str, label_place: str, spelt_folder: str = "") -> tuple[int, ...]:
    """How well a picture folder suits labels that lie in one place and spell their pictures' folder so."""
    here, there = parts(folder), parts(label_place)
    ending = len(os.path.commonprefix([here[::-1], parts(spelt_folder)[::-1]]))
    words = {*there, *re.split(r"[_\-. ]", "".join(there[-1:]))}
    usual = any(_PICTURE_FOLDER.search(part) for part in here[-2:])
    return not holds_masks(folder), ending, len(words.intersection(here)), usual, -len(here)


def find_pictures(draft: Draft, images: str | None, *, file_per_image: bool) -> Pool:
    """Set `path` on every entry whose picture exists. Returns the pictures that they were chosen from."""
    if images is not None:
        pool = Pool(walk(images, draft.progress))
        _match(draft, draft.entries, pool, file_per_image)
        return pool
    waiting = [entry for entry in draft.entries if not _follow_spelt_path(entry, file_per_image)]
    pool = own = Pool(draft.files)
    found = _match(draft, waiting, pool, file_per_image)
    if waiting and not found:
        for files in _nearby_files(draft):
            if _match(draft, waiting, pool := Pool(files), file_per_image):
                return pool
    return own


def _follow_spelt_path(entry: Entry, file_per_image: bool) -> bool:
    name = slashed(entry.name)
    if "/" in name and (not file_per_image or stem_key(name) == stem_key(file_stem(entry.file))):
        path = os.path.normpath(os.path.join(folder_of(entry.file), name))
        if os.path.isfile(path):
            entry.path = path
    return bool(entry.path)


def _nearby_files(draft: Draft) -> Iterator[list[str]]:
    """The files of folders that are named like picture folders, one level further up each time."""
    spelt = {part for entry in draft.entries[:1000] for part in parts(entry.name)[:-1]}
    hints = spelt | {"data", *re.split(r"[_\-. ]", folded(os.path.basename(draft.source)))}
    folder = draft.root
    for level in range(_LEVELS_UP + 1):
        files = walk(folder, deep=False) if level == 1 else []
        for item in listing(folder):
            hinted = folded(item.name) in hints and (level == 0 or (level == 1 and item.name != "data"))
            if (hinted or _PICTURE_FOLDER.search(item.name)) and os.path.isdir(item):
                files += walk(item.path, draft.progress)
            elif level == 0 and (inner := child(item.path, "JPEGImages")):
                files += walk(inner, draft.progress)
        yield sorted(files)
        folder = os.path.dirname(folder)


def _match(draft: Draft, entries: Sequence[Entry], pool: Pool, file_per_image: bool) -> bool:
    """Labels that lie together get one home folder, so that `val/1.txt` never takes `train/1.jpg`."""
    if not pool.files:
        return False
    groups: dict[tuple[str, str], list[tuple[Entry, list[str]]]] = defaultdict(list)
    for entry in entries:
        # A label file is renamed with its picture far more often than the name inside it is.
        candidates = (file_per_image and pool.named(file_stem(entry.file))) or pool.named(entry.name)
        if candidates:
            label_place = folder_of(entry.file) if file_per_image else entry.file
            groups[label_place, slashed(entry.name).rpartition("/")[0]].append((entry, candidates))
    homes = {key: _home(members, *key) for key, members in groups.items()}
    taken = set(homes.values())
    for key, members in groups.items():
        for entry, candidates in members:
            at_home = [path for path in candidates if folder_of(path) == homes[key]]
            strays = at_home or [
                path
                for path in candidates
                if folder_of(path) not in taken and not holds_masks(folder_of(path))
            ]
            entry.path = _choose(draft, entry, strays)
    return any(entry.path for entry in entries)


def _home(members: list[tuple[Entry, list[str]]], label_place: str, spelt_folder: str) -> str:
    counts = Counter(folder_of(path) for _, candidates in members for path in candidates)
    return max(counts, key=lambda folder: (closeness(folder, label_place, spelt_folder)[:-1], counts[folder]))


def _choose(draft: Draft, entry: Entry, candidates: list[str]) -> str:
    if len(candidates) > 1:
        name = base_name(entry.name)
        exact = [path for path in candidates if name in (base_name(path), picture_stem(path))]
        candidates = exact or candidates
    if len(candidates) > 1:
        draft.log.add(entry.file, "{!r} could be {} or {}; the first is used.", entry.name, *candidates[:2])
    return candidates[0] if candidates else ""
