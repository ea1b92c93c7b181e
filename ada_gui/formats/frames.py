"""Settling each image's size between what its labels declare and what its picture says."""

from collections.abc import Sequence

from ada_gui.core.errors import ImageError
from ada_gui.core.pixels import Header, read_header, same_shape
from ada_gui.core.progress import track
from ada_gui.formats.draft import Draft, Entry

SPOT_CHECKS = 500
"""About how many declared sizes are checked on opening. If one is off, all of them are."""


def settle_frames(draft: Draft, entries: Sequence[Entry], *, thorough: bool) -> None:
    """Give every entry that has a readable picture the size in which its boxes are meant."""
    present = [entry for entry in entries if entry.path]
    sample = [entry for entry in present[:: len(present) // SPOT_CHECKS + 1] if entry.width and entry.height]
    if not thorough and all(map(_as_declared, sample)):
        present = [entry for entry in present if not (entry.width and entry.height)]
    for entry in track(present, "Measuring pictures", draft.progress):
        try:
            _settle(draft, entry, read_header(entry.path))
        except ImageError as error:
            outcome = "Its labels are kept" if entry.width and entry.height else "Skipped"
            draft.log.add(entry.path, "{}, as it {}", outcome, str(error).removeprefix(f"{entry.path}: "))


def _as_declared(entry: Entry) -> bool:
    try:
        return read_header(entry.path) == Header((entry.width, entry.height), 1)
    except ImageError:
        return False


def _settle(draft: Draft, entry: Entry, header: Header) -> None:
    declared, actual = (entry.width, entry.height), header.upright
    if all(declared) and header.keeps_stored_frame(declared):
        actual = header.stored
        draft.log.add(entry.path, "Its EXIF rotation is ignored, as its labels declare the unrotated size.")
    elif header.orientation != 1:
        draft.log.add(
            entry.path, "It has an EXIF rotation; its boxes are taken to be on the upright picture."
        )
    if declared == actual:
        return
    if all(declared) and same_shape(declared, actual):
        template = "{} is {}×{}, but is declared as {}×{}; the picture is scaled to fit its boxes."
        draft.log.add(entry.file, template, entry.name, *actual, *declared)
        return
    if all(declared):
        template = "{} is {}×{}, but is declared as {}×{}; the picture's own size is used."
        draft.log.add(entry.file, template, entry.name, *actual, *declared)
    elif draft.settings.get("declares_sizes"):
        draft.log.add(entry.file, "{} has no declared size; the picture's own is used.", entry.name)
    entry.width, entry.height = actual
