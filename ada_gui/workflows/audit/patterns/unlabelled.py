"""Objects that lack boxes wholesale: a class lost from whole pictures, and half-labelled pictures or classes.

A model learns such a habit, and to the judge the objects then look like its usual false alarms. But it still
sees them, as clearly as the ones that have boxes.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import bdtrc, pdtrc

from ada_gui.core.arrays import Indices, Mask, Vector
from ada_gui.core.boxes import area, as_box, intersection, paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.pairs import Grouped
from ada_gui.core.words import listed
from ada_gui.labels.findings import DEFAULT_THRESHOLD, Finding, Pattern
from ada_gui.workflows.audit.patterns.batches import SURE
from ada_gui.workflows.audit.patterns.sightings import (
    MATCH_IOU,
    Discovery,
    Sightings,
    best_of_each,
    closest,
    ranks,
)

CLEAR, PLAIN = 0.3, 0.7
"""An object's clarity is the share of labelled objects that score lower, in its class and in all."""
FEWEST_LABELLED = 10
"""Objects of a class, by which to measure clarity."""
FEWEST_PICTURES = 4
SURE_PICTURE = 0.75
ADD = "add the boxes"
BY_CHANCE = 1e-4
STRAY_PICTURES = 0.03
"""The share of pictures that fool the model throughout, however many objects it sees in them."""
HALF = 0.25
"""The share of plain objects without a box from which labels count as half done."""
MISTAKEN = 0.15
"""The share that even a poor model's false alarms stay under, over several classes."""


class _Objects:
    """Those that have a box of their class, and those that no box accounts for."""

    def __init__(self, dataset: Dataset, seen: Sightings) -> None:
        annotations, classes = dataset.annotations, len(dataset.classes)
        ours, theirs = seen.image * classes + seen.label, annotations.image * classes + annotations.label
        kin = closest(Grouped(ours, seen.boxes), Grouped(theirs, annotations.boxes))[1]
        other = closest(Grouped(seen.image, seen.boxes), Grouped(annotations.image, annotations.boxes))[1]
        labelled, clarity = kin >= MATCH_IOU, np.zeros(len(kin))
        for label in np.flatnonzero(np.bincount(seen.label[labelled]) >= FEWEST_LABELLED):
            own = seen.label == label
            clarity[own] = ranks(seen.score[own], seen.score[own & labelled])
        # To be as clear as the others of a class that the model hardly sees is no distinction.
        clarity = np.minimum(clarity, ranks(seen.score, seen.score[labelled]))
        bare = (kin == 0) & (other < MATCH_IOU) & (clarity > 0)
        for row in np.flatnonzero(bare).tolist():
            bare[row] = not _is_part(dataset, seen, row)
        kept = labelled | bare
        self.seen, self.bare, self.clarity = seen.take(kept), bare[kept], clarity[kept]
        self.class_labelled = np.isin(ours, theirs)[kept]
        """Whether the object's picture has any box of its class."""


def _is_part(dataset: Dataset, seen: Sightings, row: int) -> bool:
    """Whether it is part of a box or a clearer object of its class, or a clearer object by another name."""
    box, label = seen.boxes[row], seen.label[row]
    drawn, near = dataset.rows_of(seen.image[row]), seen.rows_of(seen.image[row])
    near = near[seen.score[near] > seen.score[row]]
    kin = np.vstack(
        [
            dataset.annotations.boxes[drawn[dataset.annotations.label[drawn] == label]],
            seen.boxes[near[seen.label[near] == label]],
        ]
    )
    inside = intersection(box, kin) > 0.7 * np.minimum(area(box), area(kin))
    return bool(inside.any() or (paired_iou(box, seen.boxes[near]) >= MATCH_IOU).any())


