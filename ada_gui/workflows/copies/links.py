"""Which of some pictures are copies of each other, and which show the same scene."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix
from ada_gui.core.dataset import Image
from ada_gui.core.progress import Progress, silent, track
from ada_gui.workflows.copies.matching import Matches, PixelCheck, find_matches
from ada_gui.workflows.copies.signing import signatures_of

MOST_REFUSALS = 3
"""A still camera's frames are all close to each other. A picture is tried against its closest few."""


def components(count: int, pairs: Indices) -> Indices:
    """A number for each of `count` things, equal for those that the pairs chain together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    return connected_components(graph, directed=False)[1] if count else np.empty(0, np.intp)


def members(groups: Indices) -> list[Indices]:
    """The pictures of each group that has several, in the order of their first."""
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    shared = shared[np.argsort(groups[shared], kind="stable")]
    parts = np.split(shared, np.flatnonzero(np.diff(groups[shared])) + 1) if len(shared) else []
    return sorted(parts, key=lambda part: part[0])


class Likenesses(NamedTuple):
    """One row a picture."""

    copies: Indices
    scenes: Indices
    placements: Matrix
    """(pictures, 3, 3): from shares of its sides to a frame that its copies have in common."""

    def take(self, images: Indices) -> "Likenesses":
        return Likenesses(self.copies[images], self.scenes[images], self.placements[images])


class Links:
    """Identical files are matched once, through the first of them."""

    def __init__(self, images: Sequence[Image], progress: Progress = silent) -> None:
        self.images, self._progress = images, progress
        signatures = signatures_of(images, progress)
        self.digests = signatures["digest"].astype(str)
        _, first, file = np.unique(self.digests, return_index=True, return_inverse=True)
        self.identical: Indices = first[file]
        """For each picture, the first with the same bytes."""
        signatures = signatures[first]
        matches = find_matches(signatures, signatures, progress)
        order = np.argsort(-matches.strength, kind="stable")
        self.matches = Matches._make(column[order] for column in matches._replace(pairs=first[matches.pairs]))
        """The strongest first."""
        self._whole_maps: dict[int, Matrix] = {}
        """For the matches that proved to be copies: (3, 3), in shares of the pictures with their borders."""

    def _grouped(self, linked: Mask) -> Indices:
        return components(len(self.images), self.matches.pairs[linked])[self.identical]

    def _confirmed(self, among: Mask, groups: Indices) -> Mask:
        """Enough of these matches to join all the copies that are not in one of the `groups` already."""
        from scipy.cluster.hierarchy import DisjointSet

        confirmed, ends = np.zeros(len(among), bool), groups[self.matches.pairs]
        waiting = np.flatnonzero(among & self.matches.close & (ends[:, 0] != ends[:, 1]))
        if not len(waiting):
            return confirmed
        # Scene by scene, so that each picture is decoded once.
        waiting = waiting[
            np.argsort(self._grouped(self.matches.close)[self.matches.pairs[waiting, 0]], kind="stable")
        ]
        check, joined = PixelCheck(self.images), DisjointSet(np.unique(ends[waiting]))
        refusals = np.zeros(len(self.images), int)
        for row in track(waiting.tolist(), "Telling copies from frames", self._progress):
            pair = self.matches.pairs[row]
            if refusals[pair].min() < MOST_REFUSALS and not joined.connected(*ends[row]):
                if (whole := check.copy_map(pair[0], pair[1], self.matches.maps[row])) is not None:
                    confirmed[row], self._whole_maps[row] = True, whole
                    joined.merge(*ends[row])
                else:
                    refusals[pair] += 1
        return confirmed

    @cached_property
    def neighbouring(self) -> Mask:
        """Per match. Names such as `clip7_0412` bear out a weaker one, unless every name starts so."""
        starts = [re.split(r"[-_. ]", PurePath(image.path).name)[0] for image in self.images]
        clip = np.unique(starts, return_inverse=True)[1]
        one, other = clip[self.matches.pairs].T
        named = (one == other) & (np.bincount(clip)[one] <= len(clip) / 2)
        return self.matches.same_scene | (self.matches.similar_view & named)

    @cached_property
    def copying(self) -> Mask:
        """Per match: those that join the copies."""
        return self._confirmed(self.matches.close, self.identical)

    @cached_property
    def copies(self) -> Indices:
        """A number for each picture, which its altered copies share."""
        return self._grouped(self.copying)

    def copies_across(self, sides: Indices) -> Indices:
        """Like `copies`, with the pixels compared only where a scene is on several sides."""
        near = self._grouped(self.matches.close)
        spans = np.bincount(np.unique(np.c_[near, sides], axis=0)[:, 0], minlength=len(near)) > 1
        return self._grouped(self._confirmed(spans[near[self.matches.pairs[:, 0]]], self.identical))

    @cached_property
    def scenes(self) -> Indices:
        """A number for each picture, which its copies and its neighbouring frames share."""
        linked = self.neighbouring
        return self._grouped(linked | self._confirmed(~linked, self._grouped(linked)))

    def likenesses(self) -> Likenesses:
        steps = defaultdict(list)
        for row in np.flatnonzero(self.copying).tolist():
            one, other = self.matches.pairs[row].tolist()
            steps[one].append((other, np.linalg.inv(self._whole_maps[row])))
            steps[other].append((one, self._whole_maps[row]))
        placements, waiting = np.tile(np.eye(3), (len(self.images), 1, 1)), list(steps)
        while waiting:
            for other, back in steps.pop(one := waiting.pop(), ()):
                if other in steps:
                    placements[other] = placements[one] @ back
                    waiting.append(other)
        return Likenesses(
            self.copies, self._grouped(self.neighbouring | self.copying), placements[self.identical]
        )
