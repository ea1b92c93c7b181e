"""Writing a dataset: in its source's format with only the edits changed, or in another format anew."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ada_gui.core.arrays import Vector
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_folder, check_new_folder, write_bytes
from ada_gui.core.progress import Progress, silent
from ada_gui.core.states import state_counts, without_unlabelled
from ada_gui.formats.coco import writer as coco
from ada_gui.formats.cvat import writer as cvat
from ada_gui.formats.files.paths import split_in
from ada_gui.formats.labelme import writer as labelme
from ada_gui.formats.reading.numbering import stem_id
from ada_gui.formats.source_fields import informative_fields
from ada_gui.formats.sources import check_output, dataset_root
from ada_gui.formats.tables import writer as tables
from ada_gui.formats.voc import writer as voc
from ada_gui.formats.writing.pictures import Needs, fit_to_pictures, plan_copy, survey
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.source_layout import carry_credits, has_source_splits, kept_root
from ada_gui.formats.yolo import writer as yolo


@dataclass(frozen=True)
class _Target:
    write: Callable[[Export], None]
    holds: str
    """Which of difficult, crowd, extra, ids, classes and splits (of any name) it has a place for."""
    needs: Needs
    suffix: str | None = None
    """That of a lone label file, if the format can be one."""


_TARGETS = {
    "coco": _Target(coco.write, "difficult crowd extra ids classes splits", Needs(declared=True), ".json"),
    "voc": _Target(voc.write, "difficult crowd extra classes splits", Needs(declared=True, only_jpeg=True)),
    "yolo": _Target(yolo.write, "classes splits", Needs(turn=True, relative=True, named_by_labels=False)),
    "cvat": _Target(
        cvat.write, "difficult crowd extra classes splits", Needs(turn=True, declared=True), ".xml"
    ),
    "labelme": _Target(labelme.write, "difficult crowd extra", Needs(turn=True)),
    "csv": _Target(
        partial(tables.write, format="csv"), "difficult crowd extra", Needs(declared=True), ".csv"
    ),
    "retinanet": _Target(partial(tables.write, format="retinanet"), "classes", Needs(), ".csv"),
    "openimages": _Target(
        partial(tables.write, format="openimages"), "crowd extra", Needs(relative=True), ".csv"
    ),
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
    _check(dataset, out, extra or {})
    if not lone:
        check_new_folder(out)
    export, notes = _plan(dataset, format, lone, copy_images and not lone, extra or {}, progress)
    if lone:
        (contents,) = export.files.values()
        assert isinstance(contents, bytes)
        write_bytes(out, contents)
    else:
        with atomic_folder(out) as folder:
            export.write_to(folder)
    if not export.pictures and dataset.images and os.path.isfile(dataset.images[0].path):
        notes.append(f"No pictures were copied; they are in {os.path.dirname(dataset.images[0].path)}.")
    if dataset.source.is_dir() and dataset.source.resolve() in out.resolve().parents:
        notes.append(f"The export lies inside {dataset.source}. Move it, or both will be read together.")
    return notes


def foresee_export(
    dataset: Dataset,
    format: str,
    *,
    lone: bool = False,
    copy_images: bool = True,
    progress: Progress = silent,
) -> list[str]:
    """The notes that `write_dataset` would return, as far as they do not depend on where it writes."""
    return _plan(dataset, format, lone, copy_images and not lone, {}, progress)[1]


def _plan(
    dataset: Dataset,
    format: str,
    lone: bool,
    copy_images: bool,
    extra: Mapping[str, Vector],
    progress: Progress,
) -> tuple[Export, list[str]]:
    target, source = _TARGETS[format], _source_in(dataset, format)
    # No format can list a picture without saying that it shows nothing more.
    dataset, left_out = without_unlabelled(dataset)
    if left_out and not dataset.images:
        raise AdaError(
            f"{dataset.source}: none of its pictures is labelled yet. Label some, or if they show nothing, "
            "say so in Dataset > Picture States, or with --boxless empty."
        )
    needs = replace(target.needs, only_jpeg=False) if source else target.needs
    found = survey(dataset, progress) if copy_images or not (source or needs.declared) else []
    fitted, changed = dataset, 0
    if found and source is None:
        # A copied picture is brought into its labels' orientation; otherwise the labels have to turn.
        fitted, changed = fit_to_pictures(dataset, found, turn=not copy_images)
    held = extra if "extra" in target.holds else {}
    export = Export(fitted, source, held, "file" if lone else "folder", progress)
    export.note("Pictures whose boxes are brought into their real size and orientation: {:,}.", changed)
    if copy_images:
        may_rename = source is None or not needs.named_by_labels
        export.pictures = [
            plan_copy(image, picture, needs, may_rename=may_rename)
            for image, picture in zip(fitted.images, found, strict=True)
        ]
    export.root = "" if lone else kept_root(export)
    _note_partly_labelled(export)
    notes = [left_out] if left_out else []
    notes += [f"{format} has no place for {name!r}." for name in extra if name not in held]
    notes += _losses(export, format, target.holds, lone)
    target.write(export)
    if export.root:
        carry_credits(export)
    return export, notes + export.notes()


def plan_in_place(dataset: Dataset, merged: Mapping[str, str], progress: Progress = silent) -> Export:
    """The source's own label files with the dataset's edits. It may hold files that come out unchanged."""
    source = _source_in(dataset, dataset.format) if dataset.format in _TARGETS else None
    if source is None:
        what = (
            "has no label files"
            if dataset.format == "photos"
            else f"is a kind of {dataset.format} labels that ADA reads but does not write"
        )
        raise AdaError(
            f"{dataset.source}: {what}, so it cannot be saved in place. Export it to a new folder."
        )
    export = Export(dataset, source, {}, "in place", progress, str(dataset_root(dataset)), merged=merged)
    if not has_source_splits(export):
        raise AdaError(f"{dataset.source}: new pictures or splits cannot be saved in place. Export them.")
    _note_partly_labelled(export)
    _TARGETS[dataset.format].write(export)
    return export


def _note_partly_labelled(export: Export) -> None:
    template = "Pictures that are only partly labelled, which other tools will take as done: {:,}."
    export.note(template, state_counts(export.dataset)["partly labelled"])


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


def _source_in(dataset: Dataset, format: str) -> Any:
    """The provenance, if it is of this format and in a dialect that we write."""
    source = dataset.provenance
    return source if source and source.format == format and source.revisable else None


def _check(dataset: Dataset, out: Path, extra: Mapping[str, Vector]) -> None:
    if out.is_dir() and dataset.source.is_dir() and out.samefile(dataset.source):
        raise AdaError(f"{out}: is the dataset's own source, which is never overwritten. Choose a new place.")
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
