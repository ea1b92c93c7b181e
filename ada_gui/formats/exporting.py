"""Writing a dataset: in its source's format with only the edits changed, or in another format anew."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ada_gui.core.arrays import Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_folder, write_bytes
from ada_gui.core.progress import Progress, silent
from ada_gui.formats.coco import writer as coco
from ada_gui.formats.cvat import writer as cvat
from ada_gui.formats.files.paths import split_in
from ada_gui.formats.labelme import writer as labelme
from ada_gui.formats.reading.numbering import stem_id
from ada_gui.formats.source_fields import informative_fields
from ada_gui.formats.sources import check_output
from ada_gui.formats.tables import writer as tables
from ada_gui.formats.voc import writer as voc
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.yolo import writer as yolo


@dataclass(frozen=True)
class _Target:
    write: Callable[[Export], None]
    holds: str
    """Which of difficult, crowd, extra, ids, classes and splits (of any name) it has a place for."""
    suffix: str | None = None
    """That of a lone label file, if the format can be one."""


_TARGETS = {
    "coco": _Target(coco.write, "difficult crowd extra ids classes splits", ".json"),
    "voc": _Target(voc.write, "difficult crowd extra classes splits"),
    "yolo": _Target(yolo.write, "classes splits"),
    "cvat": _Target(cvat.write, "difficult crowd extra classes splits", ".xml"),
    "labelme": _Target(labelme.write, "difficult crowd extra"),
    "csv": _Target(partial(tables.write, format="csv"), "difficult crowd extra", ".csv"),
    "retinanet": _Target(partial(tables.write, format="retinanet"), "classes", ".csv"),
    "openimages": _Target(partial(tables.write, format="openimages"), "crowd extra", ".csv"),
}
WRITABLE_FORMATS = tuple(_TARGETS)


def write_dataset(
    dataset: Dataset,
    out: str | Path,
    format: str | None = None,
    *,
    copy_images: bool = True,
    extra: Mapping[str, Vector] | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write the dataset to a new folder, and return notes on whatever the format could not hold.

    `format` defaults to the source's, or to COCO where that cannot be written. An `out` that ends in .json,
    .xml or .csv is a lone label file, with no pictures. `extra` gives every annotation more numbers by name.
    """
    out = Path(out)
    format, lone = output_form(dataset, out, format)
    target = _TARGETS[format]
    _check(dataset, out, extra or {})

    held = (extra or {}) if "extra" in target.holds else {}
    export = Export(dataset, _source_in(dataset, format), None, copy_images and not lone, held, progress)
    notes = [f"{format} has no place for {name!r}." for name in (extra or {}) if name not in held]
    notes += _losses(export, format, target.holds, lone)
    if lone:
        target.write(export)
        write_bytes(out, export.single_file)
    else:
        with atomic_folder(out) as export.folder:
            target.write(export)
    notes += [template.format(count) for template, count in export.counts.items()]
    if not export.copy_images and dataset.images and os.path.isfile(dataset.images[0].path):
        notes.append(f"No pictures were copied; they are in {os.path.dirname(dataset.images[0].path)}.")
    if dataset.source.is_dir() and dataset.source.resolve() in out.resolve().parents:
        notes.append(f"The export lies inside {dataset.source}. Move it, or both will be read together.")
    return notes


def output_form(dataset: Dataset, out: Path, format: str | None) -> tuple[str, bool]:
    """The format that `write_dataset` would use, and whether as a lone file. It refuses a pair at odds."""
    lone_suffixes = {target.suffix: name for name, target in reversed(_TARGETS.items())}
    lone = out.suffix.lower() in lone_suffixes and not out.is_dir()
    if format is None:
        format = dataset.format if dataset.format in _TARGETS else "coco"
        if lone and _TARGETS[format].suffix != out.suffix.lower():
            format = lone_suffixes[out.suffix.lower()]
    if format not in _TARGETS:
        raise AdaError(f"{out}: ADA cannot write {format!r}. Choose one of {', '.join(_TARGETS)}.")
    target = _TARGETS[format]
    if lone and target.suffix != out.suffix.lower():
        place = f"a folder or a {target.suffix} file" if target.suffix else "a folder"
        raise AdaError(f"{out}: {format} labels do not go into a {out.suffix} file. Name {place}.")
    return format, lone


def expected_losses(dataset: Dataset, format: str) -> list[str]:
    """What a folder in this format would not hold, as far as that is known without writing it."""
    export = Export(dataset, _source_in(dataset, format), None, True, {}, silent)
    return _losses(export, format, _TARGETS[format].holds, lone=False)


def _source_in(dataset: Dataset, format: str) -> Any:
    """The provenance, if it is of this format."""
    return dataset.provenance if dataset.provenance and dataset.provenance.format == format else None


def _check(dataset: Dataset, out: Path, extra: Mapping[str, Vector]) -> None:
    if out.is_file():
        check_output(out, dataset)
    if not np.isfinite(dataset.annotations.boxes).all():
        raise AdaError(f"{out}: cannot be written, as a box has a coordinate that is not a number.")
    for name, values in extra.items():
        if not (name.isascii() and name.isidentifier()) or np.shape(values) != (len(dataset.annotations),):
            raise AdaError(f"{out}: the extra field {name!r} needs a plain name and a number for each box.")


def _losses(export: Export, format: str, holds: str, lone: bool) -> list[str]:
    dataset, rows = export.dataset, export.dataset.annotations
    lost = [
        f"the {flag} flag ({count:,}), so those boxes become ordinary ones"
        for flag, count in (("difficult", rows.difficult.sum()), ("crowd", rows.crowd.sum()))
        if count and flag not in holds
    ]
    if export.source is None:
        if fields := informative_fields(dataset):
            lost.append("these fields: " + ", ".join(f"{name} ({n:,})" for name, n in fields.most_common(12)))
        numbered = dataset.class_ids == tuple(range(1, len(dataset.classes) + 1))
        if "ids" not in holds and not (numbered and all(i.id == stem_id(i.path) for i in dataset.images)):
            lost.append("the ids of images and classes, so detections made for those ids will not match")
        if ("classes" not in holds or (lone and format == "retinanet")) and export.needs_class_list:
            lost.append("the order of the classes, and those with no box")
        if lone and format != "cvat" and len(dataset.splits) > 1:
            lost.append("the splits, which need a folder")
        elif "splits" not in holds and (odd := [name for name in dataset.splits if split_in(name) != name]):
            lost.append(f"splits other than train, val and test ({', '.join(odd)})")
    return [f"Not carried into {format}: {what}." for what in lost]
