"""Reading any format that is a list of pictures, each with its shapes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from ada_gui.core.progress import Step
from ada_gui.formats.files.contents import MAX_CLASSES, BadFile, side
from ada_gui.formats.files.paths import folder_split
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import UNNAMED_CLASS, Draft, Entry

_MISSHAPEN = (
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    ArithmeticError,
    SyntaxError,
    RecursionError,
)
"""What taking a record apart raises, when it is not laid out as its format says."""


class Shape(NamedTuple):
    label: object
    """A name, an index into the names, or None."""
    corners: Sequence[float] | None
    """None for a shape that marks no area."""
    kind: str = "box"
    relative: bool = False
    unsure: bool = False
    """The corners are four numbers that probably are a corner and a size."""
    crowd: bool = False
    score: float = math.nan


class Picture(NamedTuple):
    name: str
    shapes: Sequence[Shape] | None
    """None if nobody has labelled it yet."""
    width: object = None
    height: object = None
    split: str = ""
    remark: str = ""


@dataclass(frozen=True)
class Listing:
    """One file's records, and how to take one apart."""

    records: Iterable[Any]
    picture: Callable[[Any], Picture]
    classes: Mapping[int, str] = field(default_factory=dict)
    remark: str = ""


@dataclass(frozen=True)
class ListFormat:
    name: str
    title: str
    suffixes: tuple[str, ...]
    mark: str
    """A pattern that the beginning of such a file has."""
    load: Callable[[str], Listing]

    def read(self, draft: Draft, files: list[str]) -> Conventions:
        draft.usual_layout = "xywh"
        draft.read_each(files, partial(_read_file, format=self))
        return Conventions(self.name, lists_unlabelled=self.name == "via")


def _read_file(draft: Draft, file: str, format: ListFormat) -> None:
    misfit = BadFile(file, f"is not laid out as {format.title} is. Export it again.")
    try:
        listing = format.load(file)
        labels = draft.declare_list(listing.classes, file)
        records = list(listing.records)
    except _MISSHAPEN as error:
        raise misfit from error
    if listing.remark:
        draft.log.add(file, "{}", listing.remark)
    # A file for one picture is named after the picture, and not for a split.
    split = draft.split_of(file) if records[1:] else folder_split(file, draft.root)
    seen: set[tuple[str, str]] = set()
    for place, record in enumerate(records):
        if place % 1000 == 0:
            draft.progress(Step("Reading boxes", place, len(records)))
        try:
            picture = listing.picture(record)
            key = picture.name.strip(), picture.split.strip() or split
        except _MISSHAPEN:
            draft.log.lose(file, "Skipped record {}: it is not laid out as in {}.", place + 1, format.title)
            continue
        if picture.shapes is None:
            draft.log.lose(file, "Left out {}: nobody has labelled it yet.", picture.name)
        elif key in seen:
            draft.log.add(file, "{} is listed again; only its first labels are read.", picture.name)
        else:
            seen.add(key)
            entry = Entry(key[0], file, side(picture.width), side(picture.height), None, place, key[1])
            _add_shapes(draft, draft.add_entry(entry), picture, labels)


def _add_shapes(draft: Draft, entry: int, picture: Picture, labels: dict[int, int]) -> None:
    file = draft.entries[entry].file
    if picture.remark:
        draft.log.tally(file, picture.remark)
    for place, shape in enumerate(picture.shapes or ()):
        if shape.corners is None:
            draft.log.tally(file, f"Skipped a shape that gives no box ({shape.kind}).")
            continue
        if shape.kind != "box":
            draft.log.tally(file, "A shape is not an upright box; the box around it is read.")
        if isinstance(shape.label, int | float) and 0 <= shape.label < MAX_CLASSES and shape.label % 1 == 0:
            if int(shape.label) not in labels:
                draft.log.tally(file, "No name was found for a class, so its number is used.")
            label = draft.numbered_label(int(shape.label), labels)
        elif shape.label in (None, "") or (isinstance(shape.label, float) and math.isnan(shape.label)):
            draft.log.tally(file, f"A shape has no class, so it is called {UNNAMED_CLASS!r}.")
            label = draft.label(UNNAMED_CLASS)
        else:
            label = draft.label(str(shape.label))
        draft.add_box(
            entry,
            label,
            shape.corners,
            place,
            score=shape.score,
            crowd=shape.crowd,
            relative=shape.relative,
            unsure=shape.unsure,
        )
