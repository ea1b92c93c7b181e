"""The list of classes that comes with a set of masks."""

import csv
import re
from collections.abc import Sequence

from ada_gui.formats.files.contents import BadFile, number, read_lines

Entry = tuple[str, int | None]
"""A class's name, and its 0xRRGGBB colour if that is given."""

_RGB = r'"?(?P<r>\d+)[\s",;]+(?P<g>\d+)[\s",;]+(?P<b>\d+)"?'
_COLOUR_FIRST = re.compile(rf"{_RGB}[\s,;]+(?P<name>.*[^\s,;])[\s,;]*")
_NAME_FIRST = re.compile(rf"(?P<name>.+?)\s*[\s,;:]\s*{_RGB}(:.*|[\s,;]*)")
_HEADINGS = {"red": "r", "green": "g", "blue": "b", "class": "name", "label": "name", "class_name": "name"}
_COLUMNS = ("name", "r", "g", "b")


def read_class_file(file: str) -> list[Entry]:
    """One class a line: a name, or a name with red, green and blue before, after or in named columns."""
    lines = [line for line in read_lines(file) if line.strip(',;" \t') and not line.startswith("# ")]
    rows = _by_heading(lines)
    if rows is None:
        matches = [_COLOUR_FIRST.fullmatch(line) or _NAME_FIRST.fullmatch(line) for line in lines]
        if lines and not any(matches) and not any(re.search(r"[,;]\s*\d", line) for line in lines):
            return [(line, None) for line in lines]
        rows = [
            (line, match.group(*_COLUMNS) if match else ())
            for line, match in zip(lines, matches, strict=True)
        ]
    names: dict[int, str] = {}
    for line, cells in rows:
        rgb = [number(cell) for cell in cells[1:]]
        if len(rgb) != 3 or not all(part in range(256) for part in rgb):
            raise BadFile(
                file, f"has no colour in the line {line!r}. Write name,red,green,blue, each in 0..255."
            )
        colour, name = int.from_bytes(bytes(map(int, rgb))), cells[0].strip('" ')
        if colour in names:
            raise BadFile(file, f"gives {names[colour]!r} and {name!r} the same colour. Change one.")
        names[colour] = name
    if not names:
        raise BadFile(file, "lists no classes. Write one a line, as a name or as name,red,green,blue.")
    return [(name, colour) for colour, name in names.items()]


def _by_heading(lines: list[str]) -> list[tuple[str, Sequence[str]]] | None:
    """Each line under a heading that names the columns, with its name, red, green and blue."""
    for start, line in enumerate(lines):
        delimiter = max(",;\t", key=line.count)
        words = [word.strip('" ').lower() for word in line.split(delimiter)]
        heading = [_HEADINGS.get(word, word) for word in words]
        if set(_COLUMNS) <= set(heading):
            rows = (
                next(csv.DictReader([text], heading, delimiter=delimiter, restval=""))
                for text in lines[start + 1 :]
            )
            return [
                (text, [row[name] for name in _COLUMNS])
                for text, row in zip(lines[start + 1 :], rows, strict=True)
            ]
    return None
