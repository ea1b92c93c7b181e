"""What a reader collects, before pictures are found and boxes are checked."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ada_gui.core.dataset import Id
from ada_gui.core.progress import Progress, silent, track
from ada_gui.formats.files.contents import BadFile, tidy_name
from ada_gui.formats.files.paths import folder_split, split_in
from ada_gui.formats.reading.problems import ProblemLog

UNNAMED_CLASS = "object"

ROW = np.dtype(
    [
        ("entry", np.int32),
        ("label", np.int32),
        ("corners", np.float64, 4),
        ("place", np.int32),  # which of its file's objects, lines or shapes this is
        ("area", np.float64),  # as the source states it; NaN if it does not
        ("score", np.float64),  # NaN unless a detector made the box
        ("difficult", bool),
        ("crowd", bool),
        ("relative", bool),  # the corners are shares of the picture's size
        ("unsure", bool),  # the four numbers are as written, as only the pictures can show what they mean
    ]
)
Rows = NDArray[np.void]
Stamp = tuple[int, int]


class Checked(msgspec.Struct, gc=False):
    """For an image on which only some classes were looked for, as in LVIS. Classes are by name."""

    absent: list[str] | None
    """Those that are known not to be there; None if that is all that have no box."""
    partly: list[str]
    """Those of which not every object has a box."""


class Entry(msgspec.Struct, gc=False):
    """One image as the labels describe it."""

    name: str
    file: str
    """The label file; empty for a picture that has none."""
    width: int = 0
    height: int = 0
    id: Id | None = None
    place: int = 0
    """Which of its file's images this is."""
    split: str = ""
    path: str = ""
    """The picture, once it is found."""
    spelt: str = ""
    """The name before any repair."""
    checked: "Checked | None" = None

    @property
    def sized(self) -> bool:
        return self.width > 0 and self.height > 0


@dataclass(frozen=True)
class SplitList:
    """A file that says which images make up a split."""

    split: str
    file: str
    names: Sequence[str]


@dataclass
class Draft:
    source: str
    """The folder or file that was opened, as an absolute path."""
    root: str
    files: list[str]
    """Everything under the folder that was opened, or beside the file."""
    progress: Progress = silent
    picture_folder: str | None = None
    """As the user named it."""
    log: ProblemLog = field(default_factory=ProblemLog)
    entries: list[Entry] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    """Class names in the order met."""
    class_ids: dict[int, Id] = field(default_factory=dict)
    """By label, of the classes that the dataset declares, which come first and keep their order."""
    late_ids: dict[int, int] = field(default_factory=dict)
    """By label, the ids that some undeclared classes must have."""
    annotation_ids: list[NDArray[Any]] = field(default_factory=list)
    split_lists: list[SplitList] = field(default_factory=list)
    only_listed: bool = False
    """Whether images that no split lists belong to some other dataset."""
    stamps: dict[str, Stamp] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """Whatever else the format's writer must give back."""
    usual_layout: str | None = None
    """What the numbers of the rows that are `unsure` mean, unless they show otherwise."""
    revisable: bool = True
    """False where the files depart so far from their format that an export must write them anew."""
    unreadable: list[str] = field(default_factory=list)
    repeats: list[tuple[int, int]] = field(default_factory=list)
    """Entries whose picture an entry of another file already has, each with that entry."""
    blocks: list[Rows] = field(default_factory=list)
    _pending: list[tuple[Any, ...]] = field(default_factory=list)

    @property
    def is_folder(self) -> bool:
        return self.source == self.root

    def read_each(self, files: Sequence[str], read: Callable[["Draft", str], None]) -> None:
        """Read label files, skipping the bad ones."""
        refused = []
        for file in track(files, "Reading labels", self.progress):
            entries, id_blocks = len(self.entries), len(self.annotation_ids)
            try:
                stamp = stamp_of(file)
                read(self, file)
                self.stamps[file] = stamp
            except BadFile as error:
                refused.append(error)
                self.unreadable.append(file)
                self.log.skip(error)
                if len(self.entries) > entries:
                    self._flush()
                    self.blocks = [block[block["entry"] < entries] for block in self.blocks]
                    del self.entries[entries:], self.annotation_ids[id_blocks:]
        if refused and len(refused) == len(files):
            raise refused[0]

    def split_of(self, file: str) -> str:
        """The split that a file of many images is named or placed for. A file opened alone has none."""
        return "" if file == self.source else folder_split(file, self.root) or split_in(file)

    def declare(self, name: str, class_id: Id | None = None) -> int:
        """Add a class that the dataset lists, and return its label."""
        class_id = len(self.class_ids) + 1 if class_id is None else class_id
        while self.is_declared(name):
            name = f"{name} ({class_id})"
            self.log.add(self.source, "Two classes have one name; the second is shown as {!r}.", name)
        self.class_ids[label := self.label(name)] = class_id
        return label

    def is_declared(self, name: str) -> bool:
        return self.labels.get(tidy_name(name) or UNNAMED_CLASS) in self.class_ids

    def declare_list(self, names: Mapping[int, str], file: str) -> dict[int, int]:
        """The label of each index in a list of names. Lists are joined by name, whatever their order."""
        earlier = {name: label for name, label in self.labels.items() if label in self.class_ids}
        labels = {}
        for index, name in names.items():
            if not tidy_name(name):
                self.log.add(file, "Class {} has no name, so its number is used.", index)
                name = f"class {index}" if str(index) in names.values() else str(index)
            known = earlier.pop(tidy_name(name), None)
            labels[index] = self.declare(name, index + 1) if known is None else known
        return labels

    def numbered_label(self, index: int, labels: dict[int, int]) -> int:
        """The label of a class index, among those of its list. One with no name is called by its number."""
        if index not in labels:
            labels[index] = self.label(f"class {index}" if self.is_declared(str(index)) else str(index))
            self.late_ids[labels[index]] = index + 1
        return labels[index]

    def label(self, name: str) -> int:
        if name not in self.labels and (tidy := tidy_name(name) or UNNAMED_CLASS) != name:
            self.log.tally(self.source, f"The class {name!a} is read as {tidy!r}.")
            name = tidy
        return self.labels.setdefault(name, len(self.labels))

    def add_entry(self, entry: Entry) -> int:
        entry.spelt = entry.name
        self.entries.append(entry)
        return len(self.entries) - 1

    def add_box(
        self,
        entry: int,
        label: int,
        corners: Sequence[float],
        place: int,
        *,
        score: float = np.nan,
        difficult: bool = False,
        crowd: bool = False,
        relative: bool = False,
        unsure: bool = False,
    ) -> None:
        self._pending.append(
            (entry, label, corners, place, np.nan, score, difficult, crowd, relative, unsure)
        )
        if len(self._pending) >= 20_000:
            self._flush()

    def take_rows(self) -> Rows:
        """Every box, in the order read. The draft lets go of them."""
        self._flush()
        # As plain bytes, since numpy copies records field by field.
        rows = np.concatenate([block.view(np.uint8) for block in self.blocks]).view(ROW)
        self.blocks.clear()
        return rows

    def _flush(self) -> None:
        self.blocks.append(np.array(self._pending, ROW))
        self._pending.clear()


def stamp_of(file: str) -> Stamp:
    """Changes when the file does."""
    try:
        status = os.stat(file)
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns
