"""One person's share of a file that several have labelled."""

from dataclasses import replace

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.words import listed
from ada_gui.formats import annotation_field
from ada_gui.labels.decisions import Rater


def raters_of(dataset: Dataset, field: str) -> list[str]:
    """The values that an annotation field takes."""
    return sorted({value for value in annotation_field(dataset, field) if value is not None})


def share_of(dataset: Dataset, rater: Rater) -> Dataset:
    """All the images, with one rater's annotations."""
    theirs = np.array([value == rater.value for value in annotation_field(dataset, rater.field)], bool)
    if not theirs.any():
        values = listed(raters_of(dataset, rater.field), 20) or "none"
        raise AdaError(
            f"{dataset.source}: no box has {rater.field} {rater.value!r}. Its values are: {values}."
        )
    return replace(dataset, annotations=dataset.annotations.take(theirs))
