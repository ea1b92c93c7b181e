"""Gather the evidence on one picture: on its annotations, their decoys, and objects that may lack a box."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import area, intersection, iou, nms, paired_iou, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.solver.decoding import NMS_IOU
from ada_gui.solver.game import solve_game
from ada_gui.vision.extraction import Window
from ada_gui.workflows.audit.decoys import REAL, SPURIOUS, with_decoys
from ada_gui.workflows.audit.evidence import Claims, Examiner, Opinion, Scored, consult, examine, surroundings
from ada_gui.workflows.games import games_of

if TYPE_CHECKING:
    from ada_gui.vision.lift.scene import DenseScene

DECOY_PARENTS = 6000
"""About how many times a set of decoys is drawn, however large or small the dataset."""
MOST_COPIES = 8
CANDIDATE_SCORE = 0.15
MATCH_IOU = 0.5
ANNOTATED = 1
"""The source of a candidate that has an annotation: with that one hidden, it is a decoy for a missing box."""


@dataclass(frozen=True)
class Cases:
    """Claims with their evidence, one row each."""

    image: Indices
    row: Indices
    """The annotation that the claim is, or was made from; -1 for none."""
    label: Indices
    source: Indices
    evidence: Matrix
    shape: Matrix
    """(n, 2) logarithms of the aspect ratio and of the share of the picture."""
    suggested_box: Boxes
    suggested_label: Indices

    @staticmethod
    def joined(parts: Sequence["Cases"]) -> "Cases":
        return Cases(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Cases))
        )


@dataclass(frozen=True)
class Brief:
    """What stays the same for every picture of an audit."""

    dataset: Dataset
    judged: Mask
    windows: Mapping[int, Window]
    detections: Detections | None
    class_weights: Vector
    """How often a decoy takes each class; zero for a class that is not judged."""
    seed: int


class Examination:
    """One picture before a model that never saw it."""

    def __init__(self, brief: Brief, index: int, examiner: Examiner) -> None:
        dataset = brief.dataset
        self._brief, self._index, self._examiner = brief, index, examiner
        self._image, self._rows = dataset.images[index], dataset.rows_of(index)
        self._scene = examiner.describer.scene(self._image)
        boxes, labels = dataset.framed_boxes[self._rows], dataset.annotations.label[self._rows]
        self._annotations = Scored(
            boxes, labels, self._scene.measure(boxes).fit if len(boxes) else np.empty(0)
        )
        self._detector = None
        if (found := brief.detections) is not None:
            rows = found.rows_of(index)
            framed = found.boxes[rows].clip(0, np.tile(dataset.image_sizes[index], 2))
            sound = (sizes(framed) > 0).all(axis=1)
            self._detector = Scored(
                framed[sound], found.label[rows[sound]], found.scores[rows[sound]].clip(0, 1)
            )

    def ambiguity(self) -> dict[int, float]:
        """Each judged annotation's expected loss at its equilibrium."""
        dataset, theta = self._brief.dataset, self._examiner.theta
        judged = self._rows[self._brief.judged[self._rows]].tolist()
        return {
            row: solve_game(boxes, features @ theta[dataset.annotations.label[row]]).expected_loss
            for row, boxes, features in games_of(self._scene, dataset, judged)
        }

    def annotations(self) -> Cases | None:
        """The judged annotations and their decoys. A decoy is seen in the same view as its annotation."""
        brief, annotations = self._brief, self._annotations
        places = np.flatnonzero(brief.judged[self._rows])
        if not len(places):
            return None
        rng, queries, by_window = np.random.default_rng([brief.seed, self._index]), [], defaultdict(list)
        copies = min(DECOY_PARENTS / brief.judged.sum(), MOST_COPIES)
        for place in places:
            window = brief.windows.get(self._rows[place])
            frame = np.array(window or (0, 0, self._image.width, self._image.height), np.float64)
            box, label, count = (
                annotations.boxes[place],
                annotations.labels[place],
                int(copies + rng.random()),
            )
            queries.append(with_decoys(box, label, frame, annotations.boxes, brief.class_weights, count, rng))
            if window:
                by_window[window].append(place)
        parent = np.repeat(places, [len(query.source) for query in queries])
        boxes, labels, source = (
            np.concatenate([getattr(q, name) for q in queries]) for name in ("boxes", "labels", "source")
        )
        claims = Claims(boxes, labels, np.where(source == SPURIOUS, -1, parent))

        whole = examine(self._scene, self._examiner, claims, annotations)
        closer, suggested, classes = whole.evidence.copy(), whole.boxes.copy(), whole.classes.copy()
        for window, members in by_window.items():
            rows = np.flatnonzero(np.isin(parent, members))
            close = examine(
                self._examiner.describer.close_up(self._image, window),
                self._examiner,
                claims.take(rows),
                annotations,
            )
            closer[rows], suggested[rows] = (
                close.evidence,
                _merged(whole.boxes[rows], whole.doubt[rows], close),
            )
            classes[rows] = (classes[rows] + close.classes) / 2
        both = Opinion(np.c_[whole.evidence, closer - whole.evidence], suggested, whole.doubt, classes)
        return self._cases(claims, both, self._rows[parent], source)

    def candidates(self) -> Cases | None:
        """Every object that the model or the detector sees, whether or not it has an annotation."""
        dataset, annotations = self._brief.dataset, self._annotations
        found = _objects(self._scene, self._detector, self._brief.class_weights > 0)
        same = found.labels[:, None] == annotations.labels
        overlaps = iou(found.boxes, annotations.boxes) * same
        within = (
            intersection(found.boxes[:, None], annotations.boxes[None]) / area(found.boxes)[:, None] * same
        )
        crowded = ((within >= MATCH_IOU) & dataset.annotations.crowd[self._rows]).any(axis=1)
        # Hiding an annotation that is not judged would make no decoy, and its object does not lack a box.
        excused = crowded | ((overlaps >= MATCH_IOU) & ~self._brief.judged[self._rows]).any(axis=1)
        match = np.c_[np.full(len(overlaps), MATCH_IOU - 1e-9), overlaps].argmax(axis=1) - 1
        kept = np.flatnonzero(~excused)
        if not len(kept):
            return None
        claims = Claims(found.boxes, found.labels, match).take(kept)
        # With no neighbours to avoid, a candidate gets the same opinion with or without its annotation.
        alone = Scored(np.empty((0, 4)), np.empty(0, np.intp), np.empty(0))
        opinion = examine(self._scene, self._examiner, claims, alone)
        opinion = Opinion(
            np.c_[opinion.evidence, found.scores[kept]], claims.boxes, opinion.doubt, opinion.classes
        )
        rows = np.r_[self._rows, -1][claims.replaces]
        return self._cases(claims, opinion, rows, np.where(rows >= 0, ANNOTATED, REAL))

    def _cases(self, claims: Claims, opinion: Opinion, rows: Indices, source: Indices) -> Cases:
        if self._detector:
            opinion = consult(self._detector, claims, self._annotations, opinion)
        frame, size = np.array([self._image.width, self._image.height]), sizes(claims.boxes)
        shape = np.log(np.c_[size[:, 0] / size[:, 1], size.prod(axis=1) / frame.prod()])
        evidence = np.c_[opinion.evidence, surroundings(claims, self._annotations)].astype(np.float32)
        allowed = (self._brief.class_weights > 0) & (
            np.arange(len(self._examiner.theta)) != claims.labels[:, None]
        )
        other = np.where(
            allowed.any(axis=1), np.where(allowed, opinion.classes, -np.inf).argmax(axis=1), claims.labels
        )
        images = np.full(len(rows), self._index)
        return Cases(images, rows, claims.labels, source, evidence, shape, opinion.boxes, other)


