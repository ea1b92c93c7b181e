"""Opening a dataset, whatever its format."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from ada_gui.core.backups import backups_of
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.core.progress import Progress, silent
from ada_gui.formats.coco import reader as coco
from ada_gui.formats.cvat import reader as cvat
from ada_gui.formats.cvat import tracks as cvat_tracks
from ada_gui.formats.files.class_lists import is_name_file
from ada_gui.formats.files.contents import BadFile
from ada_gui.formats.files.paths import is_picture, walk
from ada_gui.formats.labelme import reader as labelme
from ada_gui.formats.lists import LIST_FORMATS
from ada_gui.formats.reading.assemble import Conventions, assemble
from ada_gui.formats.reading.boxless import BOXLESS, Boxless
from ada_gui.formats.reading.draft import Draft
from ada_gui.formats.reading.members import unlabelled
from ada_gui.formats.reading.pictures import folder_of, holds_masks
from ada_gui.formats.reading.predictions import run_folders
from ada_gui.formats.recognise import kind_of_opened, label_sets
from ada_gui.formats.tables import reader as tables
from ada_gui.formats.text import reader as text
from ada_gui.formats.text.layouts import ROW_FORMATS
from ada_gui.formats.unread import passed_over, unread_labels
from ada_gui.formats.voc import reader as voc
from ada_gui.formats.yolo import reader as yolo

Reader = Callable[[Draft, list[str]], Conventions]
"""Fills a draft from label files, and says what their format leaves unsaid."""

READERS: dict[str, Reader] = {
    "coco": coco.read,
    "voc": voc.read,
    "cvat": cvat.read,
    "cvat-video": cvat_tracks.read,
    "labelme": labelme.read,
    "config": yolo.read,
    "yolo": yolo.read,
    **{name: listed.read for name, listed in LIST_FORMATS.items()},
    **dict.fromkeys(ROW_FORMATS, text.read),
    **{name: partial(tables.read, format=name) for name in tables.FORMATS},
}


def open_dataset(
    path: str | Path,
    *,
    images: str | Path | None = None,
    split: str | None = None,
    thorough: bool = False,
    boxless: Boxless | None = None,
    progress: Progress = silent,
) -> Dataset:
    """The dataset in a folder or an annotation file. What was skipped or repaired is in its `problems`.

    `images` is the picture folder, if it is not where the format puts it. `split` keeps one split, in the ids
    of its own file. `thorough` compares every declared size with its picture, in place of a spot check.
    `boxless` says whether the pictures with no box are `empty` or `unlabelled`, in place of a guess.
    """
    if boxless not in (None, *BOXLESS):
        raise BadArgument(f"A picture with no box is {' or '.join(BOXLESS)}, not {boxless!r}.")
    source = os.path.abspath(path)
    if not (os.path.isfile(source) or os.path.isdir(source)):
        raise AdaError(f"{path}: no such file or folder. Check the path.")
    if images is not None and not os.path.isdir(images):
        raise AdaError(f"{images}: no such folder. Name the folder that holds the pictures.")
    folder = None if images is None else os.path.abspath(images)
    if os.path.isdir(source):
        files, sets, runs = _survey(source, progress)
        blank = Draft(source, source, files, progress, folder)
    else:
        sets, runs, root = {kind_of_opened(source): [source]}, [], os.path.dirname(source)
        blank = Draft(source, root, walk(root, progress, deep=False), progress, folder)
    if sets and "photos" not in sets:
        draft, conventions = _read_labels(blank, sets)
    else:
        photos = sets.get("photos", blank.files) if folder is None else walk(folder, progress)
        draft, conventions = _read_photos(replace(blank, picture_folder=None), photos), Conventions("photos")
    for run in runs:
        draft.log.add(run, "Not read, as it is a detector's output. To score it, give it as detections.")
    for backup in backups_of(Path(source), unfinished=True):
        template = "The save of {} was cut short, so only some files have it. Undo it: `ada restore`."
        draft.log.add(source, template, backup.time)
    dataset = assemble(draft, conventions, Path(path), thorough=thorough, boxless=boxless)
    if blank.is_folder:
        more = passed_over(dataset, blank.files, sets, pictures=folder is None and bool(sets))
        dataset = replace(dataset, problems=(*dataset.problems, *more))
    if not split:
        return dataset
    part, read = dataset.split(split), dataset.provenance
    homes = {read.entries[image].file for image in dataset.splits[split]}
    if dataset.format != "coco" or len(read.stamps) == 1 or len(homes) > 1:
        return part
    # Each COCO file may count from 0, and the ids that kept the files apart mean nothing to other tools.
    alone = open_dataset(homes.pop(), images=images, thorough=thorough, progress=progress)
    same = [image.path for image in alone.images] == [image.path for image in part.images]
    waiting = frozenset(image.id for image, done in zip(alone.images, part.done, strict=False) if not done)
    return replace(alone, source=part.source, splits=part.splits, unfinished=waiting) if same else part


def _survey(folder: str, progress: Progress) -> tuple[list[str], dict[str, list[str]], list[str]]:
    """The folder's own files, its label files by kind, and the detectors' folders that were put aside."""
    everything = walk(folder, progress)
    for doubtful in (True, False):
        runs = sorted(run_folders(everything, folder, doubtful=doubtful))
        inside = tuple(run + os.sep for run in runs)
        files = [file for file in everything if not file.startswith(inside)] if runs else everything
        if (sets := label_sets(files)) or not runs:
            break
    # Where there is nothing else, a detector's folder is what the user means.
    if runs and not sets and not any(map(is_picture, files)):
        files, sets, runs = everything, label_sets(everything), []
    # YOLO's empty label files show no kind, but a list of class names does, unless it is for other labels.
    if not sets and any(map(is_name_file, files)) and not any(map(holds_masks, set(map(folder_of, files)))):
        sets = {"yolo": []}
    return files, sets, runs


def _read_labels(blank: Draft, sets: dict[str, list[str]]) -> tuple[Draft, Conventions]:
    """Read the first kind of labels that can be read."""
    refused: list[BadFile] = []
    for kind in (kind for kind in sets if kind != "yolo" or "config" not in sets):
        others = {file for other in sets if other not in (kind, "yolo") for file in sets[other]}
        files = [file for file in blank.files if file not in others] if others else blank.files
        draft = Draft(blank.source, blank.root, files, blank.progress, blank.picture_folder)
        try:
            conventions = READERS[kind](draft, sets[kind])
        except BadFile as error:
            refused.append(error)
            continue
        for failure in refused:
            draft.log.skip(failure)
        return draft, conventions
    raise refused[0]


def _read_photos(draft: Draft, files: list[str]) -> Draft:
    masks = {folder for folder in map(folder_of, files) if holds_masks(folder)} - {draft.root}
    draft.entries += [unlabelled(f, draft.root) for f in files if is_picture(f) and folder_of(f) not in masks]
    if not draft.entries:
        causes = "".join(
            f" {each.file}: {each.message}" for each in islice(unread_labels(files, any_table=False), 1)
        )
        raise AdaError(
            f"{draft.source}: holds no pictures, and no labels in a format that ADA reads.{causes}"
        )
    if draft.is_folder:
        voc.read_image_sets(draft, draft.root)
    return draft
