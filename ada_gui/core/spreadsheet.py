"""Tables for people to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable
from pathlib import Path

from ada_gui.core.files import write_bytes

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
"""Apostrophes before a formula get one more, so that taking one away always gives the text back."""


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Text stays text, however much it looks like a formula; None and NaN are empty cells."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    # Without the byte-order mark, Excel misreads every name that is not ASCII.
    write_bytes(path, text.getvalue().encode("utf-8-sig"))


def as_text_cell(text: str) -> str:
    """Text that a spreadsheet will show, and not run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text_cell(value)
    return None if isinstance(value, float) and math.isnan(value) else value
