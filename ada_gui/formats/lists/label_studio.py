"""Label Studio's exports: JSON, JSON-MIN and CSV. Shapes are in per cent of the picture."""

import json
from collections import defaultdict
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from ada_gui.formats.files.contents import number, side
from ada_gui.formats.files.large_json import read_json
from ada_gui.formats.files.paths import is_picture, suffix
from ada_gui.formats.files.shapes import around_ellipse, around_points, around_turned, corners_of
from ada_gui.formats.lists.reader import ListFormat, Listing, Picture, Shape
from ada_gui.formats.tables.layout import read_records

_CLASSES = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels", "choices")


def _load(file: str) -> Listing:
    tasks = read_records(file) if suffix(file) != ".json" else read_json(file)
    return Listing(tasks if isinstance(tasks, list) else [tasks], _picture)


def _picture(task: Any) -> Picture:
    if "task" in task and "result" in task:  # what a storage gets for each annotation
        task = task["task"] | {"annotations": [task]}
    if not isinstance(task.get("data"), dict):
        return _with_regions(_name(task), _flat_regions(task))
    name = _name(task["data"])
    done = [
        item
        for item in task.get("annotations") or task.get("completions") or ()
        if not item.get("was_cancelled")
    ]
    if not done:
        return Picture(name, None)
    chosen = max(
        reversed(done), key=lambda item: (bool(item.get("ground_truth")), item.get("updated_at") or "")
    )
    # A region's outline, its class and its text can be separate results with one id.
    regions: dict[object, dict[str, Any]] = defaultdict(dict)
    for place, result in enumerate(chosen["result"]):
        if "value" in result:
            regions[result.get("id") or place] |= result | result["value"]
    remark = "A picture was labelled several times; its ground truth, or else the latest, is read."
    return _with_regions(name, list(regions.values()))._replace(remark=remark if done[1:] else "")


def _flat_regions(task: Any) -> list[Any]:
    """In JSON-MIN and CSV, the regions are lists under whatever names the project gave its tools."""
    cells = [json.loads(cell) if str(cell).startswith('[{"') else cell for cell in task.values()]
    items = [item for cell in cells if isinstance(cell, list) for item in cell if isinstance(item, dict)]
    regions: dict[str, dict[str, Any]] = defaultdict(dict)
    for item in items:
        same = [item.get(key) for key in ("x", "y", "width", "height", "points", *_CLASSES[:3])]
        regions[repr(same)] |= item
    return list(regions.values())


def _name(data: Any) -> str:
    """The path in a picture's address, which is never fetched."""
    addresses = [urlsplit(value) for value in data.values() if isinstance(value, str) and len(value) < 5000]
    paths = [parse_qs(address.query).get("d", [unquote(address.path)])[0] for address in addresses]
    first, *_ = filter(is_picture, paths)
    return first.lstrip("/")


def _with_regions(name: str, regions: list[Any]) -> Picture:
    sized: Any = next((region for region in regions if "original_width" in region), {})
    width, height = side(sized.get("original_width")), side(sized.get("original_height"))
    return Picture(
        name, [_shape(region, width / height if width and height else 1) for region in regions], width, height
    )


def _shape(region: Any, aspect: float) -> Shape:
    label = next((region[key][0] for key in _CLASSES if region.get(key)), None)
    degrees = number(region.get("rotation") or 0)
    # Turning needs one unit on both axes: per cent of the height.
    x, y = number(region.get("x")) * aspect, number(region.get("y"))
    if "points" in region:
        kind, box = "polygon", around_points((number(x) * aspect, y) for x, y in region["points"])
    elif "radiusX" in region:
        radii = number(region["radiusX"]) * aspect, number(region["radiusY"])
        kind, box = "ellipse", around_ellipse(x, y, *radii, degrees)
    elif "height" in region:
        upright = corners_of([x, y, number(region["width"]) * aspect, number(region["height"])], "xywh")
        kind, box = "turned" if degrees else "box", around_turned(upright, degrees, (x, y))
    else:
        return Shape(label, None, str(region.get("type", "unknown")))
    shares = [value / 100 / scale for value, scale in zip(box, (aspect, 1, aspect, 1), strict=True)]
    return Shape(label, shares, kind, relative=True)


FORMAT = ListFormat(
    "labelstudio",
    "Label Studio's export",
    (".json", ".csv", ".tsv"),
    r'"(rectanglelabels|polygonlabels|from_name|completed_by|was_cancelled|file_upload)"+\s*:'
    r'|(?s:^\s*\[.*"annotation_id".*"lead_time")|^.*\bannotation_id\b.*\blead_time\b',
    _load,
)
