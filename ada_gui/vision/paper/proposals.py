"""A picture's label space: EdgeBoxes, the user's own boxes or an even spread. No backbone is involved."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ada_gui.core.arrays import Arrays, Boxes, Vector
from ada_gui.core.boxes import area, as_boxes, clip
from ada_gui.core.cache import Shelf, digest, file_digest
from ada_gui.core.dataset import Id, Image
from ada_gui.core.errors import AdaError
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, warn
from ada_gui.core.recipe import Recipe
from ada_gui.formats.detections.coco import read_results

FOREST_SIDE = 500
"""The longer side at which the forest finds edges: about that of the pictures it was trained on."""
GRADIENT_SIDE = 320
"""Gradients gave the same recall at this size as at 500, in half the time."""
SMALLEST_SIDE = 32
"""OpenCV's edge code reads patches of this size."""
SMALLEST_SHARE = 0.15
"""Of the picture's side, for boxes that are spread evenly."""


def _spelling(image_id: Id) -> str:
    """One key for 5, "5" and "000005"."""
    text = str(image_id)
    return str(int(text)) if text.isdecimal() else text


def read_proposals(path: str) -> dict[str, tuple[Boxes, Vector]]:
    """Each image's boxes and scores in a file of COCO results. Classes are ignored."""
    found = read_results(path)
    if len(broken := np.flatnonzero(~np.isfinite(found.values).all(axis=1) | np.isinf(found.scores))):
        image = found.images.keys[found.images.codes[broken[0]]]
        raise AdaError(f"{path}: image {image} has a box or score that is not a number. Remove it.")
    if found.relative:
        raise AdaError(f"{path}: its boxes are shares of the picture. Give them in pixels.")
    rows = defaultdict(list)
    for row, code in enumerate(found.images.codes.tolist()):
        rows[_spelling(found.images.keys[code])].append(row)
    scores = np.nan_to_num(found.scores)
    return {key: (found.values[members], scores[members]) for key, members in rows.items()}


def spread_boxes(width: float, height: float, count: int) -> Boxes:
    """Boxes spread evenly over positions, sizes and shapes, whatever the picture shows."""
    # Multiples of irrational steps fill a cube evenly at any count, which a grid does only at a few.
    points = np.arange(count)[:, None] * np.sqrt([2, 3, 5, 7]) % 1
    sides = (SMALLEST_SHARE ** points[:, :1] * 2 ** ((points[:, 1:2] - 0.5) * [1.5, -1.5])).clip(max=1)
    corners = points[:, 2:] * (1 - sides)
    return np.hstack([corners, corners + sides]) * [width, height, width, height]


class Proposer:
    """A recipe's proposals. EdgeBoxes have a shelf of their own, which every backbone shares."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def propose(self, image: Image) -> tuple[Boxes, Vector]:
        """Distinct boxes in the frame, best first, and their scores; failing that, the whole picture."""
        boxes, scores = self._found(image)
        boxes = clip(boxes, image.width, image.height)
        order = np.argsort(-scores, kind="stable")
        order = order[area(boxes[order]) > 0]
        # A detector lists one box under several classes.
        firsts = np.sort(np.unique(boxes[order], axis=0, return_index=True)[1])
        kept = order[firsts[: self.recipe.proposal_count]]
        if len(kept) == 0:
            return as_boxes([0, 0, image.width, image.height]), np.zeros(1)
        return boxes[kept], scores[kept]

    def is_ready(self, image: Image) -> bool:
        """Whether `propose` can answer without looking at the picture."""
        return self.recipe.proposals != "edgeboxes" or self._shelf.has(image)

    def warn_of_unlisted(self, images: Sequence[Image], progress: Progress) -> None:
        """Say which images the user's file leaves out, since the usual cause is ids from another dataset."""
        if self.recipe.proposals != "file":
            return
        if unlisted := [image for image in images if self._listing(image) is None]:
            warn(
                progress,
                f"{self.recipe.proposal_file}: has no proposals for {len(unlisted)} of {len(images)} images, "
                f"such as {unlisted[0].name} (id {unlisted[0].id}). Their only box is the whole picture.",
            )

    def _found(self, image: Image) -> tuple[Boxes, Vector]:
        if self.recipe.proposals == "file":
            return self._listing(image) or (as_boxes([]), np.empty(0))
        if self.recipe.proposals == "dense":
            boxes = spread_boxes(image.width, image.height, self.recipe.proposal_count)
            return boxes, area(boxes) / (image.width * image.height)
        entry = self._shelf.fetch(image, lambda: self._edge_boxes(image))
        return entry["boxes"], entry["scores"]

    def _listing(self, image: Image) -> tuple[Boxes, Vector] | None:
        names = (_spelling(image.id), image.name, Path(image.path).name)
        return next(filter(None, map(self._listed.get, names)), None)

    @cached_property
    def _listed(self) -> dict[str, tuple[Boxes, Vector]]:
        return read_proposals(str(self.recipe.proposal_file))

    @property
    def _side(self) -> int:
        return FOREST_SIDE if self.recipe.edge_model else GRADIENT_SIDE

    @cached_property
    def _shelf(self) -> Shelf:
        forest = self.recipe.edge_model and file_digest(self.recipe.edge_model)
        return Shelf(f"edgeboxes-{self.recipe.proposal_count}-{digest(forest, self._side)[:8]}")

    @cached_property
    def _forest(self) -> Any:
        from ada_gui.vision.paper.edgeboxes import load_forest

        return load_forest(str(self.recipe.edge_model))

    def _edge_boxes(self, image: Image) -> Arrays:
        from ada_gui.vision.paper.edgeboxes import edge_boxes, forest_edges, gradient_edges

        frame = np.array([image.width, image.height])
        width, height = (frame * self._side / frame.max()).round().clip(SMALLEST_SIDE).astype(int).tolist()
        pixels = read_pixels(image, (width, height))
        edges = forest_edges(self._forest, pixels) if self.recipe.edge_model else gradient_edges(pixels)
        boxes, scores = edge_boxes(*edges, self.recipe.proposal_count)
        return {"boxes": boxes * np.tile(frame / (width, height), 2), "scores": scores}
