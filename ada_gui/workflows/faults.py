"""Plain faults: errors that need no model to find."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

import numpy as np

from ada_gui.core.arrays import Mask
from ada_gui.core.boxes import as_box, paired_iou, sizes
from ada_gui.core.cache import file_digest
from ada_gui.core.dataset import Dataset
from ada_gui.core.names import class_key
from ada_gui.core.pairs import overlapping_pairs
from ada_gui.core.progress import Progress, Step, silent, track
from ada_gui.core.splits import ROLES, held_out_ranks, split_roles
from ada_gui.core.words import count
from ada_gui.labels.decisions import Decision, Target
from ada_gui.labels.findings import FAULT_KINDS, Finding
from ada_gui.labels.identity import ImageAnchor, LabelledBoxes, fingerprint
from ada_gui.workflows.copies.links import Links, members

DUPLICATE_IOU = 0.95
FRAME_SLACK = 1.01
"""Pixels. Tools disagree by one about where a picture starts and ends, which is nobody's error."""


def find_faults(dataset: Dataset, *, altered: bool = True, progress: Progress = silent) -> list[Finding]:
    """At most one fault for each annotation, image and class, in the order of `FAULT_KINDS`.

    `altered` also looks for altered copies in two splits, which takes every picture's signature.
    """
    progress(Step("Looking for plain faults"))
    faults: dict[Target | None, Finding] = {}
    for found in (
        _class_spellings(dataset),
        _altered_leaks(dataset, progress) if altered else (),
        _repeats(dataset, identical_groups(dataset, progress)),
        _listed_twice(dataset),
        _empty_boxes(dataset),
        _duplicate_boxes(dataset),
        _boxes_out_of_frame(dataset),
    ):
        for fault in found:
            faults.setdefault(fault.target, fault)
    return sorted(faults.values(), key=lambda fault: FAULT_KINDS.index(fault.kind))


def _box_fault(
    dataset: Dataset, row: int, reason: str, repair: Decision, target: Target | None = None
) -> Finding:
    rows = dataset.annotations
    box, label = repair.box or as_box(rows.boxes[row]), int(rows.label[row])
    target = target or Target("box", int(rows.keys[row]))
    return Finding(repair.finding, 1.0, int(rows.image[row]), row, box, label, reason, target, repair)


def _image_fault(image: int, reason: str, repair: Decision, *twin: int) -> Finding:
    return Finding(
        repair.finding, 1.0, image, None, (0, 0, 0, 0), -1, reason, Target("image", image), repair, twin
    )


def _has_frame(dataset: Dataset) -> Mask:
    """Per annotation. Labels can come with neither a picture nor its size."""
    return dataset.image_sizes.min(axis=1)[dataset.annotations.image] > 0


def _empty_boxes(dataset: Dataset) -> Iterator[Finding]:
    flat = sizes(dataset.annotations.boxes).min(axis=1) <= 0
    outside = (sizes(dataset.framed_boxes) <= 0).any(axis=1) & _has_frame(dataset)
    # In inclusive pixels, as VOC has them, a click that was never dragged is one pixel and not none.
    click = (sizes(dataset.annotations.boxes) <= 1).all(axis=1)
    delete = Decision("delete", finding="empty")
    for row in np.flatnonzero(flat | outside | click).tolist():
        if flat[row]:
            reason = "The box has no area."
        elif outside[row]:
            reason = "The box lies wholly outside the picture."
        else:
            reason = "The box is a single pixel, as a stray click leaves."
        yield _box_fault(dataset, row, reason, delete)


def _boxes_out_of_frame(dataset: Dataset) -> Iterator[Finding]:
    overshoot = abs(dataset.annotations.boxes - dataset.framed_boxes).max(axis=1)
    for row in np.flatnonzero((overshoot > FRAME_SLACK) & _has_frame(dataset)).tolist():
        reason = f"The box reaches {overshoot[row]:.1f} pixels past the edge of the picture."
        clip = Decision("change", box=as_box(dataset.framed_boxes[row]), finding="out_of_frame")
        yield _box_fault(dataset, row, reason, clip)


def _duplicate_boxes(dataset: Dataset) -> Iterator[Finding]:
    annotations, boxes = dataset.annotations, LabelledBoxes.of(dataset).grouped(dataset)
    later, earlier = overlapping_pairs(boxes, boxes, DUPLICATE_IOU)
    repeats = (earlier < later) & (annotations.crowd[earlier] == annotations.crowd[later])
    later, earlier = later[repeats], earlier[repeats]
    overlaps = paired_iou(annotations.boxes[later], annotations.boxes[earlier])
    delete = Decision("delete", finding="duplicate")
    for row, overlap in zip(later.tolist(), overlaps.tolist(), strict=True):
        name = dataset.classes[annotations.label[row]]
        reason = f"Another {name} box covers the same place (IoU {overlap:.2f})."
        yield _box_fault(dataset, row, reason, delete)


