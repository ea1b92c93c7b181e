"""Create ML's JSON, which labelImg and Roboflow write too. A box is its centre and its size, in pixels."""

from typing import Any

from ada_gui.formats.files.contents import number
from ada_gui.formats.files.large_json import read_json
from ada_gui.formats.files.shapes import corners_of
from ada_gui.formats.lists.reader import ListFormat, Listing, Picture, Shape


def _picture(record: Any) -> Picture:
    name = record.get("image") or record.get("imagefilename") or record["imageFilename"]
    return Picture(name, list(map(_shape, record.get("annotations") or record.get("annotation") or ())))


def _shape(item: Any) -> Shape:
    values = [number(item["coordinates"].get(key)) for key in ("x", "y", "width", "height")]
    return Shape(item.get("label"), corners_of(values, "centre"), score=number(item.get("confidence")))


FORMAT = ListFormat(
    "createml",
    "Create ML's JSON",
    (".json",),
    r'(?si)^\s*\[(?=.*"image(filename)?"\s*:\s*")(?=.*"annotations?"\s*:\s*\[\s*(\]|\{.*"coordinates"))',
    lambda file: Listing(read_json(file, list), _picture),
)
