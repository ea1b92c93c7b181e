"""The datasets that were opened last."""

import json
from pathlib import Path

from ada_gui.gui.settings import recall, remember

KEPT = 8
Recent = tuple[Path, Path | None]
"""A dataset, and its picture folder if the user had to name one."""


def recent_datasets() -> list[Recent]:
    """Newest first, without those that are gone."""
    entries = json.loads(recall("recent", "[]"))
    return [(Path(path), images and Path(images)) for path, images in entries if Path(path).exists()]


def note_recent(path: Path, images: Path | None) -> None:
    newest = (path.resolve(), images and images.resolve())
    entries = [newest, *(entry for entry in recent_datasets() if entry[0] != newest[0])]
    remember("recent", json.dumps(entries[:KEPT], default=str))


def clear_recent() -> None:
    remember("recent", "[]")
