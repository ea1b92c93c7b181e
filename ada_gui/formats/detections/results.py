"""Reading a detector's results on a dataset, whatever their format, and writing ours."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask
from ada_gui.core.boxes import to_xywh
from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError
from ada_gui.core.files import write_bytes
from ada_gui.formats.detections import text
from ada_gui.formats.detections.found import Column, Found
from ada_gui.formats.detections.matching import Finder, choose_classes, overlaps, surest
from ada_gui.formats.detections.sources import read_found
from ada_gui.formats.files.contents import MAX_COORDINATE, BadFile
from ada_gui.formats.reading.box_layouts import guess_layout, to_corners
from ada_gui.formats.sources import check_output

DETECTION_LAYOUTS = text.LAYOUTS


def read_detections(path: str | Path, dataset: Dataset, *, layout: str | None = None) -> Detections:
    """A detector's results on a dataset, from JSON, a table or a folder of text files, in the files' order.

    Those that match no image or class are counted and explained. `layout`, one of `DETECTION_LAYOUTS`, is
    needed only for text files whose columns could be read in two ways.
    """
    source = os.fspath(path)
    if not os.path.exists(source):
        raise AdaError(f"{source}: no such file or folder. Name COCO results or a folder of text files.")
    if not dataset.classes:
        raise AdaError(
            f"{dataset.source}: has no classes, so the numbers in {source} name nothing. Open its labels, "
            "or let a model write some with Dataset > Predict or `ada predict --to coco`."
        )
    finder = Finder(dataset)
    found = read_found(source, finder, layout)
    if len(found.scores) and np.isnan(found.scores).all() and not np.isnan(found.values).all():
        raise BadFile(source, "has no 'score' on its boxes, so they are not a detector's results.")
    if 2 < np.nanmax(found.scores, initial=0) <= 100 and np.nanmin(found.scores) >= 0:
        found.scores = found.scores / 100
        found.problems.append(Problem(source, "Its scores run past 1, and are read as per cent."))
    images, boxes = _place(source, found, finder)
    labels = _classify(source, found, finder, images, boxes)
    return _keep_matched(source, dataset, found, images, labels, boxes)


def write_detections(path: str | Path, detections: Detections, dataset: Dataset) -> None:
    """Write COCO results in the dataset's ids. Where it has no classes, the labels count from 1."""
    check_output(Path(path), dataset)
    class_ids = dataset.class_ids or range(1, detections.label.max(initial=0) + 2)
    columns = detections.image, detections.label, to_xywh(detections.boxes.astype(float)), detections.scores
    results = [
        {"image_id": dataset.images[image].id, "category_id": class_ids[label], "bbox": box, "score": score}
        for image, label, box, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    write_bytes(Path(path), msgspec.json.encode(results))


def _place(source: str, found: Found, finder: Finder) -> tuple[Indices, Boxes]:
    """Each detection's image, and its box in pixels."""
    dataset, readings, best = finder.dataset, finder.image_readings(found.images), 0
    if any(
        not np.array_equal(reading.targets, readings[0].targets) and reading.targets.max() >= 0
        for reading in readings
    ):
        rows = surest(found.scores)
        sample = replace(
            found, values=found.values[rows], layout=found.layout or found.usual_layout or "xyxy"
        )
        placed = [reading.targets[found.images.codes[rows]] for reading in readings]
        hits = [
            len(set(overlaps(dataset, images, _pixel_boxes(source, sample, dataset, images))[0]))
            for images in placed
        ]
        # Boxes seldom land on another picture's annotations by chance.
        best = 1 if hits[1] > 2 * hits[0] else 0
    if best:
        found.problems.append(Problem(source, readings[best].note))
    else:
        found.problems += _shared_ids(source, dataset, set(found.images.keys))
    images = readings[best].targets[found.images.codes]
    boxes = _pixel_boxes(source, found, dataset, images)
    if found.from_sizes and _were_corners(dataset, images, boxes, surest(found.scores)):
        found.problems.append(Problem(source, "Each bbox is read as two corners, which fit the annotations."))
        boxes = to_xywh(boxes)
    return images, boxes


def _were_corners(dataset: Dataset, images: Indices, boxes: Boxes, rows: Indices) -> bool:
    written = to_xywh(boxes[rows])
    if not (written[:, 2:] > written[:, :2]).all():
        return False
    as_sizes, as_corners = (len(overlaps(dataset, images[rows], each)[0]) for each in (boxes[rows], written))
    return as_corners >= 2 * as_sizes + 2


def _pixel_boxes(source: str, found: Found, dataset: Dataset, images: Indices) -> Boxes:
    if found.layout and not found.relative:
        return to_corners(found.values, found.layout)
    frames = np.append(dataset.image_sizes, [[np.nan, np.nan]], axis=0)[images]
    if dataset.provenance is not None and dataset.provenance.sizes_guessed:
        if found.relative and len(images):
            raise AdaError(
                f"{source}: its boxes need the pictures' sizes. Name the picture folder (--images)."
            )
        frames[:] = np.nan
    scale = np.tile(frames, 2) if found.relative else 1
    layout = found.layout or guess_layout(
        found.values, np.ones(2) if found.relative else frames, found.usual_layout
    )
    if layout is None:
        hits = {
            name: len(overlaps(dataset, images, to_corners(found.values, name))[0])
            for name in ("xywh", "xyxy")
        }
        if min(hits.values()) or max(hits.values()) < 2:
            raise text.ambiguous(source)
        layout = max(hits, key=hits.__getitem__)
    return to_corners(found.values, layout) * scale


def _classify(source: str, found: Found, finder: Finder, images: Indices, boxes: Boxes) -> Indices:
    """Each detection's class."""
    readings = finder.class_readings(found.classes, by_id=found.by_id)
    rows = surest(found.scores)
    lying, true = overlaps(finder.dataset, images[rows], boxes[rows])
    best = choose_classes(readings, found.classes, found.classes.codes[rows[lying]], true)
    if best:
        found.problems.append(Problem(source, readings[best].note))
    return readings[best].targets[found.classes.codes]


def _shared_ids(file: str, dataset: Dataset, used: set[Any]) -> list[Problem]:
    """A warning where the results could be in the own ids of a file whose images had to be renumbered."""
    source = dataset.provenance
    if source is None or source.format != "coco" or len(source.stamps) < 2:
        return []
    pairs = zip(source.images, source.entries, strict=True)
    renumbered = {image.id: entry.id for image, entry in pairs if image.id != entry.id}
    if used.isdisjoint(renumbered.values()) or not used.isdisjoint(renumbered):
        return []
    message = (
        "Several label files use the same image ids, and these are matched to the first. "
        "For results on another split, open that split's own file, or name it with --split."
    )
    return [Problem(file, message)]


def _keep_matched(
    file: str, dataset: Dataset, found: Found, images: Indices, labels: Indices, boxes: Boxes
) -> Detections:
    problems, kept = found.problems, np.ones(len(images), bool)
    classes = [f"{name} = {key}" for name, key in zip(dataset.classes[:3], dataset.class_ids, strict=False)]
    for noun, column, index, known in (
        ("image", found.images, images, [image.id for image in dataset.images[:3]]),
        ("class", found.classes, labels, classes),
    ):
        if strays := _strays(column, kept & (index < 0)):
            examples = ", ".join(f"{key!r} ({count:,})" for key, count in strays.most_common(5))
            message = f"{strays.total():,} detections match no {noun} of the dataset, such as {examples}."
            problems.append(
                Problem(file, f"{message} Its {noun} ids begin: {', '.join(map(str, known)) or 'none'}.")
            )
        kept &= index >= 0
    sound = (np.abs(boxes) < MAX_COORDINATE).all(axis=1) & np.isfinite(found.scores)
    if broken := int((kept & ~sound).sum()):
        problems.append(Problem(file, f"{broken:,} detections lack a box of four numbers or a score."))
    kept &= sound
    if len(kept) and not kept.any():
        raise AdaError(f"{file}: none of its detections fits {dataset.source}. {problems[-1].message}")
    unmatched = int((~kept).sum())
    return Detections(images[kept], labels[kept], boxes[kept], found.scores[kept], unmatched, tuple(problems))


def _strays(column: Column, lost: Mask) -> Counter[Any]:
    return Counter(column.keys[code] for code in column.codes[lost].tolist())
