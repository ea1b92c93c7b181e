"""What proposes boxes while a dataset is being labelled, and learns from each finished picture."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import Box, area, as_boxes, iou, nms
from ada_gui.core.dataset import Annotations, Dataset, Id, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.levels import Cut, Level
from ada_gui.core.model import starter_model
from ada_gui.core.names import find_labels
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.recipe import FAST, Recipe, Weights
from ada_gui.core.subsets import with_classes
from ada_gui.labels.identity import labels_digest
from ada_gui.labels.proposals import SAME_OBJECT_IOU
from ada_gui.workflows.detecting import Found, merged
from ada_gui.workflows.levels import settled
from ada_gui.workflows.prepare import prepare
from ada_gui.workflows.proposing.likeness import ALIKE, examples_of, find_alike
from ada_gui.workflows.proposing.record import (
    RECENT_PICTURES,
    THRESHOLDS,
    USUAL_THRESHOLD,
    Quality,
    Trial,
    best_threshold,
    quality_of,
)
from ada_gui.workflows.proposing.snapping import snap_click, snap_drag
from ada_gui.workflows.scenes import open_features

if TYPE_CHECKING:
    from ada_gui.vision.lift.describer import FastDescriber

MOST_EXAMPLES = 12
"""Of a class that is not learned yet."""
FEW_PICTURES = 4
MOST_NEW, FEWEST_OLD = 150, 30
"""Pictures in one round of learning."""
FEWEST_STEPS, STEPS_PER_ROOT, MOST_STEPS = 40, 14, 200
"""A round's steps go with the root of the number of boxes that are new."""
LEVEL_SLACK = 2.2


