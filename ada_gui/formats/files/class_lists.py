"""Text files with a class name on each line, such as classes.txt."""

import os
from collections.abc import Callable, Set

from ada_gui.formats.files.contents import read_text
from ada_gui.formats.files.paths import suffix, walk

_NAMES = (
    "classes.txt",
    "_classes.txt",
    "labels.txt",
    "names.txt",
    "class_names.txt",
    "predefined_classes.txt",
)


def is_name_file(file: str) -> bool:
    return suffix(file) in (".names", ".labels") or os.path.basename(file).lower() in _NAMES


def name_files_in(folder: str) -> list[str]:
    """The likeliest first."""
    files = filter(is_name_file, walk(folder, deep=False))
    return sorted(
        files, key=lambda file: (not file.endswith("classes.txt")) + 2 * ("predefined" in file[len(folder) :])
    )


def read_names(file: str, used: Callable[[], Set[int]] = frozenset) -> dict[int, str]:
    """The names by index. The indices `used` show whether a blank line is a nameless class, or spacing."""
    lines = [line.strip() for line in read_text(file).rstrip().splitlines()]
    names = [line for line in lines if line]
    if len(names) < len(lines):
        indices = used()
        on_a_blank = any(not lines[index] for index in indices if index < len(lines))
        if max(indices, default=0) >= len(names) or (indices and not on_a_blank and any(lines[1::2])):
            return dict(enumerate(lines))
    return dict(enumerate(names))
