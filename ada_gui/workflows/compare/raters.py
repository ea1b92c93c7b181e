"""Several people's labels in one file."""

import re
from dataclasses import replace

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent
from ada_gui.formats import annotation_fields
from ada_gui.labels.decisions import Rater
from ada_gui.labels.identity import LabelledBoxes
from ada_gui.labels.raters import raters_of, share_of
from ada_gui.workflows.compare.agreement import DEFAULT_IOU, Comparison, compare_marks

_MOST_RATERS = 500
_RATER_WORDS = re.compile("rater|annotator|labell?er|worker|user|author|creat|rad_id", re.IGNORECASE)


def rater_fields(dataset: Dataset) -> dict[str, list[str]]:
    """The fields that could say who drew a box, with their values."""
    names = annotation_fields(dataset)
    fields = {name: raters_of(dataset, name) for name in list(filter(_RATER_WORDS.search, names)) or names}
    return {name: values for name, values in fields.items() if 2 <= len(values) <= _MOST_RATERS}


def compare_raters(
    dataset: Dataset,
    field: str,
    raters: tuple[str, ...] = (),
    *,
    iou: float = DEFAULT_IOU,
    progress: Progress = silent,
) -> Comparison:
    """Two people's labels in one file, on the images where both drew a box."""
    raters = raters or tuple(raters_of(dataset, field))
    if len(set(raters)) != 2:
        found = f"takes these values: {', '.join(raters[:20])}" if raters else "is on no annotation"
        raise AdaError(f"{dataset.source}: {field!r} {found}. Name a field and two different values of it.")
    first, second = (share_of(dataset, Rater(field, value)) for value in raters[:2])
    drew = [np.isin(np.arange(len(dataset.images)), each.annotations.image) for each in (first, second)]
    names, left_out = (raters[0], raters[1]), int((drew[0] ^ drew[1]).sum())
    result = compare_marks(
        first, LabelledBoxes.of(second), first.classes, drew[0] & drew[1], names, iou, progress
    )
    return replace(result, rater=Rater(field, raters[0]), images_left_out=left_out)
