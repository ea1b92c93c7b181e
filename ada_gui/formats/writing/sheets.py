"""For formats that keep many images in a file: which images go into which file, and under what names."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ada_gui.core.errors import AdaError
from ada_gui.formats.files.paths import base_name, folded, picture_stem, slashed, split_in
from ada_gui.formats.reading.draft import Entry
from ada_gui.formats.writing.names import UniqueNames, safe_name, stays_inside
from ada_gui.formats.writing.plan import Export


@dataclass
class Sheet:
    """One label file to write."""

    name: str
    source: str | None = None
    kept: dict[int, int] = field(default_factory=dict)
    """By their place in the source file, the images that were read from it and stay in it."""
    dropped: list[Entry] = field(default_factory=list)
    """What must go from the source file, with all its boxes."""
    added: list[int] = field(default_factory=list)
    repeated: dict[int, int] = field(default_factory=dict)
    """By their place, those that are both dropped and added: another file was read for them, and edited."""
    read: set[int] = field(default_factory=set)
    """The places of the source file's boxes that became annotations."""


def plan_sheets(export: Export, name_for: Callable[[str], str]) -> list[Sheet]:
    """Each source file stays a file. Other images go into the file `name_for(split)`."""
    sheets, split_of = _source_sheets(export)
    if export.mode == "file" and len(sheets) > 1:
        raise AdaError(f"{export.dataset.source}: has {len(sheets)} label files. Export it to a folder.")
    names = UniqueNames()
    by_split = {}
    for sheet in sheets:
        split = split_of[sheet.name]
        own, usual = safe_name(os.path.basename(sheet.name)), name_for(export.split_names.get(split, ""))
        stem, extension = os.path.splitext(
            os.path.basename(usual) if split and split_in(own) != split else own
        )
        anew = f"{os.path.dirname(usual) or '.'}/{names.take(stem)}{extension}"
        sheet.name = export.name_of(sheet.name) if export.root else anew
        by_split[name_for(export.split_names.get(split, ""))] = sheet
    placed = {image for sheet in sheets for image in sheet.kept.values()}
    if not sheets:
        export.note_overlaps()
    for image, split in enumerate(export.homes):
        if image not in placed:
            name = name_for(export.split_names.get(split, ""))
            if sheets and export.mode == "file":
                by_split[name] = sheets[0]
            elif name not in by_split:
                sheets.append(by_split.setdefault(name, Sheet(name)))
            by_split[name].added.append(image)
    return sheets or [Sheet(name_for(""))]


def _source_sheets(export: Export) -> tuple[list[Sheet], dict[str, str]]:
    if (source := export.source) is None:
        return [], {}
    now = {image.id: index for index, image in enumerate(export.dataset.images)}
    members = {split: set(images.tolist()) for split, images in export.dataset.splits.items()}
    sheets: dict[str, Sheet] = {}
    split_of: dict[str, str] = {}
    origins = defaultdict(list)
    moved = np.zeros(len(export.dataset.images), bool)
    for split, images in export.dataset.splits.items():
        moved[images] |= ~np.isin(export.source_images[images], source.splits.get(split, []))

    def stays(entry: Entry, image: int | None) -> bool:
        if image is None or not export.homes[image]:
            return image is not None
        # A file that is no split's own can keep only what its lists had put in that split.
        return image in members.get(entry.split, ()) if entry.split else not moved[image]

    for index, (entry, picture) in enumerate(zip(source.entries, source.images, strict=True)):
        sheet = sheets.get(entry.file) or sheets.setdefault(entry.file, Sheet(entry.file, entry.file))
        origins[entry.file].append(index)
        if stays(entry, now.get(picture.id)):
            sheet.kept[entry.place] = now[picture.id]
            # CVAT names each image's split, and then the file as a whole has none.
            split_of[entry.file] = "" if source.settings.get("inline_splits") else entry.split
        else:
            sheet.dropped.append(entry)
    for entry, image_id in source.repeats:
        sheet = sheets.setdefault(entry.file, Sheet(entry.file, entry.file))
        image = now.get(image_id)
        if image is None or not stays(entry, image) or not export.untouched(image):
            sheet.dropped.append(entry)
        if image is not None and stays(entry, image):
            split_of[entry.file] = entry.split
            if not export.untouched(image):
                sheet.added.append(image)
                sheet.repeated[entry.place] = image
                export.note(
                    "Edited pictures that a second file labels too, and where its boxes are replaced: {:,}."
                )
    if export.in_place:  # A file stays even when its last image goes.
        split_of = dict.fromkeys(sheets, "")
    for file in split_of:
        export.source_file(file)
        sheets[file].read = export.places_read(origins[file])
    return [sheets[file] for file in split_of], split_of


def _keep_pictures(export: Export) -> dict[int, str]:
    """Each picture goes where it was. Only a name that was misspelt is written anew."""
    names = {}
    for index, image in enumerate(export.dataset.images if export.pictures else ()):
        entry, own = export.entry(index), export.picture_name(index)
        assert entry is not None
        export.copy_picture(index, export.kept_picture(index))
        if slashed(entry.spelt) == slashed(image.path) and os.path.isfile(image.path):
            export.note("Pictures whose labels give their full paths, which lead to the source: {:,}.")
        elif os.path.isfile(image.path) and base_name(entry.spelt) not in (own, picture_stem(own)):
            names[index] = entry.spelt.removesuffix(base_name(entry.spelt)) + own
    return names


def place_pictures(export: Export, *, folder_per_split: bool = True, prefix: str = "") -> dict[int, str]:
    """Copy the pictures to `images`. Returns the names to write; an image with none keeps its source's."""
    images = export.dataset.images
    entries = [export.entry(index) for index in range(len(images))]
    if export.root:
        return _keep_pictures(export)
    if not export.pictures:
        folders = {os.path.dirname(image.path) for image in images}
        shared = os.path.commonpath([os.path.abspath(folder) for folder in folders]) if folders else ""
        return {
            index: base_name(image.path)
            if len(folders) == 1
            else slashed(os.path.relpath(image.path, shared))
            for index, image in enumerate(images)
            if entries[index] is None
        }
    own = list(map(export.picture_name, range(len(images))))
    spelt = [slashed(entry.spelt).removeprefix("./") if entry else "" for entry in entries]
    wanted = [
        name.removeprefix("images/") if stays_inside(name) and base_name(name) == base else safe_name(base)
        for name, base in zip(spelt, own, strict=True)
    ]
    clash = folder_per_split and len(set(map(folded, wanted))) < len(wanted)
    taken: dict[str, UniqueNames] = defaultdict(UniqueNames)
    names = {}
    for index in range(len(images)):
        if spelt[index] == slashed(images[index].path) and os.path.isfile(images[index].path):
            export.note("Pictures not copied, as the labels give their full paths: {:,}.")
            continue
        folder = export.split_names.get(export.homes[index], "") if clash else ""
        name = taken[folder].take(wanted[index])
        export.copy_picture(index, f"images/{folder}/{name}")
        renamed = base_name(name) != own[index]
        export.note("Pictures renamed, as their names clash or cannot be a file's: {:,}.", renamed)
        if renamed or entries[index] is None:
            names[index] = f"{prefix}{folder}/{name}" if prefix and folder else prefix + name
    return names
