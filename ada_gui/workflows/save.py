"""Saving the working labels into the dataset's own files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ada_gui.core.backups import Backup, FileChange, backups_of, change_files, contents, restore
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.words import count
from ada_gui.formats import open_dataset
from ada_gui.formats.exporting import plan_in_place
from ada_gui.formats.writing.text_file import TextFile
from ada_gui.labels.changes import Change, corrected_dataset
from ada_gui.labels.review import Review
from ada_gui.workflows.file_diff import changed_lines

_ROUNDING = 1.51
"""How far, in pixels, a format of whole numbers can put a side from where it was drawn."""


@dataclass(frozen=True)
class SavePlan:
    """What saving would do. Making it touches nothing."""

    dataset: Dataset
    """The corrected labels."""
    root: Path
    files: Sequence[FileChange]
    changes: Sequence[Change]
    renumbered: Sequence[tuple[str, int | None, int | None]]
    """Where classes are stored as numbers: each one whose index changes, with the old and the new."""
    notes: Sequence[str]

    def name(self, file: FileChange) -> str:
        return Path(os.path.relpath(file.path, self.root)).as_posix()

    def file_lines(self) -> list[str]:
        return [f"{fate(file):<8} {self.name(file)}" for file in self.files]

    def index_lines(self) -> list[str]:
        return [
            f"{name}: {'new' if old is None else old} → {'gone' if new is None else new}"
            for name, old, new in self.renumbered
        ]

    def diff(self, file: FileChange, limit: int | None = None) -> list[str]:
        """The file's changed lines, marked with - and +, among a few unchanged ones."""
        before, after = (
            TextFile.of(data or b"", "utf-8", "replace").text for data in (file.before, file.after)
        )
        return changed_lines(before, after, limit)


def fate(file: FileChange) -> str:
    return "new" if file.before is None else "removed" if file.after is None else "changed"


def plan_save(review: Review, *, progress: Progress = silent) -> SavePlan:
    """The label files that the review's corrections change, each with its new contents."""
    source = review.dataset
    if backups_of(source.source, unfinished=True):
        raise AdaError(
            f"{source.source}: a save to it was cut short. Undo it: File > Undo Last Save, or `ada restore`."
        )
    read = source.provenance
    if read and (len(read.annotations), len(read.images)) != (len(source.annotations), len(source.images)):
        raise AdaError(
            f"{source.source}: only one rater's or one split's labels are open, and saving them in place "
            "would remove the others. Export them to a new folder."
        )
    review.refresh()
    staying = [entry for entry in review.edits if entry.subject.type != "split"]
    if not (moved := len(review.edits) - len(staying)):
        return plan_files(*corrected_dataset(review), progress=progress)
    # In most layouts a picture changes its split by changing its folder, and a save touches only labels.
    plan = plan_files(*corrected_dataset(review.with_only(staying)), progress=progress)
    note = (
        f"The new splits of {count(moved, 'picture')} stay in the review, as saving in place moves no "
        "picture. Export the dataset to have them."
    )
    return replace(plan, notes=[note, *plan.notes])


def plan_files(dataset: Dataset, changes: Sequence[Change] = (), *, progress: Progress = silent) -> SavePlan:
    """`plan_save` for a whole dataset that was edited by other means."""
    merged = {each.old_class: each.new_class for each in changes if each.change == "class merged"}
    export, files = plan_in_place(dataset, merged, progress), []
    for name in track(sorted([*export.files, *export.removed]), "Comparing files", progress):
        path, after = Path(os.path.normpath(os.path.join(export.root, name))), export.files.get(name)
        assert after is None or isinstance(after, bytes)
        if after != (before := contents(path)):
            files.append(FileChange(path, before, after))
    return SavePlan(dataset, Path(export.root), files, changes, export.renumbered, export.notes())


def save(plan: SavePlan, *, images: Path | None = None, progress: Progress = silent) -> Backup | None:
    """Change the files, unless there are none to change. If they do not read back right, they are restored.

    `images` is the picture folder that the dataset was opened with, if one was named.
    """
    if not plan.files:
        return None
    source = plan.dataset.source
    backup = change_files(plan.files, source, progress)
    try:
        wrong = _first_difference(plan.dataset, open_dataset(source, images=images))
    except AdaError as error:
        wrong = str(error)
    if wrong:
        restore(backup)
        raise AdaError(
            f"{source}: was left as it was, because it would not read back with your labels ({wrong}). "
            "Export it to a new folder."
        )
    return backup


def take_back_unfinished(dataset: Path, *, progress: Progress = silent) -> list[str]:
    """Restore what a killed save had changed, and say so."""
    lines = []
    for backup in backups_of(dataset, unfinished=True):
        files = count(len(restore(backup, progress=progress)), "file")
        lines.append(f"The save of {backup.time} was cut short, and is taken back: {files} restored.")
    return lines


def _first_difference(wanted: Dataset, found: Dataset) -> str:
    def by_picture(dataset: Dataset) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for index, image in enumerate(dataset.images):
            rows.setdefault(image.path, []).extend(dataset.rows_of(index).tolist())
        return rows

    ours, theirs = by_picture(wanted), by_picture(found)
    for path, rows in ours.items():
        if len(theirs.get(path, ())) != len(rows):
            return (
                f"{os.path.basename(path)} has {count(len(theirs.get(path, ())), 'box')}, not {len(rows):,}"
            )
    a = np.array([row for rows in ours.values() for row in rows], np.intp)
    b = np.array([row for path in ours for row in theirs.get(path, ())], np.intp)
    names = [np.array(each.classes, object)[each.annotations.label] for each in (wanted, found)]
    near = [
        (np.abs(one[a] - other[b]) <= _ROUNDING).all(axis=1)
        for one, other in (
            (wanted.annotations.boxes, found.annotations.boxes),
            (wanted.framed_boxes, found.framed_boxes),
        )
    ]
    wrong = a[(names[0][a] != names[1][b]) | ~(near[0] | near[1])]
    return (
        f"a box on {wanted.images[wanted.annotations.image[wrong[0]]].short_name} differs"
        if len(wrong)
        else ""
    )
