"""Boxes and pictures by what they look like: the most alike, the oddest of a class, and a map of them."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.vision.appearance import box_appearances, picture_appearance
from ada_gui.vision.patch_store import PatchStore
from ada_gui.workflows.levels import settled
from ada_gui.workflows.prepare import readable_images

DIMENSIONS = 64
"""The main components that are kept, so that a search through a million boxes is one quick product."""
SAMPLED_PICTURES = 300
KEPT_BYTES = 20_000_000
RESULTS = 200
NEIGHBOURS, MOST_COMPARED = 5, 4000


@dataclass(frozen=True, eq=False)
class Appearances:
    """Unit vectors; zero where the picture cannot be read."""

    dataset: Dataset
    boxes: Matrix
    pictures: Matrix
    recipe: Recipe
    basis: Matrix
    """(1 + DIMENSIONS, channels): the boxes' mean, and their main components."""

    def similar_boxes(self, row: int) -> Indices:
        """Rows, the box itself first."""
        return _most_alike(self.boxes, row)

    def similar_pictures(self, image: int) -> Indices:
        return _most_alike(self.pictures, image)

    def oddest_boxes(self, label: int) -> Indices:
        """A class's rows, those least like their nearest few on other pictures first."""
        annotations = self.dataset.annotations
        rows = np.flatnonzero((annotations.label == label) & self.boxes.any(axis=1))
        others = np.random.default_rng(0).permutation(rows)[:MOST_COMPARED]
        support, nearest = np.zeros(len(rows)), min(NEIGHBOURS, len(others))
        for start in range(0, len(rows), MOST_COMPARED):
            some = rows[start : start + MOST_COMPARED]
            cosines = self.boxes[some] @ self.boxes[others].T
            cosines[annotations.image[some, None] == annotations.image[others]] = -1
            support[start : start + len(some)] = np.partition(cosines, -nearest)[:, -nearest:].mean(axis=1)
        return rows[np.argsort(support, kind="stable")[:RESULTS]]

    def box_map(self, rows: Indices) -> Matrix:
        """(rows, 2): along the two directions in which these boxes differ most."""
        vectors = self.boxes[rows]
        basis = _main_components(vectors[:: len(rows) // 20_000 + 1], 2)
        return (vectors - basis[0]) @ basis[1:].T


def _most_alike(vectors: Matrix, index: int) -> Indices:
    distances = -(vectors @ vectors[index])
    distances[index] = -np.inf
    best = np.argpartition(distances, min(RESULTS, len(distances) - 1))[:RESULTS]
    return best[np.argsort(distances[best], kind="stable")]


def _main_components(vectors: Matrix, count: int) -> Matrix:
    mean = vectors.mean(axis=0)
    axes = np.linalg.eigh((vectors - mean).T @ (vectors - mean))[1]
    return np.vstack([mean, axes[:, ::-1].T[:count]]).astype(np.float32)


def _reduced(vectors: Matrix, basis: Matrix) -> Matrix:
    reduced = (vectors - basis[0]) @ basis[1:].T
    return reduced / np.linalg.norm(reduced, axis=-1, keepdims=True).clip(1e-6)


def appearances(
    dataset: Dataset, earlier: Appearances | None = None, progress: Progress = silent
) -> Appearances:
    """Given those of `earlier` labels of the same pictures, only new and moved boxes are read."""
    same = (
        earlier is not None
        and len(earlier.dataset.annotations)
        and list(earlier.dataset.images) == list(dataset.images)
    )
    if earlier is None or not same:
        earlier = _first_look(dataset, earlier.recipe if earlier else settled(FAST, dataset), progress)
    before, now = earlier.dataset.annotations, dataset.annotations
    vectors, known = np.zeros((len(now), DIMENSIONS), np.float32), np.zeros(len(now), bool)
    if len(before):
        rows = np.searchsorted(before.keys, now.keys).clip(max=len(before) - 1)
        known = (before.keys[rows] == now.keys) & (before.boxes[rows] == now.boxes).all(axis=1)
        vectors[known] = earlier.boxes[rows[known]]
    store = PatchStore(earlier.recipe, progress, KEPT_BYTES)
    for index in track(np.unique(now.image[~known]).tolist(), "Describing boxes", progress):
        with suppress(ImageError):  # The first look has reported it.
            rows = dataset.rows_of(index)
            described = box_appearances(store, dataset.images[index], dataset.framed_boxes[rows])
            vectors[rows] = _reduced(np.array(described), earlier.basis)
    return Appearances(dataset, vectors, earlier.pictures, earlier.recipe, earlier.basis)


def _first_look(dataset: Dataset, recipe: Recipe, progress: Progress) -> Appearances:
    """The pictures' vectors and the boxes' basis, with no box yet."""
    readable, store = readable_images(dataset, recipe, progress), PatchStore(recipe, progress, KEPT_BYTES)
    whole = np.array(
        [
            picture_appearance(store, dataset.images[i])
            for i in track(readable, "Describing pictures", progress)
        ]
    )
    pictures = np.zeros((len(dataset.images), DIMENSIONS), np.float32)
    pictures[readable] = _reduced(whole, _main_components(whole, DIMENSIONS))
    labelled = np.intersect1d(readable, dataset.annotations.image)
    sample = [
        vector
        for index in track(labelled[:: len(labelled) // SAMPLED_PICTURES + 1], "Describing boxes", progress)
        for vector in box_appearances(
            store, dataset.images[index], dataset.framed_boxes[dataset.rows_of(index)]
        )
    ]
    basis = _main_components(np.array(sample) if sample else whole, DIMENSIONS)
    bare = replace(dataset, annotations=dataset.annotations.take(np.arange(0)))
    return Appearances(bare, pictures[:0], pictures, recipe, basis)
