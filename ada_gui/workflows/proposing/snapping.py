"""From a click or a rough drag to the box of the object under it."""

from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Boxes, Matrix, Vector
from ada_gui.core.boxes import Box, area, as_box, as_boxes, clip, paired_iou
from ada_gui.core.dataset import Image
from ada_gui.core.levels import Cut
from ada_gui.workflows.proposing.likeness import SOME_FIT
from ada_gui.workflows.scenes import parts_holding

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber

SAME_OBJECT_IOU = 0.4
DOUBT_MARGIN = 1.5
TRIED_SIDES = 1.5 * 1.4 ** np.arange(9)
"""In patches: the squares around a click from which the lift sets out."""
TRIED_SHAPES = np.array([[1, 1], [0.7, 1.4], [1.4, 0.7]])


def snap_drag(describer: "FastDescriber", image: Image, drawn: Box) -> Box:
    """Each side moves to the object's as far as the lift is surer of it than the hand was."""
    box = as_boxes(drawn)
    scene = describer.scene(image, next(parts_holding(describer.recipe, image, box))[0])
    read = scene.measure(scene.measure(box).boxes)
    if paired_iou(read.boxes, box)[0] < SAME_OBJECT_IOU or read.fit[0] < SOME_FIT:
        return drawn
    # What the lift's own error cannot explain is the hand's, so a careful drag is left as it is.
    spans = np.tile(box[:, 2:] - box[:, :2], 2)
    doubts = (read.doubt / spans) ** 2
    roughness = max(np.mean(((read.boxes - box) / spans) ** 2) - DOUBT_MARGIN * doubts.mean(), 0)
    trust = roughness / (roughness + doubts)
    snapped = box + trust * (read.boxes - box)
    return as_box(snapped[0]) if area(snapped)[0] > 0 else drawn


def snap_click(
    describer: "FastDescriber", image: Image, point: tuple[float, float], usual_areas: Vector, learned: bool
) -> Box:
    """The best fitting object under a point, at any level. `usual_areas` are shares of their pictures."""
    cut, spot = Cut(describer.recipe.seen_at, image), as_boxes([*point, *point])
    boxes: list[Boxes] = []
    merits: list[Vector] = []
    for level in range(len(cut.levels)):
        scene = describer.scene(image, cut.parts[cut.owners(spot, np.array([level]))[0]])
        halves: Matrix = (TRIED_SIDES[:, None, None] * TRIED_SHAPES).reshape(-1, 2) * scene.patch_size[:2] / 2
        found = (spot + np.c_[-halves, halves]).clip(np.tile(scene.frame[:2], 2), np.tile(scene.frame[2:], 2))
        for _ in range(3):
            found = (read := scene.measure(found)).boxes
        boxes.append(found)
        merits.append(np.log(read.fit * (1 - read.classes[:, -1] if learned else 1) + 1e-6))
    if len(usual_areas):  # Where the lift sees nothing, a box of the usual size is the best guess.
        half = (np.median(usual_areas) * image.width * image.height) ** 0.5 / 2
        boxes.append(clip(spot + half * np.array([-1, -1, 1, 1]), image.width, image.height))
        merits.append(np.log([SOME_FIT]))
    found, merit = np.concatenate(boxes), np.concatenate(merits)
    # People click near the middle.
    centres, spans = (found[:, :2] + found[:, 2:]) / 2, found[:, 2:] - found[:, :2]
    merit -= 4 * (((centres - point) / spans) ** 2).sum(axis=1)
    if len(usual_areas):
        mismatch = np.log(area(found)[:, None] / (image.width * image.height) / usual_areas)
        merit += 0.3 * np.log(np.exp(-(mismatch**2)).mean(axis=1) + 1e-3)
    return as_box(found[merit.argmax()])
