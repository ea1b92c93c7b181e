"""Reading the formats whose rows `layouts` describes."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ada_gui.formats.files.class_lists import read_names
from ada_gui.formats.files.contents import MAX_CLASSES, BadFile, bounds, flag, number, read_head, read_text
from ada_gui.formats.files.paths import child, file_stem, folder_split
from ada_gui.formats.files.shapes import corners_of
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry
from ada_gui.formats.reading.sequences import frame_pictures
from ada_gui.formats.text.layouts import RowLayout, find_layout, rows_of, signature

_BOX = ("left", "top", "width", "height")
_UNDERSTOOD = re.compile(r"class|difficult|frame|left|top|width|height|[abcd]|[xy][1-4]")


def read(draft: Draft, files: list[str], *, anywhere: bool = False) -> Conventions:
    """All files take the layout of the first that shows one, since an empty or damaged file shows none."""
    layouts = (find_layout(file, read_head(file), anywhere=anywhere) for file in files)
    layout = next(filter(None, layouts), None)
    if layout is None:
        raise BadFile(files[0], "has no line of a class and a box. Export the labels as COCO, VOC or YOLO.")
    if layout.format == "mot":  # the other files of a sequence are cuts of its gt.txt, or a detector's
        files = [file for file in files if file_stem(file) == "gt"] or files
    if all(os.path.basename(os.path.dirname(file)) == "Label" for file in files):
        draft.usual_layout = "xyxy"  # the folders of the OIDv4 ToolKit
    draft.read_each(files, partial(_read_file, usual=layout))
    return Conventions(layout.format, file_per_image=not layout.frame_folders)


def _read_file(draft: Draft, file: str, usual: RowLayout) -> None:
    text = read_text(file)
    layout = (usual.frame_folders and find_layout(file, text, anywhere=True)) or usual
    rows, columns = rows_of(text), layout.columns.split()
    fits = [_fits(layout, cells) for _, cells in rows]
    if rows and not any(fits):
        raise BadFile(file, f"has no line of {_wanted(layout)}. Export the labels as COCO, VOC or YOLO.")
    if layout.format == "mot" and (names := child(os.path.dirname(file), "labels.txt")):
        # CVAT's export, which lists its own classes and counts pixels from 0.
        layout = replace(
            layout, classes={n + 1: name for n, name in read_names(names).items()}, first_pixel=0
        )
        draft.settings.setdefault("names_files", []).append(names)
    entry_of = _entries(draft, file, layout)
    for (place, cells), fit in zip(rows, fits, strict=True):
        if not fit:
            draft.log.add(file, "Skipped line {}: it is not {}.", place + 1, _wanted(layout))
            continue
        row = dict(zip(columns, cells, strict=False))
        entry, name = entry_of(row), row.get("class", "-1")
        index = class_index(name) if layout.classes else None
        if index is not None:
            name = layout.classes.get(index if index >= 0 else min(layout.classes), name)
        if name == layout.unlabelled:
            draft.log.tally(file, f"Skipped a region marked {name!r}, which is no object.")
            continue
        label, score = draft.label(name), number(row.get("score"))
        if index is not None and 0 <= index < MAX_CLASSES:
            draft.late_ids[label] = index
        if "x4" in row:
            draft.log.tally(file, "A row has four corners; the upright box around them is read.")
        # Annotators give a score of 0 to a box that is not to be scored.
        hard = (
            row.get("difficult") == "difficult"
            or flag(row.get("difficult"))
            or (score == 0 and index is not None)
        )
        draft.add_box(
            entry, label, _corners(row, layout), place, score=score, difficult=hard, unsure="a" in row
        )


def _fits(layout: RowLayout, cells: list[str]) -> bool:
    """Once the layout is known, a class may be a number."""
    kinds, columns = signature(cells), layout.columns.split()
    if not layout.classes and (at := columns.index("class")) < len(kinds):
        kinds = f"{kinds[:at]}t{kinds[at + 1 :]}"
    return bool(re.fullmatch(layout.pattern, kinds))


def _wanted(layout: RowLayout) -> str:
    return "a class and four numbers" if layout.format == "text" else f"the columns of {layout.format}"


def _corners(row: Mapping[str, str], layout: RowLayout) -> Sequence[float]:
    if "a" in row:
        return [number(row[name]) for name in "abcd"]
    if "left" in row:
        left, top, width, height = (number(row[name]) for name in _BOX)
        return corners_of([left - layout.first_pixel, top - layout.first_pixel, width, height], "xywh")
    xs, ys = ([number(row[f"{axis}{n}"]) for n in "1234" if f"{axis}{n}" in row] for axis in "xy")
    return bounds(xs, ys) if "x4" in row else [xs[0], ys[0], xs[1], ys[1]]


def _entries(draft: Draft, file: str, layout: RowLayout) -> Callable[[Mapping[str, str]], int]:
    """Add the file's image, or its video's frames. Returns how to find a row's."""
    split = folder_split(file, draft.root)
    if not layout.frame_folders:
        only = draft.add_entry(Entry(file_stem(file), file, split=split))
        return lambda row: only
    home = os.path.dirname(file)
    video = (
        os.path.basename(os.path.dirname(home))
        if os.path.basename(home) in ("gt", "det")
        else file_stem(file)
    )
    folders = layout.folders_for(file)
    if chosen := draft.picture_folder:
        folders = [os.path.join(chosen, *steps) for steps in ((video, "img1"), (video,), ("img1",), ())]
    pictures = frame_pictures(folders, layout.first_frame)
    entries: dict[int, int] = {}

    def entry_of(frame: int) -> int:
        if frame not in entries:
            path = pictures.get(frame, "")
            name = f"{video}/{os.path.basename(path) or format(frame, '06')}"
            entries[frame] = draft.add_entry(Entry(name, file, place=len(entries), split=split, path=path))
        return entries[frame]

    for frame in pictures:
        entry_of(frame)
    return lambda row: entry_of(int(number(row["frame"])))


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each line holds besides its class and its box."""
    text = read_text(file)
    layout, rows = find_layout(file, text, anywhere=True), dict(rows_of(text))
    for place in range(max(rows, default=-1) + 1):
        row: dict[str, object] = dict(
            zip(layout.columns.split() if layout else (), rows.get(place, ()), strict=False)
        )
        outline = {"outline": rows[place][:8]} if "x4" in row else {}
        yield {name: value for name, value in row.items() if not _UNDERSTOOD.fullmatch(name)} | outline
