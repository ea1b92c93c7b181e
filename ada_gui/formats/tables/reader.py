"""Reading CSV: TensorFlow's, RetinaNet's and Open Images' columns, and tables that name theirs plainly."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ada_gui.core.progress import Step
from ada_gui.core.splits import split_role
from ada_gui.core.spreadsheet import from_text_cell
from ada_gui.formats.files.contents import flag, number, side
from ada_gui.formats.files.paths import with_suffix
from ada_gui.formats.files.shapes import around_turned, box_layout, corners_of, plain_name
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import UNNAMED_CLASS, Draft, Entry
from ada_gui.formats.tables.layout import Layout, read_rows, read_table
from ada_gui.formats.tables.numbers import Numbers, boxes_in_cell, coordinate_roles, survey

FORMATS = ("csv", "retinanet", "openimages")


def read(draft: Draft, files: list[str], format: str = "csv") -> Conventions:
    draft.settings["class_codes"] = {}
    for file in with_suffix(draft.files, ".csv"):
        if re.search(r"^classes\.|class-descriptions", os.path.basename(file), re.I) and file not in files:
            _read_classes(draft, file)
    draft.settings["lists_classes"] = bool(draft.class_ids)
    draft.read_each(files, _read_file)
    return Conventions(format)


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
        if not draft.is_declared(name):
            draft.declare(name)


def _read_file(draft: Draft, file: str) -> None:
    numbers = survey(file, *read_table(file))
    layout, rows = read_table(file)
    draft.settings.setdefault("numbers", {})[file] = numbers
    split, codes = draft.split_of(file), draft.settings["class_codes"]
    if "class" not in layout.columns:
        draft.log.add(file, "It has no class column, so every box is called {!r}.", UNNAMED_CLASS)
    boxes = _BoxCells(draft, layout, numbers)
    entries: dict[tuple[str, str], int] = {}
    for place, row in islice(enumerate(rows), layout.first_row, None):
        if place % 10_000 == 0:
            draft.progress(Step("Reading boxes", place))
        if row == layout.header or not any(map(str.strip, row)):
            continue
        name = from_text_cell(layout.cell(row, "image"))
        label = from_text_cell(layout.cell(row, "class")) if "class" in layout.columns else UNNAMED_CLASS
        if not name or any(map(str.strip, row[len(layout.header) or len(row) :])):
            cause = "has more cells than the header" if name else "names no image"
            draft.log.add(file, "Skipped row {}: it {}.", place + 1, cause)
            continue
        stated = layout.cell(row, "split") if "split" in layout.columns else ""
        key = stated.lower() if stated and split_role(stated) else split, name
        if key not in entries:
            width, height = (side(numbers.read(layout.cell(row, role))) for role in ("width", "height"))
            entries[key] = draft.add_entry(Entry(name, file, width, height, None, len(entries), key[0]))
        found, unsure = boxes.read(row)
        if not label and any(value for box in found for value in box):
            draft.log.add(file, "Skipped row {}: it has no class.", place + 1)
        # A row with no box only says that the image has no objects.
        for corners in found if label else ():
            draft.add_box(
                entries[key],
                draft.label(codes.get(label, label)),
                corners,
                place,
                score=number(layout.cell(row, "score").rstrip("%"))
                if "score" in layout.columns
                else math.nan,
                difficult=flag(layout.cell(row, "difficult")),
                crowd=flag(layout.cell(row, "crowd")),
                relative=numbers.relative,
                unsure=unsure,
            )
        if found and label and "class number" in layout.columns:
            index = class_index(layout.cell(row, "class number"))
            draft.late_ids |= {} if index is None else {draft.label(codes.get(label, label)): index + 1}


class _BoxCells:
    """Reads the boxes of one table's rows."""

    def __init__(self, draft: Draft, layout: Layout, numbers: Numbers) -> None:
        self.layout, self.numbers, self.roles = layout, numbers, coordinate_roles(layout)
        first = layout.columns[self.roles[0] if self.roles else "box"]
        heading = plain_name(layout.header[first]) if layout.header else ""
        self.kind = box_layout(layout.columns) or ("xyxy" if re.search("xyxy|bounds", heading) else "xywh")
        # With no header, one cell, or shares that are just called x and y, tools disagree on the meaning.
        self.unsure = heading == "x" and numbers.relative if self.roles and layout.header else True
        if self.unsure:
            draft.usual_layout = self.kind
        draft.revisable &= (
            bool(self.roles) and self.kind != "centre" and not {"split", "rotation"} & set(layout.columns)
        )

    def read(self, row: list[str]) -> tuple[list[Sequence[float]], bool]:
        """The row's boxes, and whether their numbers are still as written."""
        if not self.roles:
            found, sure = boxes_in_cell(self.layout.cell(row, "box"))
            return found, not sure
        cells = [self.layout.cell(row, role) for role in self.roles]
        if not any(cells):
            return [], False
        values = list(map(self.numbers.read, cells))
        degrees = number(self.layout.cell(row, "rotation")) if "rotation" in self.layout.columns else 0
        if degrees and math.isfinite(degrees) and not self.numbers.relative:
            return [around_turned(corners_of(values, self.kind), degrees)], False
        return [values if self.unsure else corners_of(values, self.kind)], self.unsure


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each row holds in the columns that ADA has no use for."""
    layout, rows = read_table(file)
    used = {column for role, column in layout.columns.items() if role not in ("score", "rotation")}
    others = {column: name for column, name in enumerate(layout.header) if column not in used}
    for row in rows:
        yield {name.strip(): row[column] for column, name in others.items() if column < len(row)}
