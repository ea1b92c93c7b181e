"""The paper's pipeline: CPMC segments, O2P scores, DivMBest, label histograms and softmax regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Arrays, Indices, Mask, Matrix, Vector
from ada_gui.core.cache import Shelf, image_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError
from ada_gui.core.masks import Labels, Legend, MaskSet, resize_nearest, true_areas
from ada_gui.core.progress import Progress, track
from ada_gui.formats.masks.folders import read_labels
from ada_gui.solver.segment import cpmc, o2p
from ada_gui.solver.segment.pooling import Regions
from ada_gui.solver.segment.regression import calibrated, fit_softmax, predict_softmax
from ada_gui.solver.segment.scores import mean_iou, overlaps
from ada_gui.vision.segment.features import FeatureMaps
from ada_gui.vision.segment.superpixels import fine_superpixels, superpixel_means
from ada_gui.workflows.segment.model import Description, Segmenter, Study, TrainOptions
from ada_gui.workflows.segment.tuning import Sample, sample_rows, tune

FOLDS = 3
STUDIED = (1, 2, 4, 8, 16)
COMPONENTS = 43
"""Principal components of the backbone's features. Colour and position bring a descriptor to 48."""


@dataclass(frozen=True, eq=False)
class Pool:
    """One picture's ranked segments, as sets of fine superpixels (nodes)."""

    nodes: Indices
    """(height, width)."""
    features: Matrix
    plain: Matrix
    """(nodes, 5) colour and position."""
    segments: Mask

    @classmethod
    def of(cls, image: Image, maps: FeatureMaps) -> "Pool":
        def cut() -> Arrays:
            features = maps.of(image)
            nodes = fine_superpixels(features)
            means, plain = superpixel_means(features, nodes)
            segments = cpmc.segment_pool(cpmc.build_graph(nodes, means, plain[:, :3], plain[:, 3:]))
            return vars(cls(nodes.astype(np.uint16), means.astype(np.float16), plain, segments))

        return cls(**Shelf(f"{maps.shelf.name}-cpmc").fetch(image, cut))

    @property
    def areas(self) -> Vector:
        return np.bincount(self.nodes.ravel()).astype(np.float64)

    def pooled(self, projection: Matrix) -> Matrix:
        """Each segment's O2P features."""
        local = np.hstack([self.features @ projection[:-1] + projection[-1], self.plain - 0.5])
        return o2p.second_order_pool(local, self.areas, self.segments)

    def framed(self, labels: Labels) -> Labels:
        return resize_nearest(labels, (self.nodes.shape[1], self.nodes.shape[0]))


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the softmax regression can know of some superpixels."""

    solutions: Indices
    """(M, superpixels)."""
    scores: Matrix

    def features(self, solutions: int, with_scores: bool) -> Matrix:
        histograms = o2p.label_histograms(self.solutions[:solutions], self.scores.shape[1])
        return np.hstack([histograms, self.scores]) if with_scores else histograms


def _evidence(pool: Pool, arrays: Arrays, solutions: int) -> tuple[Indices, Evidence]:
    """Each node's superpixel, and the evidence about those."""
    superpixel, members = cpmc.intersect(pool.segments)
    scores = pool.pooled(arrays["projection"]) @ arrays["overlap"][:-1] + arrays["overlap"][-1]
    areas = np.bincount(superpixel, pool.areas).astype(np.float64)
    diverse = o2p.diverse_solutions(scores, members, areas, solutions, int(arrays["commonest"]))
    return superpixel, Evidence(diverse, o2p.superpixel_scores(scores, members))


def predictor(model: Segmenter, maps: FeatureMaps) -> Callable[[Image], Regions]:
    about = model.about

    def regions_of(image: Image) -> Regions:
        pool = Pool.of(image, maps)
        superpixel, evidence = _evidence(pool, model.arrays, about.solutions)
        raw = predict_softmax(evidence.features(about.solutions, about.o2p_scores), model.arrays["softmax"])
        probabilities = calibrated(raw, about.tuning.scale, about.tuning.bias)
        return Regions(superpixel[pool.nodes], probabilities, solutions=evidence.solutions)

    return regions_of