@dataclass(frozen=True, eq=False)
class Assistant:
    """Frozen, so that one thread can ask it while another makes the next."""

    wanted: Recipe = FAST
    recipe: Recipe = FAST
    """`wanted`, with the levels that suited the first `settled_on` boxes."""
    settled_on: int = 0
    lift: Weights = field(default_factory=dict)
    classes: tuple[str, ...] = ()
    """The lift's. While there are none, the starter's lift says where objects end."""
    known: frozenset[str] = frozenset()
    """The classes that it has seen in a finished picture. Others are found by their likeness."""
    learned: Mapping[Id, int] = field(default_factory=dict)
    """The finished pictures that it has taken in, each with the digest of its labels then."""
    trials: tuple[Trial, ...] = ()
    qualities: tuple[Quality, ...] = ()
    threshold: float = USUAL_THRESHOLD

    @cached_property
    def describer(self) -> "FastDescriber":
        from ada_gui.vision.lift.describer import FastDescriber

        return FastDescriber(self.recipe, self.lift or starter_model().lift)

    @property
    def quality(self) -> Quality:
        return sum(self.qualities, Quality())

    def suited_to(self, dataset: Dataset) -> "Assistant":
        """Other levels mean extracting again, so they are looked into only as the boxes double."""
        if (boxes := int(dataset.targets.sum())) < max(2 * self.settled_on, 1):
            return self
        recipe, image = settled(self.wanted, replace(dataset, splits={})), dataset.images[0]
        if self.settled_on and len(recipe.levels) == len(self.recipe.levels):
            levels = (
                _kept(old, new, image) for old, new in zip(self.recipe.levels, recipe.levels, strict=True)
            )
            recipe = replace(recipe, levels=tuple(levels))
        return replace(self, recipe=recipe, settled_on=boxes)

    def prepare(self, image: Image, progress: Progress = silent) -> None:
        """Do now what the first snap or proposal in this picture would wait for."""
        open_features(self.recipe).prepare([image], progress)
        _ = self.describer

    def snap(self, dataset: Dataset, index: int, drawn: Box) -> Box:
        """A box of no size is a click."""
        image, rows = dataset.images[index], np.flatnonzero(dataset.targets)[-200:]
        if drawn[:2] != drawn[2:]:
            first = replace(dataset, annotations=Annotations.of([index], [0], [drawn]))
            return snap_drag((self if self.settled_on else self.suited_to(first)).describer, image, drawn)
        frames = dataset.image_sizes[dataset.annotations.image[rows]].prod(axis=1)
        usual = area(dataset.framed_boxes[rows]) / frames
        return snap_click(self.describer, image, drawn[:2], usual, bool(self.known))

    def propose(self, dataset: Dataset, index: int) -> Found:
        """In the dataset's labels, surest first. Some may repeat the picture's own boxes."""
        learned = self._detect(dataset, dataset.images[index])
        wanted = (learned.scores >= self.threshold) & dataset.unchecked(index)[learned.labels]
        found = [learned.take(np.flatnonzero(wanted))]
        # After a picture or two, the lift is often too unsure to propose what the examples still find.
        timid = len(self.learned) < FEW_PICTURES and not wanted.any()
        if len(rows := self._examples(dataset, index, frozenset() if timid else self.known)):
            alike = find_alike(
                self.describer, dataset.images[index], examples_of(self.describer, dataset, rows)
            )
            found.append(alike.take(np.flatnonzero(alike.scores >= ALIKE)))
        joined = Found.joined(found)
        return joined.take(nms(joined.boxes, joined.scores, SAME_OBJECT_IOU))

    def news(self, dataset: Dataset) -> Indices:
        """The finished pictures that it has not taken in as they are now."""
        finished = np.flatnonzero(dataset.complete).tolist()
        new = [at for at in finished if self.learned.get(dataset.images[at].id) != labels_digest(dataset, at)]
        return np.array(new, np.intp)

    def learn(self, dataset: Dataset, *, effort: float = 1.0, progress: Progress = silent) -> "Assistant":
        """Take in the pictures finished since, after trying itself on them. Itself if there are none."""
        news = np.random.default_rng(0).permutation(self.news(dataset))
        if not len(news) or not dataset.targets[dataset.complete[dataset.annotations.image]].any():
            return self
        self = self.suited_to(dataset)
        unseen = np.array([at for at in news if dataset.images[at].id not in self.learned], np.intp)
        if not self.learned and len(tried := unseen[: min(len(unseen) // 3, RECENT_PICTURES)]):
            # Starting on much that is finished already, it keeps some back at first, to be measured on.
            rest = dataset.subset(np.setdiff1d(np.arange(len(dataset.images)), tried))
            self, news, unseen = self._fitted(rest, self.news(rest), effort, progress), tried, tried
        return self._tried(dataset, unseen[:RECENT_PICTURES], progress)._fitted(
            dataset, news, effort, progress
        )

    def _tried(self, dataset: Dataset, images: Indices, progress: Progress) -> "Assistant":
        trials = []
        for index in track(images.tolist() if self.known else [], "Measuring", progress):
            with suppress(ImageError):  # Learning reports it.
                trials.append(Trial.of(self._detect(dataset, dataset.images[index]), dataset, index))
        qualities = (*self.qualities, *(quality_of(trial, self.threshold) for trial in trials))
        recent = (*self.trials, *trials)[-RECENT_PICTURES:]
        return replace(
            self, trials=recent, qualities=qualities[-RECENT_PICTURES:], threshold=best_threshold(recent)
        )

    def _fitted(self, dataset: Dataset, news: Indices, effort: float, progress: Progress) -> "Assistant":
        from ada_gui.vision.lift.resuming import resume_lift

        lessons = dataset.subset(_with_old(dataset, news[:MOST_NEW], len(self.learned)))
        learned = {dataset.images[at].id: labels_digest(dataset, at) for at in news.tolist()}
        if not lessons.targets.any():
            return replace(self, learned={**self.learned, **learned})
        lessons = prepare(lessons, self.recipe, progress=progress)
        lessons = with_classes(lessons, np.unique(dataset.annotations.label[dataset.targets]))
        boxes = np.isin(dataset.annotations.image, news).sum()
        steps = effort * np.clip(STEPS_PER_ROOT * boxes**0.5, FEWEST_STEPS, MOST_STEPS)
        rows = find_labels(self.classes, lessons.classes)
        lift = resume_lift(
            lessons, self.recipe, int(steps), self.lift or starter_model().lift, rows, progress
        )
        finished = lessons.annotations.label[lessons.targets & lessons.complete[lessons.annotations.image]]
        known = (self.known & {*lessons.classes}) | {lessons.classes[label] for label in finished}
        return replace(
            self, lift=lift, classes=lessons.classes, known=known, learned={**self.learned, **learned}
        )

    def _examples(self, dataset: Dataset, index: int, known: frozenset[str]) -> Indices:
        """Boxes of the classes that are not `known`: the picture's own, and then the latest."""
        annotations, rows = dataset.annotations, []
        unknown = np.array([name not in known for name in dataset.classes], bool)
        for label in np.flatnonzero(unknown & dataset.unchecked(index)):
            own = np.flatnonzero(dataset.targets & (annotations.label == label))
            rows += own[np.argsort(annotations.image[own] == index, kind="stable")][-MOST_EXAMPLES:].tolist()
        return np.array(rows, np.intp)

    def _detect(self, dataset: Dataset, image: Image) -> Found:
        """Each object once, with its likeliest class, down to the faintest that might be proposed."""
        labels = find_labels(dataset.classes, [name if name in self.known else None for name in self.classes])
        if (labels < 0).all():
            return Found.joined([])
        cut, parts = Cut(self.recipe.seen_at, image), []
        for owner, part in enumerate(cut.parts):
            boxes, scores, _ = self.describer.scene(image, part).votes
            scores = scores * (labels >= 0)
            best = scores.max(axis=1)
            kept = nms(boxes, best, SAME_OBJECT_IOU)
            kept = kept[best[kept] >= THRESHOLDS[0]]
            weights = (iou(boxes[kept], boxes) > 0.6) * best**2
            blended = as_boxes(weights @ boxes / weights.sum(axis=1, keepdims=True))
            found = Found(blended, labels[(weights @ scores).argmax(axis=1)], best[kept])
            parts.append(found.take(np.flatnonzero(cut.answers_for(owner, blended))))
        found = merged(parts)
        return found.take(nms(found.boxes, found.scores, SAME_OBJECT_IOU))


def _with_old(dataset: Dataset, news: Indices, seed: int) -> Indices:
    """Earlier pictures keep it from forgetting. Those that are partly labelled must not drown the rest."""
    rng, room = np.random.default_rng(seed), max(2 * len(news), FEWEST_OLD)
    old = rng.permutation(np.setdiff1d(np.flatnonzero(dataset.complete), news))[:room]
    partly = rng.permutation(np.flatnonzero(~dataset.complete & ~dataset.unlabelled))
    return np.r_[news, old, partly[: len(news) + len(old)]]


def _kept(old: Level, new: Level, image: Image) -> Level:
    """The grid that is cached, unless the new one is over a step away."""
    ratio = math.prod(old.grid(image)) / math.prod(new.grid(image))
    if old.margin is None or new.margin is None or not 1 / LEVEL_SLACK < ratio < LEVEL_SLACK:
        return new
    across, down = (math.ceil(side * ratio**0.5) for side in new.margin)
    return replace(old, margin=(across, down))
