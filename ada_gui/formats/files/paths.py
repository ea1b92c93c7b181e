"""Folders, and file names as labels spell them. These are plain strings, as pathlib is slow in bulk."""

import os
import unicodedata
from collections import deque
from collections.abc import Iterable

from ada_gui.core.errors import AdaError
from ada_gui.core.picture_files import SUFFIXES
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.core.splits import split_word
from ada_gui.formats.files.contents import MAX_FILES

_CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "@eaDir", "$RECYCLE.BIN"}


def walk(folder: str, progress: Progress = silent, *, deep: bool = True) -> list[str]:
    """The visible files under a folder, sorted. Links are followed, but never round in a circle."""
    files: list[str] = []
    waiting: deque[tuple[str, tuple[str, ...]]] = deque([(folder, (os.path.realpath(folder),))])
    visited = 0
    while waiting:
        current, above = waiting.popleft()
        progress(Step("Listing files", len(files)))
        for item in listing(current):
            visited += 1
            if item.is_file(follow_symlinks=False):
                files.append(item.path)
            elif os.path.isdir(item):
                real = os.path.join(os.path.realpath(item), "")
                if deep and not any(os.path.join(place, "").startswith(real) for place in above):
                    waiting.append((item.path, (*above, real)))
            elif os.path.isfile(item):
                files.append(item.path)
        if visited > MAX_FILES:
            raise AdaError(f"{folder}: holds over {MAX_FILES:,} files. Open a folder inside it.")
    return sorted(files)


def listing(folder: str) -> list[os.DirEntry[str]]:
    """What a folder visibly holds; nothing if it cannot be listed."""
    try:
        with os.scandir(folder) as items:
            return [item for item in items if item.name[0] != "." and item.name not in _CLUTTER]
    except (OSError, ValueError):
        return []


def child(folder: str, *names: str) -> str | None:
    """The path of `folder/names...`, in whatever letter case it is there."""
    for name in names:
        matches = [item.path for item in listing(folder) if item.name.casefold() == name.casefold()]
        if not matches:
            return None
        folder = min(matches)
    return folder


def is_inside(path: str, folder: str) -> bool:
    """Whether a path is the folder, or lies under it."""
    return f"{path}{os.sep}".startswith(os.path.join(folder, ""))


def slashed(name: str) -> str:
    return name.replace("\\", "/")


def base_name(name: str) -> str:
    return slashed(name).rpartition("/")[2]


def suffix(name: str) -> str:
    dot = name.rfind(".")
    return name[dot:].lower() if dot >= 0 else ""


def is_picture(name: str) -> bool:
    return suffix(name) in SUFFIXES


def picture_stem(name: str) -> str:
    """A file's name without a picture's extension. Other dots stay, as in `a.rf.3f2`."""
    base = base_name(name)
    return base[: base.rfind(".")] if is_picture(base) else base


def file_stem(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0]


def folded(name: str) -> str:
    """Equal for names that macOS or Windows would take for one."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def parts(path: str) -> list[str]:
    return [part for part in folded(slashed(path)).split("/") if part not in ("", ".", "..")]


def with_suffix(files: Iterable[str], *suffixes: str) -> list[str]:
    return [file for file in files if file.lower().endswith(suffixes)]


def split_in(file: str) -> str:
    """The split that a name such as `instances_val2017.json` speaks of, or nothing."""
    name = file_stem(file)
    if name.startswith("instances_"):
        return name.removeprefix("instances_")
    return split_word(name)


def folder_split(file: str, root: str) -> str:
    """The split that a folder between the root and a file is named after, or nothing."""
    folders = os.path.dirname(file).removeprefix(root).split(os.sep) if file.startswith(root) else []
    return next((name for name in reversed(folders) if name and split_word(name) == name), "")
