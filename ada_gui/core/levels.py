"""The scales at which a picture is seen, and how each is cut into tiles and parts.

A *level* lays a grid of patches over the picture. The backbone sees a large grid in overlapping *tiles*,
whose features are stitched into one map. The lift reads that map in *parts*. Each owns the boxes of its
level's size that are centred in its core, and has a margin wide enough to hold them whole.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import area, sizes
from ada_gui.core.dataset import Image

TILE_SIDE, TILE_OVERLAP = 28, 4
"""In patches. Attention makes larger tiles dearer by the patch, and overlap makes smaller ones so."""
CORE_SIDE = 22
UNCUT_PATCHES = 900
"""A grid of no more than this is one tile and one part."""
WELL_SEEN = 4.0
"""A box belongs to the coarsest level at which its size is this many patches, or else to the finest."""
LONGEST_ASPECT = 4
MOST_WIDENING = 16_000
"""Patches that a part may gain for a long box. Without a limit, memory would grow with the picture."""
SLACK = 1.25
"""A part also reports boxes that miss its sizes by this factor, since its neighbour may err the other way."""

Grid = tuple[int, int]
"""Columns and rows."""
Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in whole patches."""


def patch_grid(width: float, height: float, patches: int) -> Grid:
    """A grid of about that many patches, in the picture's shape."""
    scale = (patches / (width * height)) ** 0.5
    return min(max(round(width * scale), 1), patches), min(max(round(height * scale), 1), patches)


def apparent_size(sides: Matrix) -> Vector:
    """From (n, 2) widths and heights. A long thin thing is no easier to see for being longer still."""
    short, long = sides.min(axis=-1), sides.max(axis=-1)
    return (short * np.minimum(long, LONGEST_ASPECT * short)).clip(0) ** 0.5


@dataclass(frozen=True)
class Level:
    patches: int = 600
    """About how many cover a picture of any size."""
    pixels: float | None = None
    """A patch's side, in place of `patches`, where objects keep their size however large the picture is."""
    margin: tuple[int, int] | None = None
    """Patches around each part's core, across and down. None if the picture is seen whole."""

    def grid(self, image: Image) -> Grid:
        if self.pixels is None:
            return patch_grid(image.width, image.height, self.patches)
        return max(round(image.width / self.pixels), 1), max(round(image.height / self.pixels), 1)

    def core(self, image: Image, window: Window) -> Vector | None:
        """A part's window less its inner margins, from its own corner. None if the level is not cut."""
        if self.margin is None or not self.is_cut(image):
            return None
        inner = np.array(window) != (0, 0, *self.grid(image))
        return np.subtract(window, window[:2] * 2) + inner * np.r_[self.margin, np.negative(self.margin)]

    def is_cut(self, image: Image) -> bool:
        return self.margin is not None and math.prod(self.grid(image)) > UNCUT_PATCHES


class Tile(NamedTuple):
    grid: Grid
    window: Window
    core: Window
    """What it gives to the stitched map: the patches that are further inside it than inside any other."""

    @property
    def shape(self) -> Grid:
        return self.window[2] - self.window[0], self.window[3] - self.window[1]


