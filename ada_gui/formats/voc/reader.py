"""Reading Pascal VOC and ImageNet XML: one file per image."""

import copy
import itertools
import math
import os
import re
from collections.abc import Iterator

from ada_gui.formats.files.contents import BadFile, bounds, flag, number, read_lines, side
from ada_gui.formats.files.markup import Element, children, read_xml, tag_of, text_of
from ada_gui.formats.files.paths import child, file_stem, folder_split, walk, with_suffix
from ada_gui.formats.files.shapes import around_turned, corners_of
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry, SplitList

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_TRAILING_MARK = re.compile(r"\s+-?\d+$")
"""What VOC's per-class lists and ImageNet's put after a name."""


def read(draft: Draft, files: list[str]) -> Conventions:
    homes = sorted({home for folder in set(map(os.path.dirname, files)) for home in _homes(folder, draft)})
    for home in homes:
        try:
            _read_label_map(draft, home)
            if draft.is_folder:
                read_image_sets(draft, home)
        except BadFile as error:
            draft.log.skip(error)
    draft.read_each(files, _read_file)
    return Conventions("voc", file_per_image=True, declares_sizes=True, counts_from_one=True)


def _homes(folder: str, draft: Draft) -> list[str]:
    """Where ImageSets may be: beside a folder of XML, or further up in what was opened."""
    homes = [folder, os.path.dirname(folder)]
    while len(homes[-1]) > len(draft.root):
        homes.append(os.path.dirname(homes[-1]))
    return homes


def _read_label_map(draft: Draft, home: str) -> None:
    if file := child(home, "labelmap.txt"):
        lines = itertools.dropwhile(lambda line: line.startswith("#"), read_lines(file))
        draft.settings["label_map"] = file
        for position, name in enumerate(line.rsplit(":", 3)[0] for line in lines):
            if (position, name) != (0, "background") and not draft.is_declared(name):
                draft.declare(name)


def read_image_sets(draft: Draft, home: str) -> None:
    folder = (
        child(home, "ImageSets", "Main") or child(home, "ImageSets", "CLS-LOC") or child(home, "ImageSets")
    )
    files = with_suffix(walk(folder, deep=False), ".txt") if folder else []
    names = set(map(file_stem, files))
    stems = set(map(file_stem, draft.files)) if files else set()
    for file in files:
        split = file_stem(file)
        # `cat_train.txt` beside `train.txt` says which of its images show a cat, and is no split.
        if "_" not in split or split.rpartition("_")[2] not in names:
            listed = [line if line in stems else _TRAILING_MARK.sub("", line) for line in read_lines(file)]
            draft.split_lists.append(SplitList(split, file, listed))


def objects_of(root: Element) -> list[Element]:
    """The objects, with one that holds several boxes made into several. Parts stay inside theirs."""
    objects = []
    for item in [item for item in root if tag_of(item) == "object"]:
        objects.append(item)
        extra = [box for box in item if tag_of(box) == "bndbox"][1:]
        for box in extra:
            item.remove(box)
        for box in extra:
            twin = item.makeelement(item.tag)
            twin.text, twin.tail = item.text, item.tail
            twin.extend(copy.deepcopy(kept) for kept in item if not len(kept))
            twin.append(box)
            objects[-1].addnext(twin)
            objects.append(twin)
    return objects


def _read_file(draft: Draft, file: str) -> None:
    root = read_xml(file)
    if tag_of(root) != "annotation":
        raise BadFile(file, f"is not Pascal VOC: it starts with <{tag_of(root)}>, not <annotation>.")
    tags = children(root)
    size = children(tags["size"]) if "size" in tags else {}
    name = text_of(tags, "filename") or file_stem(file)
    width, height = side(text_of(size, "width")), side(text_of(size, "height"))
    entry = draft.add_entry(Entry(name, file, width, height, split=folder_split(file, draft.root)))
    elements = len(root)
    objects = objects_of(root)
    if len(root) > elements:
        draft.log.add(file, "An object has several boxes; each is read as an object of its own.")
    for place, item in enumerate(objects):
        tags = children(item)
        if not (label := text_of(tags, "name")):
            draft.log.add(file, "Skipped object number {}: it has no name.", place + 1)
            continue
        corners = _corners(draft, file, tags)
        draft.add_box(entry, draft.label(label), corners, place, difficult=flag(text_of(tags, "difficult")))


def _corners(draft: Draft, file: str, tags: dict[str, Element]) -> list[float]:
    """An object's box, with its first pixel counted from 1."""
    if "robndbox" in tags:  # roLabelImg's centre, size and angle in radians
        turned = children(tags["robndbox"])
        *values, angle = (number(text_of(turned, name)) for name in ("cx", "cy", "w", "h", "angle"))
        corners, degrees = corners_of(values, "centre"), math.degrees(angle) if "angle" in turned else 0
    elif "bndbox" in tags:
        box = children(tags["bndbox"])
        if "xmin" not in box and "x3" in box:
            return _polygon_box(tags["bndbox"])
        x1, y1, x2, y2 = corners = [number(text_of(box, corner)) for corner in CORNERS]
        if not (degrees := _degrees(tags) if "attributes" in tags or "rotation" in tags else 0):
            return corners
        corners = [x1 - 1, y1 - 1, x2, y2]
    elif "polygon" in tags:
        draft.log.add(
            file, "A {!r} has a polygon and no box; the box around it is used.", text_of(tags, "name")
        )
        return _polygon_box(tags["polygon"])
    else:
        return [math.nan] * 4
    if degrees:
        draft.log.tally(file, "A box is turned; the upright box around it is read.")
    x1, y1, x2, y2 = around_turned(corners, degrees)
    return [x1 + 1, y1 + 1, x2, y2]


def _degrees(tags: dict[str, Element]) -> float:
    """CVAT keeps the unturned box, and its angle among the attributes."""
    pairs = map(children, tags.get("attributes", ()))
    angles = [text_of(pair, "value") for pair in pairs if text_of(pair, "name") == "rotation"]
    return next(
        (turn for turn in map(number, [*angles, text_of(tags, "rotation")]) if math.isfinite(turn)), 0
    )


def _polygon_box(polygon: Element) -> list[float]:
    """Tools write the points as <x1>, <y1>, <x2>... or as <pt><x>, <y>."""
    axes = [(tag_of(item).rstrip("0123456789"), item.text) for item in polygon.iter()]
    return bounds(*([number(text) for tag, text in axes if tag == axis] for axis in "xy"))


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each object says besides its class and its box."""
    for item in objects_of(read_xml(file)):
        found: dict[str, object] = {}
        for name, element in children(item).items():
            if name == "attributes":
                pairs = map(children, element)
                found.update((text_of(pair, "name"), text_of(pair, "value")) for pair in pairs)
            elif name not in ("", "name", "bndbox", "difficult"):
                found[name] = list(element) or (element.text or "").strip()
        yield found
