"""Tables for people to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path

from ada_gui.core.files import write_bytes


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Text stays text, however much it looks like a formula; None and NaN are empty cells."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    # Without the byte-order mark, Excel misreads every name that is not ASCII.
    write_bytes(path, text.getvalue().encode("utf-8-sig"))


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return None if isinstance(value, float) and math.isnan(value) else value
