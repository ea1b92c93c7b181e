"""Telling a detector's output, which often lies inside a project's folder, from the labels around it."""

import os
import re

from ada_gui.formats.files.paths import slashed
from ada_gui.formats.reading.pictures import folder_of

_OUTPUT = re.compile(
    r"""(?ix) (?:^|/)
    (?: runs/(?:detect|segment|pose|obb|classify|track|train|val|test|predict)[^/]*
      | predict(?:ed|ions?|[-_]?\d*) | preds? | det | dets | detections | detection[-_]results )
    (?=/|$)"""
)


def run_folders(files: list[str], root: str) -> set[str]:
    """The folders under the root that a trainer or a detector wrote, by their names and settings."""
    runs = {folder_of(file) for file in files if file.endswith(("args.yaml", "opt.yaml"))} - {root}
    for folder in set(map(folder_of, files)):
        if match := _OUTPUT.search(slashed(folder[len(root) :])):
            runs.add(folder[: len(root) + match.end()])
    return {run for run in runs if not any(run.startswith(other + os.sep) for other in runs)}


def without_runs(files: list[str], root: str) -> list[str]:
    """The files outside `run_folders`; all of them if none is."""
    inside = tuple(run + os.sep for run in run_folders(files, root))
    return (inside and [file for file in files if not file.startswith(inside)]) or files
