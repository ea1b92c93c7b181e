"""Decisions, and the file that keeps them: a journal of JSON lines, described in docs/reviewing.md.

A key press appends one line, so saving costs the same however long the review is. A last line that was
cut short does not count: a kill or a full disk leaves the review as it was before or after, never between.
"""

import codecs
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from ada_gui.core.anchors import ImageAnchor
from ada_gui.core.boxes import Box
from ada_gui.core.errors import AdaError
from ada_gui.core.files import write_bytes

FORMAT_VERSION = 1
SUFFIX = ".ada-review"
MAX_BYTES = 2 << 30

TargetType = Literal["annotation", "addition", "image", "class"]
Action = Literal["keep", "skip", "change", "add", "delete", "merge"]
_EDITS: dict[TargetType, tuple[Action, ...]] = {
    "annotation": ("change", "delete"),
    "addition": ("add",),
    "image": ("delete",),
    "class": ("merge",),
}


class Target(NamedTuple):
    """What a decision is about, in the indices of the open dataset."""

    type: TargetType
    at: int
    """The annotation's row, the index of the image (an addition's too), or the index of the class."""
    label: str = ""
    box: Box | None = None
    """An addition is known by its class and box as they were first suggested or drawn."""


class Decision(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    action: Action
    label: str | None = msgspec.field(default=None, name="class")
    """The class afterwards; None leaves an annotation's as it is."""
    box: Box | None = None
    """The box afterwards; None leaves an annotation's as it is."""
    splits: tuple[str, ...] = ()
    """An image is deleted only from these splits, if any are named."""
    twin: ImageAnchor | None = None
    """The identical image that stays."""
    finding: str = ""
    """The kind of finding that prompted the decision."""

    @property
    def edits(self) -> bool:
        return self.action not in ("keep", "skip")

    def in_words(self, about: TargetType) -> str:
        if self.action == "change":
            return " and ".join(
                ["move the box"] * bool(self.box) + [f"relabel as {self.label}"] * bool(self.label)
            )
        if self.action == "delete" and about == "image":
            return f"take it out of {' and '.join(self.splits)}" if self.splits else "drop this copy"
        words = {
            "delete": "delete the box",
            "add": f"add this {self.label} box",
            "merge": f"merge into {self.label}",
        }
        return words.get(self.action, self.action)


class Subject(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A target as it is stored: by content, so that it means the same after the labels were edited."""

    type: TargetType
    image: ImageAnchor | None = None
    label: str = msgspec.field(default="", name="class")
    box: Box | None = None
    copy: Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)] = 0


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    subject: Subject
    decision: Decision | None
    """None withdraws an earlier decision."""
    rivals: int = 0
    """How many annotations covered the same object when the decision was made."""

    def __post_init__(self) -> None:
        subject, decision = self.subject, self.decision
        if subject.type != "class" and subject.image is None:
            raise ValueError("the subject has no image")
        if subject.type in ("annotation", "addition") and subject.box is None:
            raise ValueError("the subject has no box")
        if (
            decision
            and decision.box
            and not (decision.box[0] <= decision.box[2] and decision.box[1] <= decision.box[3])
        ):
            raise ValueError("the box's corners are not in the order x1, y1, x2, y2")
        if decision is None or not decision.edits:
            return
        if decision.action not in _EDITS[subject.type]:
            raise ValueError(f"{decision.action!r} does not go with {subject.type!r}")
        if decision.action in ("add", "merge") and not decision.label:
            raise ValueError("the decision has no class")
        if decision.action == "add" and decision.box is None:
            raise ValueError("the decision has no box")


class Rater(msgspec.Struct, frozen=True):
    """One person's share of a file that several labelled: the annotations whose `field` has this value."""

    field: str
    value: str


class Header(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: str
    version: int
    dataset: str = ""
    rater: Rater | None = None


class _Stamp(msgspec.Struct):
    kind: Literal["ada-review"]
    version: int


def new_header(dataset: Path, rater: Rater | None) -> Header:
    return Header("ada-review", FORMAT_VERSION, dataset.name, rater)


def read_journal(path: Path) -> tuple[Header, dict[Subject, Entry]]:
    """The header, and the last word on each subject, oldest first."""
    if path.stat().st_size > MAX_BYTES:
        raise AdaError(f"{path}: is over {MAX_BYTES >> 30} GB, which no review is. Check the file's name.")
    first, *lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines(keepends=True) or [b""]
    header = _read_header(path, first)
    decoder = msgspec.json.Decoder(list[Entry])
    entries: dict[Subject, Entry] = {}
    for number, line in enumerate(lines, 2):
        try:
            step = decoder.decode(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            if not line.endswith((b"\n", b"\r")) and not isinstance(error, msgspec.ValidationError):
                break  # The write of this line was cut short, so its decisions were never made.
            raise AdaError(
                f"{path}: line {number} is damaged ({error}). Mend or remove that line."
            ) from error
        for entry in step:
            entries.pop(entry.subject, None)
            if entry.decision is not None:
                entries[entry.subject] = entry
    return header, entries


def _read_header(path: Path, line: bytes) -> Header:
    try:
        version = msgspec.json.decode(line, type=_Stamp).version
        if version > FORMAT_VERSION:
            raise AdaError(
                f"{path}: was saved by a newer ADA (format {version}; this one reads {FORMAT_VERSION}). "
                "Upgrade ADA to open it."
            )
        return msgspec.json.decode(line, type=Header)
    except (ValueError, RecursionError) as error:
        raise AdaError(f"{path}: is not an ADA review. Save one with File > Save Review As.") from error


def write_journal(path: Path, header: Header, entries: Mapping[Subject, Entry]) -> None:
    """A whole review, one decision a line."""
    write_bytes(path, msgspec.json.Encoder().encode_lines([header, *([entry] for entry in entries.values())]))


def append_to_journal(path: Path, entries: list[Entry]) -> None:
    """Add one step to an existing review: all of it, or none."""
    try:
        with path.open("a+b") as file:
            file.seek(-1, os.SEEK_END)
            if file.read(1) == b"\n":
                file.write(msgspec.json.encode(entries) + b"\n")
                file.flush()
                os.fsync(file.fileno())
                return
    except OSError as error:
        error.filename = str(path)
        raise
    # An earlier write was cut short, and its stump must not end up in the middle of the file.
    write_journal(path, *read_journal(path))
    append_to_journal(path, entries)
