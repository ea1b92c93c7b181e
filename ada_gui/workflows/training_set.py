"""The costly half of training, which every method shares: features, the lift and the examples."""

from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.arrays import Arrays, Boxes, Indices, Mask
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, BadArgument, ImageError
from ada_gui.core.levels import Cut
from ada_gui.core.loss import Loss, checked_loss
from ada_gui.core.model import METHODS, Method, Model
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.core.recipe import FAST, Describer, Recipe
from ada_gui.core.signatures import STORED_KEYPOINTS, resized
from ada_gui.core.states import without_unlabelled
from ada_gui.core.subsets import with_classes
from ada_gui.core.words import listed
from ada_gui.solver.learning import Layout
from ada_gui.workflows.copies.signing import signatures_of
from ada_gui.workflows.examples import SceneExamples, check_augmentation
from ada_gui.workflows.head_start import head_start
from ada_gui.workflows.holdout import held_out, training_images
from ada_gui.workflows.levels import settled
from ada_gui.workflows.prepare import prepare
from ada_gui.workflows.scenes import open_features

DESCRIBING = "Describing boxes"
VALIDATION_SHARE, MOST_VALIDATION, FEWEST_TO_VALIDATE = 0.1, 200, 30
"""Part of the training images is kept from the learners, to pick the decoder and calibrate the scores."""
LIFTED_SCENES = 500
"""On the fast recipe theta has few weights, and this many scenes are enough for it."""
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
    """A dataset, cut to the classes being learned, with its examples at hand."""

    def __init__(
        self,
        dataset: Dataset,
        options: TrainOptions,
        summary: str,
        progress: Progress = silent,
        *,
        validate: bool = True,
        theta_scenes: int = LIFTED_SCENES,
        lift: Arrays | None = None,
        start: Model | None = None,
    ) -> None:
        """`lift` is one that was fitted to these same images before, to be used again.

        `start` is a model whose lift a new one starts from.
        """
        self.dataset, self.recipe, self.summary = dataset, options.recipe, summary
        self.signatures = resized(signatures_of(dataset.images, progress), STORED_KEYPOINTS)
        keys = self.signatures["digest"].astype(str).tolist()
        self.seen = frozenset(keys) | (start.training.seen if start else frozenset())
        share = min(VALIDATION_SHARE, MOST_VALIDATION / len(keys)) * (
            validate and len(keys) >= FEWEST_TO_VALIDATE
        )
        held = held_out(dataset, share, options.seed + 1)
        # A class must not lose its only pictures to validation.
        images, labels = (
            column[dataset.targets] for column in (dataset.annotations.image, dataset.annotations.label)
        )
        held[images[~np.isin(labels, labels[~held[images]])]] = False
        features = open_features(self.recipe, progress)
        self.lift: Arrays = lift or features.learn(
            dataset.subset(np.flatnonzero(~held)), options.effort, options.seed, start.lift if start else {}
        )
        self.describer: Describer = features.describer(self.lift)

        # Scenes are numbered through all the parts of all the pictures.
        self._cuts = [Cut(self.recipe.seen_at, image) for image in dataset.images]
        self._first = np.cumsum([0, *(len(cut.parts) for cut in self._cuts)])
        self._image_of = np.repeat(np.arange(len(held)), np.diff(self._first))
        self._scene_of = self._first[dataset.annotations.image]
        for index in np.flatnonzero(np.diff(self._first) > 1).tolist():
            rows = dataset.rows_of(index)
            self._scene_of[rows] += self._cuts[index].owners(dataset.framed_boxes[rows])
        learning: Indices = np.flatnonzero(~held[self._image_of])
        validation = np.flatnonzero(held[self._image_of])
        validation = np.sort(np.random.default_rng(options.seed).permutation(validation)[:MOST_VALIDATION])
        if self.lift:
            owners = self._scene_of[dataset.targets]
            learning = balanced_sample(learning, owners, labels, theta_scenes, options.seed)

        self._kept: dict[tuple[int, bool], SceneExamples] = {}
        self._bytes, lost = 0, set()
        for scene in track([*learning, *validation], DESCRIBING, progress):
            try:
                if self._bytes < MEMORY_BYTES and self._image_of[scene] not in lost:
                    self.examples(scene, options.augmentation)
            except ImageError as error:
                lost.add(self._image_of[scene])
                warn(progress, str(error))
        self.learning: Indices = learning[~np.isin(self._image_of[learning], list(lost))]
        self.validation: Indices = validation[~np.isin(self._image_of[validation], list(lost))]
        if not len(self.learning):
            raise AdaError(f"{dataset.source}: none of its pictures can be read any more. Restore them.")
        size = self.examples(self.learning[0], options.augmentation).features.shape[1]
        columns = self.describer.columns
        every_column = np.broadcast_to(np.arange(size), (len(dataset.classes), size))
        self.layout = Layout(every_column if columns is None else columns, size, shared=columns is not None)

    def answers_for(self, scene: int, boxes: Boxes) -> Mask:
        index = self._image_of[scene]
        return self._cuts[index].answers_for(scene - self._first[index], boxes)

    def unchecked(self, scene: int) -> Mask:
        return self.dataset.unchecked(self._image_of[scene])

    def examples(self, scene: int, augmentation: str) -> SceneExamples:
        jittered = augmentation == "jitter"
        if examples := self._kept.get((scene, True)) or self._kept.get((scene, jittered)):
            return examples
        dataset, index = self.dataset, self._image_of[scene]
        rows = dataset.rows_of(index)
        targets = rows[dataset.targets[rows] & (self._scene_of[rows] == scene)]
        part = self._cuts[index].around(scene - self._first[index], dataset.framed_boxes[targets])
        examples = SceneExamples(
            self.describer.scene(dataset.images[index], part), dataset, index, targets, jittered
        )
        if plain := self._kept.pop((scene, False), None):
            self._bytes -= plain.features.nbytes
        if self._bytes < MEMORY_BYTES:
            self._kept[scene, jittered] = examples
            self._bytes += examples.features.nbytes
        return examples


