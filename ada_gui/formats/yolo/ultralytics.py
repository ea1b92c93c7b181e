"""What Ultralytics' loader accepts. One row that it does not costs the whole picture."""

import os
from collections.abc import Sequence
from pathlib import Path

from ada_gui.formats.files.paths import slashed, suffix
from ada_gui.formats.writing.pictures import Found

LEAST_SIDE = 10
ANY_CLASS = 1 << 24
MARGIN = 0.01
"""How far beyond 0..1 a number may be."""
_TYPES = (
    "avif",
    "bmp",
    "heic",
    "heif",
    "jp2",
    "jpeg",
    "jpeg2000",
    "jpg",
    "mpo",
    "png",
    "tif",
    "tiff",
    "webp",
)


def label_file(picture: str) -> str:
    """Where it looks for a picture's labels: with `labels` for the last `images`, or else beside it."""
    mirrored = "/labels/".join(f"/{slashed(picture)}".rsplit("/images/", 1))[1:]
    return os.path.splitext(mirrored)[0] + ".txt"


def is_polygon(line: str, keypoints: int) -> bool:
    return len(line.split()) > 6 and not keypoints


def row_fault(line: str, classes: int, keypoints: Sequence[int] = (0, 0)) -> str | None:
    """Why a line is refused, if it is. `keypoints` is the config's `kpt_shape`."""
    try:
        label, *values = map(float, line.split())
    except ValueError:
        return "is not numbers parted by spaces"
    count, size = keypoints
    if not (label.is_integer() and 0 <= label < classes):
        return f"has class {label:g}, which the names lack"
    if is_polygon(line, count) and len(values) % 2 == 0:
        xs, ys = values[::2], values[1::2]
        values = [(min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys)]
    if len(values) != 4 + count * size:
        return f"has {len(values)} numbers after its class, not {4 + count * size}"
    shares = values[:4] + (values[4::size] + values[5::size] if count else [])
    if min(values[2:4]) < 0 or min(values) < -MARGIN or not all(share <= 1 + MARGIN for share in shares):
        return "has a number outside 0..1"
    return None


def picture_fault(path: str, found: Found | None) -> str | None:
    if found is None:
        return None  # Reading has reported it.
    if suffix(path)[1:] not in _TYPES or found.type.lower() not in _TYPES:
        return f"it does not read {suffix(path) if suffix(path)[1:] not in _TYPES else found.type} files"
    return f"a side is under {LEAST_SIDE} pixels" if min(found.header.stored) < LEAST_SIDE else None


def file_fault(file: str, classes: int, keypoints: Sequence[int]) -> str | None:
    try:
        lines = Path(file).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError:
        return "its labels are not UTF-8 text"
    rows = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    for number, line in rows.items():
        if fault := row_fault(line, classes, keypoints):
            return f"line {number} {fault}"
    if len({is_polygon(line, keypoints[0]) for line in rows.values()}) > 1:
        return "its labels mix polygons and boxes"
    return None
