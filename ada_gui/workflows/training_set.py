"""The costly half of training, which every method shares: features, the lift and the examples."""

from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.arrays import Arrays, Indices
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, BadArgument
from ada_gui.core.loss import Loss, checked_loss
from ada_gui.core.model import METHODS, Method, Model
from ada_gui.core.pinning import with_digest
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.core.recipe import FAST, Describer, Recipe
from ada_gui.core.seeded import picture_keys, seeded_share
from ada_gui.core.subsets import with_classes
from ada_gui.core.words import listed
from ada_gui.solver.learning import Layout
from ada_gui.workflows.examples import Lesson, check_augmentation
from ada_gui.workflows.head_start import head_start
from ada_gui.workflows.holdout import training_images
from ada_gui.workflows.prepare import prepare
from ada_gui.workflows.scenes import open_describer

DESCRIBING = "Describing boxes"
VALIDATION_SHARE, MOST_VALIDATION, FEWEST_TO_VALIDATE = 0.1, 200, 30
"""Part of the training images is kept from the learners, to pick the decoder and calibrate the scores."""
LIFTED_IMAGES = 500
"""On the fast recipe theta has few weights, and this many images are enough for it."""
MEMORY_BYTES = 1_500_000_000
"""Examples past this are rebuilt from the cache at each visit."""


