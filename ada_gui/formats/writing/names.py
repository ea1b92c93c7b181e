"""File names that are safe on every system, made from whatever the labels say."""

import os
import re

from ada_gui.formats.files.paths import folded, is_picture, picture_stem, slashed

_FORBIDDEN = re.compile('[<>:"/\\\\|?*\x00-\x1f\x85\u2028\u2029\ud800-\udfff]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)
_MAX_STEM_BYTES = 230


def safe_name(name: str) -> str:
    name = _FORBIDDEN.sub("_", name) or "_"
    stem = picture_stem(name)
    short = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") + name[len(stem) :]
    return f"_{short}" if _DEVICE.fullmatch(short) else short


def stays_inside(name: str) -> bool:
    """Whether a relative path can be used as it is under a folder."""
    return all(part == safe_name(part) for part in slashed(name).split("/"))


class UniqueNames:
    """Hands out names whose stems differ, even where letter case does not count."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def take(self, name: str) -> str:
        stem, extension = os.path.splitext(name) if is_picture(name) else (name, "")
        unique = stem
        while folded(unique) in self._uses:
            self._uses[folded(stem)] += 1
            unique = f"{stem}_{self._uses[folded(stem)]}"
        self._uses[folded(unique)] = 1
        return unique + extension
