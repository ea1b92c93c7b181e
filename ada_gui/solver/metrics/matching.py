"""Each detection's nearest annotations, from which its fate at any IoU threshold follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector, freeze_arrays, group_rows
from ada_gui.core.dataset import Annotations
from ada_gui.core.detections import Detections
from ada_gui.solver.compiling import compiled


@dataclass(frozen=True, eq=False)
class Matching:
    """PASCAL VOC's matching at every threshold at once. The arrays have one entry per detection."""

    annotations: Annotations
    detections: Detections
    classes: int
    ranking: Indices
    """The detections class by class, best first. Equal scores keep their order."""
    place: Indices
    """How many better detections its image has of its class."""
    nearest: Indices
    """The annotation of its class that it overlaps most; -1 if the image has none."""
    iou: Vector
    claimed: Vector
    """The highest IoU that a better detection has with that annotation."""
    stranger: Indices
    """The required annotation of another class that it overlaps most; -1 if it touches none."""
    stranger_iou: Vector
    excused: Mask
    """It counts only if it finds an annotation, as the labels may lack its object."""

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @cached_property
    def required(self) -> Mask:
        """Per annotation: neither difficult nor a crowd."""
        return ~(self.annotations.difficult | self.annotations.crowd)

    @cached_property
    def wanted(self) -> Indices:
        """Per class, how many annotations are required."""
        return np.bincount(self.annotations.label[self.required], minlength=self.classes)

    @cached_property
    def _starts(self) -> Indices:
        return np.r_[0, np.bincount(self.detections.label, minlength=self.classes).cumsum()]

    @cached_property
    def _near_required(self) -> Mask:
        return np.append(self.required, True)[self.nearest]

    def ranked(self, label: int) -> Indices:
        """One class's detections, best first."""
        return self.ranking[self._starts[label] : self._starts[label + 1]]

    def hits(self, threshold: float) -> Mask:
        """The detections that are the first to find a required annotation."""
        return (self.iou >= threshold) & (self.claimed < threshold) & self._near_required

    def counted(self, threshold: float) -> Mask:
        """All but those of a difficult or crowd box and the excused, which are neither right nor wrong."""
        counted = (self.iou < threshold) | self._near_required
        return counted & (~self.excused | self.hits(threshold)) if self.excused.any() else counted


def match(
    annotations: Annotations, detections: Detections, classes: int, excused: Mask | None = None
) -> Matching:
    """Match detections to annotations whose `image` and `label` index the same images and classes."""
    images = int(max(annotations.image.max(initial=-1), detections.image.max(initial=-1))) + 1
    rows, starts = group_rows(annotations.image, images)
    image, label = np.array(detections.image, np.intp), np.array(detections.label, np.intp)
    nearest, iou, stranger, stranger_iou = _nearest(
        with_areas(detections.boxes),
        image,
        label,
        with_areas(annotations.boxes),
        np.array(annotations.label, np.intp),
        ~(annotations.difficult | annotations.crowd),
        rows,
        starts,
    )
    ranking = rank(label, detections.scores)
    place, claimed = _precedence(ranking, image, label, nearest, iou, images, len(annotations))
    excused = np.zeros(len(detections), bool) if excused is None else excused
    return Matching(
        annotations,
        detections,
        classes,
        ranking,
        place,
        nearest,
        iou,
        claimed,
        stranger,
        stranger_iou,
        excused,
    )


def rank(label: Indices, scores: Vector) -> Indices:
    """Rows by class, then by falling score, then in their own order."""
    # Two unstable sorts and a radix sort of short integers take a third of the time of one `lexsort`.
    rough = np.argsort(-scores)
    distinct = (np.diff(scores[rough], prepend=np.inf) != 0).cumsum()
    by_score = np.sort(distinct << 32 | rough) & 0xFFFFFFFF
    short = label.astype(np.min_scalar_type(label.max(initial=0)))
    return by_score[np.argsort(short[by_score], kind="stable")]


def with_areas(boxes: Boxes) -> Matrix:
    return _with_areas(np.array(boxes, np.float64, order="C"))


@compiled()
def _with_areas(boxes: Boxes) -> Matrix:
    """(n, 5): the corners, and the area as COCO's tools compute it from a file's width and height.

    `(x + w) - x` is not always `w`, and the last bit decides an IoU of exactly 0.5 or an area of exactly 32².
    """
    result = np.empty((len(boxes), 5))
    for row in range(len(boxes)):
        result[row, 4] = 1.0
        for axis in range(2):
            low, high = boxes[row, axis], boxes[row, axis + 2]
            written = np.rint((high - low) * 1e9) / 1e9
            result[row, axis], result[row, axis + 2] = low, high
            result[row, 4] *= written if low + written == high else high - low
    return result


@compiled(inline="always")
def overlap(found: Matrix, d: int, true: Matrix, a: int, crowd: bool) -> float:
    """IoU of two rows of `with_areas`; against a crowd, the share of the detection that lies inside it."""
    width = min(found[d, 2], true[a, 2]) - max(found[d, 0], true[a, 0])
    height = min(found[d, 3], true[a, 3]) - max(found[d, 1], true[a, 1])
    if width <= 0 or height <= 0:
        return 0.0
    shared = width * height
    return shared / (found[d, 4] if crowd else found[d, 4] + true[a, 4] - shared)


@compiled(error_model="numpy")
def _nearest(
    found: Matrix,
    image: Indices,
    label: Indices,
    true: Matrix,
    true_label: Indices,
    required: Mask,
    rows: Indices,
    starts: Indices,
) -> tuple[Indices, Vector, Indices, Vector]:
    nearest, stranger = np.full(len(found), -1), np.full(len(found), -1)
    iou, stranger_iou = np.zeros(len(found)), np.zeros(len(found))
    for d in range(len(found)):
        for position in range(starts[image[d]], starts[image[d] + 1]):
            a = rows[position]
            value = overlap(found, d, true, a, False)
            if true_label[a] == label[d]:
                if nearest[d] < 0 or value > iou[d]:
                    nearest[d], iou[d] = a, value
            elif required[a] and value > stranger_iou[d]:
                stranger[d], stranger_iou[d] = a, value
    return nearest, iou, stranger, stranger_iou


@compiled()
def _precedence(
    ranking: Indices,
    image: Indices,
    label: Indices,
    nearest: Indices,
    iou: Vector,
    images: int,
    annotations: int,
) -> tuple[Indices, Vector]:
    place, claimed = np.full(len(ranking), 0), np.zeros(len(ranking))
    previous, best = np.full(images, -1), np.zeros(annotations)
    for d in ranking:
        before = previous[image[d]]
        if before >= 0 and label[before] == label[d]:
            place[d] = place[before] + 1
        previous[image[d]] = d
        if nearest[d] >= 0:
            claimed[d] = best[nearest[d]]
            best[nearest[d]] = max(claimed[d], iou[d])
    return place, claimed
