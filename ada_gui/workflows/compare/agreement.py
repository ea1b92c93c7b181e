"""How far two label sets of the same images agree."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Mask
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.names import find_labels
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.formats import open_dataset
from ada_gui.labels.decisions import Rater
from ada_gui.labels.findings import Findings
from ada_gui.labels.identity import LabelledBoxes, find_images
from ada_gui.workflows.compare.disagreements import match, paired_findings, unpaired_findings

DEFAULT_IOU = 0.7


class Agreement(NamedTuple):
    """Counts of boxes. Every box is in one pair or alone."""

    agreed: int
    misplaced: int
    """Pairs of one class that overlap by less than the threshold."""
    wrong_class: int
    """Pairs in one place with two classes, counted under the first set's class."""
    only_first: int
    only_second: int
    first: int
    second: int

    @property
    def disputed(self) -> int:
        return self.first + self.second - 2 * self.agreed

    @property
    def f1(self) -> float:
        """The share of all boxes, of both sets, that the other set agrees with."""
        return 2 * self.agreed / (self.first + self.second) if self.first + self.second else 1.0


@dataclass(frozen=True, eq=False)
class Comparison:
    dataset: Dataset
    """The first set, which the findings are about. Their suggestions are the second set's boxes."""
    rater: Rater | None
    names: tuple[str, str]
    iou: float
    images: int
    images_left_out: int
    """Those that only one of the sets has labelled."""
    total: Agreement
    by_class: dict[str, Agreement]
    mean_iou: float | None
    """Over the pairs of one class."""
    disagreements: Findings

    def summary(self) -> str:
        return (
            f"{self.names[0]} and {self.names[1]} agree on {self.total.f1:.1%} of their boxes "
            f"(F1 at IoU {self.iou:g}, {self.images:,} images)"
        )

    @property
    def findings(self) -> Findings:
        return replace(self.disagreements, title=self.summary())


def open_other(path: Path, first: Dataset, *, progress: Progress = silent) -> Dataset:
    """A second label set. If it needs pictures for its sizes, as YOLO does, it may use the first's."""
    if not first.images or not os.path.isfile(first.images[0].path):
        return open_dataset(path, progress=progress)
    # Any failure that pictures cannot cure is raised again by the second try.
    with suppress(AdaError):
        other = open_dataset(path, progress=progress)
        if other.image_sizes.all():
            return other
    folder = os.path.commonpath([os.path.dirname(image.path) for image in first.images])
    return open_dataset(path, images=folder, progress=progress)


def compare(
    first: Dataset, second: Dataset, *, iou: float = DEFAULT_IOU, progress: Progress = silent
) -> Comparison:
    """Images are matched by name and classes by name, whatever their ids and order."""
    images = find_images(first.images, second.images)
    shared = np.isin(np.arange(len(first.images)), images)
    used = [second.classes[label] for label in np.unique(second.annotations.label)]
    classes = first.classes + tuple(dict.fromkeys(name for name in used if name not in first.classes))
    theirs = LabelledBoxes.of(second, np.flatnonzero(images[second.annotations.image] >= 0))
    # An export may have resized the pictures.
    ours, other = first.image_sizes[images[theirs.image]], second.image_sizes[theirs.image]
    scale = np.where((ours > 0) & (other > 0), ours / other.clip(1), 1)
    labels = find_labels(classes, second.classes)[theirs.label]
    marks = LabelledBoxes(images[theirs.image], labels, theirs.boxes * np.tile(scale, 2))
    result = compare_marks(first, marks, classes, shared, _names(first, second), iou, progress)
    return replace(result, images_left_out=len(first.images) + len(second.images) - 2 * result.images)


def _names(first: Dataset, second: Dataset) -> tuple[str, str]:
    """The shortest ends of the two paths that tell them apart."""
    one, other = first.source.resolve().parts, second.source.resolve().parts
    depth = next((n for n in range(1, len(one)) if one[-n:] != other[-n:]), 1)
    return "/".join(one[1:][-depth:]), "/".join(other[1:][-depth:])


def compare_marks(
    first: Dataset,
    theirs: LabelledBoxes,
    classes: tuple[str, ...],
    shared: Mask,
    names: tuple[str, str],
    iou: float,
    progress: Progress,
) -> Comparison:
    if not 0 < iou < 1:
        raise AdaError(f"The IoU at which two boxes agree must be between 0 and 1, not {iou:g}.")
    if not shared.any():
        raise AdaError(
            f"{names[0]} and {names[1]} have no labelled image in common. Images are matched by name."
        )
    progress(Step("Matching boxes"))
    rows = np.flatnonzero(shared[first.annotations.image])
    ours, theirs = LabelledBoxes.of(first, rows), theirs.take(shared[theirs.image])
    partner, overlap = match(ours, theirs)
    alike = np.append(theirs.label, -1)[partner] == ours.label
    alone = ~np.isin(np.arange(len(theirs.image)), partner)
    counted = [
        ours.label[alike & (overlap >= iou)],
        ours.label[alike & (overlap < iou)],
        ours.label[(partner >= 0) & ~alike],
        ours.label[partner < 0],
        theirs.label[alone],
        ours.label,
        theirs.label,
    ]
    counts = np.stack([np.bincount(labels, minlength=len(classes)) for labels in counted], axis=1)
    by_class = {name: Agreement(*row) for name, row in zip(classes, counts.tolist(), strict=True) if any(row)}

    progress(Step("Listing disagreements"))
    findings = paired_findings(rows, ours, theirs, partner, overlap, classes, names[1], iou)
    findings += unpaired_findings(first, ours.take(partner < 0), rows[partner < 0], classes, names[1])
    findings += unpaired_findings(first, theirs.take(alone), None, classes, names[1])
    total, mean_iou = (
        Agreement(*counts.sum(axis=0).tolist()),
        float(overlap[alike].mean()) if alike.any() else None,
    )
    return Comparison(
        first,
        None,
        names,
        iou,
        int(shared.sum()),
        0,
        total,
        by_class,
        mean_iou,
        Findings.of(first, findings, classes=classes),
    )
