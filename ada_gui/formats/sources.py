"""The files that make up a dataset, which no output may replace."""

import os
from pathlib import Path

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.files import check_writable
from ada_gui.formats.files.paths import is_picture, suffix
from ada_gui.formats.reading.draft import Stamp, stamp_of
from ada_gui.formats.recognise import kind_of

_LEVELS_UP = 2
_LISTS_AND_CONFIGS = (".txt", ".yaml", ".yml", ".data", ".names", ".labels")


def source_files(dataset: Dataset) -> list[Path]:
    """What was opened, and the label files that were read."""
    return [dataset.source, *map(Path, dataset.provenance.stamps if dataset.provenance else ())]


def changed_files(dataset: Dataset) -> dict[str, Stamp]:
    """The label files that are no longer as they were read, each as it is now."""
    stamps = dataset.provenance.stamps if dataset.provenance else {}
    return {file: now for file, then in stamps.items() if (now := stamp_of(file)) != then}


def dataset_root(dataset: Dataset) -> Path:
    """The nearest folder that holds both the labels and the pictures, or else the labels' own."""
    source = Path(os.path.abspath(dataset.source))
    home = source if source.is_dir() else source.parent
    places = {os.path.dirname(path) for path in _files_of(dataset)}
    candidates = (home, *home.parents[:_LEVELS_UP])
    return next((each for each in candidates if all(Path(p).is_relative_to(each) for p in places)), home)


def _files_of(dataset: Dataset) -> list[str]:
    """The labels and the pictures, those of other splits too."""
    source = dataset.provenance
    images = source.images if source else dataset.images
    return [*(source.stamps if source else ()), *(os.path.abspath(image.path) for image in images)]


def check_output(path: Path, dataset: Dataset, *inputs: Path | None) -> None:
    """Refuse a file that cannot be written, or that would replace an input or any part of the dataset.

    That includes the parts that were not read, such as another split's labels. An earlier result, which is
    neither labels nor one of the pictures, may be replaced.
    """
    check_writable(path, inputs)
    if path.exists() and _belongs_to(dataset, path):
        raise AdaError(
            f"{path}: is one of the inputs, or other labels or a picture in their folder, and would be "
            "overwritten. Choose a new place."
        )


def _belongs_to(dataset: Dataset, path: Path) -> bool:
    files, status = [str(dataset.source), *_files_of(dataset)], path.stat()
    if any(os.path.exists(file) and os.path.samestat(status, os.stat(file)) for file in files):
        return True
    root, folder = dataset_root(dataset).resolve(), path.absolute().parent.resolve()
    pictures = set(map(os.path.realpath, set(map(os.path.dirname, filter(is_picture, files)))))
    if is_picture(path.name):
        return str(folder) in pictures or root in folder.parents
    describes_classes = suffix(path.name) == ".csv" and path.name.lower().startswith("class")
    is_labels = describes_classes or suffix(path.name) in _LISTS_AND_CONFIGS or bool(kind_of(str(path)))
    return is_labels and (folder.is_relative_to(root) or str(folder) in pictures)
