"""Write a model's detections as labels, for people to correct or another tool to read."""

from dataclasses import replace
from pathlib import Path

from ada_gui.core.dataset import Annotations, Dataset
from ada_gui.core.errors import BadArgument
from ada_gui.core.files import check_new_folder
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, silent
from ada_gui.formats import write_dataset
from ada_gui.workflows.predict import predict, with_model_classes

MIN_SCORE = 0.5


def prelabel(
    model: Model,
    dataset: Dataset,
    out: str | Path,
    to: str | None = None,
    *,
    min_score: float = MIN_SCORE,
    progress: Progress = silent,
) -> list[str]:
    """Write the pictures to a new folder, with the model's boxes in place of any that they have.

    Returns notes on whatever the format `to` could not hold.
    """
    if not 0 <= min_score <= 1:
        raise BadArgument(f"A detection's score is from 0 to 1, so {min_score:g} cannot be the least.")
    check_new_folder(Path(out))
    dataset = with_model_classes(dataset, model)
    found = predict(model, dataset, progress=progress)
    kept = found.scores >= min_score
    annotations = Annotations.of(found.image[kept], found.label[kept], found.boxes[kept])
    # Without its provenance, nothing of the source's own labels, such as polygons, can come along.
    labelled = replace(dataset, annotations=annotations, provenance=None)
    notes = write_dataset(labelled, out, to, progress=progress)
    return notes if kept.any() else [f"No detection scored {min_score:g} or more.", *notes]