def balanced_sample(among: Indices, owners: Indices, labels: Indices, count: int, seed: int) -> Indices:
    """At most `count` pictures or scenes, from each class in turn, or more if a class would be left out.

    `owners` says in which of them each of the `labels` is found.
    """
    rng, usable = np.random.default_rng(seed), np.isin(owners, among)
    turn = np.full(among.max(initial=0) + 1, np.inf)
    for label in np.unique(labels):
        holding = rng.permutation(np.unique(owners[usable & (labels == label)]))
        turn[holding] = np.minimum(turn[holding], np.arange(len(holding)))
    # Pictures of nothing take a turn as a class does: they are what teaches the scorer to say no.
    background = rng.permutation(among[np.isinf(turn[among])])
    turn[background] = 1 + np.arange(len(background))
    return np.sort(among[np.argsort(turn[among], kind="stable")][: max(count, (turn == 0).sum())])


def learnable_labels(dataset: Dataset) -> Indices:
    return np.unique(dataset.annotations.label[dataset.targets])


def _relevant_images(dataset: Dataset, seed: int) -> Indices:
    """Every image with a target, and at most as many again without, as background."""
    holding = np.unique(dataset.annotations.image[dataset.targets])
    empty = np.setdiff1d(np.arange(len(dataset.images)), holding)
    return np.union1d(holding, np.random.default_rng(seed).permutation(empty)[: len(holding)])


def training_set(dataset: Dataset, options: TrainOptions, *, progress: Progress = silent) -> TrainingSet:
    """Everything that does not depend on the method, loss, augmentation, l2 or passes."""
    wanted = (
        dataset.labels_of(dict.fromkeys(options.classes or ()))
        if options.classes
        else learnable_labels(dataset)
    )
    learned = with_classes(dataset, wanted) if options.classes else dataset
    options = replace(options, recipe=settled(options.recipe, learned))
    dataset, left_out = without_unlabelled(dataset)
    if len(wanted) and not dataset.done.any():
        raise AdaError(
            f"{dataset.source}: no picture is marked as done, so nothing shows what background is. "
            "Press Space in the editor on those that are, or use Dataset > Picture States."
        )
    part, summary = training_images(dataset, options.holdout, options.seed, progress)
    summary = f"{summary} {left_out}".strip()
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
