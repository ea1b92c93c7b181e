"""Checking a dataset: reading its labels, and looking at every picture's file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.pixels import is_cut_short
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.states import state_counts
from ada_gui.formats import open_dataset
from ada_gui.formats.reading.boxless import Boxless
from ada_gui.formats.trainers import foresee_drops


def check(
    path: str | Path,
    *,
    images: str | Path | None = None,
    split: str | None = None,
    boxless: Boxless | None = None,
    progress: Progress = silent,
) -> Dataset:
    """The dataset, with the problems of opening it, of its pictures' files, and that a trainer would have."""
    dataset = open_dataset(
        path, images=images, split=split, thorough=True, boxless=boxless, progress=progress
    )
    found = (*cut_short_pictures(dataset, progress), *foresee_drops(dataset, progress))
    return replace(dataset, problems=(*dataset.problems, *found))


def cut_short_pictures(dataset: Dataset, progress: Progress = silent) -> list[Problem]:
    return [
        Problem(image.path, "It is cut short, so part of the picture is blank. Replace it.")
        for image in track(dataset.images, "Checking pictures", progress)
        if os.access(image.path, os.R_OK) and os.path.isfile(image.path) and is_cut_short(image.path)
    ]


def summary(dataset: Dataset) -> dict[str, Any]:
    """What `ada check --json` prints."""
    return {
        "format": dataset.format,
        "images": len(dataset.images),
        "unlabelled": state_counts(dataset)["not labelled yet"],
        "boxes": len(dataset.annotations),
        "difficult": int(dataset.annotations.difficult.sum()),
        "crowd": int(dataset.annotations.crowd.sum()),
        "classes": dataset.class_counts(),
        "splits": {name: len(members) for name, members in dataset.splits.items()},
        "problems": [{"file": problem.file, "message": problem.message} for problem in dataset.problems],
    }
