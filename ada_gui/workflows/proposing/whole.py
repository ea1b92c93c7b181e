"""Proposals for every picture that is not done: ADA's own, or another detector's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ada_gui.core.boxes import as_box, as_boxes, nms
from ada_gui.core.dataset import Annotations, Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, BadArgument, ImageError
from ada_gui.core.names import find_labels
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.labels.proposals import Proposal, unanswered
from ada_gui.labels.working import fresh_ids
from ada_gui.workflows.detecting import Found
from ada_gui.workflows.proposing.assistant import Assistant
from ada_gui.workflows.proposing.record import RECENT_PICTURES, Quality, Trial, quality_of

MIN_SCORE = 0.5
UNHURRIED = 2.0
"""The effort of learning when it is done only once."""
SAME_BOX_IOU = 0.7
"""Of another detector's boxes that overlap this much, whatever their classes, only the surest is proposed."""


@dataclass(frozen=True, eq=False)
class Detector:
    """Another detector's results, asked as an `Assistant` is."""

    detections: Detections
    threshold: float = MIN_SCORE

    def found_on(self, index: int) -> Found:
        table, rows = self.detections, self.detections.rows_of(index)
        rows = rows[table.scores[rows] >= self.threshold]
        rows = rows[nms(table.boxes[rows], table.scores[rows], SAME_BOX_IOU)]
        return Found(table.boxes[rows], table.label[rows], table.scores[rows])

    def propose(self, dataset: Dataset, index: int) -> Found:
        found = self.found_on(index)
        return found.take(np.flatnonzero(dataset.unchecked(index)[found.labels]))

    def quality(self, dataset: Dataset) -> Quality:
        """On finished pictures for which it has results."""
        finished = np.intersect1d(np.flatnonzero(dataset.complete), self.detections.image)[-RECENT_PICTURES:]
        trials = (Trial.of(self.found_on(index), dataset, index) for index in finished.tolist())
        return sum((quality_of(trial, self.threshold) for trial in trials), Quality())


def proposals_on(source: Assistant | Detector, dataset: Dataset, index: int) -> list[Proposal]:
    """Some may be of objects that have a box already."""
    boxes, labels, scores = source.propose(dataset, index)
    return [
        Proposal(dataset.classes[label], as_box(box), float(score))
        for box, label, score in zip(boxes.round(2), labels, scores, strict=True)
    ]


def propose_all(
    source: Assistant | Detector, dataset: Dataset, progress: Progress = silent
) -> dict[int, list[Proposal]]:
    """For each readable picture that is not done, the objects that have no box yet."""
    proposed = {}
    for index in track(np.flatnonzero(~dataset.complete).tolist(), "Proposing", progress):
        try:
            own = map(as_box, dataset.annotations.boxes[dataset.rows_of(index)])
            proposed[index] = unanswered(proposals_on(source, dataset, index), own)
        except ImageError as error:
            warn(progress, str(error))
    return proposed


@dataclass(frozen=True, eq=False)
class Proposals:
    dataset: Dataset
    by_image: Mapping[int, Sequence[Proposal]]
    quality: Quality

    @property
    def detections(self) -> Detections:
        rows = [(image, each) for image, proposals in self.by_image.items() for each in proposals]
        return Detections(
            np.array([image for image, _ in rows], np.intp),
            find_labels(self.dataset.classes, (each.name for _, each in rows)),
            as_boxes([each.box for _, each in rows]),
            np.array([each.score for _, each in rows]),
        )

    def accepted(self) -> Dataset:
        """The dataset with all of them as labels. A picture with no box at all stays unlabelled."""
        dataset, found = self.dataset, self.detections
        old, new = dataset.annotations, Annotations.of(found.image, found.label, found.boxes)
        new = replace(new, ids=np.array(fresh_ids(old.ids, len(new)), old.ids.dtype))
        columns = {name: np.concatenate([getattr(old, name), getattr(new, name)]) for name in vars(old)}
        boxed = set(self.by_image) & set(columns["image"].tolist())
        ids = {dataset.images[index].id for index in boxed}
        return replace(
            dataset,
            annotations=Annotations(**columns),
            unfinished=dataset.unfinished - ids,
            unsought={name: images - ids for name, images in dataset.unsought.items()},
        )


def with_late_classes(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """These classes count as labelled only in the pictures that have a box of one of them."""
    holding = set(
        dataset.annotations.image[np.isin(dataset.annotations.label, dataset.labels_of(names))].tolist()
    )
    others = frozenset(image.id for index, image in enumerate(dataset.images) if index not in holding)
    return replace(dataset, unsought={**dataset.unsought, **dict.fromkeys(names, others)})


def propose(
    dataset: Dataset,
    *,
    classes: Sequence[str] = (),
    detections: Detections | None = None,
    min_score: float | None = None,
    recipe: Recipe = FAST,
    progress: Progress = silent,
) -> Proposals:
    """Learn from the pictures that are done, and propose boxes for the rest.

    `classes` are new ones, labelled in some pictures only. `detections` are proposed in place of ADA's own.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise BadArgument(f"A proposal's score is from 0 to 1, so {min_score:g} cannot be the least.")
    dataset = with_late_classes(dataset, classes) if classes else dataset
    if dataset.complete.all():
        raise AdaError(
            f"{dataset.source}: every picture counts as done, so there is nothing to propose. If those with "
            "no box are not labelled yet, say --boxless unlabelled. Name a new class with --classes."
        )
    if detections is not None:
        detector = Detector(detections, MIN_SCORE if min_score is None else min_score)
        return Proposals(dataset, propose_all(detector, dataset, progress), detector.quality(dataset))
    if not dataset.targets.any():
        raise AdaError(f"{dataset.source}: has no box to learn from. Label a few pictures first.")
    assistant = (
        Assistant(recipe, recipe).suited_to(dataset).learn(dataset, effort=UNHURRIED, progress=progress)
    )
    asked = assistant if min_score is None else replace(assistant, threshold=min_score)
    return Proposals(dataset, propose_all(asked, dataset, progress), assistant.quality)
