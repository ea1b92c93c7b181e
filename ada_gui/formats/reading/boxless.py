"""Whether a picture with no box shows nothing, or has not been labelled yet. Few formats can say."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from ada_gui.core.arrays import Mask
from ada_gui.formats.reading.draft import Draft, Entry

Boxless = Literal["empty", "unlabelled"]
BOXLESS: tuple[Boxless, ...] = get_args(Boxless)

FEW = 10
USUAL_BACKGROUND = 0.1
"""The share of pictures of nothing that Ultralytics advises at most."""
MOST_LISTED_BACKGROUND = 2 / 3
_REMEDY = "If that is wrong, change it in Dataset > Picture States, or with --boxless."


def find_unlabelled(
    draft: Draft,
    entries: Sequence[Entry],
    bare: Mask,
    *,
    file_per_image: bool,
    unlabelled_is_empty: bool,
    lists_unlabelled: bool,
    told: Boxless | None,
) -> Mask:
    """Which of the `bare` pictures, those with no box, are not labelled yet."""
    if told or not bare.any():
        return bare & (told == "unlabelled")
    silent = bare.copy()
    # A label file or a row of its own, or LVIS's list of absent classes, shows that somebody looked.
    for index in np.flatnonzero(bare).tolist():
        entry = entries[index]
        silent[index] = (lists_unlabelled or not entry.file) and entry.checked is None
    number, share = int(silent.sum()), silent.mean()
    if silent.all():
        return silent
    if not file_per_image or draft.split_lists:
        unlabelled = number >= FEW and share > MOST_LISTED_BACKGROUND
    elif not unlabelled_is_empty:
        unlabelled = True
    else:
        spelt_out = bool((bare & ~silent).any())
        many = number >= FEW and (spelt_out or share > USUAL_BACKGROUND)
        unlabelled = share > 0.5 or (many and "config" not in draft.settings)
    if number and (unlabelled or (number >= FEW and share > USUAL_BACKGROUND)):
        lack = "label file" if file_per_image else "box"
        meaning = "not labelled yet" if unlabelled else "showing nothing"
        template = "Pictures with no {}, taken as {}: {:,} of {:,}. {}"
        draft.log.add(draft.source, template, lack, meaning, number, len(entries), _REMEDY)
    return silent & unlabelled
