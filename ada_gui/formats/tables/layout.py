"""Making out a CSV file: its delimiter, its header if it has one, and which column is which."""

import csv
import io
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

from ada_gui.formats.files.contents import MAX_FILE_BYTES, BadFile, number, open_text, read_head, visible
from ada_gui.formats.files.paths import child, is_picture
from ada_gui.formats.files.shapes import (
    BOX_ROLES,
    BOX_SPELLINGS,
    CLASS_SPELLINGS,
    box_layout,
    find_roles,
    plain_name,
)

CORNERS = BOX_ROLES["xyxy"]
TENSORFLOW = ("image", "width", "height", "class", *CORNERS)
RETINANET = ("image", *CORNERS, "class")
OPEN_IMAGES = ("image", "", "class", "score", "xmin", "xmax", "ymin", "ymax", "", "", "crowd")
_AUTOML = ("image", "class", "xmin", "ymin", "", "", "xmax", "ymax", "", "")
_HEADLESS = (
    ("csv", TENSORFLOW),
    ("retinanet", RETINANET),
    ("csv", ("image", "class", *CORNERS)),
    ("csv", ("class", "image", *CORNERS)),
    ("csv", ("image", *CORNERS)),
    ("csv", ("image", "class", *CORNERS, "width", "height")),
    ("csv", ("image", "width", "height", *CORNERS, "class")),
    ("csv", (*RETINANET, "score")),
    ("csv", ("image", *CORNERS, "score", "class")),
    ("csv", ("image", "class", "score", *CORNERS)),
    ("csv", ("image", "class", *CORNERS, "score")),
    ("csv", (*RETINANET, "width", "height")),  # SKU-110K
    ("csv", ("class", *BOX_ROLES["xywh"], "image", "width", "height")),  # makesense.ai
    ("csv", ("split", *_AUTOML)),  # Google's AutoML, and TFLite Model Maker
    ("csv", _AUTOML),
)
"""The tables that come with no header: each one's format, and what its columns hold."""

_SPELLINGS = BOX_SPELLINGS | {
    "image": "filename imagename imagepath filepath imagefile image file path imgpath img imageid frame",
    "class": CLASS_SPELLINGS,
    "box": "bbox box boundingbox bboxes boxes boxesstring bboxxyxy bboxxywh xyxy bounds "
    "coordinates annotations",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
    "difficult": "difficult",
    "crowd": "iscrowd isgroupof crowd",
    "score": "score confidence conf probability prob confidencescore",
    "split": "split subset set",
    "rotation": "rotation",
}
_SEARCHED_ROWS = 30


@dataclass(frozen=True)
class Layout:
    format: str
    delimiter: str
    first_row: int
    """Where the data starts, after any title and header."""
    header: list[str]
    columns: dict[str, int]

    def cell(self, row: list[str], role: str) -> str:
        column = self.columns.get(role, len(row))
        return row[column].strip() if column < len(row) else ""


def read_table(file: str) -> tuple[Layout, Iterator[list[str]]]:
    """The layout, and every row from the top of the file, read as it is asked for."""
    with open_text(file, MAX_FILE_BYTES) as stream:
        layout = find_layout(stream.read(1 << 16), file)
    if layout is None:
        expected = "filename, class, xmin, ymin, xmax, ymax"
        raise BadFile(file, f"has no columns that ADA knows for boxes. Give it a header with {expected}.")
    return layout, read_rows(file, layout.delimiter)


def read_rows(file: str, delimiter: str) -> Iterator[list[str]]:
    with open_text(file, MAX_FILE_BYTES) as stream:
        try:
            yield from csv.reader(
                map(visible, stream), delimiter=delimiter, skipinitialspace=True, strict=True
            )
        except csv.Error as error:
            raise BadFile(
                file, f"is not valid CSV ({error}). Look for a quote that is never closed."
            ) from error


def read_records(file: str) -> list[dict[str, str]]:
    """The rows of a table whose first line is its header."""
    first = read_head(file).partition("\n")[0]
    header, *rows = read_rows(file, max(",;\t", key=first.count))
    return [dict(zip(header, row, strict=False)) for row in rows if any(row)]


def find_layout(text: str, file: str = "") -> Layout | None:
    tables = {}
    for delimiter in ",;\t| ":
        try:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            tables[delimiter] = list(islice(reader, _SEARCHED_ROWS))
        except csv.Error:
            continue
    for delimiter, rows in tables.items():
        for position, row in enumerate(rows):
            if columns := _header_columns(row, rows[position + 1 :]):
                open_images = {"imageid", "labelname"} <= set(map(plain_name, row))
                return Layout("openimages" if open_images else "csv", delimiter, position + 1, row, columns)
    for delimiter, rows in tables.items():
        if layout := _headless_layout(rows, delimiter, file):
            return layout
    return None


