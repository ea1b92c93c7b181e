"""What is amiss with a dataset as a whole: its splits, its copies and its pictures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress, silent
from ada_gui.core.splits import split_role, splits_named
from ada_gui.core.words import count, listed
from ada_gui.formats import lacks_label_file, stated_splits
from ada_gui.workflows.contents import contents
from ada_gui.workflows.copies.groups import Duplicates, duplicates_in
from ada_gui.workflows.copies.links import Likenesses, Links
from ada_gui.workflows.quality import measure_pictures, poor_pictures


class Concern(NamedTuple):
    about: Literal["copies", "splits", "pictures"]
    words: str
    images: Indices
    harmful: bool = False
    """Whether it makes scores wrong."""


class Survey(NamedTuple):
    """What it takes the pixels to know. It holds whatever is done to the labels and the splits."""

    likenesses: Likenesses
    measures: Matrix
    stated: list[str]
    """Each picture's split, where only a field of its labels names it."""

    def take(self, images: Indices) -> "Survey":
        return Survey(
            self.likenesses.take(images), self.measures[images], [self.stated[image] for image in images]
        )


def survey_pictures(dataset: Dataset, progress: Progress = silent) -> Survey:
    likenesses = Links(dataset.images, progress).likenesses()
    return Survey(likenesses, measure_pictures(dataset.images, progress), stated_splits(dataset))


def check_health(dataset: Dataset, survey: Survey | None) -> tuple[list[Concern], Duplicates | None]:
    """The harmful concerns first. With no survey, only those that the labels show."""
    concerns = []
    if survey and not dataset.splits and (stated := splits_named(survey.stated)):
        dataset, words = replace(dataset, splits=stated), "Only this check reads the images' “split” field."
        concerns.append(Concern("splits", words, np.concatenate([*stated.values()])))
    concerns += missing_classes(dataset)
    concerns += _some("pictures", lacks_label_file(dataset), "picture", "with no label file")
    duplicates = survey and duplicates_in(dataset, survey.likenesses)
    if survey and duplicates:
        concerns = [*copy_concerns(duplicates), *concerns]
        for quality, images in poor_pictures(survey.measures).items():
            concerns += _some("pictures", images, f"{quality} picture")
    return sorted(concerns, key=lambda concern: not concern.harmful), duplicates


def _some(about: Literal["copies", "pictures"], images: Mask, noun: str, rest: str = "") -> list[Concern]:
    words = f"{count(int(images.sum()), noun)} {rest}".strip()
    return [Concern(about, f"{words}.", np.flatnonzero(images))] if images.any() else []


def missing_classes(dataset: Dataset) -> Iterator[Concern]:
    found = contents(dataset)
    for name, boxes in zip(found.splits, found.boxes[:, 1:].T, strict=True):
        lacking = [found.classes[label] for label in np.flatnonzero((boxes == 0) & (found.boxes[:, 0] > 0))]
        if lacking and split_role(name):
            words = (
                f"The {name} split has no box of {listed(lacking, 3)}."
                if boxes.any()
                else f"The {name} split has no boxes."
            )
            yield Concern("splits", words, dataset.splits[name], harmful=split_role(name) == "train")


def copy_concerns(found: Duplicates) -> list[Concern]:
    copied = found.leaked("copies")
    concerns = []
    for leaked, what in ((copied, "a copy"), (found.leaked("frames") & ~copied, "a neighbour")):
        leaks = _some("copies", leaked, "held-out picture", f"with {what} in another split")
        concerns += [each._replace(harmful=True) for each in leaks]
    disputed = [group for group in found.groups if group.disagreements]
    for groups, words in (
        (disputed, "whose copies are labelled differently"),
        (found.of_kind("copies"), "with {} in all"),
        (found.of_kind("frames"), "with {} in all"),
    ):
        if groups:
            images, kind = np.concatenate([group.images for group in groups]), groups[0].kind
            subject = count(len(groups), "picture" if kind == "copies" else "scene")
            concerns.append(
                Concern("copies", f"{subject} {words.format(f'{len(images):,} {kind}')}.", images)
            )
    return concerns
