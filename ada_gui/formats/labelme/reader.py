"""Reading LabelMe JSON: one file per image."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from ada_gui.formats.files.contents import bounds, flag, number, side
from ada_gui.formats.files.large_json import read_json
from ada_gui.formats.files.paths import file_stem, folder_split
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry

CONVENTIONS = Conventions("labelme", file_per_image=True, declares_sizes=True)
_UNDERSTOOD = {"label", "points", "shape_type", "flags", "difficult", "iscrowd"}


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[Any]
    image_path: str | None = None
    image_width: Any = None
    image_height: Any = None


def read(draft: Draft, files: list[str]) -> None:
    draft.read_each(files, _read_file)


def _read_file(draft: Draft, file: str) -> None:
    document = read_json(file, _Document)
    name, split = document.image_path or file_stem(file), folder_split(file, draft.root)
    entry = draft.add_entry(
        Entry(name, file, side(document.image_width), side(document.image_height), split=split)
    )
    for place, shape in enumerate(document.shapes):
        label = shape.get("label") if isinstance(shape, dict) else None
        if not isinstance(label, str | int) or label == "":
            draft.log.add(file, "Skipped shape number {}: it has no label.", place + 1)
            continue
        kind = kind_of(shape)
        if kind in ("point", "points", "line", "linestrip"):
            draft.log.tally(file, f"Skipped a {kind}, which marks no area.")
            continue
        if kind != "rectangle":
            draft.log.tally(file, "A shape is not a rectangle; the box around it is read.")
        flags = flags_of(shape)
        difficult, crowd = flag(flags.get("difficult", shape.get("difficult"))), flag(flags.get("iscrowd"))
        corners = _corners(kind, points_of(shape))
        draft.add_box(entry, draft.label(str(label)), corners, place, difficult=difficult, crowd=crowd)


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
        return [x - radius, y - radius, x + radius, y + radius]
    # LabelMe stores a rectangle's corners as they were dragged, so any order is normal here.
    return bounds([x for x, _ in points], [y for _, y in points])


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each shape says besides its class, its box and its flags."""
    for item in read_json(file, _Document).shapes:
        shape = item if isinstance(item, dict) else {}
        outline = {} if kind_of(shape) == "rectangle" else {"outline": shape.get("points")}
        found = {**shape, **flags_of(shape), **outline}
        yield {name: value for name, value in found.items() if name not in _UNDERSTOOD}
