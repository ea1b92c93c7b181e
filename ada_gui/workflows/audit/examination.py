"""Gather the evidence on one picture: on its annotations, their decoys, and objects that may lack a box."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import area, intersection, iou, nms, paired_iou, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.levels import Cut
from ada_gui.core.progress import Progress, Step
from ada_gui.solver.decoding import NMS_IOU
from ada_gui.solver.game import solve_game
from ada_gui.workflows.audit.cases import AuditCases, Claims, Opinion
from ada_gui.workflows.audit.decoys import REAL, SPURIOUS, with_decoys
from ada_gui.workflows.audit.evidence import compare, consult, examine, surroundings, with_view
from ada_gui.workflows.audit.likeness import Exemplars
from ada_gui.workflows.detecting import Found
from ada_gui.workflows.games import games_in

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber
    from ada_gui.vision.lift.mirror import Mirror
    from ada_gui.vision.lift.scene import DenseScene, Measures

DECOY_PARENTS = 4000
"""About how many times a set of decoys is drawn, however large or small the dataset."""
MOST_COPIES = 8
CANDIDATE_SCORE = 0.15
MATCH_IOU = 0.5
ANNOTATED = 1
"""The source of a candidate that has an annotation: with that one hidden, it is a decoy for a missing box."""


@dataclass(frozen=True)
class Setting:
    """What stays the same for every picture of an audit."""

    dataset: Dataset
    judged: Mask
    detections: Detections | None
    class_weights: Vector
    """How often a decoy takes each class; zero for a class with no box to judge."""
    seed: int


@dataclass(frozen=True)
class Witnesses:
    """None of them has learned from the picture that it is asked about."""

    describer: "FastDescriber"
    theta: Matrix
    exemplars: Exemplars
    mirror: "Mirror | None"


@dataclass(frozen=True)
class Gathered:
    annotations: list[AuditCases] = field(default_factory=list)
    candidates: list[AuditCases] = field(default_factory=list)
    ambiguity: dict[int, float] = field(default_factory=dict)
    """Each judged annotation's expected loss at its equilibrium."""


