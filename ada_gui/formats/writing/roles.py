"""Which pictures a trainer learns from and which it validates on, for formats that must say so."""

from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.seeded import DEFAULT_HOLDOUT, picture_keys, seeded_share
from ada_gui.core.splits import images_for
from ada_gui.core.words import count
from ada_gui.formats.writing.plan import Export


class Roles(NamedTuple):
    """Indices of images. `train` shares none with the others; `val` is `test` if there is only that."""

    train: Indices
    val: Indices
    test: Indices


def assign_roles(export: Export) -> Roles:
    """By the splits as far as they say, and otherwise by a seeded share of the files."""
    splits, images = export.dataset.splits, export.dataset.images
    listed, val, test = (images_for(splits, role) for role in ("train", "val", "test"))
    read = export.dataset.provenance
    if len(val) == len(read.images if read else images) == len(images) and not len(listed) + len(test):
        val = val[
            :0
        ]  # Nothing is held out of nothing: such a dataset is used whole, as COCO's val2017 often is.
        export.note("All the pictures are in one validation split, which is taken for no split.")
    train = np.setdiff1d(listed if len(listed) else np.arange(len(images)), np.union1d(val, test))
    if len(listed):
        template = "Pictures left out of training, as a validation or test split also has them: {:,}."
        export.note(template, len(np.setdiff1d(listed, train)))
    if not len(train):
        export.note("Every picture is held out, so none is listed for training.")
    elif not len(listed) and len(val) + len(test):
        export.tell(f"There is no training split, so it is the other {count(len(train), 'picture')}.")
    if len(test) and not len(val):
        export.note("There is no validation split, so the test split is used for validation.")
        return Roles(train, test, test)
    if not len(val) and len(train):
        keys = picture_keys([images[index] for index in train], export.progress)
        held = seeded_share(keys, max(DEFAULT_HOLDOUT, 1 / len(set(keys))), seed=0)
        train, val = train[~held], train[held]
        export.tell(
            f"There is no validation split, so a seeded one is made: {len(val):,} of {len(keys):,} pictures. "
            "It may part copies and neighbouring frames, which `ada split` keeps together."
            if len(val)
            else "There is only one picture, so none is listed for validation."
        )
    return Roles(train, val, test)