def train(
    data: MaskSet, legend: Legend, maps: FeatureMaps, options: TrainOptions, progress: Progress
) -> Segmenter:
    """The softmax regression learns from O2P scores of regressors that never saw their picture."""
    if len(data) < FOLDS:
        raise AdaError(f"{data.source}: the paper recipe needs at least {FOLDS} pictures with masks.")
    folds, classes = np.arange(len(data)) * FOLDS // len(data), len(legend)
    projection = _principal_components(data, maps, progress)
    regression, class_areas = o2p.OverlapRegression(FOLDS), np.zeros(classes)
    for index, image in enumerate(track(data.images, "Fitting O2P", progress)):
        pool = Pool.of(image, maps)
        labels = pool.framed(read_labels(data, index, legend))
        class_areas += np.bincount(labels.ravel(), minlength=classes)[:classes]
        targets = o2p.best_overlaps(pool.segments, pool.nodes, labels, classes)
        regression.add(folds[index], pool.pooled(projection), targets)
    arrays = {"projection": projection, "commonest": np.array(class_areas.argmax())}
    unseen = [arrays | {"overlap": regression.weights(without=fold)} for fold in range(FOLDS)]

    studied, pictures = sorted({*STUDIED, options.solutions}), []
    for index, image in enumerate(track(data.images, "Finding diverse solutions", progress)):
        pool = Pool.of(image, maps)
        superpixel, evidence = _evidence(pool, unseen[folds[index]], studied[-1])
        count, labels = len(evidence.scores), pool.framed(read_labels(data, index, legend))
        rows = sample_rows(count, len(data), classes, index)
        areas = np.bincount(superpixel, pool.areas)[rows] * count / len(rows)
        counts = true_areas(superpixel[pool.nodes], labels, count, classes)[rows] * count / len(rows)
        pictures.append((evidence.solutions[:, rows].T, evidence.scores[rows], areas, counts))
    solutions, scores, areas, counts = map(np.concatenate, zip(*pictures, strict=True))
    evidence, lengths = Evidence(solutions.T, scores), [len(picture[0]) for picture in pictures]
    row_folds = np.repeat(folds, lengths)

    features = evidence.features(options.solutions, options.o2p_scores)
    columns = (_out_of_fold(features, counts, row_folds), areas, counts)
    tuning = tune(list(map(Sample, *(np.split(column, np.cumsum(lengths)[:-1]) for column in columns))))
    study = _study(evidence, counts, row_folds, studied, progress)
    digests = tuple(map(image_digest, data.images))
    about = Description(legend, options.recipe, tuning, digests, options.solutions, options.o2p_scores, study)
    return Segmenter(
        about, arrays | {"overlap": regression.weights(), "softmax": fit_softmax(features, counts)}
    )


def _principal_components(data: MaskSet, maps: FeatureMaps, progress: Progress) -> Matrix:
    """(channels + 1, components), the last row being the offset."""
    total, products, count = np.zeros(1), np.zeros((1, 1)), 0
    for image in track(data.images, "Cutting segments", progress):
        features = Pool.of(image, maps).features.astype(np.float64)
        total, products, count = (
            total + features.sum(axis=0),
            products + features.T @ features,
            count + len(features),
        )
    mean = total / count
    variances, axes = np.linalg.eigh(products / count - np.outer(mean, mean))
    # Half whitened, and scaled so that an average component varies as much as position does.
    variances = variances[-COMPONENTS:].clip(1e-6)
    axes = axes[:, -COMPONENTS:] * 0.3 / (variances**0.5 * np.mean(variances**0.5)) ** 0.5
    return np.vstack([axes, -mean @ axes]).astype(np.float32)


def _out_of_fold(features: Matrix, counts: Matrix, folds: Indices) -> Matrix:
    probabilities = np.empty(counts.shape, np.float32)
    for fold in range(FOLDS):
        held = folds == fold
        probabilities[held] = predict_softmax(features[held], fit_softmax(features[~held], counts[~held]))
    return probabilities


def _study(
    evidence: Evidence, counts: Matrix, folds: Indices, studied: Sequence[int], progress: Progress
) -> Study:
    def iou(labels: Indices) -> float:
        return float(mean_iou(overlaps(counts, labels)))

    plain, with_scores = zip(
        *(
            [
                iou(_out_of_fold(evidence.features(m, scored), counts, folds).argmax(axis=1))
                for scored in (False, True)
            ]
            for m in track(studied, "Cross-validating M", progress)
        ),
        strict=True,
    )
    return Study(tuple(studied), plain, with_scores, iou(evidence.solutions[0]), iou(counts.argmax(axis=1)))