class Examination:
    """One picture before the witnesses, part by part."""

    def __init__(self, setting: Setting, index: int, witnesses: Witnesses) -> None:
        self._setting, self._index, self._witnesses = setting, index, witnesses
        self._dataset, self._image = setting.dataset, setting.dataset.images[index]
        self._cut = Cut(witnesses.describer.recipe.seen_at, self._image)
        self._scene = lru_cache(4)(partial(witnesses.describer.scene, self._image))
        self._rng, self._taken = np.random.default_rng([setting.seed, index]), Found.joined([])
        self._fellows, self._detector = witnesses.exemplars.fellows(index), None
        if (found := setting.detections) is not None:
            rows = found.rows_of(index)
            framed = found.boxes[rows].clip(0, np.tile(self._dataset.image_sizes[index], 2))
            self._detector = Found(framed, found.label[rows], found.scores[rows].clip(0, 1)).take(
                np.flatnonzero((sizes(framed) > 0).all(axis=1))
            )

    def gather(self, progress: Progress, step: Step) -> Gathered:
        dataset, cut, gathered = self._dataset, self._cut, Gathered()
        rows = dataset.rows_of(self._index)
        boxes = dataset.framed_boxes[rows]
        owners = np.where(self._setting.judged[rows], cut.owners(boxes), -1)
        for owner in range(len(cut.parts)):
            progress(step)
            part = cut.around(owner, boxes[owners == owner])
            scene, near = self._scene(part), rows[intersection(cut.frame(part), boxes) > 0]
            drawn = dataset.framed_boxes[near]
            agreement = paired_iou(drawn, scene.measure(drawn).boxes) if len(near) else np.empty(0)
            annotations = Found(drawn, dataset.annotations.label[near], agreement)
            if len(own := rows[owners == owner]):
                claims, parents, source = self._with_decoys(
                    annotations, np.searchsorted(near, own), scene.frame
                )
                opinion = examine(scene, self._witnesses.theta, claims, annotations)
                if mirror := self._witnesses.mirror:
                    opinion = with_view("mirror", scene.in_mirror(mirror)(claims.boxes), claims, opinion)
                if len(cut.levels) > 1:
                    opinion = with_view(
                        "other level", self._at_another_level(part.level, claims.boxes), claims, opinion
                    )
                gathered.annotations.append(
                    self._cases(scene, claims, annotations, opinion, near[parents], source)
                )
                for row, played, features in games_in(scene, dataset, own):
                    psi = features @ self._witnesses.theta[dataset.annotations.label[row]]
                    gathered.ambiguity[row] = solve_game(played, psi).expected_loss
            gathered.candidates.extend(self._candidates(owner, scene, annotations, near))
        return gathered

    def _with_decoys(
        self, annotations: Found, places: Indices, frame: Vector
    ) -> tuple[Claims, Indices, Indices]:
        """The claims, the annotation that each was made from, and its source."""
        setting, rng = self._setting, self._rng
        copies = min(DECOY_PARENTS / setting.judged.sum(), MOST_COPIES)
        queries = [
            with_decoys(
                box, label, frame, annotations.boxes, setting.class_weights, int(copies + rng.random()), rng
            )
            for box, label in zip(annotations.boxes[places], annotations.labels[places], strict=True)
        ]
        parents = np.repeat(places, [len(query.source) for query in queries])
        boxes, labels, source = map(np.concatenate, zip(*queries, strict=True))
        return Claims(boxes, labels, np.where(source == SPURIOUS, -1, parents)), parents, source

    def _at_another_level(self, level: int, boxes: Boxes) -> "Measures":
        """As the next finer level reads the boxes, or else the next coarser."""
        cut, other = self._cut, level + 1 if level + 1 < len(self._cut.levels) else level - 1
        owners = cut.owners(boxes, np.full(len(boxes), other))
        groups = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
        read = [self._scene(cut.around(owners[own[0]], boxes[own])).measure(boxes[own]) for own in groups]
        back = np.argsort(np.concatenate(groups))
        return type(read[0])(*(np.concatenate(column)[back] for column in zip(*read, strict=True)))

    def _candidates(
        self, owner: int, scene: "DenseScene", annotations: Found, rows: Indices
    ) -> list[AuditCases]:
        """Every object that the model or the detector sees, whether or not it has an annotation."""
        found = self._objects(owner, scene)
        same = found.labels[:, None] == annotations.labels
        overlaps = iou(found.boxes, annotations.boxes) * same
        within = (
            intersection(found.boxes[:, None], annotations.boxes[None]) / area(found.boxes)[:, None] * same
        )
        crowded = ((within >= MATCH_IOU) & self._dataset.annotations.crowd[rows]).any(axis=1)
        # Hiding an annotation that is not judged would make no decoy, and its object does not lack a box.
        excused = crowded | ((overlaps >= MATCH_IOU) & ~self._setting.judged[rows]).any(axis=1)
        match = np.c_[np.full(len(overlaps), MATCH_IOU - 1e-9), overlaps].argmax(axis=1) - 1
        if not len(kept := np.flatnonzero(~excused)):
            return []
        claims = Claims(found.boxes, found.labels, match).take(kept)
        # With no neighbours to avoid, a candidate gets the same opinion with or without its annotation.
        opinion = examine(scene, self._witnesses.theta, claims, Found.joined([]))
        opinion = Opinion({**opinion.evidence, "score": found.scores[kept]}, claims.boxes, opinion.classes)
        matched = np.r_[rows, -1][claims.replaces]
        source = np.where(matched >= 0, ANNOTATED, REAL)
        return [self._cases(scene, claims, annotations, opinion, matched, source)]

    def _objects(self, owner: int, scene: "DenseScene") -> Found:
        """Distinct objects that no earlier part has reported: means of votes, or the detector's boxes."""
        votes, scores, _ = scene.votes
        labels = scores.argmax(axis=1)
        weights = (iou(votes, votes) > 0.6) * scores[:, labels].T.astype(np.float64) ** 2 + 1e-30 * np.eye(
            len(votes)
        )
        found = Found(weights @ votes / weights.sum(axis=1, keepdims=True), labels, scores.max(axis=1))
        found = Found.joined([found, *filter(None, [self._detector])])
        plausible = (found.scores >= CANDIDATE_SCORE) & (self._setting.class_weights[found.labels] > 0)
        found = found.take(np.flatnonzero(plausible & self._cut.answers_for(owner, found.boxes)))
        # Moving each class to a place of its own keeps suppression within classes.
        apart = found.boxes + found.labels[:, None] * (found.boxes.max(initial=0) + 1)
        found = found.take(nms(apart, found.scores, NMS_IOU))
        earlier = self._taken.take(np.flatnonzero(intersection(scene.frame, self._taken.boxes) > 0))
        repeated = (iou(found.boxes, earlier.boxes) > NMS_IOU) & (found.labels[:, None] == earlier.labels)
        found = found.take(np.flatnonzero(~repeated.any(axis=1)))
        self._taken = Found.joined([self._taken, found])
        return found

    def _cases(
        self,
        scene: "DenseScene",
        claims: Claims,
        annotations: Found,
        opinion: Opinion,
        rows: Indices,
        source: Indices,
    ) -> AuditCases:
        appearance, annotated = np.split(
            scene.appearance(np.r_[claims.boxes, annotations.boxes]), [len(rows)]
        )
        likeness = self._witnesses.exemplars.likeness(appearance, self._index)
        opinion = compare(likeness, self._fellows, claims, opinion)
        if self._detector:
            opinion = consult(self._detector, claims, annotations, opinion)
        size, evidence = (
            sizes(claims.boxes),
            {**opinion.evidence, **surroundings(claims, annotations, appearance @ annotated.T)},
        )
        evidence["aspect"] = np.log(size[:, 0] / size[:, 1])
        evidence["size"] = np.log(size.prod(axis=1) / self._cut.patch_sizes[0, :2].prod())
        allowed = (self._setting.class_weights > 0) & (np.arange(likeness.shape[1]) != claims.labels[:, None])
        other = np.where(
            allowed.any(axis=1), np.where(allowed, opinion.classes, -np.inf).argmax(axis=1), claims.labels
        )
        compact = {name: values.astype(np.float32) for name, values in evidence.items()}
        return AuditCases(
            np.full(len(rows), self._index), rows, claims.labels, source, opinion.boxes, other, compact
        )
