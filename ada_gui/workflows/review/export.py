"""Writing the working labels to a new place, with the list of what changed."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress, silent
from ada_gui.core.spreadsheet import write_csv
from ada_gui.formats import write_dataset
from ada_gui.formats.sources import check_output, dataset_root
from ada_gui.labels.binding import Stale
from ada_gui.labels.changes import Change, corrected_dataset
from ada_gui.labels.review import Review


@dataclass(frozen=True)
class Export:
    out: Path
    changes: Sequence[Change]
    changes_path: Path
    stale: Sequence[Stale]
    notes: Sequence[str]
    """What the target format cannot hold."""


def export_review(
    review: Review,
    out: Path,
    format: str | None = None,
    *,
    copy_images: bool = True,
    progress: Progress = silent,
) -> Export:
    """Write the corrected dataset to a new place, and beside it the list of changes."""
    # Beside the export, because inside it a CSV file could be taken for labels.
    changes_path = Path(f"{os.path.abspath(out)}.changes.csv")
    for path in (changes_path,) if out.is_dir() else (out, changes_path):
        check_output(path, review.dataset, review.path)
    review.refresh()
    dataset, changes = corrected_dataset(review)
    stale = review.stale
    notes = write_dataset(dataset, out, format, copy_images=copy_images, progress=progress)
    write_csv(changes_path, [_HEADER, *map(_cells, [*changes, *map(_not_applied, stale)])])
    return Export(out, changes, changes_path, stale, notes)


def free_place(dataset: Dataset, folder: Path | None = None) -> Path:
    """An unused name for an export; by default outside the dataset, so that it is not read as part of it."""
    source = dataset.source.resolve()
    if folder is None:
        beside = dataset_root(dataset).parent
        folder = beside if os.access(beside, os.W_OK) else Path.home()
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (f"{source.stem}-corrected{suffix}" for suffix in suffixes)
    return next(folder / name for name in names if not (folder / name).exists())


def _not_applied(stale: Stale) -> Change:
    subject, decision = stale.subject, stale.decision
    image = subject.image.name if subject.image else ""
    note = f"{decision.in_words(subject.type)}: {stale.reason}"
    return Change(
        "not applied",
        image,
        "",
        subject.label,
        decision.label or "",
        subject.box,
        decision.box,
        decision.finding,
        note,
    )


_HEADER = [
    *("change", "image", "annotation_id", "old_class", "new_class"),
    *(f"{when}_{side}" for when in ("old", "new") for side in ("x1", "y1", "x2", "y2")),
    *("finding", "note"),
]


def _cells(change: Change) -> list[object]:
    sides = (
        [round(side, 2) for side in box] if box else [""] * 4 for box in (change.old_box, change.new_box)
    )
    return [*change[:5], *next(sides), *next(sides), change.finding, change.note]
