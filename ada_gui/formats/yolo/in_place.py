"""Saving into YOLO's own files, where one list of names gives every row its meaning."""

import os
from pathlib import Path

from ada_gui.core.errors import AdaError
from ada_gui.core.words import listed
from ada_gui.formats.files.contents import tidy_name
from ada_gui.formats.files.paths import walk, with_suffix
from ada_gui.formats.files.text_rows import class_index, is_blank, split_row
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.source_layout import label_files, revised_lists
from ada_gui.formats.writing.text_file import TextFile
from ada_gui.formats.yolo import config
from ada_gui.formats.yolo.lines import text_kind
from ada_gui.formats.yolo.rows import Rows
from ada_gui.formats.yolo.ultralytics import label_file


def revise_in_place(export: Export, rows: Rows, indices: list[int], names: list[str]) -> None:
    assert export.source is not None
    shifted = any(old is not None for _, old, _ in export.renumbered)
    lists = {file: config.declared_names(file) for file in export.source.settings["names_files"]}
    differing = len({tuple(each.items()) for each in lists.values()}) > 1
    if export.classes_changed and differing:
        raise AdaError(
            f"{export.dataset.source}: its folders have differing lists of classes, which cannot be "
            "changed in place. Export it, which makes them one."
        )
    if export.classes_changed:
        _check_names_can_change(export, names, shifted)
        config.write_names(export, names)
    for image, file in zip(export.each_image(), label_files(export, ".txt", label_file), strict=False):
        if not export.untouched(image) or (shifted and export.entry(image)):
            own = _indices_in_nearest(export, lists, file, image) if differing else indices
            export.write(export.name_of(file), rows.revised(image, own))
    for name, lines in revised_lists(export).items():
        export.write(name, lines)
    _note_pictures_that_stay(export)
    if shifted:
        _renumber_other_files(export)


def _renumber_other_files(export: Export) -> None:
    """The label files of pictures that are dropped, unlisted or absent count in the same names."""
    assert export.source is not None
    new_index = {old: new for _, old, new in export.renumbered if old is not None}

    def renumber(file: str, line: str) -> str:
        word = "" if is_blank(line) else split_row(line)[0]
        if (old := class_index(word)) is None or old not in new_index:
            return line
        if new_index[old] is None:
            raise AdaError(
                f"{file}: is not in the working labels, and has a class that would go. Delete it, or export."
            )
        return line.replace(word, str(new_index[old]), 1)

    for folder in sorted(set(map(os.path.dirname, export.source.stamps))):
        for file in with_suffix(walk(folder, deep=False), ".txt"):
            if export.name_of(file) not in export.files and text_kind(file) == "yolo":
                text = TextFile.read(file)
                export.write(export.name_of(file), text.encode(renumber(file, line) for line in text.lines))


def _indices_in_nearest(export: Export, lists: dict[str, dict[int, str]], file: str, image: int) -> list[int]:
    """Each class's index in the list of names that a label file is read by."""
    nearest = max(lists, key=lambda each: (len(os.path.commonpath([each, file])), -len(each)))
    known = {tidy_name(name): index for index, name in lists[nearest].items()}
    for name in map(export.class_name, export.dataset.rows_of(image)):
        if name not in known:
            raise AdaError(
                f"{nearest}: has no class {name!r}, which {file} needs. Add it, or export the dataset."
            )
    return [known.get(name, -1) for name in export.dataset.classes]


def _check_names_can_change(export: Export, names: list[str], shifted: bool) -> None:
    dataset, files = export.dataset, config.names_files(export)
    if not files and names != list(map(str, range(len(names)))):
        raise AdaError(
            f"{dataset.source}: has no data.yaml or classes.txt to keep names in. Add one, or export it."
        )
    opened = Path(os.path.abspath(dataset.source))
    outside = [file for file in files if not Path(file).is_relative_to(opened) and opened.is_dir()]
    if shifted and files and (outside or (opened.is_file() and str(opened) not in files)):
        raise AdaError(
            f"{(outside or files)[0]}: may name the classes of labels that are not open, so their indices "
            "cannot change. Open the whole dataset, or export this part."
        )


def _note_pictures_that_stay(export: Export) -> None:
    """With no label file a picture would be trained on as empty, so only a list can leave it out."""
    assert export.source is not None
    source = export.source
    lists = {name for each in source.split_lists if os.path.isfile(each.file) for name in each.names}
    paths = [source.images[index].path for index in export.dropped_images]
    if staying := [os.path.basename(path) for path in paths if path not in lists]:
        export.tell(
            "Dropped pictures that stay, as YOLO takes every picture in a folder and saving deletes none: "
            f"{listed(staying)}. Delete them with their label files, or export the dataset."
        )
