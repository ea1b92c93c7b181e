"""Training examples: a label space with one game per annotation, and the baselines' augmentations."""

import re

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Vector
from ada_gui.core.boxes import clip, intersection, iou, jitter, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import BadArgument
from ada_gui.core.recipe import Scene
from ada_gui.solver.objectives import Example, Instance

AUGMENTATIONS = ("none", "t50", "t60", "t70", "t75", "t80", "top1", "top2", "top4", "top8", "jitter")
"""The usual choices. Any `tNN` or `topK` works."""
JITTER_COPIES = 4
JITTER_SPREAD = 0.07
NEGATIVE_IOU = 0.3
FULLY_SURROUNDED = 4
"""A scene's annotations share about as many near boxes as this many would have in full."""


def check_augmentation(name: str) -> None:
    if not re.fullmatch(r"none|jitter|t[1-9]\d|top[1-9]\d*", name):
        raise BadArgument(
            f"{name!r} is not an augmentation. Use none, jitter, t50 to t80, or topK such as top4."
        )


def _augmented(augmentation: str, overlaps: Vector, scores: Vector) -> Indices:
    """Which of a game's proposals count as further annotations."""
    if augmentation.startswith("top"):
        ranked = np.argsort(-scores, kind="stable")
        return ranked[overlaps[ranked] > 0][: int(augmentation[3:])]
    if augmentation.startswith("t"):
        return np.flatnonzero(overlaps > int(augmentation[1:]) / 100)
    return np.empty(0, np.intp)


class SceneExamples:
    """One scene's boxes and features, from which an example for any augmentation is cut cheaply.

    The rows are the proposals, the annotations, and then boxes near those.
    """

    def __init__(self, scene: Scene, dataset: Dataset, index: int, targets: Indices, jittered: bool) -> None:
        """`targets` are the annotations of picture `index` that this scene is to teach."""
        image, rows = dataset.images[index], dataset.rows_of(index)
        covered = np.r_[scene.proposals[:, :2].min(axis=0), scene.proposals[:, 2:].max(axis=0)]
        self.rows: Indices = np.union1d(rows[intersection(covered, dataset.framed_boxes[rows]) > 0], targets)
        """Every annotation in sight."""
        self._dataset, self.targets = dataset, targets
        self._scores, annotations = scene.proposal_scores, dataset.framed_boxes[self.targets]
        stride = 1 + len(annotations) // FULLY_SURROUNDED
        extra = [
            annotations,
            *(scene.boxes_near(box)[at % stride :: stride] for at, box in enumerate(annotations)),
        ]
        self._jitter_start = len(scene.proposals) + sum(map(len, extra))
        if jittered:
            copies = np.repeat(annotations, JITTER_COPIES, axis=0)
            # Seeded by the boxes themselves, so that their features are found in the cache again.
            rng = np.random.default_rng(np.rint(annotations).astype(np.int64).ravel())
            moved = clip(jitter(copies, JITTER_SPREAD, rng), image.width, image.height)
            extra.append(np.where((sizes(moved) > 0).all(axis=1, keepdims=True), moved, copies))
        self.boxes, self.features = scene.proposals, scene.proposal_features
        if len(annotations):
            self.boxes = np.concatenate([self.boxes, *extra])
            self.features = np.concatenate([self.features, scene.features(np.concatenate(extra), keep=True)])
        self._examples: dict[str, Example] = {}

    @property
    def proposal_count(self) -> int:
        return len(self._scores)

    def example(self, augmentation: str) -> Example:
        if augmentation not in self._examples:
            labels, annotated = (
                self._dataset.annotations.label[self.rows],
                self._dataset.framed_boxes[self.rows],
            )
            overlaps = iou(annotated, self.boxes)
            best = {int(label): overlaps[labels == label].max(axis=0) for label in np.unique(labels)}
            background = {label: overlap < NEGATIVE_IOU for label, overlap in best.items()}
            # A box plays for the instance that it fits best. Sharing `best` keeps a crowd from costing n³.
            instances = [
                self._instance(at, overlaps[place] >= best[labels[place]], augmentation)
                for at, place in enumerate(np.searchsorted(self.rows, self.targets))
            ]
            self._examples[augmentation] = Example(self.boxes, self.features, instances, background)
        return self._examples[augmentation]

    def _instance(self, at: int, playing: Mask, augmentation: str) -> Instance:
        row, own = int(self.targets[at]), self.proposal_count + at
        proposals = np.flatnonzero(playing[: self.proposal_count])
        overlaps = iou(self.boxes[[own]], self.boxes[proposals])[0]
        further = proposals[_augmented(augmentation, overlaps, self._scores[proposals])]
        if augmentation == "jitter":
            further = self._jitter_start + at * JITTER_COPIES + np.arange(JITTER_COPIES)
        targets: Indices = np.r_[own, further]
        members = np.union1d(np.flatnonzero(playing[: self._jitter_start]), targets)
        return Instance(int(self._dataset.annotations.label[row]), members, np.searchsorted(members, targets))
