"""Settling each image's size between what its labels declare and what its picture says."""

from collections.abc import Sequence

import numpy as np

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.core.errors import ImageError
from ada_gui.core.picture_files import MAX_PIXELS
from ada_gui.core.pixels import Header, Size, read_header, same_shape
from ada_gui.core.progress import track
from ada_gui.formats.files.contents import MAX_COORDINATE
from ada_gui.formats.reading.draft import Draft, Entry, Rows

SPOT_CHECKS = 500
"""About how many declared sizes are checked on opening. If one is off, all of them are."""


def settle_frames(draft: Draft, kept: Sequence[int], rows: Rows, *, thorough: bool) -> None:
    """Give every entry that has a readable picture the size in which its boxes are meant."""
    entries = draft.entries
    present = [index for index in kept if entries[index].path]
    sample = [entries[index] for index in present[:: len(present) // SPOT_CHECKS + 1]]
    if not thorough and all(_as_declared(entry) for entry in sample if entry.sized):
        present = [index for index in present if not entries[index].sized]
    if not present:
        return
    reach = reach_of_boxes(rows, len(entries))
    for index in track(present, "Measuring pictures", draft.progress):
        entry = entries[index]
        try:
            _settle(draft, entry, read_header(entry.path), reach[index])
        except ImageError as error:
            cause = str(error).removeprefix(f"{entry.path}: ")
            if entry.sized:
                draft.log.add(entry.path, "Its labels are kept, but it {}", cause)
            else:
                draft.log.lose(entry.path, "Skipped: it {}", cause)


def reach_of_boxes(rows: Rows, entries: int) -> Matrix:
    """(entries, 2): how far right and down each entry's boxes go, and at least a pixel."""
    reach = np.ones((entries, 2))
    corners = np.nan_to_num(rows["corners"], posinf=0)
    corners[corners >= MAX_COORDINATE] = 0
    np.maximum.at(reach, rows["entry"], np.maximum(corners[:, :2], corners[:, 2:]))
    return reach


def _as_declared(entry: Entry) -> bool:
    try:
        return read_header(entry.path) == Header((entry.width, entry.height), 1)
    except ImageError:
        return False


def _settle(draft: Draft, entry: Entry, header: Header, reach: Vector) -> None:
    declared, actual = (entry.width, entry.height), header.upright
    if entry.sized and header.keeps_stored_frame(declared):
        actual = header.stored
        draft.log.add(entry.path, "Its EXIF rotation is ignored, as its labels declare the unrotated size.")
    elif header.orientation != 1:
        draft.log.add(
            entry.path, "It has an EXIF rotation; its boxes are taken to be on the upright picture."
        )
    if declared == actual:
        return
    if entry.sized:
        resized = _was_resized(declared, actual, reach)
        outcome = "the picture is scaled to fit its boxes" if resized else "the picture's own size is used"
        draft.log.add(
            entry.file, "{} is {}×{}, but is declared as {}×{}; {}.", entry.name, *actual, *declared, outcome
        )
        if resized:
            return
    elif draft.settings["declares_sizes"]:
        draft.log.add(entry.file, "{} has no declared size; the picture's own is used.", entry.name)
    entry.width, entry.height = actual


def _was_resized(declared: Size, actual: Size, reach: Vector) -> bool:
    """Whether the picture changed size after it was labelled, as opposed to its size being misstated."""
    if declared == actual[::-1] or declared[0] * declared[1] > MAX_PIXELS:
        return False
    fits_declared, fits_actual = (bool((reach <= np.add(size, 1)).all()) for size in (declared, actual))
    return fits_declared if fits_declared != fits_actual else same_shape(declared, actual)
