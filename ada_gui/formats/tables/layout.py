"""Making out a CSV file: its delimiter, its header if it has one, and which column is which."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ada_gui.formats.files.contents import MAX_FILE_BYTES, BadFile, number, open_text
from ada_gui.formats.files.paths import is_picture

CORNERS = ("xmin", "ymin", "xmax", "ymax")
TENSORFLOW = ("image", "width", "height", "class", *CORNERS)
RETINANET = ("image", *CORNERS, "class")
OPEN_IMAGES = (
    "image",
    "source",
    "class",
    "confidence",
    "xmin",
    "xmax",
    "ymin",
    "ymax",
    "occluded",
    "truncated",
    "crowd",
)

_SPELLINGS = {
    "image": "filename imagename imagepath filepath imagefile image file path imgpath img imageid frame",
    "class": "class classname label labelname category categoryname celltype type name classid categoryid",
    "xmin": "xmin x1 left xtl minx bboxxmin bboxx x",
    "ymin": "ymin y1 top ytl miny bboxymin bboxy y",
    "xmax": "xmax x2 right xbr maxx bboxxmax",
    "ymax": "ymax y2 bottom ybr maxy bboxymax",
    "box width": "bboxwidth boxwidth bboxw w",
    "box height": "bboxheight boxheight bboxh h",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
    "difficult": "difficult",
    "crowd": "iscrowd isgroupof crowd",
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
        layout = find_layout(stream.read(1 << 16))
    if layout is None:
        expected = "filename, class, xmin, ymin, xmax, ymax"
        raise BadFile(file, f"has no columns that ADA knows for boxes. Give it a header with {expected}.")
    return layout, read_rows(file, layout.delimiter)


def read_rows(file: str, delimiter: str) -> Iterator[list[str]]:
    with open_text(file, MAX_FILE_BYTES) as stream:
        try:
            yield from csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
        except csv.Error as error:
            raise BadFile(
                file, f"is not valid CSV ({error}). Look for a quote that is never closed."
            ) from error


def find_layout(text: str) -> Layout | None:
    tables = {}
    for delimiter in ",;\t|":
        try:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            tables[delimiter] = list(islice(reader, _SEARCHED_ROWS))
        except csv.Error:
            continue
    for delimiter, rows in tables.items():
        for position, row in enumerate(rows):
            if columns := _header_columns(row):
                open_images = {"imageid", "labelname"} <= set(map(_plain, row))
                return Layout("openimages" if open_images else "csv", delimiter, position + 1, row, columns)
    for delimiter, rows in tables.items():
        if layout := _headless_layout(rows, delimiter):
            return layout
    return None


def _plain(heading: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading.lower())


def _header_columns(row: list[str]) -> dict[str, int] | None:
    names = list(map(_plain, row))
    columns = {}
    for role, spellings in _SPELLINGS.items():
        if found := [name for name in spellings.split() if name in names]:
            columns[role] = names.index(found[0])
    if "image" not in columns and "name" in names and names.index("name") != columns.get("class"):
        columns["image"] = names.index("name")
    if not {"xmax", "box width"} & set(columns) and {"width", "height"} <= set(names):
        for role in ("width", "height"):
            columns[f"box {role}"] = names.index(role)
            if columns[role] == columns[f"box {role}"]:
                del columns[role]
    ends = {"xmax", "ymax"} <= set(columns) or {"box width", "box height"} <= set(columns)
    return columns if ends and {"image", "xmin", "ymin"} <= set(columns) else None


def _headless_layout(rows: list[list[str]], delimiter: str) -> Layout | None:
    for position, row in enumerate(rows):
        numeric = "".join("t" if math.isnan(number(cell)) else "n" for cell in row)
        if re.fullmatch(r".t.[nt]n{4}.{3,}", numeric) and all(0 <= number(cell) <= 1 for cell in row[4:8]):
            name, roles = "openimages", tuple(OPEN_IMAGES)
        elif row and is_picture(row[0].strip()) and re.fullmatch(r"tnn.nnnnt*", numeric):
            name, roles = "csv", TENSORFLOW
        elif row and is_picture(row[0].strip()) and re.fullmatch(r"tnnnn.t*", numeric) and not any(row[6:]):
            name, roles = "retinanet", RETINANET
        else:
            continue
        above = rows[:position]
        if any(
            len(other) >= len(roles) and all(other[: len(roles)]) and not is_picture(other[0])
            for other in above
        ):
            return None  # a header that is not understood may put the corners in any order
        first = next((index for index, other in enumerate(above) if other and is_picture(other[0])), position)
        return Layout(name, delimiter, first, [], _in_order(roles))
    if rows and all(len(row) == len(RETINANET) and is_picture(row[0]) and not any(row[1:]) for row in rows):
        return Layout("retinanet", delimiter, 0, [], _in_order(RETINANET))  # only empty images so far
    return None


def _in_order(roles: tuple[str, ...]) -> dict[str, int]:
    return {role: column for column, role in enumerate(roles)}
