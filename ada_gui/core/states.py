"""How far a dataset's pictures are labelled."""

from typing import Literal

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.words import count

PictureState = Literal["not labelled yet", "partly labelled", "done"]


def state_of(dataset: Dataset, image: int) -> PictureState:
    if dataset.complete[image]:
        return "done"
    return "not labelled yet" if dataset.unlabelled[image] else "partly labelled"


def state_counts(dataset: Dataset) -> dict[PictureState, int]:
    done, unlabelled = int(dataset.complete.sum()), int(dataset.unlabelled.sum())
    partly = len(dataset.images) - done - unlabelled
    return {"done": done, "partly labelled": partly, "not labelled yet": unlabelled}


def states_in_words(dataset: Dataset) -> str:
    """`12 done, 138 not labelled yet`."""
    return ", ".join(f"{number:,} {state}" for state, number in state_counts(dataset).items() if number)


def without_unlabelled(dataset: Dataset) -> tuple[Dataset, str]:
    """Also a sentence on what was left out, if anything was."""
    if not (number := int(dataset.unlabelled.sum())):
        return dataset, ""
    note = f"Left out, as not labelled yet: {count(number, 'picture')}."
    return dataset.subset(np.flatnonzero(~dataset.unlabelled)), note
