"""The file that keeps decisions: JSON lines, described in docs/review-files.md.

A key press appends one line, so saving costs the same however long the review is. A last line that was
cut short does not count: a kill or a full disk leaves the review as it was before or after, never between.
"""

import codecs
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from ada_gui.core.boxes import Box
from ada_gui.core.errors import AdaError
from ada_gui.core.files import write_bytes
from ada_gui.labels.decisions import Action, Decision, Rater
from ada_gui.labels.identity import ImageAnchor

FORMAT_VERSION = 2
SUFFIX = ".ada-review"
MAX_BYTES = 2 << 30

SubjectType = Literal["annotation", "addition", "image", "class", "classes", "state", "search", "split"]
Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
_EDITS: dict[SubjectType, tuple[Action, ...]] = {
    "annotation": ("change", "delete"),
    "addition": ("add",),
    "image": ("delete",),
    "class": ("merge",),
    "classes": ("arrange",),
    "state": ("finish", "reopen"),
    "search": ("search",),
    "split": ("move",),
}


class Subject(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A target as it is stored: by content, so that it means the same after the labels were edited."""

    type: SubjectType
    image: ImageAnchor | None = None
    label: str = msgspec.field(default="", name="class")
    box: Box | None = None
    copy: Count = 0


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A decision, with what it takes to tell later whether the source still needs it."""

    subject: Subject
    decision: Decision | None
    """None withdraws an earlier decision."""
    overlapping: Count = msgspec.field(default=0, name="rivals")
    """How many of the source's boxes covered the same object."""
    equal: Count = 0
    """How many of the source's boxes already equalled the outcome; for a deletion, the subject."""
    witnesses: tuple[tuple[ImageAnchor, int], ...] = ()
    """For a decision on classes: some of the pictures that it concerns, each with its `labels_digest`."""
    seen: int = 0
    """The `labels_digest` of its picture in the source. While that stays, the decision simply applies."""
    saved: bool = False
    """Whether ADA has begun to write it into the source. It is then done as soon as that digest changes."""
    time: float = 0.0

    def __post_init__(self) -> None:
        subject, decision = self.subject, self.decision
        if subject.type in ("annotation", "addition", "image", "state", "split") and subject.image is None:
            raise ValueError("the subject has no image")
        if subject.type in ("annotation", "addition") and subject.box is None:
            raise ValueError("the subject has no box")
        if decision is None:
            return
        if decision.box and not (decision.box[0] <= decision.box[2] and decision.box[1] <= decision.box[3]):
            raise ValueError("the box's corners are not in the order x1, y1, x2, y2")
        if decision.edits and decision.action not in _EDITS[subject.type]:
            raise ValueError(f"{decision.action!r} does not go with {subject.type!r}")
        if decision.action in ("add", "merge") and not decision.label:
            raise ValueError("the decision has no class")
        if decision.action == "add" and decision.box is None:
            raise ValueError("the decision has no box")


class JournalHeader(msgspec.Struct, frozen=True):
    kind: str = "ada-review"
    version: int = FORMAT_VERSION
    dataset: str = ""
    rater: Rater | None = None
    home: msgspec.Raw = msgspec.Raw(b"null")
    """In the data folder, which labels the journal is for. Only `store` looks inside."""


class _Version(msgspec.Struct):
    kind: Literal["ada-review"]
    version: int


def read_header(path: Path) -> JournalHeader:
    with path.open("rb") as file:
        line = file.readline(1 << 24).removeprefix(codecs.BOM_UTF8).partition(b"\r")[0]
    try:
        version = msgspec.json.decode(line, type=_Version).version
        if version > FORMAT_VERSION:
            raise AdaError(
                f"{path}: was saved by a newer ADA (format {version}; this one reads {FORMAT_VERSION}). "
                "Upgrade ADA to open it."
            )
        return msgspec.json.decode(line, type=JournalHeader)
    except (ValueError, RecursionError) as error:
        raise AdaError(f"{path}: is not an ADA review. Save one with File > Save Review As.") from error


def read_entries(path: Path, until: float = math.inf) -> list[Entry]:
    """The last word on each subject as of that time, withdrawals too, oldest first."""
    if path.stat().st_size > MAX_BYTES:
        raise AdaError(f"{path}: is over {MAX_BYTES >> 30} GB, which no review is. Check the file's name.")
    read_header(path)
    decoder = msgspec.json.Decoder(list[Entry])
    entries: dict[Subject, Entry] = {}
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True)[1:], 2):
        try:
            step = decoder.decode(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            if not line.endswith((b"\n", b"\r")) and not isinstance(error, msgspec.ValidationError):
                break  # The write of this line was cut short, so its decisions were never made.
            raise AdaError(
                f"{path}: line {number} is damaged ({error}). Mend or remove that line."
            ) from error
        for entry in step:
            if entry.time <= until:
                entries.pop(entry.subject, None)
                entries[entry.subject] = entry
    return list(entries.values())


def write_journal(path: Path, header: JournalHeader, entries: Iterable[Entry]) -> None:
    """A whole review, one decision a line."""
    write_bytes(path, msgspec.json.Encoder().encode_lines([header, *([entry] for entry in entries)]))


def append_step(path: Path, entries: list[Entry]) -> int:
    """Add one step to an existing review, all of it or none. Returns how many bytes that took."""
    header, line = read_header(path), msgspec.json.encode(entries) + b"\n"
    try:
        with path.open("a+b") as file:
            file.seek(-1, os.SEEK_END)
            if file.read(1) == b"\n" and header.version == FORMAT_VERSION:
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
                return len(line)
    except OSError as error:
        error.filename = str(path)
        raise
    # The file is of an older format, or a write was cut short, and its stump must not end up in the middle.
    write_journal(path, msgspec.structs.replace(header, version=FORMAT_VERSION), read_entries(path))
    return append_step(path, entries)
