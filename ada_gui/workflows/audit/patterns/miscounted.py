"""One box around two objects, and two boxes on one."""

from collections.abc import Iterator

import numpy as np

from ada_gui.core.boxes import area, as_box, intersection, iou, paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.pairs import Grouped, overlapping_pairs
from ada_gui.labels.findings import Finding, Pattern
from ada_gui.labels.identity import SAME_OBJECT_IOU
from ada_gui.workflows.audit.patterns.sightings import MATCH_IOU, TOUCHING_IOU, Discovery, Sightings

INSIDE = 0.8
HIDDEN = 0.15
"""About how many distinct objects nearly coincide, for each pair that overlaps by half."""
LIKELY = 0.85
"""The highest score of either kind: a model can take one object for two, and two for one."""


def merged(dataset: Dataset, seen: Sightings) -> Iterator[Discovery]:
    """Two distinct objects fill the box, have no other, and are clearer than any one that fits it."""
    annotations = dataset.annotations
    partner, overlap = seen.closest(annotations.image, annotations.boxes)
    if not (overlap >= MATCH_IOU).any():
        return
    usual = seen.score[partner[overlap >= MATCH_IOU]]
    least = np.median(usual)
    for image in np.unique(seen.image).tolist():
        rows, here = dataset.rows_of(image), seen.take(seen.rows_of(image))
        boxes, same = annotations.boxes[rows], annotations.label[rows, None] == here.label
        overlaps = iou(boxes, here.boxes)
        taken = overlaps >= MATCH_IOU
        whole = ((overlaps >= SAME_OBJECT_IOU) * here.score).max(axis=1)
        parts = same & (intersection(boxes[:, None], here.boxes[None]) >= INSIDE * area(here.boxes))
        parts &= (taken.sum(axis=0) == taken) & (overlaps < SAME_OBJECT_IOU)
        parts &= here.score > np.maximum(whole, least)[:, None]
        for at in np.flatnonzero((parts.sum(axis=1) >= 2) & dataset.targets[rows]):
            two = here.boxes[parts[at]][np.argsort(-here.score[parts[at]])[:2]]
            around = np.r_[two[:, :2].min(axis=0), two[:, 2:].max(axis=0)]
            apart = intersection(*two) < TOUCHING_IOU * area(two).min()
            if apart and paired_iou(around, boxes[at]) >= SAME_OBJECT_IOU:
                row, label = int(rows[at]), int(annotations.label[rows[at]])
                reason = f"One box seems to hold two objects of the class {dataset.classes[label]}."
                # A model often sees two parts of one object, but seldom sees both plainly.
                score = LIKELY * float((usual < np.sort(here.score[parts[at]])[-2]).mean()) ** 2
                members = [
                    Finding("misplaced", score, image, row, as_box(two[0]), label, reason),
                    Finding("missing", score, image, None, as_box(two[1]), label, reason),
                ]
                yield Discovery(Pattern("merged", reason, "give each its own box"), members)


def doubled(dataset: Dataset, seen: Sightings) -> Iterator[Discovery]:
    """Two boxes of a class nearly coincide, where one object is seen. The one that fits it less is to go."""
    annotations, rows = dataset.annotations, np.flatnonzero(dataset.targets)
    kin = Grouped(
        (annotations.image * len(dataset.classes) + annotations.label)[rows], annotations.boxes[rows]
    )
    one, other = overlapping_pairs(kin, kin, SAME_OBJECT_IOU)
    partner, fit = seen.closest(annotations.image[rows], kin.boxes)
    worse = (fit[one] < fit[other]) | ((fit[one] == fit[other]) & (one > other))
    # Where objects often hide each other, a few share nearly a whole box, and the model too sees only one.
    close = (one != other).sum()
    near = np.not_equal(*overlapping_pairs(kin, kin, MATCH_IOU)).sum() - close
    score, members = LIKELY * max(1 - HIDDEN * near / max(close, 1), HIDDEN), []
    for row in np.unique(rows[one[worse & (partner[one] == partner[other]) & (partner[one] >= 0)]]).tolist():
        image, label = int(annotations.image[row]), int(annotations.label[row])
        reason = f"Two boxes seem to be on one {dataset.classes[label]}, and this one fits it less well."
        members.append(
            Finding("spurious", float(score), image, row, as_box(annotations.boxes[row]), label, reason)
        )
    yield Discovery(None, members)
