"""Reading LabelMe JSON: one file per image."""

import base64
import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from ada_gui.core.cache import cache_root, digest
from ada_gui.core.errors import AdaError
from ada_gui.core.files import write_bytes
from ada_gui.formats.files.contents import flag, number, side
from ada_gui.formats.files.large_json import read_json
from ada_gui.formats.files.paths import file_stem, folder_split
from ada_gui.formats.files.shapes import around_boxes, around_ellipse, around_points
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry

_UNDERSTOOD = {"label", "points", "shape_type", "flags", "difficult", "iscrowd"}
_NO_AREA = ("point", "points", "line", "linestrip")


class _Embedded(msgspec.Struct, rename="camel"):
    image_data: str | None = None


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[Any]
    image_path: str | None = None
    image_width: Any = None
    image_height: Any = None


def read(draft: Draft, files: list[str]) -> Conventions:
    draft.read_each(files, _read_file)
    return Conventions(
        "labelme", file_per_image=True, declares_sizes=True, embedded_picture=_embedded_picture
    )


def _read_file(draft: Draft, file: str) -> None:
    document = read_json(file, _Document)
    name, split = document.image_path or file_stem(file), folder_split(file, draft.root)
    entry = draft.add_entry(
        Entry(name, file, side(document.image_width), side(document.image_height), split=split)
    )
    groups = groups_of(document.shapes)
    joined = {place for places in groups.values() for place in places[1:]}
    for place, shape in enumerate(document.shapes):
        if place in joined:
            draft.log.tally(
                file, "A shape has the label and group_id of another; they are read as one object."
            )
            continue
        label = shape.get("label") if isinstance(shape, dict) else None
        if not isinstance(label, str | int) or label == "":
            draft.log.add(file, "Skipped shape number {}: it has no label.", place + 1)
            continue
        kind = kind_of(shape)
        if kind in _NO_AREA:
            draft.log.tally(file, f"Skipped a {kind}, which marks no area.")
            continue
        if kind != "rectangle":
            draft.log.tally(file, "A shape is not a rectangle; the box around it is read.")
        flags = flags_of(shape)
        difficult, crowd = flag(flags.get("difficult", shape.get("difficult"))), flag(flags.get("iscrowd"))
        parts = [document.shapes[part] for part in groups.get(place, [place])]
        corners = around_boxes([_corners(kind_of(part), points_of(part)) for part in parts])
        draft.add_box(entry, draft.label(str(label)), corners, place, difficult=difficult, crowd=crowd)


def groups_of(shapes: list[Any]) -> dict[int, list[int]]:
    """The places of the shapes that make up each object of several parts, by the first of them."""
    groups = defaultdict(list)
    for place, shape in enumerate(shapes):
        if (
            isinstance(shape, dict)
            and shape.get("group_id") not in (None, "")
            and kind_of(shape) not in _NO_AREA
        ):
            groups[str(shape.get("label")), str(shape["group_id"])].append(place)
    return {places[0]: places for places in groups.values() if places[1:]}


def _embedded_picture(draft: Draft, entry: Entry) -> str:
    """LabelMe can keep the picture inside its file. A copy in the cache lets it be used like any other."""
    try:
        data = base64.b64decode((read_json(entry.file, _Embedded).image_data or "").rpartition(",")[2])
        if not data:
            return ""
        name = file_stem(entry.file) + (".png" if data.startswith(b"\x89PNG") else ".jpg")
        path = cache_root() / "embedded" / digest(entry.file, hashlib.sha256(data).digest()) / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, data)
    except (AdaError, OSError, ValueError) as error:
        draft.log.add(entry.file, "The picture inside it cannot be taken out ({}).", error)
        return ""
    entry.name = name
    draft.log.tally(entry.file, "Its picture file is absent, so the copy inside it is used.")
    return str(path)


def kind_of(shape: dict[str, Any]) -> str:
    return str(shape.get("shape_type") or "polygon").strip().lower()


def flags_of(shape: dict[str, Any]) -> dict[str, Any]:
    return shape["flags"] if isinstance(shape.get("flags"), dict) else {}


def points_of(shape: dict[str, Any]) -> list[list[float]]:
    try:
        return [[number(x), number(y)] for x, y in shape.get("points", ())]
    except (TypeError, ValueError):
        return []


def _corners(kind: str, points: list[list[float]]) -> list[float]:
    if kind == "circle" and len(points) == 2:
        (x, y), radius = points[0], math.dist(*points)
        return around_ellipse(x, y, radius, radius)
    # LabelMe stores a rectangle's corners as they were dragged, so any order is normal here.
    return around_points(points)


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each shape says besides its class, its box and its flags."""
    for item in read_json(file, _Document).shapes:
        shape = item if isinstance(item, dict) else {}
        outline = {} if kind_of(shape) == "rectangle" else {"outline": shape.get("points")}
        found = {**shape, **flags_of(shape), **outline}
        yield {name: value for name, value in found.items() if name not in _UNDERSTOOD}