def _merged(boxes: Boxes, doubt: Matrix, close: Opinion) -> Boxes:
    """Two views' suggestions: a mean weighted by precision where they agree, and else the surer one."""
    share = doubt**2 / (doubt**2 + close.doubt**2)
    share = np.where(
        paired_iou(boxes, close.boxes)[:, None] > 0.4, share, share.mean(axis=1, keepdims=True) > 0.5
    )
    mean = share * close.boxes + (1 - share) * boxes
    return np.where((sizes(mean) > 0).all(axis=1, keepdims=True), mean, close.boxes)


def _objects(scene: "DenseScene", detector: Scored | None, judged_classes: Mask) -> Scored:
    """Distinct objects, each a mean of the votes for it, or the detector's box where that is surer."""
    votes, scores, _ = scene.votes
    labels, best = scores.argmax(axis=1), scores.max(axis=1)
    weights = (iou(votes, votes) > 0.6) * scores[:, labels].T.astype(np.float64) ** 2 + 1e-30 * np.eye(
        len(votes)
    )
    boxes = weights @ votes / weights.sum(axis=1, keepdims=True)
    if detector:
        boxes, labels, best = (
            np.r_[boxes, detector.boxes],
            np.r_[labels, detector.labels],
            np.r_[best, detector.scores],
        )
    plausible = np.flatnonzero((best >= CANDIDATE_SCORE) & judged_classes[labels])
    # Moving each class to a place of its own keeps suppression within classes.
    apart = boxes[plausible] + labels[plausible, None] * (boxes.max() + 1)
    kept = plausible[nms(apart, best[plausible], NMS_IOU)]
    return Scored(boxes[kept], labels[kept], best[kept])
