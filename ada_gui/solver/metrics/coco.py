"""COCO's twelve figures, equal to pycocotools', in one pass over the ranked detections."""

from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector, freeze_arrays, group_rows
from ada_gui.solver.compiling import compiled
from ada_gui.solver.metrics.matching import Matching, overlap, rank, with_areas
from ada_gui.solver.metrics.voc import envelope

THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
SIZES = np.array([[0, 1e10], [0, 32**2], [32**2, 96**2], [96**2, 1e10]])
"""Areas of all, small, medium and large objects. Both ends belong to a range."""
LIMITS = np.array([1, 10, 100])
"""Detections kept per image and class."""
COCO_NAMES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")


@dataclass(frozen=True, eq=False)
class CocoScores:
    per_class: Matrix
    """(12, classes) in the order of `COCO_NAMES`; NaN where pycocotools has -1."""
    areas: Vector
    """Per annotation, the area that decided its size."""

    def __post_init__(self) -> None:
        freeze_arrays(self)


def in_sizes(areas: Vector) -> Mask:
    """(n, 4): which of `SIZES` each area belongs to."""
    return np.stack([(areas >= least) & (areas <= most) for least, most in SIZES], axis=1)


def coco_scores(
    matching: Matching, areas: Vector | None = None, image_order: Indices | None = None
) -> CocoScores:
    """Score with COCO's rules, under which a difficult box counts as a crowd.

    `areas` are the annotations' own, where a file states its masks' areas. `image_order` is each image's
    position among the sorted ids, by which pycocotools breaks ties in score.
    """
    annotations, detections, classes = matching.annotations, matching.detections, matching.classes
    found, true = with_areas(detections.boxes), with_areas(annotations.boxes)
    areas = true[:, 4] if areas is None else areas
    needed = in_sizes(areas) & matching.required[:, None]
    wanted = np.stack([np.bincount(annotations.label[column], minlength=classes) for column in needed.T])
    slots = np.r_[0, matching.wanted.cumsum()]
    ranking = _ranking(matching, image_order)
    images = int(max(annotations.image.max(initial=-1), detections.image.max(initial=-1))) + 1
    excused = np.bincount(annotations.image[~matching.required], minlength=images) > 0
    precision, recalled = _sweep(
        ranking[matching.place[ranking] < LIMITS[-1]],
        found,
        in_sizes(found[:, 4]) & ~matching.excused[:, None],
        np.array(detections.image, np.intp),
        np.array(detections.label, np.intp),
        matching.place,
        (matching.iou >= THRESHOLDS[0]) | (matching.nearest >= 0) & excused[detections.image],
        true,
        np.array(annotations.label, np.intp),
        ~matching.required,
        needed,
        *group_rows(annotations.image, images),
        slots,
    )
    ap = np.full((len(SIZES), len(THRESHOLDS), classes), np.nan)
    for size, label in np.argwhere(wanted):
        count = wanted[size, label]
        best = envelope(precision[size, :, slots[label] : slots[label] + count])
        ap[size, :, label] = best[:, np.searchsorted(np.arange(1, count + 1) / count, RECALLS)].mean(axis=1)
    ar = recalled / len(THRESHOLDS) / np.where(wanted > 0, wanted, np.nan)[:, None]
    figures = [ap[0].mean(axis=0), ap[0, 0], ap[0, 5], *ap[1:].mean(axis=1), *ar[0], *ar[1:, -1]]
    return CocoScores(np.array(figures), areas)


def _ranking(matching: Matching, image_order: Indices | None) -> Indices:
    detections = matching.detections
    position = detections.image if image_order is None else image_order[detections.image]
    if (np.diff(position) >= 0).all():
        return matching.ranking
    rows = np.argsort(position, kind="stable")
    return rows[rank(detections.label[rows], detections.scores[rows])]


@compiled(error_model="numpy")
def _sweep(
    ranking: Indices,
    found: Matrix,
    fits: Mask,
    image: Indices,
    label: Indices,
    place: Indices,
    may_match: Mask,
    true: Matrix,
    true_label: Indices,
    crowd: Mask,
    needed: Mask,
    rows: Indices,
    starts: Indices,
    slots: Indices,
) -> tuple[Matrix, Matrix]:
    """Precision at each class's k-th hit, (sizes, thresholds, slots[label] + k), and the hits summed over the
    thresholds, (sizes, limits, classes)."""
    sizes, thresholds, classes = len(SIZES), len(THRESHOLDS), len(slots) - 1
    precision, recalled = np.zeros((sizes, thresholds, slots[-1])), np.zeros((sizes, len(LIMITS), classes))
    hits, misses = np.zeros((classes, sizes, thresholds)), np.zeros((classes, sizes, thresholds))
    strays = np.zeros((classes, sizes))  # Most detections miss at every threshold, and are counted once.
    taken = np.zeros((len(true), sizes, thresholds), np.bool_)
    near, ious = np.full(len(true), 0), np.zeros(len(true))
    for d in ranking:
        k, count = label[d], 0
        if may_match[d]:
            for position in range(starts[image[d]], starts[image[d] + 1]):
                a = rows[position]
                if true_label[a] == k:
                    near[count], ious[count] = a, overlap(found, d, true, a, crowd[a])
                    count += ious[count] >= THRESHOLDS[0]
        for size in range(sizes):
            if count == 0:
                strays[k, size] += fits[d, size]
                continue
            for t in range(thresholds):
                # The best free annotation, the later of equals; one that is needed beats any that is not.
                best, best_iou, hit = -1, 0.0, False
                for n in range(count):
                    a = near[n]
                    if ious[n] < THRESHOLDS[t] or (taken[a, size, t] and not crowd[a]):
                        continue
                    if (needed[a, size] and not hit) or (needed[a, size] == hit and ious[n] >= best_iou):
                        best, best_iou, hit = a, ious[n], needed[a, size]
                if best < 0:
                    misses[k, size, t] += fits[d, size]
                    continue
                taken[best, size, t] = True
                if hit:
                    so_far = hits[k, size, t] = hits[k, size, t] + 1
                    kept = so_far + misses[k, size, t] + strays[k, size]
                    precision[size, t, slots[k] + int(so_far) - 1] = so_far / kept
                    for limit in range(len(LIMITS)):
                        recalled[size, limit, k] += place[d] < LIMITS[limit]
    return precision, recalled
