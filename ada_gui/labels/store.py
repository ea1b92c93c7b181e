"""Where reviews are kept between runs: in the user's data folder, as the dataset may be read-only.

A review belongs to pictures and labels, not to a path. Each way of opening a dataset appends to a journal of
its own, and reads every journal that was made on any of the same label files. Labels that were moved, copied
or exported also start from what was decided on the originals, and then go their own way.
"""

import math
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import platformdirs

from ada_gui.core.cache import digest
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.formats.sources import source_files
from ada_gui.labels.decisions import Rater
from ada_gui.labels.identity import fingerprint, stem_of
from ada_gui.labels.journal import (
    SUFFIX,
    Entry,
    JournalHeader,
    append_step,
    read_entries,
    read_header,
    write_journal,
)

_SAMPLED_PICTURES = 24
"""From each split, so that a split's own file is known by them too."""
_SAMPLED_BOXES = _SAMPLED_FILES = 8
_LEAST_SHARED = 1 / 3
"""Of the sampled boxes. Corrected labels keep far more than this, and another person's have none."""


def reviews_folder() -> Path:
    return platformdirs.user_data_path("ada", appauthor=False) / "reviews"


def stored_name(source: Path, suffix: str, rater: Rater | None = None) -> Path:
    source = source.resolve()
    name, detail = re.sub(r"[^\w-]+", "_", source.stem)[:40], (rater.field, rater.value) if rater else None
    return reviews_folder() / f"{name}-{digest(source.as_posix(), detail)[:12]}{suffix}"


def ways_to_open(dataset: Dataset) -> list[Path]:
    """The paths by which these labels could have been opened: the source first."""
    source, *files = source_files(dataset)
    if len(files) > _SAMPLED_FILES:
        files = [file for file in files if file.suffix in (".json", ".csv")]
    if dataset.format == "yolo":
        files += sorted(source.glob("*.y*ml")) if source.is_dir() else [source.parent]
    return [source, *files[:64]]


class Journal:
    """One review file, which other windows may add to."""

    def __init__(self, path: Path, header: JournalHeader) -> None:
        self.path, self._header = path, header
        self._sizes: dict[Path, int] = {}
        self.copied_from = ""
        """Where the labels were whose review this one starts from, until it has a decision of its own."""

    def sources(self) -> dict[Path, float]:
        """The files to read, each with the time up to which its decisions count."""
        return {self.path: math.inf}

    def is_own(self, path: Path) -> bool:
        """Whether all the pictures that it speaks of should be in this dataset."""
        return True

    def new_header(self) -> JournalHeader:
        return self._header

    def prepare(self) -> None:
        """Work out what the first save would otherwise have to."""

    def news(self) -> Iterator[tuple[Entry, bool]]:
        """The entries of each file that has changed, each with `is_own`."""
        for path, until in self.sources().items():
            if path.exists() and (size := path.stat().st_size) != self._sizes.get(path):
                own = self.is_own(path)
                yield from ((entry, own) for entry in read_entries(path, until))
                self._sizes[path] = size

    def append(self, entries: list[Entry]) -> None:
        if not self.path.exists():
            write_journal(self.path, self.new_header(), [])
            self._sizes[self.path] = self.path.stat().st_size
        self.copied_from = ""
        added = append_step(self.path, entries)
        self._sizes[self.path] = self._sizes.get(self.path, 0) + added


class _Picture(msgspec.Struct, array_like=True):
    stem: str
    fingerprint: str
    boxes: list[int]


class _Home(msgspec.Struct):
    """Which labels a stored journal is for."""

    files: list[str]
    """Some of the label files."""
    sample: list[_Picture]
    created: float
    builds_on: dict[str, float]
    """The journals that it started from, and the time up to which each counts."""