@dataclass(frozen=True)
class TrainOptions:
    classes: tuple[str, ...] | None = None
    """All that have annotations, by default."""
    method: Method = "ada"
    recipe: Recipe = FAST
    loss: Loss = "iou"
    augmentation: str = "none"
    """`none`, `jitter`, `t50` to `t80`, or `topK`."""
    l2: float = 1e-3
    passes: int = 8
    seed: int = 0
    holdout: float | None = None
    """The share of images to leave unseen. By default a fifth if the dataset has no split, and else none."""
    effort: float = 1.0
    """fast: a factor on how long the lift is fitted."""
    head_start: bool = True
    """fast: start the lift from the starter model's, unless the starter saw any of these pictures."""
    detection: bool = True
    """Also fit the scores that `detect` needs."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "loss", checked_loss(self.loss))
        check_augmentation(self.augmentation)
        if self.method not in METHODS:
            raise BadArgument(f"{self.method!r} is not a method. Use one of: {', '.join(METHODS)}.")
        for name, sound, expected in (
            ("l2", 0 < self.l2 < np.inf, "above 0, or the objective has no minimum"),
            ("passes", self.passes >= 1, "at least 1"),
            ("seed", self.seed >= 0, "0 or more"),
            ("effort", 0 < self.effort < np.inf, "above 0"),
            ("holdout", self.holdout is None or 0 <= self.holdout < 1, "at least 0 and under 1"),
        ):
            if not sound:
                raise BadArgument(f"{name} is {getattr(self, name)}; it must be {expected}.")


class TrainingSet:
    """A dataset, cut to the classes being learned, with its lessons at hand."""

    def __init__(
        self,
        dataset: Dataset,
        options: TrainOptions,
        summary: str,
        progress: Progress = silent,
        *,
        validate: bool = True,
        theta_images: int = LIFTED_IMAGES,
        lift: Arrays | None = None,
        start: Model | None = None,
    ) -> None:
        """`lift` is one that was fitted to these same images before, to be used again.

        `start` is a model whose lift a new one starts from.
        """
        self.dataset, self.recipe, self.summary = dataset, options.recipe, summary
        keys = picture_keys(dataset.images, progress)
        self.seen = frozenset(keys) | (start.training.seen if start else frozenset())
        share = min(VALIDATION_SHARE, MOST_VALIDATION / len(keys)) * (
            validate and len(keys) >= FEWEST_TO_VALIDATE
        )
        held = seeded_share(keys, share, options.seed + 1)
        # A class must not lose its only pictures to validation.
        images, labels = (
            column[dataset.targets] for column in (dataset.annotations.image, dataset.annotations.label)
        )
        held[images[~np.isin(labels, labels[~held[images]])]] = False
        self.validation: Indices = np.flatnonzero(held)
        self.learning: Indices = np.flatnonzero(~held)

        self.lift: Arrays = {}
        if self.recipe.name == "fast":
            from ada_gui.vision.lift.describer import learn_lift

            self.lift = lift or learn_lift(
                dataset.subset(self.learning),
                self.recipe,
                options.effort,
                options.seed,
                progress,
                start.lift if start else {},
            )
            self.learning = balanced_sample(dataset, self.learning, theta_images, options.seed)
        self.describer: Describer = open_describer(self.recipe, self.lift, progress)
        self._lessons: dict[tuple[int, bool], Lesson] = {}
        self._bytes = 0
        for index in track([*self.learning, *self.validation], DESCRIBING, progress):
            if self._bytes < MEMORY_BYTES:
                self.lesson(index, options.augmentation)
        size = self.lesson(self.learning[0], options.augmentation).features.shape[1]
        every_column = np.broadcast_to(np.arange(size), (len(dataset.classes), size))
        self.layout = Layout(getattr(self.describer, "columns", every_column), size, shared=bool(self.lift))

    def lesson(self, index: int, augmentation: str) -> Lesson:
        jittered = augmentation == "jitter"
        if lesson := self._lessons.get((index, True)) or self._lessons.get((index, jittered)):
            return lesson
        lesson = Lesson(self.describer.scene(self.dataset.images[index]), self.dataset, index, jittered)
        if plain := self._lessons.pop((index, False), None):
            self._bytes -= plain.features.nbytes
        if self._bytes < MEMORY_BYTES:
            self._lessons[index, jittered] = lesson
            self._bytes += lesson.features.nbytes
        return lesson


def balanced_sample(dataset: Dataset, images: Indices, count: int, seed: int) -> Indices:
    """At most `count` images, from each class in turn, or more if a class would be left out."""
    rng, annotations = np.random.default_rng(seed), dataset.annotations
    usable = dataset.targets & np.isin(annotations.image, images)
    turn = np.full(len(dataset.images), np.inf)
    for label in range(len(dataset.classes)):
        holding = rng.permutation(np.unique(annotations.image[usable & (annotations.label == label)]))
        turn[holding] = np.minimum(turn[holding], np.arange(len(holding)))
    # Pictures of nothing take a turn as a class does: they are what teaches the scorer to say no.
    background = rng.permutation(images[np.isinf(turn[images])])
    turn[background] = 1 + np.arange(len(background))
    return np.sort(images[np.argsort(turn[images], kind="stable")][: max(count, (turn == 0).sum())])


def learnable_labels(dataset: Dataset) -> Indices:
    return np.unique(dataset.annotations.label[dataset.targets])


def _relevant_images(dataset: Dataset, seed: int) -> Indices:
    """Every image with a target, and at most as many again without, as background."""
    holding = np.unique(dataset.annotations.image[dataset.targets])
    empty = np.setdiff1d(np.arange(len(dataset.images)), holding)
    return np.union1d(holding, np.random.default_rng(seed).permutation(empty)[: len(holding)])


def training_set(dataset: Dataset, options: TrainOptions, *, progress: Progress = silent) -> TrainingSet:
    """Everything that does not depend on the method, loss, augmentation, l2 or passes."""
    options = replace(options, recipe=with_digest(options.recipe))
    wanted = (
        dataset.labels_of(dict.fromkeys(options.classes or ()))
        if options.classes
        else learnable_labels(dataset)
    )
    part, summary = training_images(dataset, options.holdout, options.seed, progress)
    part = with_classes(part, wanted)
    if part.targets.any():
        relevant = _relevant_images(part, options.seed)
        if len(relevant) < len(part.images):
            summary += f" Of these, {len(relevant)} are used: those with the classes, and as many without."
        part = prepare(part.subset(relevant), options.recipe, progress=progress)
    learnable = learnable_labels(part)
    if not len(learnable):
        raise AdaError(
            f"{dataset.source}: its training images have no boxes to learn from. "
            "Open a labelled dataset, or choose other classes."
        )
    if lacking := [name for label, name in enumerate(part.classes) if label not in learnable]:
        warn(progress, f"Left out, having no usable box in the training images: {listed(lacking, 30)}.")
    start = head_start(dataset, options.recipe, progress) if options.head_start else None
    summary += " The lift started from the starter model's." if start else ""
    return TrainingSet(with_classes(part, learnable), options, summary, progress, start=start)
