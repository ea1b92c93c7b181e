"""The formats that are rows of numbers in pixels, as data for one reader."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

from ada_gui.formats.files.contents import number
from ada_gui.formats.files.paths import file_stem
from ada_gui.formats.files.text_rows import LARGEST_SHARE, numbered_lines, split_row


@dataclass(frozen=True)
class RowLayout:
    format: str
    pattern: str
    """Of a row's cells, in which `t` is text, `i` a whole number and `f` a fraction."""
    columns: str
    """What the first cells hold. Those that the reader does not know are other fields of the box."""
    classes: Mapping[int, str] = field(default_factory=dict)
    """The names of the class numbers. A row with no class is of the first."""
    unlabelled: str = ""
    """The class that marks a region which nobody labelled."""
    first_pixel: int = 0
    frame_folders: tuple[str, ...] = ()
    """For a file per video: where its pictures may be, from the file's own folder and name."""
    first_frame: int = 1

    def folders_for(self, file: str) -> list[str]:
        places = (place.format(name=file_stem(file)) for place in self.frame_folders)
        return [os.path.normpath(os.path.join(os.path.dirname(file), place)) for place in places]


def _numbered(names: str, start: int) -> dict[int, str]:
    return dict(enumerate(names.split(), start))


_VISDRONE = _numbered(
    "ignored pedestrian people bicycle car van truck tricycle awning-tricycle bus motor others", 0
)
_MOT = _numbered(
    "pedestrian person_on_vehicle car bicycle motorbike non_motorized_vehicle static_person distractor "
    "occluder occluder_on_ground occluder_full reflection crowd",
    1,
)
_KITTI_COLUMNS = (
    "class truncated occluded alpha x1 y1 x2 y2 height3d width3d length3d x3d y3d z3d rotation_y score"
)
_MOT_COLUMNS = "frame track left top width height score"
_MOT_FOLDERS = (
    "../img1",
    "img1",
    "../{name}/img1",
    "{name}/img1",
    "../images",
    "../{name}",
    "{name}",
    "..",
    ".",
)

LAYOUTS = (
    RowLayout("kitti", "t[if]{14,15}", _KITTI_COLUMNS, unlabelled="DontCare"),
    RowLayout(
        "kitti",
        "iit[if]{14,15}",
        f"frame track {_KITTI_COLUMNS}",
        unlabelled="DontCare",
        frame_folders=("../image_02/{name}",),
        first_frame=0,
    ),
    RowLayout("dota", "[if]{8}ti?", "x1 y1 x2 y2 x3 y3 x4 y4 class difficult"),
    RowLayout(
        "visdrone",
        "ii[if]{5}iii",
        f"{_MOT_COLUMNS} class truncation occlusion",
        _VISDRONE,
        "ignored",
        frame_folders=("../sequences/{name}",),
    ),
    RowLayout("mot", "ii[if]{5}i[if]?", f"{_MOT_COLUMNS} class visibility", _MOT, "", 1, _MOT_FOLDERS),
    RowLayout("mot", "ii[if]{4,5}|ii[if]{8}", _MOT_COLUMNS, {1: _MOT[1]}, "", 1, _MOT_FOLDERS),
    RowLayout(
        "visdrone",
        "[if]{5}iii",
        "left top width height score class truncation occlusion",
        _VISDRONE,
        "ignored",
    ),
    RowLayout("text", "t[if]{4}t?", "class a b c d difficult"),
)
ROW_FORMATS = tuple(dict.fromkeys(layout.format for layout in LAYOUTS))
_HEADING = re.compile(r"\s*\w+:")
"""Such as DOTA's `gsd:0.2`."""


def rows_of(text: str) -> list[tuple[int, list[str]]]:
    """Each line's place and cells. Words that follow each other are one cell, as in `traffic light`."""
    rows = []
    for place, line in numbered_lines(text):
        cells: list[str] = []
        for is_text, run in groupby(split_row(line.replace('"', "")), lambda word: math.isnan(number(word))):
            words = list(run)
            cells += [" ".join(words)] if is_text else words
        if not (_HEADING.match(line) and len(cells) != 5):
            rows.append((place, cells))
    return rows


def signature(cells: list[str]) -> str:
    values = map(number, cells)
    return "".join("t" if math.isnan(value) else "i" if value.is_integer() else "f" for value in values)


def find_layout(file: str, text: str, *, anywhere: bool = False) -> RowLayout | None:
    """The layout that most of a file's first rows show.

    Rows of numbers alone could be anything, so a video's count only by the file's name or beside its frames,
    unless they are to be taken `anywhere`.
    """
    rows = rows_of("\n".join(text.splitlines()[:12]))
    shown = [layout for _, cells in rows if (layout := _layout_of(file, cells, anywhere))]
    return max(shown, key=shown.count) if shown and 3 * len(shown) >= len(rows) else None


def _layout_of(file: str, cells: list[str], anywhere: bool) -> RowLayout | None:
    kinds, values = signature(cells), list(map(number, cells))
    if not any(value > LARGEST_SHARE for value in values[1:]):
        return None
    if os.path.basename(os.path.dirname(file)) == "labelTxt":  # DOTA's folder, so the ninth is a class
        kinds = f"{kinds[:8]}t{kinds[9:]}" if kinds[8:] else kinds
    fitting = [layout for layout in LAYOUTS if re.fullmatch(layout.pattern, kinds)]
    for layout in fitting:
        row = dict(zip(layout.columns.split(), values, strict=False))
        if layout.format == "visdrone" and not (row["class"] in _VISDRONE and row["score"] <= 1):
            continue
        if "t" in kinds or not layout.frame_folders or _is_for_video(file, layout):
            return layout
    tracked = (layout for layout in fitting if layout.format == "mot")
    return next(tracked, None) if anywhere and len(cells) > 6 else None


def _is_for_video(file: str, layout: RowLayout) -> bool:
    if layout.format != "mot":
        return any(map(os.path.isdir, layout.folders_for(file)))
    named = re.fullmatch(r"(gt|det)([_-]\D.*)?", file_stem(file), re.I)
    return bool(named) or any(os.path.isdir(folder) for folder in layout.folders_for(file)[:4])
