"""The VGG Image Annotator, versions 1 and 2: its project file, and its JSON and CSV exports."""

import json
import math
from collections import Counter
from functools import partial
from typing import Any

from ada_gui.formats.files.contents import bounds, number
from ada_gui.formats.files.large_json import read_json
from ada_gui.formats.files.paths import suffix
from ada_gui.formats.files.shapes import CLASS_SPELLINGS, around_ellipse, find_roles, named_box
from ada_gui.formats.lists.reader import ListFormat, Listing, Picture, Shape
from ada_gui.formats.tables.layout import read_records


def _load(file: str) -> Listing:
    project = read_json(file) if suffix(file) == ".json" else _from_table(file)
    records = _values(project.get("_via_img_metadata", project) if isinstance(project, dict) else project)
    # Users define a region's attributes, so the class is the one named like it, or else the most used.
    regions = [
        region for record in records if isinstance(record, dict) for region in _values(record.get("regions"))
    ]
    filled = Counter(key for region in regions for key, value in _attributes(region).items() if value)
    keys = [key for key, _ in filled.most_common()]
    key = keys[find_roles(keys, {"class": CLASS_SPELLINGS}).get("class", 0)] if keys else ""
    defined = project.get("_via_attributes", {}).get("region", {}) if isinstance(project, dict) else {}
    options = defined.get(key, {}).get("options", {})
    remark = f"Of its regions' attributes, {key!r} is read as the class." if keys[1:] else ""
    return Listing(records, partial(_picture, key, options), remark=remark)


def _from_table(file: str) -> list[Any]:
    records: dict[str, Any] = {}
    for row in read_records(file):
        name = row.get("filename") or row["#filename"]
        region = {key: json.loads(row[f"region_{key}"] or "{}") for key in ("shape_attributes", "attributes")}
        regions = records.setdefault(name, {"filename": name, "regions": []})["regions"]
        if region["shape_attributes"]:
            regions.append(region | {"region_attributes": region["attributes"]})
    return list(records.values())


def _values(items: Any) -> list[Any]:
    return list(items.values() if isinstance(items, dict) else items or ())


def _attributes(region: Any) -> dict[str, Any]:
    return (isinstance(region, dict) and region.get("region_attributes")) or {}


def _picture(key: str, options: dict[str, str], record: Any) -> Picture:
    shapes = []
    for region in filter(None, _values(record["regions"])):
        label = _attributes(region).get(key)
        if isinstance(label, dict):  # check boxes
            label = next((name for name, ticked in label.items() if ticked), None)
        if str(label).isdigit():
            label = options.get(str(label)) or str(label)
        shapes.append(_shape(label, region["shape_attributes"]))
    return Picture(record["filename"], shapes)


def _shape(label: object, shape: Any) -> Shape:
    kind = shape["name"]
    if kind == "rect":
        return Shape(label, named_box(shape))
    if kind in ("polygon", "polyline"):
        return Shape(label, bounds(*(list(map(number, shape[f"all_points_{axis}"])) for axis in "xy")), kind)
    if kind in ("circle", "ellipse"):
        x, y, a, b = (number(shape.get(key, shape.get("r"))) for key in ("cx", "cy", "rx", "ry"))
        return Shape(label, around_ellipse(x, y, a, b, math.degrees(number(shape.get("theta", 0)))), kind)
    return Shape(label, None, kind)


FORMAT = ListFormat(
    "via",
    "VIA's export",
    (".json", ".csv"),
    r'"(_via_settings|_via_img_metadata|shape_attributes|file_attributes)"|region_shape_attributes',
    _load,
)
