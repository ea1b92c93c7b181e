"""Second-order pooling (O2P, Carreira et al.), overlap regression on it, and DivMBest (Batra et al.)."""

import numpy as np
from scipy import ndimage, sparse
from scipy.linalg import solve

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.core.masks import Labels
from ada_gui.solver.segment.cpmc import segment_iou

MOST_OBJECTS = 50
"""Of one class in one picture, the largest that count as targets."""
RIDGE = 1.0
DIVERSITY = 0.1
"""DivMBest's lambda, in units of predicted overlap."""


def second_order_pool(descriptors: Matrix, areas: Vector, segments: Mask) -> Matrix:
    """For each segment, the upper triangle of logm(mean(x x^T) + 0.001 I), to the signed power 0.75."""
    count, d = descriptors.shape
    products = (descriptors[:, :, None] * descriptors[:, None, :]).reshape(count, -1).astype(np.float32)
    weights = (segments * areas / (segments @ areas)[:, None]).astype(np.float32)
    values, vectors = np.linalg.eigh((weights @ products).reshape(-1, d, d) + 1e-3 * np.eye(d))
    logarithm = (vectors * np.log(values)[:, None, :]) @ vectors.transpose(0, 2, 1)
    triangle = logarithm[:, *np.triu_indices(d)].astype(np.float32)
    return np.sign(triangle) * np.abs(triangle) ** 0.75


def best_overlaps(segments: Mask, nodes: Indices, labels: Labels, classes: int) -> Matrix:
    """(segments, classes): each segment's best IoU with a connected part of each class. Void is left out."""
    count, overlaps = segments.shape[1], np.zeros((len(segments), classes))
    areas = np.bincount(nodes[labels < classes], minlength=count).astype(np.float64)
    for k in np.unique(labels[labels < classes]):
        inside = labels == k
        parts = ndimage.label(inside)[0][inside]
        shapes = sparse.csr_array(
            (np.ones(len(parts)), (parts, nodes[inside])), shape=(parts.max() + 1, count)
        )
        largest = np.argsort(-np.bincount(parts))[:MOST_OBJECTS]
        overlaps[:, k] = segment_iou(segments, shapes[largest].toarray(), areas).max(axis=1)
    return overlaps


class OverlapRegression:
    """Ridge regression from running sums, kept for each fold so that any fold can be left out."""

    def __init__(self, folds: int) -> None:
        self._grams: list[Matrix] = [np.zeros(())] * folds
        self._moments: list[Matrix] = [np.zeros(())] * folds

    def add(self, fold: int, features: Matrix, overlaps: Matrix) -> None:
        x = np.column_stack([features, np.ones(len(features))])
        self._grams[fold] = self._grams[fold] + x.T @ x
        self._moments[fold] = self._moments[fold] + x.T @ overlaps

    def weights(self, without: int | None = None) -> Matrix:
        """(features + 1, classes), the last row being the bias."""
        gram, moments = (
            np.sum([part for fold, part in enumerate(parts) if fold != without], axis=0)
            for parts in (self._grams, self._moments)
        )
        penalty = RIDGE * np.r_[np.full(len(gram) - 1, gram[-1, -1] ** 0.5), 1e-6]
        return solve(gram + np.diag(penalty), moments, assume_a="pos")


def superpixel_scores(scores: Matrix, members: Mask) -> Matrix:
    """(superpixels, classes): the best score of any segment that covers each, and 0 where none does."""
    return np.stack([(members * column[:, None]).max(axis=0) for column in scores.T], axis=1)


def diverse_solutions(scores: Matrix, members: Mask, areas: Vector, count: int, fallback: int) -> Indices:
    """(count, superpixels) labellings from (segments, classes) scores; the first is O2P's own answer.

    Segments are pasted with the best on top, over `fallback`. After each solution, a segment's score for a
    class drops by lambda times the share of the segment that was just given that class.
    """
    scores, solutions = scores.copy(), []
    shares = members * areas / (members @ areas)[:, None]
    for _ in range(count):
        top = np.where(members, scores.max(axis=1)[:, None], -np.inf).argmax(axis=0)
        solutions.append(np.where(members.any(axis=0), scores.argmax(axis=1)[top], fallback))
        scores -= DIVERSITY * shares @ np.eye(scores.shape[1])[solutions[-1]]
    return np.array(solutions)


def label_histograms(solutions: Indices, classes: int) -> Matrix:
    """(superpixels, classes): the share of the solutions that give each label."""
    return np.eye(classes, dtype=np.float32)[solutions].mean(axis=0)