def _class_spellings(dataset: Dataset) -> Iterator[Finding]:
    labels, examples, counts = np.unique(dataset.annotations.label, return_index=True, return_counts=True)
    commonest: dict[str, int] = {}
    for index in np.argsort(-counts, kind="stable").tolist():
        name = dataset.classes[labels[index]]
        first = commonest.setdefault(class_key(name), index)
        usual = dataset.classes[labels[first]]
        if usual != name:
            reason = (
                f"The class “{name}” ({count(counts[index], 'box')}) differs from “{usual}” "
                f"({count(counts[first], 'box')}) only in letter case or spacing."
            )
            merge, target = (
                Decision("merge", usual, finding="class_case"),
                Target("class", int(labels[index])),
            )
            yield replace(
                _box_fault(dataset, int(examples[index]), reason, merge, target), label=int(labels[first])
            )


def _roles_by_image(dataset: Dataset) -> list[list[str]]:
    """The splits of each image, leaving out those whose names do not say what they are for."""
    splits: list[list[str]] = [[] for _ in dataset.images]
    for name, images in dataset.splits.items():
        for image in images.tolist() if split_roles(name) else ():
            splits[image].append(name)
    return splits


def _rank(split: str) -> int:
    """A repeat is taken out of training first, so that scores on the held-out images stay comparable."""
    return min(ROLES.index(role) for role in split_roles(split))


def _clashes(splits: list[str], others: list[str]) -> list[str]:
    """Those of `splits` that should share no image with the most held-out of `others`."""
    held_out = max(others, key=_rank, default=None)
    return [name for name in splits if held_out and not split_roles(name) & split_roles(held_out)]


def _listed_twice(dataset: Dataset) -> Iterator[Finding]:
    for image, splits in enumerate(_roles_by_image(dataset)):
        if len(splits) > 1 and (leaving := _clashes(splits, splits)):
            reason = f"The image is in {max(splits, key=_rank)} and also in {' and '.join(leaving)}."
            repair = Decision("delete", splits=tuple(leaving), finding="split_leak")
            yield _image_fault(image, reason, repair)


def _altered_leaks(dataset: Dataset, progress: Progress) -> Iterator[Finding]:
    """Within one split they are no fault: an export's augmentation makes them on purpose."""
    sides = held_out_ranks(dataset.splits, len(dataset.images))
    if len(np.unique(sides[sides >= 0])) > 1:
        groups = members(Links(dataset.images, progress).copies_across(sides))
        repeats = _repeats(dataset, [group.tolist() for group in groups])
        yield from (fault for fault in repeats if fault.kind == "split_leak")


def _repeats(dataset: Dataset, groups: list[list[int]]) -> Iterator[Finding]:
    splits = _roles_by_image(dataset)

    def worth(image: int) -> tuple[int, int]:
        return max(map(_rank, splits[image]), default=-1), len(dataset.rows_of(image))

    for group in groups:
        kept = max(group, key=worth)
        twin = dataset.images[kept]
        for image in group:
            if image == kept:
                continue
            kind = "identical_image"
            reason = f"The same picture as {twin.name}."
            if leaked := _clashes(splits[image], splits[kept]):
                kind = "split_leak"
                reason = (
                    f"This picture in {leaked[0]} is also in {max(splits[kept], key=_rank)}, as {twin.name}."
                )
            reason += f" {_boxes_on_copies(worth(image)[1], worth(kept)[1])}"
            repair = Decision("delete", twin=ImageAnchor.of(twin), finding=kind)
            yield _image_fault(image, reason, repair, kept)


def _boxes_on_copies(here: int, there: int) -> str:
    if here == there:
        return f"Each copy has {count(here, 'box')}." if here else "Neither copy has any boxes."
    return f"This copy has {count(here, 'box') if here else 'no boxes'}; the other has {there or 'none'}."


def identical_groups(dataset: Dataset, progress: Progress = silent) -> list[list[int]]:
    """The images whose files have equal bytes. Cheap tests come first, so few files are read whole."""
    groups = [list(range(len(dataset.images)))]
    tests: tuple[Callable[[str], Hashable], ...] = (os.path.getsize, fingerprint, file_digest)
    for test in tests:
        alike = defaultdict(list)
        waiting = [(number, image) for number, group in enumerate(groups) for image in group]
        for number, image in track(waiting, "Looking for identical images", progress):
            path = dataset.images[image].path
            if os.path.isfile(path) and os.access(path, os.R_OK):
                alike[number, test(path)].append(image)
        groups = [group for key, group in alike.items() if len(group) > 1 and key[1] != 0]
    return groups
