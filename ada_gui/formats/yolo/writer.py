"""Writing YOLO: in the source's layout where Ultralytics can read that, and otherwise in its usual one."""

import os
from pathlib import Path

import numpy as np

from ada_gui.core.dataset import Id
from ada_gui.core.errors import AdaError
from ada_gui.core.splits import ROLES, split_role
from ada_gui.core.words import listed
from ada_gui.formats.files.contents import tidy_name
from ada_gui.formats.files.paths import folded
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.roles import Roles, assign_roles
from ada_gui.formats.writing.source_layout import label_files, revised_lists
from ada_gui.formats.yolo import config
from ada_gui.formats.yolo.rows import Rows
from ada_gui.formats.yolo.ultralytics import LEAST_SIDE, label_file

_UNSPLIT = "unsplit"


def write(export: Export) -> None:
    indices, names = _number_classes(export)
    rows = Rows(export)
    if export.in_place:
        _revise_in_place(export, rows, indices, names)
        return
    roles = assign_roles(export)
    pictures = _kept_pictures(export)
    others: dict[str, str] = {}
    if not pictures:
        export.root = ""
        export.note_overlaps()
        folders, others = _folders(export, roles)
        pictures = [
            f"images/{folder}/{name}"
            for folder, name in zip(folders, export.file_names(folders), strict=True)
        ]
    for image in export.each_image():
        export.copy_picture(image, pictures[image])
        if export.entry(image) or not export.untouched(image):
            export.write(label_file(pictures[image]), rows.revised(image, indices))
    export.carry_left_out(lambda split, name: f"labels/{split}/{name}")
    if export.root:
        config.write_names(export, names)
    declared = export.source and export.source.settings["keypoints"]
    pose = {"kpt_shape": list(rows.keypoints)} if rows.keypoints[0] and not declared else {}
    config.write_yaml(export, pictures, roles, others, {"names": names} | pose)
    tiny = (export.dataset.image_sizes < LEAST_SIDE).any(axis=1).sum()
    export.note(f"Pictures under {LEAST_SIDE} pixels wide or high, which Ultralytics skips: {{:,}}.", tiny)


def _kept_pictures(export: Export) -> list[str]:
    """The pictures' names in the source's layout; none if Ultralytics would not find their labels there."""
    if not export.root:
        return []
    pictures = list(map(export.kept_picture, range(len(export.dataset.images))))
    labels = list(map(label_file, pictures))
    found = all(
        not (entry := export.entry(image)) or export.name_of(entry.file) == label
        for image, label in enumerate(labels)
    )
    inside = not any(picture.startswith("../") for picture in pictures)
    if found and inside and len(set(map(folded, labels))) == len(labels):
        return pictures
    export.note("The folders are Ultralytics' usual ones, as it would not find the labels in the source's.")
    return []


def _folders(export: Export, roles: Roles) -> tuple[list[str], dict[str, str]]:
    """Each image's folder, named for its split or else its role; and the folders of the other splits."""
    role_of = np.full(len(export.dataset.images), "", object)
    for role, images in roles._asdict().items():
        role_of[images] = role
    folders, others = [], {}
    for split, role in zip(export.homes, role_of, strict=True):
        own = export.split_names.get(split, _UNSPLIT)
        folders.append(role if role and split_role(split) != role else own)
        if split and not role and own not in (*ROLES, "names", "nc", "path", "download"):
            others[own] = f"images/{own}"
    return folders, others


def _number_classes(export: Export) -> tuple[list[int], list[str]]:
    """Each class's index, and the names from 0 on with no gap."""
    dataset, source = export.dataset, export.source
    before: dict[Id, int] = {
        key: key - 1 for key in (source.class_ids if source else ()) if isinstance(key, int)
    }
    numerals = all(name.isascii() and name.isdigit() and len(name) < 6 for name in dataset.classes)
    if source and not config.names_files(export) and numerals and not export.reordered:
        # With no names, the numbers are all that says what a class is.
        indices = list(map(int, dataset.classes))
        names = list(map(str, range(max(indices, default=0) + 1)))
    elif export.in_place and not export.classes_changed:
        return [before[key] for key in dataset.class_ids], []
    else:
        # A stray index beyond the names is no class once its last box is gone.
        counts = dataset.class_counts()
        names = [
            name
            for position, (name, key) in enumerate(zip(dataset.classes, dataset.class_ids, strict=True))
            if counts[name] or name != str(before.get(key)) or before[key] == position or export.reordered
        ]
        positions = {name: position for position, name in enumerate(names)}
        indices = [positions.get(name, -1) for name in dataset.classes]
    if source:
        export.list_renumbered([before.get(key, -1) for key in source.class_ids], indices)
    return indices, names


def _revise_in_place(export: Export, rows: Rows, indices: list[int], names: list[str]) -> None:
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
        template = "Label files that were not read, and keep the old class indices: {:,}."
        export.note(template, len(export.source.left_out))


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
