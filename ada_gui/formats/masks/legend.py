"""Working out the classes of a set of masks: from a class file if there is one, else from the masks."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ada_gui.core.errors import AdaError
from ada_gui.core.masks import VOID, Legend, MaskSet, numbered_name, plain_colour, voc_colour
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.formats.files.contents import BadFile
from ada_gui.formats.files.paths import child, folded
from ada_gui.formats.masks.class_file import Entry, read_class_file
from ada_gui.formats.masks.folders import VOC_MASKS, read_mask, spell

CLASS_FILES = ("labelmap.txt", "class_dict.csv", "label_colors.txt", "classes.txt", "class_names.txt")
VOC_CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train"),
    "tvmonitor",
)
MOST_IN_ONE_MASK = 100
"""Without a class file, more values than this in one mask are taken for smoothing."""

_VOID_NAMES = {"void", "ignore", "unlabeled", "unlabelled"}


@dataclass
class _Survey:
    """What the masks hold: in how many masks each number and colour occurs, and the first of them."""

    counts: tuple[Counter[int], Counter[int]] = field(default_factory=lambda: (Counter(), Counter()))
    first: tuple[dict[int, str], dict[int, str]] = field(default_factory=lambda: ({}, {}))
    palette: dict[int, int] = field(default_factory=dict)
    palettes_differ: bool = False
    grey: str = ""
    colour: str = ""
    """A mask that has only numbers, and one that has only colours."""

    def add(self, file: str, size: tuple[int, int], most: int) -> None:
        numbers, colours = planes = read_mask(file, size)
        self.grey = file if colours is None else self.grey
        self.colour = file if numbers is None else self.colour
        # Masks are long runs, so the places where one starts hold everything.
        flat = next(plane for plane in planes if plane is not None).ravel()
        starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]
        starts = starts[np.unique(flat[starts], return_index=True)[1]]
        if len(starts) > most:
            raise BadFile(
                file,
                f"has {len(starts)} different values, as if it had been smoothed. Export it without "
                "anti-aliasing, and resize masks only by nearest neighbour.",
            )
        found: list[list[int]] = [[] if plane is None else plane.ravel()[starts].tolist() for plane in planes]
        for codes, counts, first in zip(found, self.counts, self.first, strict=True):
            counts.update(codes)
            first.update({code: file for code in codes if code not in first})
        for number, colour in zip(*found, strict=False):
            self.palettes_differ |= self.palette.setdefault(number, colour) != colour


def find_legend(
    data: MaskSet,
    *,
    void: Sequence[int | str] = (),
    class_file: Path | None = None,
    progress: Progress = silent,
) -> Legend:
    """Read every mask, to learn the classes and to check it.

    `void` holds numbers, `#rrggbb` colours or class names. Without it, 255 and a class named void are void.
    """
    labelled = data.labelled()
    entries = _entries(data, class_file)
    survey = _Survey()
    for image, mask in track(
        list(zip(labelled.images, labelled.masks, strict=True)), "Reading masks", progress
    ):
        survey.add(str(mask), (image.width, image.height), max(MOST_IN_ONE_MASK, len(entries) + 1))
    if survey.grey and survey.colour:
        raise BadFile(survey.colour, f"is a colour mask, but {survey.grey} holds numbers. Use one kind.")
    listed_colours = {colour for _, colour in entries}
    by_colour = not survey.grey and bool(
        survey.colour or survey.palettes_differ or survey.counts[True].keys() <= listed_colours
    )
    seen = survey.counts[by_colour]
    binary = not by_colour and not void and seen.keys() == {0, 255} and len(entries) in (0, 2)
    classes = _classes(entries, survey, by_colour, binary)
    ignored = _void_codes(void, classes, by_colour, data) - ({255} if binary else set())
    kept = {code: entry for code, entry in classes.items() if code not in ignored}
    for code in sorted(seen.keys() - ignored):
        cause = f"has {spell(code, by_colour)}, which"
        if code not in kept:
            remedy = "Repair the mask, add the class to the class file, or give that as void."
            raise BadFile(survey.first[by_colour][code], f"{cause} is not a listed class. {remedy}")
        if not entries and seen[code] == 1 and len(labelled) > 2:
            warn(
                progress, f"{survey.first[by_colour][code]}: {cause} no other mask has. It counts as a class."
            )
    if not 2 <= len(kept) <= VOID:
        raise AdaError(
            f"{data.source}: the masks have {len(kept)} class(es) besides void, not 2 to {VOID}. "
            "Check the masks and the void value."
        )
    names, values, colours = zip(*kept.values(), strict=True)
    return Legend(names, values, colours, tuple(sorted(ignored)), by_colour)


def legend_of_channels(
    data: MaskSet,
    channels: int,
    *,
    void: Sequence[int | str] = (),
    class_file: Path | None = None,
    progress: Progress = silent,
) -> Legend:
    """The legend of a network's output, whose channels are the masks' classes in order or by number."""
    if not any(data.masks):
        names = [name for name, _ in read_class_file(str(class_file))][:channels] if class_file else []
        plain = Legend.numbered(channels)
        return replace(plain, names=(*names, *plain.names[len(names) :]))
    found = find_legend(data, void=void, class_file=class_file, progress=progress)
    if len(found) == channels:
        return found
    if found.by_colour or max(found.values) >= channels:
        raise AdaError(
            f"{data.source}: the masks have {len(found)} classes, up to {found.names[-1]!r}, but the maps "
            f"have {channels}. Name the void value, or give a class file."
        )
    named, plain = dict(zip(found.values, found.names, strict=True)), Legend.numbered(channels)
    return replace(plain, names=tuple(named.get(k, numbered_name(k)) for k in plain.values), void=found.void)


def _entries(data: MaskSet, class_file: Path | None) -> list[Entry]:
    mask = next(filter(None, data.masks))
    # Exports keep the class file beside the mask folder, or a level up where there are splits.
    folders = dict.fromkeys([os.path.abspath(data.source), *map(str, Path(mask).parents[:2])])
    found = (child(folder, name) for folder in folders for name in CLASS_FILES)
    if file := class_file or next(filter(None, found), None):
        return read_class_file(str(file))
    if folded(Path(mask).parent.name) == VOC_MASKS:
        return [(name, voc_colour(n)) for n, name in enumerate(VOC_CLASSES)]
    return []


def _classes(
    entries: list[Entry], survey: _Survey, by_colour: bool, binary: bool
) -> dict[int, tuple[str, int, int]]:
    """Name, number and colour, by what stands for the class in the masks."""
    seen = sorted(survey.counts[by_colour])
    if by_colour:
        if entries and entries[0][1] is None and not set(seen) <= {voc_colour(n) for n in range(256)}:
            cause = (
                "is a colour mask, but the class file has no colours. Write its lines as name,red,green,blue."
            )
            raise BadFile(survey.first[True][seen[-1]], cause)
        listed = entries or [(f"#{colour:06x}", colour) for colour in seen]
        coloured = [(name, n, voc_colour(n) if c is None else c) for n, (name, c) in enumerate(listed)]
        return {entry[2]: entry for entry in coloured}
    values = range(len(entries)) if entries and not binary else seen
    # A palette of greys, such as (1, 1, 1) for class 1, is no help to the eye.
    palette = survey.palette if any(colour % 0x010101 for colour in survey.palette.values()) else {}
    return {
        value: (name, value, palette.get(value, plain_colour(value)) if colour is None else colour)
        for value, (name, colour) in zip(
            values, entries or [(numbered_name(v), None) for v in seen], strict=True
        )
    }


def _void_codes(
    void: Sequence[int | str], classes: dict[int, tuple[str, int, int]], by_colour: bool, data: MaskSet
) -> set[int]:
    if not void:
        named = {code for code, (name, _, _) in classes.items() if folded(name).strip("_") in _VOID_NAMES}
        return named | {voc_colour(VOID) if by_colour else VOID}
    codes = set()
    for word in map(str, void):
        matches = {c for c, (name, n, colour) in classes.items() if word in (name, str(n), f"#{colour:06x}")}
        if word.isdecimal() and not matches:
            matches = {voc_colour(int(word)) if by_colour else int(word)}
        elif by_colour and re.fullmatch("#[0-9a-fA-F]{6}", word):
            matches = {int(word[1:], 16)}
        if not matches:
            raise AdaError(
                f"{data.source}: void {word!r} is not a number, a class or a #rrggbb of these masks."
            )
        codes |= matches
    return codes