class StoredJournals(Journal):
    """This dataset's journal in the data folder, with the others that speak of the same labels."""

    def __init__(self, dataset: Dataset, rater: Rater | None) -> None:
        path = stored_name(dataset.source, f".v2{SUFFIX}", rater)
        super().__init__(path, JournalHeader(dataset=dataset.source.name, rater=rater))
        self._dataset = dataset
        # Format 1 has no home in its header, and is known by its name alone. It is read, and never written.
        ways = ways_to_open(dataset)
        if dataset.source.is_file() and dataset.splits:
            ways += dataset.source.resolve().parents[:2]
        self._by_name = list(map(self._format_1_path, ways))
        self._homes: dict[Path, _Home | None] = {}
        self._alike: dict[Path, bool] = {}

    def is_own(self, path: Path) -> bool:
        if home := self._homes.get(path):
            return self._files.issuperset(home.files)
        return path in (self.path, *map(self._format_1_path, ways_to_open(self._dataset)))

    def sources(self) -> dict[Path, float]:
        homes = {
            path: home
            for path in sorted(reviews_folder().glob("*.v2" + SUFFIX))
            if (home := self._home(path))
        }
        same_files = {
            path for path, home in homes.items() if path == self.path or self._files.intersection(home.files)
        }
        found = dict.fromkeys([*filter(Path.exists, self._by_name), *same_files, self.path], math.inf)
        begun = min((homes[path].created for path in same_files), default=math.inf)
        for path, home in homes.items():
            if path not in same_files and home.created < begun and self._is_alike(path, home):
                found[path] = begun
                self.copied_from = "" if same_files else home.files[0].rpartition("/")[0]
        for path in homes.keys() & found.keys():
            for name, until in homes[path].builds_on.items():
                earlier = path.with_name(Path(name).name)
                found[earlier] = max(found.get(earlier, 0.0), min(until, found[path]))
        return found

    def prepare(self) -> None:
        if not self.path.exists():
            _ = self._description

    def new_header(self) -> JournalHeader:
        now = time.time()
        builds_on = {path.name: min(until, now) for path, until in self.sources().items() if path.exists()}
        home = msgspec.json.encode(_Home(*self._description, now, builds_on))
        return msgspec.structs.replace(self._header, home=msgspec.Raw(home))

    @cached_property
    def _description(self) -> tuple[list[str], list[_Picture]]:
        dataset, by_folder = self._dataset, defaultdict(list)
        for file in sorted(self._files):
            by_folder[file.rpartition("/")[0]].append(file)
        files = [file for alike in list(by_folder.values())[:64] for file in alike[:_SAMPLED_FILES]]
        # The same pictures are chosen whatever their order, and those with boxes come first.
        bare = np.bincount(dataset.annotations.image, minlength=len(dataset.images)) == 0
        order = np.array([_number(stem_of(image)) for image in dataset.images], np.int64) + (bare << 32)
        groups = [np.arange(len(order)), *list(dataset.splits.values())[:8]]
        chosen = {int(i) for group in groups for i in group[np.argsort(order[group])[:_SAMPLED_PICTURES]]}
        return files, [self._picture(index, _SAMPLED_BOXES) for index in sorted(chosen)]

    def set_aside_unreadable(self) -> None:
        """Start afresh where a journal cannot be read. It is kept under another name."""
        for path in filter(Path.exists, self.sources()):
            try:
                read_entries(path)
            except (AdaError, OSError):
                path.rename(path.with_suffix(f".set-aside-{time.strftime('%Y%m%d-%H%M%S')}{SUFFIX}"))

    @cached_property
    def _files(self) -> set[str]:
        """The label files; for bare photos, their folder."""
        source, *files = source_files(self._dataset)
        folders = {folder: folder.resolve().as_posix() for folder in {file.parent for file in files}}
        names = {f"{folders[file.parent]}/{file.name}" for file in files} or {source.resolve().as_posix()}
        return {name.encode(errors="replace").decode() for name in names}

    @cached_property
    def _by_stem(self) -> dict[str, list[int]]:
        indices = defaultdict(list)
        for index, image in enumerate(self._dataset.images):
            indices[stem_of(image)].append(index)
        return indices

    def _format_1_path(self, source: Path) -> Path:
        return stored_name(source, SUFFIX, self._header.rater)

    def _home(self, path: Path) -> _Home | None:
        if path not in self._homes:
            self._homes[path] = None
            with suppress(AdaError, OSError, ValueError):  # Another dataset's damaged review stops nothing.
                if (header := read_header(path)).rater == self._header.rater:
                    self._homes[path] = msgspec.json.decode(header.home, type=_Home)
        return self._homes[path]

    def _picture(self, index: int, most_boxes: int | None = None) -> _Picture:
        dataset, image = self._dataset, self._dataset.images[index]
        rows = dataset.rows_of(index)
        labels, boxes = dataset.annotations.label[rows], (dataset.annotations.boxes[rows] + 0.25) // 1
        numbers = [
            _number(f"{dataset.classes[label]}{box}")
            for label, box in zip(labels, boxes.tolist(), strict=True)
        ]
        return _Picture(stem_of(image), fingerprint(image.path), sorted(numbers)[:most_boxes])

    def _is_alike(self, path: Path, home: _Home) -> bool:
        """Whether the journal was made on these pictures, with much the same boxes."""
        if path not in self._alike:
            pairs = [
                (theirs, ours)
                for theirs in home.sample
                for ours in map(self._picture, self._by_stem.get(theirs.stem, ()))
                if ours.fingerprint == theirs.fingerprint
            ]
            shared = sum(len(set(theirs.boxes) & set(ours.boxes)) for theirs, ours in pairs)
            total = sum(
                max(len(theirs.boxes), min(len(ours.boxes), _SAMPLED_BOXES)) for theirs, ours in pairs
            )
            self._alike[path] = bool(pairs) and shared >= _LEAST_SHARED * total
        return self._alike[path]


def _number(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