def unlabelled(dataset: Dataset, seen: Sightings) -> Iterator[Discovery]:
    objects = _Objects(dataset, seen)
    seen, left = objects.seen, np.ones(len(objects.bare), bool)

    def offers(rows: Mask, scores: Vector, why: str) -> list[Finding]:
        left[rows] = False
        return [
            Finding(
                "missing",
                float(scores[row]),
                int(seen.image[row]),
                None,
                as_box(seen.boxes[row]),
                int(seen.label[row]),
                why.format(dataset.classes[seen.label[row]]),
            )
            for row in np.flatnonzero(rows & objects.bare)
        ]

    scores = np.interp(objects.clarity, (CLEAR, PLAIN), (DEFAULT_THRESHOLD, SURE))
    clear, plain = objects.clarity >= CLEAR, objects.clarity >= PLAIN
    if len(labels := _half_done(objects, plain)):
        rows = np.isin(seen.label, labels)
        reason = (
            f"Throughout the dataset, {objects.bare[plain & rows].mean():.0%} of the plainest objects of "
            f"{listed([dataset.classes[label] for label in labels])} have no box."
        )
        members = offers(rows & clear, scores, "Like many others, this {} has no box.")
        yield Discovery(Pattern("half_labelled", reason, ADD), members)

    for label in np.unique(seen.label).tolist():
        if _is_lost(objects, (own := left & (seen.label == label)) & (objects.clarity >= CLEAR)):
            chance, rows = _chance_of_being_real(objects, own), own & ~objects.class_labelled
            best = np.zeros(len(dataset.images))
            np.maximum.at(best, seen.image[rows], chance[rows])
            chances, why = SURE * chance * best[seen.image], "No {} in this picture has a box."
            sure = rows & (best[seen.image] >= SURE_PICTURE) & (chances >= DEFAULT_THRESHOLD)
            reason = f"These pictures show {dataset.classes[label]}, and have no box of that class at all."
            yield Discovery(Pattern("lost_class", reason, ADD), offers(sure, chances, why))
            # The fainter ones move up the queue too, but are left out of the repair.
            yield Discovery(None, offers(rows & ~sure, chances * DEFAULT_THRESHOLD / SURE_PICTURE, why))

    clear &= left
    usual = max(objects.bare[clear].sum() / max(clear.sum(), 1), STRAY_PICTURES)
    rows = clear & np.isin(seen.image, _often_bare(seen.image[clear], objects.bare[clear], usual))
    reason = "Many of the objects in these pictures have no box, as if the labelling was broken off."
    members = offers(rows, scores, "Like many objects in this picture, this {} has no box.")
    yield Discovery(Pattern("half_labelled", reason, ADD), members)


def _chance_of_being_real(objects: _Objects, own: Mask) -> Vector:
    """How often an object of this class and clarity has a box, in the pictures where the class has any."""
    known = own & objects.class_labelled
    levels, level, counts = np.unique(objects.clarity[known], return_inverse=True, return_counts=True)
    shares = isotonic_regression(np.bincount(level, ~objects.bare[known]) / counts, weights=counts).x
    # Clarity breaks ties, and discounts the faint: pictures without the class have false alarms of their own.
    return np.interp(objects.clarity, levels, shares) * np.interp(
        objects.clarity, (0, CLEAR, 1), (0.8, 0.97, 1)
    )


def _is_lost(objects: _Objects, own: Mask) -> bool:
    """Whether more pictures show these objects and have no box of their class than slips could explain."""
    image = objects.seen.image
    counts = np.unique(image[own], return_counts=True)[1]
    rest = np.flatnonzero(own & objects.class_labelled)
    elsewhere = objects.bare[rest[best_of_each(image[rest], objects.clarity[rest])]]
    slip = (elsewhere.sum() + 2) / (len(elsewhere) + 4)
    expected = np.maximum(slip**counts, STRAY_PICTURES).sum()
    lost = len(np.unique(image[own & ~objects.class_labelled]))
    return bool(lost >= max(FEWEST_PICTURES, 2 * expected) and pdtrc(lost - 1, expected) < BY_CHANCE)


def _half_done(objects: _Objects, plain: Mask) -> Indices:
    """The classes that lack boxes everywhere: all, or some even in pictures where they have others."""
    label, bare = objects.seen.label, objects.bare
    # One class that was lost from many pictures must not speak for all.
    others = plain & (label != np.bincount(label[plain & bare], minlength=1).argmax())
    if len(_often_bare(np.zeros(others.sum(), np.intp), bare[others], MISTAKEN)):
        return np.unique(label)
    return _often_bare(label[plain & objects.class_labelled], bare[plain & objects.class_labelled], HALF)


def _often_bare(groups: Indices, bare: Mask, usual: float) -> Indices:
    """The groups in which far more objects lack a box than the usual share."""
    objects, lacking = np.bincount(groups), np.bincount(groups, bare).astype(int)
    return np.flatnonzero((lacking >= HALF * objects) & (bdtrc(lacking - 1, objects, usual) < BY_CHANCE))
