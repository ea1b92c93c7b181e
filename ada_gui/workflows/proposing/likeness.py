"""Objects that look like a few examples, found with no training."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import area, iou, nms, sizes
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.levels import Cut
from ada_gui.workflows.detecting import Found
from ada_gui.workflows.scenes import parts_holding

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber
    from ada_gui.vision.lift.scene import DenseScene

ALIKE = 0.6
"""The likeness from which a box is proposed."""
FAINT = 0.4
SOME_FIT, WINDOW_FIT = 0.1, 0.6
MOST_PEAKS = 60
GROUND_SIDE = 8


class Examples(NamedTuple):
    looks: Matrix
    """(n, channels) unit vectors."""
    ground: Matrix
    """(n, channels) the mean look of each one's surroundings."""
    sides: Matrix
    """(n, 2) in pixels of a picture of unit area."""
    labels: Indices
    fits: Vector
    """How well the lift takes each one to hold an object."""


def _windows(frame: Vector, side: Vector, stride: Vector) -> Boxes:
    side = np.minimum(side, sizes(frame))
    counts = np.ceil((sizes(frame) - side) / stride).astype(int) + 1
    spans = (np.linspace(frame[at], frame[at + 2] - side[at], counts[at]) for at in (0, 1))
    corners = np.stack(np.meshgrid(*spans), -1).reshape(-1, 2)
    return np.c_[corners, corners + side]


def _ground(scene: "DenseScene") -> Vector:
    side = sizes(scene.frame) / GROUND_SIDE
    return scene.appearance(_windows(scene.frame, side, side)).mean(axis=0)


def examples_of(describer: "FastDescriber", dataset: Dataset, rows: Indices) -> Examples:
    def each() -> Iterator[Examples]:
        for index in np.unique(dataset.annotations.image[rows]).tolist():
            image, own = dataset.images[index], rows[dataset.annotations.image[rows] == index]
            for part, inside in parts_holding(describer.recipe, image, dataset.framed_boxes[own]):
                scene, boxes = describer.scene(image, part), dataset.framed_boxes[own[inside]]
                looks, sides = scene.appearance(boxes), sizes(boxes) / _unit(image)
                ground = np.broadcast_to(_ground(scene), looks.shape)
                labels, fits = dataset.annotations.label[own[inside]], scene.measure(boxes).fit
                yield Examples(looks, ground, sides, labels, fits)

    return Examples(*map(np.concatenate, zip(*each(), strict=True)))


def _unit(image: Image) -> float:
    return float(image.width * image.height) ** 0.5


def _likeness(looks: Matrix, examples: Examples) -> Matrix:
    """(boxes, examples) cosines, once what all the patches of such pictures share is taken away."""
    ground = 0.7 * examples.ground.mean(axis=0)
    ours, theirs = looks - ground, examples.looks - ground
    return ours @ theirs.T / np.outer(np.linalg.norm(ours, axis=1), np.linalg.norm(theirs, axis=1))


def find_alike(describer: "FastDescriber", image: Image, examples: Examples) -> Found:
    """Slide a window of each class's size, and let the lift say where the object under each peak ends."""
    cut, found = Cut(describer.recipe.seen_at, image), []
    typical = [np.median(examples.sides[examples.labels == k], axis=0) for k in np.unique(examples.labels)]
    sides = np.array(typical) * _unit(image)
    levels = cut.level_of(np.c_[np.zeros_like(sides), sides])
    for part in (part for part in cut.parts if part.level in levels):
        scene = describer.scene(image, part)
        windows = np.concatenate(
            [
                _windows(scene.frame, side, np.maximum(side / 4, 0.75 * scene.patch_size[:2]))
                for side in sides[levels == part.level]
            ]
        )
        scores = _likeness(scene.appearance(windows), examples).max(axis=1)
        if not len(likely := np.flatnonzero(scores > FAINT)):
            continue
        windows, scores = windows[likely], scores[likely]
        peaks = nms(windows, scores, 0.2, MOST_PEAKS)
        overlaps = iou(windows[peaks], windows)
        # The flank of a peak is no second object.
        summits = ((overlaps > 0.3) * scores).max(axis=1) <= scores[peaks]
        weights = (overlaps[summits] > 0.3) * np.exp(20 * scores)
        boxes = weights @ windows / weights.sum(axis=1, keepdims=True)
        read = scene.measure(scene.measure(boxes).boxes)
        # To a lift that knows only everyday things, a blood cell is no object. The window must then do.
        is_read = (read.fit >= SOME_FIT) | (examples.fits.mean() >= SOME_FIT)
        boxes, fits = np.where(is_read[:, None], read.boxes, boxes), np.where(is_read, read.fit, WINDOW_FIT)
        likeness = _likeness(scene.appearance(boxes), examples)
        nearest = likeness.argmax(axis=1)
        mismatch = np.log(area(boxes) / _unit(image) ** 2 / examples.sides[nearest].prod(axis=1))
        scores = likeness.max(axis=1) * fits**0.25 * np.exp(-0.05 * mismatch**2)
        found.append(Found(boxes, examples.labels[nearest], scores))
    joined = Found.joined(found)
    return joined.take(nms(joined.boxes, joined.scores, 0.3))
