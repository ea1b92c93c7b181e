"""One picture under a fitted lift: its dense label space, and phi for any box."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import as_boxes, iou, nms, shift_sides, sizes
from ada_gui.vision.device import quick_products
from ada_gui.vision.lift.mirror import Mirror, mirrored_boxes
from ada_gui.vision.lift.network import SUMMARY_WIDTH, Lift, Maps, coverage
from ada_gui.vision.patch_store import BLOCKS

COMMON_FEATURES = SUMMARY_WIDTH + 2
CLASS_FEATURES = 4
FEWEST_SEEDS, MOST_SEEDS, SEED_SCORE = 48, 256, 0.15
"""How many patches' boxes are followed up: those above the score, within these limits."""
FAINT_SCORE = 0.03
CORE_SLACK = 2
"""Patches past its core within which a part still looks, since a first guess may be that far off."""
CLOUD_OBJECTS = 6
SMALLEST_SIDE = 0.1
"""In patches."""
CPU_CHUNK, GPU_CHUNK = 256, 4096
"""Boxes read at once. A CPU is limited by its caches, and a GPU by the number of calls."""
MIDDLE = np.array([[0.15, 0.15, -0.15, -0.15]])


def _cloud(count: int, widest: float) -> Matrix:
    """A fixed pattern of side shifts, from slight to wide."""
    directions = np.random.default_rng(0).normal(size=(count, 4))
    return (directions * np.linspace(0.03, widest, count)[:, None]).clip(-0.45, 0.45)


def _sliding_boxes() -> Boxes:
    """Coarse windows, as shares of the picture, so that no part of it is out of the game."""
    spans = [(0, 1), (0, 0.5), (0.25, 0.75), (0.5, 1)]
    return np.array([(x1, y1, x2, y2) for x1, x2 in spans for y1, y2 in spans], np.float64)


OBJECT_CLOUD, ANNOTATION_CLOUD, SLIDING_BOXES = _cloud(12, 0.2), _cloud(40, 0.3), _sliding_boxes()


def class_columns(classes: int) -> Indices:
    """(classes, v): the positions in phi that each class reads, the common ones and then its own."""
    common = np.tile(np.arange(COMMON_FEATURES), (classes, 1))
    return np.c_[common, COMMON_FEATURES + np.arange(CLASS_FEATURES * classes).reshape(-1, classes).T]


class Measures(NamedTuple):
    """The lift's view of n boxes, in pixels."""

    boxes: Boxes
    """Where the object under each box really is."""
    doubt: Matrix
    """(n, 4) the expected error of those sides."""
    fit: Vector
    """The expected IoU of the given box with that object."""
    classes: Matrix
    """(n, classes + 1) probabilities, background last."""
    summary: Matrix


class Votes(NamedTuple):
    """Where the patches say that objects are."""

    boxes: Boxes
    scores: Matrix
    """(m, classes)"""
    coarse: Boxes
    """The same boxes before the reader corrected them."""


