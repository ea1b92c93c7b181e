"""Opening a dataset, whatever its format."""

import os
from dataclasses import replace
from pathlib import Path

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent
from ada_gui.formats.coco import reader as coco
from ada_gui.formats.cvat import reader as cvat
from ada_gui.formats.files.contents import BadFile
from ada_gui.formats.files.paths import is_picture, walk, with_suffix
from ada_gui.formats.labelme import reader as labelme
from ada_gui.formats.reading.assemble import Conventions, assemble
from ada_gui.formats.reading.draft import Draft
from ada_gui.formats.reading.members import unlabelled
from ada_gui.formats.reading.pictures import folder_of, holds_masks
from ada_gui.formats.recognise import kind_of_opened, label_sets
from ada_gui.formats.tables import reader as tables
from ada_gui.formats.text import reader as plain_text
from ada_gui.formats.voc import reader as voc
from ada_gui.formats.yolo import layout as yolo_layout
from ada_gui.formats.yolo import reader as yolo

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
    split: str | None = None,
    thorough: bool = False,
    progress: Progress = silent,
) -> Dataset:
    """The dataset in a folder or an annotation file. What was skipped or repaired is in its `problems`.

    `images` is the picture folder, if it is not where the format puts it. `split` keeps one split, in the ids
    of its own file. `thorough` compares every declared size with its picture, in place of a spot check.
    """
    source = os.path.abspath(path)
    if not (os.path.isfile(source) or os.path.isdir(source)):
        raise AdaError(f"{path}: no such file or folder. Check the path.")
    if images is not None and not os.path.isdir(images):
        raise AdaError(f"{images}: no such folder. Name the folder that holds the pictures.")
    folder = None if images is None else os.path.abspath(images)
    if os.path.isdir(source):
        files = walk(source, progress)
        sets = label_sets(files) or _unrecognised(files)
        draft = Draft(source, source, files, progress)
    else:
        sets, root = {kind_of_opened(source): [source]}, os.path.dirname(source)
        draft = Draft(source, root, walk(root, progress, deep=False), progress)
    if "photos" in sets:
        _add_photos(draft, sets["photos"] if folder is None else walk(folder, progress))
        conventions, folder = Conventions("photos"), None
    else:
        draft, conventions = _read_labels(draft, sets)
    dataset = assemble(draft, conventions, Path(path), folder, thorough=thorough)
    if not dataset.images:
        causes = (f"{problem.file}: {problem.message}" for problem in dataset.problems)
        raise AdaError(f"{path}: has no usable image. {next(causes, 'Its labels list none.')}")
    if not split:
        return dataset
    part, read = dataset.split(split), dataset.provenance
    homes = {read.entries[image].file for image in dataset.splits[split]}
    if dataset.format != "coco" or len(read.stamps) == 1 or len(homes) > 1:
        return part
    # Each COCO file may count from 0, and the ids that kept the files apart mean nothing to other tools.
    alone = open_dataset(homes.pop(), images=images, thorough=thorough, progress=progress)
    same = [image.path for image in alone.images] == [image.path for image in part.images]
    return replace(alone, source=part.source, splits=part.splits) if same else part


def _unrecognised(files: list[str]) -> dict[str, list[str]]:
    """YOLO's empty label files show no kind, but a list of class names does, unless it is for masks."""
    has_masks = any(map(holds_masks, set(map(folder_of, files))))
    return {"yolo" if any(map(yolo_layout.is_name_file, files)) and not has_masks else "photos": files}


def _read_labels(blank: Draft, sets: dict[str, list[str]]) -> tuple[Draft, Conventions]:
    """Read the first kind of labels that can be read, and mention the others."""
    refused: list[BadFile] = []
    waiting = [kind for kind in sets if kind != "yolo" or "config" not in sets]
    while waiting:
        kind = waiting.pop(0)
        conventions, read = _READERS[kind]
        draft = Draft(blank.source, blank.root, blank.files, blank.progress)
        try:
            read(
                draft, with_suffix(blank.files, ".txt") if kind == "yolo" and blank.is_folder else sets[kind]
            )
        except BadFile as error:
            refused.append(error)
            continue
        for failure in refused:
            draft.log.skip(failure)
        # A table beside other labels is nearly always made from them.
        for other in (
            other for other in waiting if other not in tables.CONVENTIONS or kind in tables.CONVENTIONS
        ):
            template = "These labels are not read, as the folder also has {} labels. Open them by this path."
            draft.log.add(os.path.commonpath(sets[other]), template, conventions.name)
        return draft, conventions
    raise refused[0]


def _add_photos(draft: Draft, files: list[str]) -> None:
    masks = {folder for folder in map(folder_of, files) if holds_masks(folder)} - {draft.root}
    draft.entries += [unlabelled(f, draft.root) for f in files if is_picture(f) and folder_of(f) not in masks]
    if not draft.entries:
        raise AdaError(f"{draft.source}: holds no pictures, and no labels in a format that ADA reads.")
    if draft.is_folder:
        voc.read_image_sets(draft, draft.root)
        for file in with_suffix(files, ".json", ".xml", ".csv")[:20]:
            draft.log.add(file, "It holds no labels that ADA knows; open it by itself to see why.")
