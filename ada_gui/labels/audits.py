"""The last audit of each dataset, kept beside its review with the labels that it was made on."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.archive import read_document, write_document
from ada_gui.core.arrays import Arrays, Indices, Mask
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.names import find_labels
from ada_gui.labels.findings import DEFAULT_THRESHOLD, Findings, Pattern
from ada_gui.labels.identity import (
    ImageAnchor,
    LabelledBoxes,
    copy_numbers,
    count_overlapping,
    find_images,
    find_rows,
)
from ada_gui.labels.journal import Entry
from ada_gui.labels.review import Review
from ada_gui.labels.store import stored_name, ways_to_open

_VERSION = 1
_ARRAYS = ("kind", "score", "image", "annotation", "boxes", "label", "ambiguity", "pattern", "evidence")
"""Release 0.1.0 stored neither of the last two."""


class _AuditHeader(msgspec.Struct):
    title: str
    classes: tuple[str, ...]
    new_classes: tuple[str, ...]
    """Those that only the suggestions had."""
    images: list[ImageAnchor]
    reasons: list[str]
    not_judged: dict[str, str]
    edits: list[Entry] = []
    """The corrections that the audit saw."""
    patterns: tuple[Pattern, ...] = ()


def _path(dataset: Dataset) -> Path:
    """One place for a label file, whether it was opened by its own name or by its folder's."""
    ways = ways_to_open(dataset)
    paths = [stored_name(way, ".ada-audit") for way in ways]
    return next(filter(Path.exists, paths), paths[1] if len(paths) == 2 else paths[0])


def last_audit_covers_more(dataset: Dataset) -> bool:
    try:
        header, _ = read_document(_path(dataset), "audit", _VERSION, _AuditHeader)
    except (AdaError, OSError):
        return False
    return bool((find_images(dataset.images, header.images) < 0).any())


def remember_audit(judged: Review, findings: Findings) -> None:
    """Keep the findings on a review's working labels, for `last_audit`."""
    dataset, findings = judged.working, findings.strongest()
    anchors = [ImageAnchor(image.id, image.name, image.width, image.height) for image in dataset.images]
    # Reading every picture at each opening would take too long, so only those that matter get a fingerprint.
    for index in np.unique(findings.image[findings.score >= DEFAULT_THRESHOLD]).tolist():
        anchors[index] = ImageAnchor.of(dataset.images[index])
    classes, new_classes = findings.classes, findings.classes[len(dataset.classes) :]
    reasons, not_judged = findings.reason.tolist(), dict(findings.not_judged)
    header = _AuditHeader(
        findings.title, classes, new_classes, anchors, reasons, not_judged, judged.edits, findings.patterns
    )
    arrays = {name: getattr(findings, name) for name in _ARRAYS}
    arrays |= {f"judged_{name}": column for name, column in LabelledBoxes.of(dataset)._asdict().items()}
    arrays["judged_copy"] = copy_numbers(dataset, np.arange(len(dataset.annotations)))
    arrays["rivals"] = _overlapping(dataset, findings)
    if findings.judged is not None:
        arrays["was_judged"] = findings.judged
    write_document(_path(dataset), "audit", _VERSION, header, arrays)


def last_audit(review: Review) -> tuple[Review, Findings] | None:
    """The labels as they were last audited, and the findings, less those whose box has changed since."""
    path = _path(review.dataset)
    if not path.exists():
        return None
    header, arrays = read_document(path, "audit", _VERSION, _AuditHeader)
    judged = review.with_only(header.edits)
    dataset = judged.working
    images = find_images(dataset.images, header.images)
    for number, (anchor, index) in enumerate(zip(header.images, images.tolist(), strict=True)):
        if index >= 0 and anchor.differs_from(dataset.images[index]):
            images[number] = -1
    classes = dataset.classes + tuple(name for name in header.new_classes if name not in dataset.classes)
    labels = find_labels(classes, header.classes)

    then = LabelledBoxes(
        images[arrays["judged_image"]], labels[arrays["judged_label"]], arrays["judged_boxes"]
    )
    rows = find_rows(dataset, then, arrays["judged_copy"])
    ambiguity = np.full(len(dataset.annotations), np.nan)
    ambiguity[rows[rows >= 0]] = arrays["ambiguity"][rows >= 0]
    missing, was_judged = arrays["annotation"] < 0, _was_judged(header, arrays)
    columns: dict[str, Any] = {name: arrays[name] for name in _ARRAYS if name in arrays} | {
        "image": images[arrays["image"]],
        "label": labels[arrays["label"]],
        "annotation": np.append(rows, -1)[arrays["annotation"]],
        "ambiguity": ambiguity,
        "judged": None if was_judged is None else np.isin(np.arange(len(ambiguity)), rows[was_judged]),
        "reason": np.array(header.reasons, object),
        "extra": np.full(len(missing), None),
    }
    findings = Findings(
        **columns, classes=classes, title=header.title, not_judged=header.not_judged, patterns=header.patterns
    )
    outdated = (findings.image < 0) | (findings.label < 0) | ((findings.annotation < 0) & ~missing)
    outdated[missing] |= _overlapping(dataset, findings.take(missing)) > arrays["rivals"]
    # A finding whose fix the source has taken is dealt with, and no reason to audit again.
    dealt_with = np.isin(np.append(judged.pictures, -2)[findings.image], review.saved_pictures)
    lost = findings.without(outdated & ~dealt_with).outdated
    return judged, replace(findings.take(~outdated), outdated=lost)


def _was_judged(header: _AuditHeader, arrays: Arrays) -> Mask | None:
    """Release 0.1.0 stored no mask, but its audits say which boxes they examined and which classes failed."""
    if "was_judged" in arrays or not header.title.startswith("Audit of"):
        return arrays.get("was_judged")
    doubted = find_labels(header.classes, header.not_judged)
    return ~np.isnan(arrays["ambiguity"]) & ~np.isin(arrays["judged_label"], doubted)


def _overlapping(dataset: Dataset, findings: Findings) -> Indices:
    """For each missing box. One that has more of these than it had has been drawn since."""
    missing = LabelledBoxes(findings.image, findings.label, findings.boxes).take(findings.annotation < 0)
    return count_overlapping(dataset, missing)
