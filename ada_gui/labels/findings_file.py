"""The findings file: a JSON list that scripts can read, in the dataset's ids and COCO's x, y, w, h."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import Box, as_box, as_boxes, from_xywh
from ada_gui.core.dataset import Dataset, Id
from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_file
from ada_gui.core.names import find_labels
from ada_gui.labels.findings import DEFAULT_THRESHOLD, KINDS, Finding, Findings
from ada_gui.labels.identity import (
    SAME_BOX_PIXELS,
    ImageAnchor,
    LabelledBoxes,
    count_overlapping,
    find_images,
    find_rows,
)

MAX_BYTES = 2 << 30


class _Current(msgspec.Struct, gc=False):
    """The annotation as it was judged, by which it is found again once its id has shifted."""

    bbox: Box
    category: str


class _Record(msgspec.Struct, omit_defaults=True, gc=False):
    image_id: Id
    annotation_id: Id | None
    kind: Annotated[str, msgspec.Meta(pattern=f"^({'|'.join(KINDS)})$")]
    score: Annotated[float, msgspec.Meta(ge=0, le=1)]
    bbox: Box
    category_id: Id | None
    reason: str
    file_name: str | None = None
    category: str | None = None
    current: _Current | None = None
    ambiguity: float | None = None
    overlapping: int = msgspec.field(default=0, name="rivals")
    """How many annotations of its class overlapped a missing box. Once there are more, it has been drawn."""


def _xywh(box: Iterable[float]) -> Box:
    x1, y1, x2, y2 = map(float, box)
    return round(x1, 2), round(y1, 2), round(x2 - x1, 2), round(y2 - y1, 2)


def write_findings(path: Path, findings: Findings, dataset: Dataset) -> None:
    """One finding a line."""
    names, ambiguity = findings.classes, findings.ambiguity
    annotations, ids = dataset.annotations, dataset.annotations.ids.tolist()
    overlapping = count_overlapping(dataset, LabelledBoxes(findings.image, findings.label, findings.boxes))

    def record(number: int, finding: Finding) -> _Record:
        image, row = dataset.images[finding.image], finding.annotation
        known = finding.label < len(dataset.class_ids)
        result = _Record(
            image.id,
            None if row is None else ids[row],
            finding.kind,
            float(finding.score),
            _xywh(finding.box),
            dataset.class_ids[finding.label] if known else None,
            finding.reason,
            image.name,
            names[finding.label],
        )
        if row is None:
            result.overlapping = int(overlapping[number])
        else:
            result.current = _Current(_xywh(annotations.boxes[row]), names[annotations.label[row]])
            result.ambiguity = None if np.isnan(ambiguity[row]) else round(float(ambiguity[row]), 4)
        return result

    with atomic_file(path) as file:
        file.write(b"[")
        for number, finding in enumerate(findings):
            file.write((b",\n" if number else b"\n") + msgspec.json.encode(record(number, finding)))
        file.write(b"\n]\n")


def read_findings(path: Path, dataset: Dataset) -> Findings:
    """The file's findings on this dataset. Those whose box or image has changed since are only counted."""
    records = sorted(_decode(path), key=lambda record: -record.score)
    images = _find_images(records, dataset)
    rows = _find_rows(records, images, dataset)
    by_id = {str(class_id): name for class_id, name in zip(dataset.class_ids, dataset.classes, strict=True)}
    names = [record.category or by_id.get(str(record.category_id), "") for record in records]
    # A class that had an id and is gone was renamed or removed on purpose, and must not come back.
    new = {record.category for record in records if record.category and record.category_id is None}
    classes = dataset.classes + tuple(sorted(new - set(dataset.classes)))
    suggested = LabelledBoxes(
        images, find_labels(classes, names), from_xywh(as_boxes([r.bbox for r in records]))
    )
    missing = np.array([record.kind == "missing" for record in records], bool)
    overlapping = [record.overlapping for record in records]
    found = np.where(missing, count_overlapping(dataset, suggested) <= overlapping, rows >= 0)
    current = found & (images >= 0) & (suggested.label >= 0)
    if records and not current.any():
        raise AdaError(
            f"{path}: none of its findings fits {dataset.source}. Open the dataset it was made for."
        )
    ambiguity = np.full(len(dataset.annotations), np.nan)
    findings = []
    for index in np.flatnonzero(current).tolist():
        record, row = records[index], None if missing[index] else int(rows[index])
        if row is not None and record.ambiguity is not None:
            ambiguity[row] = record.ambiguity
        box, label = as_box(suggested.boxes[index]), int(suggested.label[index])
        findings.append(
            Finding(record.kind, record.score, int(images[index]), row, box, label, record.reason)
        )
    outdated = sum(records[index].score >= DEFAULT_THRESHOLD for index in np.flatnonzero(~current))
    title = f"Findings in {path.name}"
    return Findings.of(
        dataset, findings, classes=classes, ambiguity=ambiguity, title=title, outdated=outdated
    )


def _decode(path: Path) -> list[_Record]:
    if path.stat().st_size > MAX_BYTES:
        raise AdaError(f"{path}: is over {MAX_BYTES >> 30} GB. Run `ada audit` again without --all.")
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=list[_Record], strict=False)
    except (ValueError, RecursionError) as error:
        raise AdaError(f"{path}: is not a findings file ({error}). `ada audit -o` writes one.") from error


def _find_images(records: list[_Record], dataset: Dataset) -> Indices:
    by_id = {str(image.id): index for index, image in enumerate(dataset.images)}
    named = list({(record.image_id, record.file_name) for record in records if record.file_name})
    anchors = [ImageAnchor(image_id, name, 0, 0) for image_id, name in named]
    by_name = dict(zip(named, find_images(dataset.images, anchors).tolist(), strict=True))
    return np.array(
        [
            by_name[r.image_id, r.file_name] if r.file_name else by_id.get(str(r.image_id), -1)
            for r in records
        ],
        np.intp,
    )


def _find_rows(records: list[_Record], images: Indices, dataset: Dataset) -> Indices:
    """By id where the annotation still reads as it did, and otherwise by what it said."""
    annotations = dataset.annotations
    by_id = {
        key: row
        for row, key in enumerate(zip(annotations.image.tolist(), map(str, annotations.ids), strict=True))
    }
    keys = zip(images.tolist(), (str(record.annotation_id) for record in records), strict=True)
    rows = np.array([by_id.get(key, -1) for key in keys], np.intp)
    described = np.flatnonzero([record.current is not None for record in records])
    if not len(annotations) or not len(described):
        return rows
    currents = [record.current for record in records if record.current is not None]
    labels = find_labels(dataset.classes, (current.category for current in currents))
    was = LabelledBoxes(
        images[described], labels, from_xywh(as_boxes([current.bbox for current in currents]))
    )
    now = LabelledBoxes.of(dataset, rows[described])
    same = (
        (rows[described] >= 0)
        & (now.label == labels)
        & (abs(now.boxes - was.boxes) <= SAME_BOX_PIXELS).all(1)
    )
    rows[described] = np.where(same, rows[described], find_rows(dataset, was))
    return rows
