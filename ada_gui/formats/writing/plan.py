"""An export before anything is written: each file's name and contents, and what the user should hear."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, SupportsFloat

import numpy as np

from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, track
from ada_gui.core.splits import ROLES, split_role, split_roles
from ada_gui.core.words import listed
from ada_gui.formats.files.paths import slashed
from ada_gui.formats.reading.numbering import alphabetical
from ada_gui.formats.writing.edits import Edits
from ada_gui.formats.writing.names import UniqueNames, safe_name
from ada_gui.formats.writing.pictures import PictureCopy

Contents = bytes | Path | PictureCopy
"""A file's bytes, or the file to copy."""


@dataclass
class Export(Edits):
    mode: Literal["folder", "file", "in place"]
    progress: Progress
    root: str = ""
    """The folder whose layout is kept, if one is. Files are named by their paths from there."""
    pictures: Sequence[PictureCopy] = ()
    """One for each image, or none if pictures are not copied."""
    files: dict[str, Contents] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """Notes for the user, each a template for how often it applies."""
    merged: Mapping[str, str] = field(default_factory=dict)
    """For classes of the source that are gone, the class that has their boxes, where that is known."""
    renumbered: list[tuple[str, int | None, int | None]] = field(default_factory=list)
    """Where classes are stored as numbers, each one whose index changes, with the old and the new."""

    @property
    def in_place(self) -> bool:
        return self.mode == "in place"

    @property
    def repairs(self) -> bool:
        """Whether what was repaired on reading is written repaired. In place, only edits change a file."""
        return not self.in_place

    def note(self, template: str, count: int = 1) -> None:
        if count:
            self.counts[template] += int(count)

    def tell(self, text: str) -> None:
        """A note that has no count, and may quote the user's names."""
        self.note(text.replace("{", "{{").replace("}", "}}"))

    def notes(self) -> list[str]:
        return [template.format(count) for template, count in self.counts.items()]

    def name_of(self, file: str) -> str:
        """A source file's name in the kept layout."""
        inside = file.removeprefix(self.root + os.sep)
        return slashed(os.path.relpath(file, self.root) if inside == file else inside)

    def write(self, name: str, contents: Contents) -> None:
        name = slashed(os.path.normpath(name))
        outside = not self.in_place and (name.startswith("../") or os.path.isabs(name))
        if outside or self.files.setdefault(name, contents) != contents:
            raise AdaError(f"{name}: cannot be written, as that name is taken or lies outside the export.")

    def keep(self, file: str, name: str | None = None) -> None:
        """Carry a source file over as it is."""
        if not self.in_place:
            self.write(name or self.name_of(file), Path(file))

    def write_to(self, folder: Path) -> None:
        for name, contents in track(self.files.items(), "Writing files", self.progress):
            path = folder / name
            if path.exists():  # where letter case does not count
                raise AdaError(f"{name}: cannot be written, as that name is taken.")
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(contents, bytes):
                path.write_bytes(contents)
            elif isinstance(contents, Path):
                shutil.copyfile(contents, path)
            else:
                contents.write_to(path)

    def picture_name(self, image: int) -> str:
        """The picture's file name, with the extension that its copy has."""
        return (
            self.pictures[image].name if self.pictures else os.path.basename(self.dataset.images[image].path)
        )

    def kept_picture(self, image: int) -> str:
        """The picture's name in the kept layout."""
        folder = os.path.dirname(os.path.abspath(self.dataset.images[image].path))
        return self.name_of(os.path.join(folder, self.picture_name(image)))

    def copy_picture(self, image: int, name: str) -> None:
        if not self.pictures:
            return
        if os.path.isfile(self.dataset.images[image].path):
            self.write(name, self.pictures[image])
            for template in self.pictures[image].notes:
                self.note(template)
        else:
            self.note("Pictures not found, whose labels alone are written: {:,}.")

    def each_image(self, stage: str = "Preparing labels") -> Iterator[int]:
        return track(range(len(self.dataset.images)), stage, self.progress)

    @property
    def needs_class_list(self) -> bool:
        """Whether the boxes alone would not give back the classes, in their order."""
        classes = list(self.dataset.classes)
        return classes != sorted(classes, key=alphabetical) or not all(self.dataset.class_counts().values())

    def note_no_class_list(self) -> None:
        if self.classes_changed and self.needs_class_list:
            self.note(
                "The dataset has no list of classes, so their order and those with no box are not kept."
            )

    def list_renumbered(self, before: Sequence[int], now: Sequence[int]) -> None:
        """Given each source class's index and each present one's, or -1 for none."""
        assert self.source is not None
        for name, old, label in zip(self.source.classes, before, self.class_map.tolist(), strict=True):
            heir = (
                self.dataset.classes.index(self.merged[name]) if label < 0 and name in self.merged else label
            )
            new = now[heir] if heir >= 0 and now[heir] >= 0 else None
            if new != old:
                self.renumbered.append((name if label < 0 else self.dataset.classes[label], old, new))
        added = np.setdiff1d(np.arange(len(now)), self.class_map).tolist()
        self.renumbered += [(self.dataset.classes[label], None, now[label]) for label in added]
        shifted = [f"{name} {old} to {new}" for name, old, new in self.renumbered if None not in (old, new)]
        if shifted and not self.in_place:
            self.tell(f"Classes whose index changes: {listed(shifted, 12)}.")

    @cached_property
    def split_names(self) -> dict[str, str]:
        """Each split's name as a file may bear it."""
        names = UniqueNames()
        return {split: names.take(safe_name(split)) for split in self.dataset.splits}

    @cached_property
    def homes(self) -> list[str]:
        """One split for each image, or none: the most held out that has it, and of those the smallest."""
        splits = self.dataset.splits

        def rank(split: str) -> tuple[int, int, int]:
            return (None, *ROLES).index(split_role(split)), -len(split_roles(split)), -len(splits[split])

        homes = np.full(len(self.dataset.images), "", object)
        for split in sorted(splits, key=rank):
            homes[splits[split]] = split
        return list(homes)

    def note_overlaps(self) -> None:
        shared = sum(map(len, self.dataset.splits.values())) - sum(map(bool, self.homes))
        self.note("Places in a second split given up, as an image goes to its most held out: {:,}.", shared)

    def file_names(self, scopes: Sequence[str] | None = None) -> list[str]:
        """A safe file name for each picture. Stems differ within each scope, as label files share them."""
        taken: dict[str, UniqueNames] = defaultdict(UniqueNames)
        names = []
        for index in range(len(self.dataset.images)):
            own = self.picture_name(index)
            names.append(taken[scopes[index] if scopes else ""].take(safe_name(own)))
            self.note("Pictures renamed, as their names clash or cannot be a file's: {:,}.", names[-1] != own)
        return names

    def carry_left_out(self, name_of: Callable[[str, str], str]) -> None:
        """Copy the label files that were skipped on reading; in a new layout, to `name_of(split, name)`."""
        for entry in self.source.left_out if self.source and self.mode == "folder" else ():
            split, own = self.split_names.get(entry.split, entry.split), os.path.basename(entry.file)
            name = self.name_of(entry.file) if self.root else name_of(split, safe_name(own))
            name = slashed(os.path.normpath(name))
            if os.path.isfile(entry.file) and name not in self.files and not name.startswith("../"):
                self.keep(entry.file, name)
                self.note("Unused label files, copied as they are: {:,}.")


def tidy(value: SupportsFloat, digits: int = 6) -> int | float:
    """A coordinate without the dust of binary fractions: 38.99, not 38.99000000000001."""
    rounded = round(float(value), digits)
    return int(rounded) if rounded.is_integer() else rounded
