"""Reading CSV: TensorFlow's, RetinaNet's and Open Images' columns, and tables that name theirs plainly."""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ada_gui.core.progress import Step
from ada_gui.core.spreadsheet import from_text_cell
from ada_gui.formats.files.contents import BadFile, flag, number, side
from ada_gui.formats.files.paths import with_suffix
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry
from ada_gui.formats.tables.layout import Layout, read_rows, read_table

CONVENTIONS = {name: Conventions(name) for name in ("csv", "retinanet", "openimages")}
UNNAMED_CLASS = "object"

_GROUP_MARKS = ",.' \xa0\u202f"
_GROUPED = re.compile(rf"-?[1-9]\d{{0,2}}([{_GROUP_MARKS}])\d{{3}}((?!\1)[.,]\d+)?")
_FRACTION = re.compile(r"([.,])\d+$")


def read(draft: Draft, files: list[str]) -> None:
    draft.settings["class_codes"] = {}
    for file in with_suffix(draft.files, ".csv"):
        if re.search(r"^classes\.|class-descriptions", os.path.basename(file), re.I) and file not in files:
            _read_classes(draft, file)
    draft.settings["lists_classes"] = bool(draft.class_ids)
    draft.read_each(files, _read_file)


def _read_classes(draft: Draft, file: str) -> None:
    """RetinaNet's `name,index`, or Open Images' `code,name`."""
    pairs = [row for row in read_rows(file, ",") if len(row) == 2]
    if "descriptions" in os.path.basename(file).lower():
        draft.settings["class_codes"].update(pairs)
        return
    indexed = {
        index: from_text_cell(name) for name, cell in pairs if (index := class_index(cell)) is not None
    }
    for _, name in sorted(indexed.items()):
        if name not in draft.labels:
            draft.declare(name)


def coordinate_roles(layout: Layout) -> tuple[str, ...]:
    ends = ("xmax", "ymax") if {"xmax", "ymax"} <= set(layout.columns) else ("box width", "box height")
    return ("xmin", "ymin", *ends)


@dataclass(frozen=True)
class Numbers:
    """How one file writes its numbers."""

    relative: bool
    """Whether the coordinates are shares of the picture."""
    decimal_marks: frozenset[str] = frozenset()

    def read(self, cell: str) -> float:
        if (
            not cell.isdigit()
            and (grouped := _GROUPED.fullmatch(cell))
            and grouped[1] not in self.decimal_marks
        ):
            cell = cell.replace(grouped[1], "")
        return number(cell if cell.isascii() else unicodedata.normalize("NFKC", cell))


def _survey(file: str, layout: Layout, rows: Iterator[list[str]]) -> Numbers:
    """`1,200` is read by how the file's other numbers mark their decimals, and refused if none does."""
    roles = [*coordinate_roles(layout), "width", "height"]
    doubtful: dict[str, tuple[int, str]] = {}
    decimal, largest = set(), 0.0
    for place, row in islice(enumerate(rows), layout.first_row, None):
        for position, cell in enumerate(layout.cell(row, role) for role in roles):
            if position < 4 and (value := number(cell)) > largest:
                largest = value
            if cell.isdigit():
                continue
            if (grouped := _GROUPED.fullmatch(cell)) and not grouped[2]:
                doubtful.setdefault(grouped[1], (place + 1, cell))
            elif fraction := _FRACTION.search(cell):
                decimal.add(fraction[1])
    if not decimal and layout.delimiter != ";" and "." in doubtful:
        decimal.add(".")  # where a point marks thousands, spreadsheets part cells by semicolons
    for mark, (line, cell) in doubtful.items():
        if mark in ",." and not decimal:
            cause = f"has {cell!r} in row {line}, which may be thousands or a decimal."
            raise BadFile(file, f"{cause} Save it with no thousands separator.")
    relative = layout.format == "openimages" or (bool(decimal) and largest <= 1.01)
    return Numbers(relative, frozenset(decimal))


def _read_file(draft: Draft, file: str) -> None:
    numbers = _survey(file, *read_table(file))
    layout, rows = read_table(file)
    draft.settings.setdefault("numbers", {})[file] = numbers
    roles, split, codes = coordinate_roles(layout), draft.split_of(file), draft.settings["class_codes"]
    if "class" not in layout.columns:
        draft.log.add(file, "It has no class column, so every box is called {!r}.", UNNAMED_CLASS)
    entries: dict[str, int] = {}
    for place, row in islice(enumerate(rows), layout.first_row, None):
        if place % 10_000 == 0:
            draft.progress(Step("Reading boxes", place))
        if row == layout.header or not any(map(str.strip, row)):
            continue
        name, cells = from_text_cell(layout.cell(row, "image")), [layout.cell(row, role) for role in roles]
        label = from_text_cell(layout.cell(row, "class")) if "class" in layout.columns else UNNAMED_CLASS
        if not name or any(map(str.strip, row[len(layout.header) or len(row) :])):
            cause = "has more cells than the header" if name else "names no image"
            draft.log.add(file, "Skipped row {}: it {}.", place + 1, cause)
            continue
        if name not in entries:
            width, height = (side(numbers.read(layout.cell(row, role))) for role in ("width", "height"))
            entries[name] = draft.add_entry(Entry(name, file, width, height, place=len(entries), split=split))
        if not any(cells) or (not label and not any(map(number, cells))):
            continue  # the row only says that the image has no objects
        if not label:
            draft.log.add(file, "Skipped row {}: it has no class.", place + 1)
            continue
        x1, y1, x2, y2 = map(numbers.read, cells)
        draft.add_box(
            entries[name],
            draft.label(codes.get(label, label)),
            (x1, y1, x2, y2) if "xmax" in roles else (x1, y1, x1 + x2, y1 + y2),
            place,
            difficult=flag(layout.cell(row, "difficult")),
            crowd=flag(layout.cell(row, "crowd")),
            relative=numbers.relative,
        )


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each row holds in the columns that ADA has no use for."""
    layout, rows = read_table(file)
    others = {
        column: name for column, name in enumerate(layout.header) if column not in layout.columns.values()
    }
    for row in rows:
        yield {name.strip(): row[column] for column, name in others.items() if column < len(row)}
