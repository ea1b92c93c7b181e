"""The numbers in a table's cells, as spreadsheets and scripts write them."""

import ast
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ada_gui.formats.files.contents import BadFile, number
from ada_gui.formats.files.shapes import BOX_ROLES, NO_BOX, box_layout, named_box
from ada_gui.formats.reading.box_layouts import are_shares
from ada_gui.formats.tables.layout import Layout

_GROUP_MARKS = ",.' \xa0\u202f"
_GROUPED = re.compile(rf"-?[1-9]\d{{0,2}}([{_GROUP_MARKS}])\d{{3}}((?!\1)[.,]\d+)?")
_FRACTION = re.compile(r"([.,])\d+$")
_SAMPLE = 1000
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")


def coordinate_roles(layout: Layout) -> tuple[str, ...]:
    """The four columns of a box; none where it is in one cell."""
    return BOX_ROLES.get(box_layout(layout.columns) or "", ())


def boxes_in_cell(cell: str) -> tuple[list[Sequence[float]], bool]:
    """Every box of a cell such as `[1, 2, 3, 4]`, and whether they are known to be corners."""
    if "{" not in cell:
        values = list(map(number, _NUMBER.findall(cell)))
        if len(values) % 4:
            return [NO_BOX], True
        return [values[start : start + 4] for start in range(0, len(values), 4)], False
    try:
        found = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        found = None
    items = found if isinstance(found, list) else [found]
    return [named_box(item) if isinstance(item, dict) else NO_BOX for item in items], True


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


def survey(file: str, layout: Layout, rows: Iterator[list[str]]) -> Numbers:
    """`1,200` is read by how the file's other numbers mark their decimals, and refused if none does."""
    roles = [*coordinate_roles(layout), "width", "height"]
    doubtful: dict[str, tuple[int, str]] = {}
    decimal: set[str] = set()
    boxes: list[Sequence[float]] = []
    for place, row in islice(enumerate(rows), layout.first_row, None):
        cells = [layout.cell(row, role) for role in roles]
        if len(boxes) < _SAMPLE and layout.cell(row, "image"):
            in_one = "box" in layout.columns
            boxes += boxes_in_cell(layout.cell(row, "box"))[0] if in_one else [list(map(number, cells[:4]))]
        for cell in cells:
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
    relative = layout.format == "openimages" or are_shares(np.reshape(boxes, (-1, 4)))
    return Numbers(relative, frozenset(decimal))
