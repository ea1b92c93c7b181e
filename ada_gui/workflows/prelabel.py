"""Write a model's detections as labels, for people to correct or another tool to read."""

from dataclasses import replace
from pathlib import Path

from ada_gui.core.dataset import Annotations, Dataset
from ada_gui.core.errors import BadArgument
from ada_gui.core.files import check_new_folder
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, silent
from ada_gui.core.words import count, listed
from ada_gui.formats.exporting import output_form, write_dataset
from ada_gui.workflows.predict import matched_labels, predict, with_model_classes
from ada_gui.workflows.prepare import prepare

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

    Returns notes on what was left out, or the format `to` could not hold.
    """
    if not 0 <= min_score <= 1:
        raise BadArgument(f"A detection's score is from 0 to 1, so {min_score:g} cannot be the least.")
    output_form(dataset, Path(out), to)
    check_new_folder(Path(out))
    given = with_model_classes(dataset, model)
    known = set(matched_labels(model, given).tolist())
    # A picture with no labels would tell another trainer that it shows nothing.
    readable = prepare(given, model.recipe, progress=progress)
    found = predict(model, readable, progress=progress)
    kept = found.scores >= min_score
    annotations = Annotations.of(found.image[kept], found.label[kept], found.boxes[kept])
    notes = [] if kept.any() else [f"No detection scored {min_score:g} or more."]
    if lost := len(given.images) - len(readable.images):
        notes.append(f"Left out: {count(lost, 'picture')} that cannot be read.")
    if unknown := [name for label, name in enumerate(given.classes) if label not in known]:
        notes.append(f"The model does not know {listed(unknown)}, so those objects have no boxes.")
    # Without its provenance, nothing of the source's own labels, such as polygons, can come along.
    labelled = replace(
        readable, annotations=annotations, provenance=None, unfinished=frozenset(), unsought={}
    )
    return notes + write_dataset(labelled, out, to, progress=progress)
