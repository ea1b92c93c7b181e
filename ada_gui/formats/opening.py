"""Opening a dataset, whatever its format."""

import os
from pathlib import Path

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent
from ada_gui.formats import coco, cvat, labelme, plain_text, tables, voc, yolo, yolo_layout
from ada_gui.formats.assemble import Conventions, assemble
from ada_gui.formats.draft import Draft
from ada_gui.formats.members import unlabelled
from ada_gui.formats.paths import is_picture, walk, with_suffix
from ada_gui.formats.pictures import folder_of, holds_masks
from ada_gui.formats.recognise import kind_of_opened, label_sets

_READERS = {
    "coco": (coco.CONVENTIONS, coco.read),
    "voc": (voc.CONVENTIONS, voc.read),
    "cvat": (cvat.CONVENTIONS, cvat.read),
    "labelme": (labelme.CONVENTIONS, labelme.read),
    "config": (yolo.CONVENTIONS, yolo.read),
    "yolo": (yolo.CONVENTIONS, yolo.read),
    "text": (plain_text.CONVENTIONS, plain_text.read),
    **{name: (conventions, tables.read) for name, conventions in tables.CONVENTIONS.items()},
}


def open_dataset(
    path: str | Path,
    *,
    images: str | Path | None = None,
    thorough: bool = False,
    progress: Progress = silent,
) -> Dataset:
    """The dataset in a folder or an annotation file. What was skipped or repaired is in its `problems`.

    `images` is the picture folder, if it is not where the format puts it. `thorough` compares every declared
    size with its picture; otherwise a large dataset is spot-checked.
    """
    source = os.path.abspath(path)
    if not (os.path.isfile(source) or os.path.isdir(source)):
        raise AdaError(f"{path}: no such file or folder. Check the path.")
    if images is not None and not os.path.isdir(images):
        raise AdaError(f"{images}: no such folder. Name the folder that holds the pictures.")
    if os.path.isdir(source):
        draft = Draft(source, source, walk(source, progress), progress)
        kind, files = _choose_labels(draft)
    else:
        kind, files, root = kind_of_opened(source), [source], os.path.dirname(source)
        draft = Draft(source, root, walk(root, progress, deep=False), progress)
    folder = None if images is None else os.path.abspath(images)
    if kind == "photos":
        _add_photos(draft, files if folder is None else walk(folder, progress))
        conventions, folder = Conventions("photos"), None
    else:
        conventions, read = _READERS[kind]
        read(draft, files)
    dataset = assemble(draft, conventions, Path(path), folder, thorough=thorough)
    if not dataset.images and dataset.problems:
        first = dataset.problems[0]
        raise AdaError(f"{path}: has no usable image. {first.file}: {first.message}")
    return dataset


def _choose_labels(draft: Draft) -> tuple[str, list[str]]:
    sets = label_sets(draft.files)
    if not sets:
        # YOLO's empty label files show no kind, and neither does a label file that is damaged throughout.
        if any(map(yolo_layout.is_name_file, draft.files)) and not any(map(holds_masks, _folders(draft))):
            return "yolo", with_suffix(draft.files, ".txt")
        for file in with_suffix(draft.files, ".json", ".xml", ".csv")[:20]:
            draft.log.add(file, "It holds no labels that ADA knows; open it by itself to see why.")
        return "photos", draft.files
    kind, *others = sets
    family = {"config": "yolo"}.get(kind, kind)
    # A table beside other labels is nearly always made from them.
    for other in others:
        if other != family and other not in tables.CONVENTIONS:
            place = os.path.commonpath(sets[other])
            template = "These labels are not read, as the folder also has {} labels. Open them by this path."
            draft.log.add(place, template, family)
    return kind, with_suffix(draft.files, ".txt") if kind == "yolo" else sets[kind]


def _folders(draft: Draft) -> set[str]:
    return set(map(folder_of, draft.files))


def _add_photos(draft: Draft, files: list[str]) -> None:
    masks = {folder for folder in map(folder_of, files) if holds_masks(folder)} - {draft.root}
    draft.entries += [unlabelled(f, draft.root) for f in files if is_picture(f) and folder_of(f) not in masks]
    if not draft.entries:
        raise AdaError(f"{draft.source}: holds no pictures, and no labels in a format that ADA reads.")
    if os.path.isdir(draft.source):
        voc.read_image_sets(draft, draft.root)
