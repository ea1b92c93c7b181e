"""Writing YOLO: in the source's layout where Ultralytics can read that, and otherwise in its usual one."""

import numpy as np

from ada_gui.core.dataset import Id
from ada_gui.core.splits import ROLES, split_role
from ada_gui.formats.files.paths import folded
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.roles import Roles, assign_roles
from ada_gui.formats.yolo import config
from ada_gui.formats.yolo.in_place import revise_in_place
from ada_gui.formats.yolo.rows import Rows
from ada_gui.formats.yolo.ultralytics import LEAST_SIDE, label_file

_UNSPLIT = "unsplit"


def write(export: Export) -> None:
    indices, names = _number_classes(export)
    rows = Rows(export)
    if export.in_place:
        revise_in_place(export, rows, indices, names)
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
        names = list(
            map(str, range(max(config.declared_count(source.settings), max(indices, default=0) + 1)))
        )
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