class DenseScene:
    """A `Scene` over a frame of the picture, which is the whole of it or one part."""

    def __init__(
        self,
        lift: Lift,
        patches: Matrix,
        frame: Vector,
        given: tuple[Boxes, Vector] | None = None,
        core: Vector | None = None,
    ) -> None:
        """`given` is a label space, with its scores, to use in place of the dense one.

        `core` is where objects are looked for, in patches, if the rest is a margin that other parts see to.
        """
        self._lift, self._device, self._given = lift, lift.stem.weight.device, given
        self._extent = np.array(patches.shape[1::-1], np.float64)
        self.patch_size: Vector = np.tile(sizes(frame) / self._extent, 2)
        self._origin = np.tile(frame[:2], 2)
        self._patches, self.frame, self._core = self._tensor(patches), frame, core

    @cached_property
    @torch.inference_mode()
    def _maps(self) -> Maps:
        with quick_products():
            return self._lift(self._patches, self._tensor(self._extent))

    def _tensor(self, array: Matrix) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self._device)[None]

    def _in_patches(self, boxes: Boxes) -> Boxes:
        return (boxes - self._origin) / self.patch_size

    def _in_pixels(self, boxes: Boxes) -> Boxes:
        """From patches, cut to the frame and never empty."""
        low = boxes[:, :2].clip(0, self._extent - SMALLEST_SIDE)
        return (
            np.c_[low, boxes[:, 2:].clip(low + SMALLEST_SIDE, self._extent)] * self.patch_size + self._origin
        )

    @torch.inference_mode()
    def measure(self, boxes: Boxes) -> Measures:
        parts, size = [], CPU_CHUNK if self._device.type == "cpu" else GPU_CHUNK
        for chunk in self._tensor(self._in_patches(as_boxes(boxes))).split(size, 1):
            read = self._lift.read(self._maps, chunk)
            parts.append((read.boxes, read.doubt, read.fit.sigmoid(), read.classes.softmax(-1), read.summary))
        found, doubt, fit, classes, summary = (
            torch.cat(part, 1)[0].cpu().numpy() for part in zip(*parts, strict=True)
        )
        return Measures(self._in_pixels(found), doubt * self.patch_size, fit, classes, summary)

    def in_mirror(self, mirror: Mirror) -> Callable[[Boxes], Measures]:
        """`measure`, by way of the mirrored picture, in which the lift makes somewhat different mistakes."""
        scene = DenseScene(self._lift, mirror.features(self._patches[0].cpu().numpy()), self.frame)
        turn = partial(mirrored_boxes, left=self.frame[0], right=self.frame[2])

        def measure(boxes: Boxes) -> Measures:
            read = scene.measure(turn(boxes))
            return read._replace(boxes=turn(read.boxes), doubt=read.doubt[:, [2, 1, 0, 3]])

        return measure

    def appearance(self, boxes: Boxes) -> Matrix:
        """Unit vectors: the mean of the backbone's last block over the middle of each box."""
        x1, y1, x2, y2 = self._tensor(self._in_patches(self._around(boxes, MIDDLE)))[0].unbind(-1)
        _, rows, columns, channels = self._patches.shape
        weights = coverage(y1, y2, rows)[:, :, None] * coverage(x1, x2, columns)[:, None]
        last_block = self._patches[0, ..., : channels // len(BLOCKS)].flatten(0, 1)
        return torch.nn.functional.normalize(weights.flatten(1) @ last_block).cpu().numpy()

    def _seeds(self, guesses: Boxes, scores: Vector) -> Indices:
        """The patches whose boxes are followed up."""
        fewest, most = FEWEST_SEEDS, MOST_SEEDS
        if self._core is not None:
            centres = (guesses[:, :2] + guesses[:, 2:]) / 2
            scores = scores * (
                (centres > self._core[:2] - CORE_SLACK) & (centres < self._core[2:] + CORE_SLACK)
            ).all(axis=1)
            # Most parts of a large picture are empty ground, which is not worth a search for faint objects.
            fewest, most = int(np.clip((scores > FAINT_SCORE).sum(), 1, FEWEST_SEEDS)), len(scores)
        return np.argsort(-scores, kind="stable")[: np.clip((scores > SEED_SCORE).sum(), fewest, most)]

    @cached_property
    def _voting(self) -> tuple[Votes, Measures]:
        scores = self._maps.logits[0].sigmoid().cpu().numpy()
        guesses = self._maps.boxes[0].cpu().numpy()
        seeds = self._seeds(guesses, scores.max(axis=1))
        coarse = self._in_pixels(guesses[seeds])
        boxes = self.measure(coarse).boxes
        checked = self.measure(boxes)
        return Votes(
            boxes, np.sqrt(scores[seeds] * checked.classes[:, :-1] * checked.fit[:, None]), coarse
        ), checked

    @property
    def votes(self) -> Votes:
        return self._voting[0]

    @cached_property
    def _ballots(self) -> Matrix:
        """The votes' weights, shared out so that an object counts once however many patches it covers."""
        boxes, scores, _ = self.votes
        weights = scores.astype(np.float64) ** 2
        return scores * weights / (iou(boxes, boxes) ** 2 @ weights + 1e-30)

    def support(self, boxes: Boxes) -> Matrix:
        """(n, classes) how well each box agrees with the votes for each class."""
        return iou(boxes, self.votes.boxes) ** 2 @ self._ballots

    def phi(self, boxes: Boxes, measures: Measures) -> Matrix:
        fit, classes, support = measures.fit[:, None], measures.classes[:, :-1], self.support(boxes)
        common = [0.1 * measures.summary, fit, np.log(fit + 0.01) / 4]
        own = [classes * fit, np.sqrt(support), np.log(classes + 1e-3) / 8, np.log(support + 1e-3) / 8]
        return np.concatenate(common + own, axis=1, dtype=np.float32)

    def features(self, boxes: Boxes, *, keep: bool = False) -> Matrix:
        boxes = as_boxes(boxes)
        return self.phi(boxes, self.measure(boxes))

    def _around(self, boxes: Boxes, cloud: Matrix) -> Boxes:
        return self._in_pixels(self._in_patches(shift_sides(boxes[:, None], cloud).reshape(-1, 4)))

    def boxes_near(self, box: Vector) -> Boxes:
        return self._around(as_boxes(box), ANNOTATION_CLOUD)

    @cached_property
    def proposals(self) -> Boxes:
        if self._given:
            return self._given[0]
        boxes, scores, coarse = self.votes
        best = scores.max(axis=1)
        clouds = self._around(boxes[nms(boxes, best, 0.5, CLOUD_OBJECTS)], OBJECT_CLOUD)
        sliding = self._in_pixels(SLIDING_BOXES * np.tile(self._extent, 2))
        return np.concatenate([boxes, coarse[::4], clouds, sliding])

    @cached_property
    def proposal_features(self) -> Matrix:
        if self._given:
            return self.features(self.proposals)
        votes, checked = self._voting
        return np.concatenate(
            [self.phi(votes.boxes, checked), self.features(self.proposals[len(votes.boxes) :])]
        )

    @cached_property
    def proposal_scores(self) -> Vector:
        return self._given[1] if self._given else self.support(self.proposals).max(axis=1)
