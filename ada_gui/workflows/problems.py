"""Which image a problem is about, and how to say it briefly."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ada_gui.core.dataset import Dataset, Problem


def image_of(problem: Problem, dataset: Dataset) -> int | None:
    """The image whose path or name the problem gives, or else the one that shares its label file's stem."""
    file, images = Path(problem.file), dataset.images
    for mentioned in (
        lambda image: image.path == problem.file or _mentions(problem.message, image.path),
        lambda image: _mentions(problem.message, image.name),
        lambda image: os.path.splitext(os.path.basename(image.path))[0] == file.stem,
    ):
        if matches := [index for index, image in enumerate(images) if mentioned(image)]:
            # Splits can reuse a name, and then the folders tell the images apart.
            return max(matches, key=lambda index: len(set(Path(images[index].path).parts) & set(file.parts)))
    return None


def in_words(problem: Problem) -> str:
    return ": ".join(filter(None, (problem.file, problem.message)))


def folder_of(dataset: Dataset) -> Path:
    source = Path(os.path.abspath(dataset.source))
    return source if source.is_dir() else source.parent


def shortened(text: str, folder: Path) -> str:
    """The text with its paths given from this folder, whether they were absolute or relative to ours."""
    spellings = [str(folder)]
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        spellings.append(os.path.relpath(folder))
    starts = "|".join(re.escape(os.path.join(spelling, "")) for spelling in spellings)
    return re.sub(rf"(?<![^\s'\"(])(?:{starts})", "", text)


def _mentions(text: str, name: str) -> bool:
    """Only a whole file name counts: `1.jpg` is not in `11.jpg`, and a bare `1` could be any number."""
    if "." not in name or name not in text:
        return False
    return re.search(rf"(?<![^\s'\"]){re.escape(name)}(?![^\s'\":;,.]|\.\w)", text) is not None