def _header_columns(row: list[str], below: list[list[str]]) -> dict[str, int] | None:
    names, columns = list(map(plain_name, row)), find_roles(row, _SPELLINGS)

    def cells(column: int) -> list[str]:
        return [other[column].strip() for other in below if column < len(other) and other[column].strip()]

    if "image" not in columns and "name" in names:
        pictured = any(map(is_picture, cells(names.index("name"))))
        if pictured or names.index("name") != columns.get("class"):
            columns["image"] = names.index("name")
    # Of a class's number and its name, the name says what it is.
    classes = [names.index(name) for name in CLASS_SPELLINGS.split() if name in names]
    classes = [column for column in classes if column != columns.get("image")]
    worded = [column for column in classes if 2 * sum(map(_is_text, cells(column))) > len(cells(column))]
    columns.pop("class", None)
    if classes:
        named = [column for column in worded if names[column] not in ("type", "celltype")]
        columns["class"] = classes[0] if classes[0] in worded or not named else named[0]
        if numbered := [column for column in classes if column not in worded and cells(column)]:
            columns |= {"class number": numbered[0]} if columns["class"] in worded else {}
    if box_layout(columns) or not all(
        re.search(r"\d|^\[\]$|^no", cell) for cell in cells(columns.get("box", 0))
    ):
        columns.pop("box", None)
    return columns if "image" in columns and ("box" in columns or box_layout(columns)) else None


def _is_text(cell: str) -> bool:
    return math.isnan(number(cell))


def _headless_layout(rows: list[list[str]], delimiter: str, file: str) -> Layout | None:
    for position, row in enumerate(rows):
        numeric = "".join("t" if _is_text(cell) else "n" for cell in row)
        shares = all(0 <= number(cell) <= 1 for cell in row[4:8])
        if re.fullmatch(r".t.[nt]n{4}.{3,}", numeric) and shares and not is_picture(row[1]):
            fitting: list[tuple[str, tuple[str, ...]]] = [("openimages", OPEN_IMAGES)]
        elif not (fitting := [(name, roles) for name, roles in _HEADLESS if _fits(row, roles)]):
            continue
        if ("retinanet", RETINANET) in fitting and file and child(os.path.dirname(file), "classes.csv"):
            fitting = [("retinanet", RETINANET)]  # whatever its classes are called
        # Where all cells are numbers, those of the classes are the small ones.
        name, roles = min(fitting, key=lambda layout: _class_total(rows[position:], layout[1]))
        columns = _in_order(roles)
        above = [any(is_picture(cell.strip()) for cell in other) for other in rows[:position]]
        if any(
            len(other) >= len(roles) and all(other[: len(roles)]) and not pictured
            for other, pictured in zip(rows, above, strict=False)
        ):
            return None  # a header that is not understood may put the corners in any order
        return Layout(name, delimiter, above.index(True) if any(above) else position, [], columns)
    if rows and all(len(row) == len(RETINANET) and is_picture(row[0]) and not any(row[1:]) for row in rows):
        return Layout("retinanet", delimiter, 0, [], _in_order(RETINANET))  # only empty images so far
    return None


def _fits(row: list[str], roles: tuple[str, ...]) -> bool:
    for role, cell in zip_longest(roles, map(str.strip, row), fillvalue="?"):
        value = number(cell)
        if role == "image":
            fits = is_picture(cell)
        elif role == "?":
            fits = not cell or (roles == TENSORFLOW and math.isnan(value))
        elif role == "score" or (role in CORNERS and "" in roles):  # AutoML's corners are shares
            fits = 0 <= value <= 1
        else:
            fits = role in ("", "split") or (cell != "?" if role == "class" else not math.isnan(value))
        if not fits:
            return False
    return True


def _class_total(rows: list[list[str]], roles: tuple[str, ...]) -> float:
    """The sum of the class column's numbers, in which a fraction counts for much."""
    column = roles.index("class") if "class" in roles else math.inf
    values = [number(row[int(column)]) for row in rows if column < len(row)]
    return sum(abs(value) if value.is_integer() else 1e9 for value in values if not math.isnan(value))


def _in_order(roles: tuple[str, ...]) -> dict[str, int]:
    return {role: column for column, role in enumerate(roles) if role}
