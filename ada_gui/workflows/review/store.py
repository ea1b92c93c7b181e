"""What is kept about a dataset between runs: in the user's data folder, as the dataset may be read-only."""

import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import platformdirs

from ada_gui.core.anchors import (
    ImageAnchor,
    Marks,
    copy_numbers,
    count_rivals,
    find_images,
    find_labels,
    find_rows,
)
from ada_gui.core.archive import read_document, write_document
from ada_gui.core.arrays import Indices, Mask
from ada_gui.core.cache import digest
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.findings import Audit
from ada_gui.core.progress import Progress, silent, warn
from ada_gui.core.ranking import COLUMNS, Ranking
from ada_gui.core.words import count
from ada_gui.formats.sources import source_files

_VERSION = 1
_FEW_FILES = 8


class _Header(msgspec.Struct):
    title: str
    classes: tuple[str, ...]
    new_classes: tuple[str, ...]
    """Those that only the suggestions had."""
    images: list[ImageAnchor]
    reasons: list[str]
    not_judged: dict[str, str]


def stored_path(dataset: Dataset, suffix: str, detail: object = None) -> Path:
    """One place for a label file, whether it was opened by its own name or by its folder's."""
    folder = platformdirs.user_data_path("ada", appauthor=False) / "reviews"
    sources = source_files(dataset)
    paths = []
    for source in map(Path.resolve, sources if len(sources) <= _FEW_FILES else sources[:1]):
        name = re.sub(r"[^\w-]+", "_", source.stem)[:40]
        paths.append(folder / f"{name}-{digest(source.as_posix(), detail)[:12]}{suffix}")
    return next(filter(Path.exists, paths), paths[1] if len(paths) == 2 else paths[0])


def audit_and_remember(
    dataset: Dataset,
    *,
    detections: Detections | None = None,
    seed: int = 0,
    partial: bool = False,
    progress: Progress = silent,
) -> tuple[Audit, Ranking]:
    """Audit a dataset, and keep the result for when it is next opened.

    `partial` says that it is a split of its source, whose audit must not replace a wider one.
    """
    from ada_gui.workflows.audit import audit

    result = audit(dataset, detections=detections, seed=seed, progress=progress)
    helped = " with a detector's results" if detections is not None else ""
    title = f"Audit of {count(len(dataset.images), 'image')}{helped}, {time.strftime('%Y-%m-%d %H:%M')}"
    ranking = Ranking.of(result, dataset.classes, title)
    if partial and _stored_audit_covers_more(dataset):
        warn(
            progress,
            "This audit is not kept for the window, whose last one covers other images too.",
        )
    else:
        remember_audit(dataset, ranking, progress)
    return result, ranking


def _stored_audit_covers_more(dataset: Dataset) -> bool:
    try:
        header, _ = read_document(stored_path(dataset, ".ada-audit"), "audit", _VERSION, _Header)
    except (AdaError, OSError):
        return False
    return bool((find_images(dataset.images, header.images) < 0).any())


def remember_audit(dataset: Dataset, ranking: Ranking, progress: Progress = silent) -> None:
    """Keep the findings, with the labels that they were made on, for `last_audit`."""
    anchors = [ImageAnchor.of(image) for image in dataset.images]
    header = _Header(
        ranking.title,
        ranking.classes,
        ranking.classes[len(dataset.classes) :],
        anchors,
        list(ranking.reasons),
        dict(ranking.not_judged),
    )
    arrays = {name: getattr(ranking, name) for name in (*COLUMNS, "ambiguity")}
    arrays |= {f"judged_{name}": column for name, column in Marks.of(dataset)._asdict().items()}
    arrays["judged_copy"] = copy_numbers(dataset, np.arange(len(dataset.annotations)))
    arrays["rivals"] = _rivals(dataset, ranking, ranking.annotation < 0)
    try:
        write_document(stored_path(dataset, ".ada-audit"), "audit", _VERSION, header, arrays)
    except OSError as error:
        warn(progress, f"The audit could not be kept for next time. {explain(error)}")


def last_audit(dataset: Dataset) -> Ranking | None:
    """The latest findings on this dataset, less those whose annotation or image has changed since."""
    path = stored_path(dataset, ".ada-audit")
    if not path.exists():
        return None
    header, arrays = read_document(path, "audit", _VERSION, _Header)
    images = find_images(dataset.images, header.images)
    then = np.array([(image.width, image.height) for image in header.images]).reshape(-1, 2)
    found = np.flatnonzero(images >= 0)
    images[found[(dataset.image_sizes[images[found]] != then[found]).any(axis=1)]] = -1
    classes = dataset.classes + tuple(name for name in header.new_classes if name not in dataset.classes)
    labels = find_labels(classes, header.classes)

    judged = Marks(images[arrays["judged_image"]], labels[arrays["judged_label"]], arrays["judged_boxes"])
    rows = find_rows(dataset, judged, arrays["judged_copy"])
    ambiguity = np.full(len(dataset.annotations), np.nan)
    ambiguity[rows[rows >= 0]] = arrays["ambiguity"][rows >= 0]

    columns: dict[str, Any] = {name: arrays[name] for name in COLUMNS}
    stored = Ranking(
        **columns,
        reasons=header.reasons,
        classes=classes,
        ambiguity=ambiguity,
        title=header.title,
        not_judged=header.not_judged,
    )
    missing = stored.annotation < 0
    ranking = replace(
        stored,
        image=images[stored.image],
        label=labels[stored.label],
        annotation=np.append(rows, -1)[stored.annotation],
    )
    outdated = (ranking.image < 0) | (ranking.label < 0) | ((ranking.annotation < 0) & ~missing)
    outdated[missing] |= _rivals(dataset, ranking, missing) > arrays["rivals"]
    return ranking.without(outdated)


def _rivals(dataset: Dataset, ranking: Ranking, missing: Mask) -> Indices:
    """A missing box that has more of these than it had has been drawn since."""
    return count_rivals(
        dataset, Marks(ranking.image[missing], ranking.label[missing], ranking.boxes[missing])
    )