def _tile_spans(length: int) -> list[tuple[int, int, int, int]]:
    """Along one axis, where each tile starts and ends, and where its core does."""
    count = max(math.ceil((length - TILE_OVERLAP) / (TILE_SIDE - TILE_OVERLAP)), 1)
    side = math.ceil((length + TILE_OVERLAP * (count - 1)) / count)
    starts = [round(at * (length - side) / max(count - 1, 1)) for at in range(count)]
    seams = [0, *((start + side + following) // 2 for start, following in pairwise(starts)), length]
    return [(start, start + side, *core) for start, core in zip(starts, pairwise(seams), strict=True)]


def tiles(level: Level, image: Image, touching: Window | None = None) -> list[Tile]:
    """All of them, or those whose cores meet a window."""
    grid = level.grid(image)
    if not level.is_cut(image):
        return [Tile(grid, (0, 0, *grid), (0, 0, *grid))]
    window = touching or (0, 0, *grid)
    across, down = (
        [span for span in _tile_spans(grid[axis]) if span[3] > window[axis] and span[2] < window[axis + 2]]
        for axis in (0, 1)
    )
    return [Tile(grid, (x[0], y[0], x[1], y[1]), (x[2], y[2], x[3], y[3])) for y, x in product(down, across)]


class Part(NamedTuple):
    level: int
    window: Window


class Cut:
    """One picture's parts, at levels that go from coarse to fine."""

    def __init__(self, levels: Sequence[Level], image: Image) -> None:
        self.levels, self.image = levels, image
        self.grids = np.array([level.grid(image) for level in levels])
        self.patch_sizes: Matrix = np.tile([image.width, image.height] / self.grids, 2)
        """(levels, 4) pixels in a patch, to scale boxes by."""
        self.parts: list[Part] = []
        self._seams: list[list[Indices]] = []
        self._first: list[int] = []
        for index, (level, grid) in enumerate(zip(levels, self.grids, strict=True)):
            margin = np.array(level.margin if level.is_cut(image) else grid)
            counts = np.ceil((grid - 2 * margin) / np.maximum(CORE_SIDE, 2 * margin)).clip(1).astype(int)
            # The outer cores need no margin on their outer side, so they are wider by that much.
            across, down = (
                np.r_[0, np.linspace(edge, length - edge, count + 1)[1:-1].round(), length].astype(int)
                for length, edge, count in zip(grid, margin, counts, strict=True)
            )
            self._seams.append([across, down])
            self._first.append(len(self.parts))
            for (top, bottom), (left, right) in product(pairwise(down), pairwise(across)):
                self.parts.append(self._part(index, np.r_[left, top, right, bottom] + np.r_[-margin, margin]))

    def _part(self, level: int, corners: Vector) -> Part:
        left, top, right, bottom = corners.clip(0, np.tile(self.grids[level], 2)).astype(int).tolist()
        return Part(level, (left, top, right, bottom))

    def frame(self, part: Part) -> Vector:
        """Its window in pixels."""
        return np.array(part.window) * self.patch_sizes[part.level]

    def level_of(self, boxes: Boxes, scale: float = 1.0) -> Indices:
        seen = scale * apparent_size(sizes(boxes)[:, None] / self.patch_sizes[:, :2])
        return (seen[:, :-1] < WELL_SEEN).sum(axis=1)

    def owners(self, boxes: Boxes, levels: Indices | None = None) -> Indices:
        """Each box's part, as an index into `parts`: at its own level, or at the one given for it."""
        levels = self.level_of(boxes) if levels is None else levels
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2 / self.patch_sizes[levels, :2]
        owners = np.zeros(len(boxes), np.intp)
        for level in np.unique(levels):
            own, seams = levels == level, self._seams[level]
            column, row = (np.searchsorted(seams[axis][1:-1], centres[own, axis], "right") for axis in (0, 1))
            owners[own] = self._first[level] + row * (len(seams[0]) - 1) + column
        return owners

    def around(self, owner: int, boxes: Boxes) -> Part:
        """A part, widened if some of these boxes are longer than its margin allows for."""
        level, window = self.parts[owner]
        corners = np.vstack([boxes / self.patch_sizes[level], window])
        wider = np.r_[np.floor(corners[:, :2].min(0)), np.ceil(corners[:, 2:].max(0))]
        while area(wider) > area(corners[-1]) + MOST_WIDENING:
            wider = window + np.trunc(0.9 * (wider - window))
        return self._part(level, wider)

    def answers_for(self, owner: int, boxes: Boxes) -> Mask:
        """Which of a part's finds are its to report. Neighbours both report those on their border."""
        if len(self.parts) == 1:
            return np.ones(len(boxes), bool)
        level = self.parts[owner].level
        sized = (self.level_of(boxes, SLACK) <= level) & (level <= self.level_of(boxes, 1 / SLACK))
        nudges = 0.5 * self.patch_sizes[level] * np.tile([[1, 1], [1, -1], [-1, 1], [-1, -1]], 2)
        # A box against the window's edge may be a piece of something that a coarser level sees whole.
        if level:
            window = np.array(self.parts[owner].window)
            inner = (window != 0) & (window != np.tile(self.grids[level], 2))
            sized &= ~(inner & (np.abs(boxes / self.patch_sizes[level] - window) < 0.5)).any(axis=1)
        levels = np.full(len(boxes), level)
        return sized & np.any([self.owners(boxes + nudge, levels) == owner for nudge in nudges], axis=0)
