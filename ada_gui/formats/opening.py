"""Recognising a dataset's format, and opening it."""

import os
from pathlib import Path

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent
from ada_gui.formats import coco, voc
from ada_gui.formats.assemble import Conventions, assemble
from ada_gui.formats.draft import Draft
from ada_gui.formats.members import unlabelled
from ada_gui.formats.paths import is_picture, walk, with_suffix
from ada_gui.formats.pictures import folder_of, holds_masks


def open_dataset(
    path: str | Path, *, images: str | Path | None = None, progress: Progress = silent, thorough: bool = False
) -> Dataset:
    """The dataset in a folder or an annotation file, whatever its format."""
    source = os.path.abspath(path)
    if not os.path.exists(source):
        raise AdaError(f"{path}: no such file or folder.")
    is_folder = os.path.isdir(source)
    root = source if is_folder else os.path.dirname(source)
    draft = Draft(source, root, walk(root, progress, deep=is_folder), progress)
    files = draft.files if is_folder else [source]
    if found := with_suffix(files, ".xml"):
        voc.read(draft, found)
        conventions = voc.CONVENTIONS
    elif found := with_suffix(files, ".json"):
        coco.read(draft, found)
        conventions = coco.CONVENTIONS
    else:
        conventions = Conventions("photos")
        draft.entries += [
            unlabelled(f, root) for f in files if is_picture(f) and not holds_masks(folder_of(f))
        ]
        if not draft.entries:
            raise AdaError(f"{path}: holds no labels or pictures that ADA can read.")
    return assemble(draft, conventions, Path(path), images and os.path.abspath(images), thorough=thorough)
