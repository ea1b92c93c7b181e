"""Finding the picture of each frame, for labels that count the frames of a video."""

import re
from collections.abc import Iterable, Sequence

from ada_gui.formats.files.paths import is_picture, picture_stem, walk

_LAST_NUMBER = re.compile(r"(\d{1,18})\D*$")


def frame_pictures(folders: Iterable[str], first: int, frames: Sequence[int] = ()) -> dict[int, str]:
    """By frame, the pictures of the first of these folders that has any.

    The labels count from `first`. Where they list their `frames`, and there are as many pictures, order
    decides: tools that cut a video into pictures disagree on the number to start at.
    """
    listings = (list(filter(is_picture, walk(folder, deep=False))) for folder in folders)
    paths = next(filter(None, listings), [])
    matches = [_LAST_NUMBER.search(picture_stem(path)) for path in paths]
    numbered = {int(match[1]): path for match, path in zip(matches, paths, strict=True) if match}
    if len(numbered) == len(paths):
        paths = [numbered[number] for number in sorted(numbered)]
    if len(frames) == len(paths):
        return dict(zip(frames, paths, strict=True))
    if len(numbered) < len(paths):
        return dict(enumerate(paths, first))
    shift = max(0, first - min(numbered, default=first))
    return {number + shift: numbered[number] for number in sorted(numbered)}
