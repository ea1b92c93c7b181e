"""Spoil labels in the ways that exports and annotators do, and keep the truth."""

from dataclasses import replace

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import area, hull, iou, jitter, sizes
from ada_gui.core.dataset import Annotations, Dataset

PLANTINGS = ("mixed", "off_by_one", "lose_class", "halve", "clean")
Truth = dict[str, set[int]]
"""The pictures of each pattern; for `merged` and `doubled`, the pictures that have such a box."""


class Spoiler:
    """Each pattern goes on pictures that no other has touched. Batches are runs in the order of the names."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self._dataset, self._rng, old = dataset, np.random.default_rng(seed), dataset.annotations
        self.image, self.label, self.boxes = old.image.copy(), old.label.copy(), old.boxes.copy()
        self.kept, self.copied = np.ones(len(old), bool), np.zeros(len(old), bool)
        self.free = np.argsort([image.name for image in dataset.images])
        self.commonest = np.argsort(-np.bincount(old.label))
        self.truth: Truth = {}

    def _take(self, kind: str, pictures: Indices) -> Indices:
        self.free = self.free[~np.isin(self.free, pictures)]
        self.truth[kind] = set(pictures.tolist())
        return np.flatnonzero(np.isin(self.image, pictures))

    def _batch(self, share: float, among: Indices | None = None) -> Indices:
        free = self.free if among is None else self.free[np.isin(self.free, among)]
        length = min(round(share * len(self._dataset.images)), len(free))
        return free[(start := self._rng.integers(len(free) - length + 1)) : start + length]

    def off_by_one(self, share: float) -> None:
        batch = self._batch(share)
        rows = self._take("other_picture", batch)
        following = np.zeros(len(self._dataset.images), np.intp)
        following[batch] = np.roll(batch, -1)
        self.image[rows] = following[self.image[rows]]

    def shift(self, share: float) -> None:
        rows = self._take("shifted", self._batch(share))
        self.boxes[rows] += np.tile(np.median(sizes(self.boxes), axis=0) * self._rng.uniform(0.3, 0.8, 2), 2)

    def scale(self, share: float) -> None:
        self.boxes[self._take("shifted", self._batch(share))] *= self._rng.uniform(0.7, 0.92)

    def swap(self, share: float) -> None:
        one, other = self.commonest[:2]
        rows = self._take("swapped", self._batch(share, self.image[np.isin(self.label, [one, other])]))
        rows = rows[np.isin(self.label[rows], [one, other])]
        self.label[rows] = one + other - self.label[rows]

    def lose_class(self, share: float) -> None:
        """The commonest, from the pictures in which it is largest."""
        own = (self.label == self.commonest[0]) & np.isin(self.image, self.free)
        by_size = self.image[own][np.argsort(-area(self.boxes[own]), kind="stable")]
        pictures = np.array(list(dict.fromkeys(by_size.tolist())))
        rows = self._take("lost_class", pictures[: round(share * len(pictures))])
        self.kept[rows[own[rows]]] = False

    def halve(self, share: float) -> None:
        crowded = self.free[np.bincount(self.image, minlength=len(self._dataset.images))[self.free] >= 6]
        pictures = self._rng.permutation(crowded)[: round(share * len(self._dataset.images))]
        rows = self._take("half_labelled", pictures)
        self.kept[rows] = self._rng.random(len(rows)) < 0.5

    def merge_and_double(self, count: int) -> None:
        """One box around the two closest objects of a class, and a second, sloppier box on an object."""
        self.truth |= {"merged": set(), "doubled": set()}
        for picture in self._rng.permutation(self.free).tolist():
            if len(rows := self._dataset.rows_of(picture)) < 2:
                continue
            pairs = [(a, b) for a in rows for b in rows if a < b and self.label[a] == self.label[b]]
            fits = [iou(np.array([hull(self.boxes[list(p)])]), self.boxes[list(p)])[0] for p in pairs]
            close = [p for p, fit in zip(pairs, fits, strict=True) if fit.min() > 0.25 and fit.max() < 0.6]
            if close and len(self.truth["merged"]) < count:
                a, b = close[0]
                self.boxes[a], self.kept[b] = hull(self.boxes[[a, b]]), False
                self.truth["merged"].add(picture)
            elif len(self.truth["doubled"]) < count:
                self.copied[self._rng.choice(rows)] = True
                self.truth["doubled"].add(picture)

    def dataset(self) -> Dataset:
        rows = np.r_[np.flatnonzero(self.kept), np.flatnonzero(self.copied)]
        boxes = np.vstack([self.boxes[self.kept], jitter(self.boxes[self.copied], 0.06, self._rng)])
        old = self._dataset.annotations
        new = Annotations.of(self.image[rows], self.label[rows], boxes)
        new = replace(new, difficult=old.difficult[rows], crowd=old.crowd[rows])
        return replace(self._dataset, annotations=new, provenance=None)


def spoiled(dataset: Dataset, how: str, seed: int) -> tuple[Dataset, Truth]:
    spoiler = Spoiler(dataset, seed)
    if how == "mixed":
        spoiler.off_by_one(0.05)
        (spoiler.shift if seed % 2 else spoiler.scale)(0.08)
        spoiler.swap(0.08)
        spoiler.lose_class(0.15)
        spoiler.halve(0.04)
        spoiler.merge_and_double(10)
    elif how != "clean":
        getattr(spoiler, how)({"lose_class": 0.2}.get(how, 1.0))
    return spoiler.dataset(), spoiler.truth
