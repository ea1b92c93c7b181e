"""Telling a detector's output, which often lies inside a project's folder, from the labels around it."""

import os
import re

from ada_gui.formats.files.paths import slashed

_OUTPUT = re.compile(
    r"""(?ix) (?:^|/)
    (?: runs/(?:detect|segment|pose|obb|classify|track|train|val|test|predict)[^/]*
      | predict(?:ed|ions?|[-_]?\d*) | preds? | detection[-_]results | (?P<doubtful> dets? | detections ) )
    (?=/|$)"""
)
_SETTINGS = ("args.yaml", "opt.yaml")
"""What Ultralytics and YOLOv5 leave in the folder of a run."""


def run_folders(files: list[str], root: str, *, doubtful: bool = False) -> set[str]:
    """The folders under the root that a trainer or a detector wrote, by their names and settings.

    A name such as `detections` is `doubtful`, since people keep their own labels under it too.
    """
    runs = set()
    for folder in {file.rpartition(os.sep)[0] for file in files} - {root}:
        if any(os.path.isfile(os.path.join(folder, name)) for name in _SETTINGS):
            runs.add(folder)
        if (match := _OUTPUT.search(slashed(folder[len(root) :]))) and (doubtful or not match["doubtful"]):
            runs.add(folder[: len(root) + match.end()])
    return {run for run in runs if not any(run.startswith(other + os.sep) for other in runs)}


def without_runs(files: list[str], root: str) -> list[str]:
    """The files outside `run_folders`; all of them if none is."""
    inside = tuple(run + os.sep for run in run_folders(files, root))
    return (inside and [file for file in files if not file.startswith(inside)]) or files
