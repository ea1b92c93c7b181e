"""Which pictures the user vouches for: the changes that say so, and what the decisions come to."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from ada_gui.core.dataset import Dataset, Id
from ada_gui.labels.decisions import SEARCH, Changes, Decision, Target

if TYPE_CHECKING:
    from ada_gui.labels.review import Review


def sought_classes(decisions: Mapping[Target, Decision]) -> tuple[str, ...]:
    """The classes that came after some pictures were finished, and are still to be looked for in those."""
    return decisions[SEARCH].classes if SEARCH in decisions else ()


def finish_pictures(review: "Review", images: Iterable[int], finding: str = "") -> Changes:
    """Every object of every class has its box. Images count as in the source."""
    sought, done = sought_classes(review.decisions), review.dataset.done
    decision = Decision("finish", classes=sought, finding=finding)
    return {
        Target("state", image): None if done[image] and not (sought or finding) else decision
        for image in images
    }


def reopen_pictures(review: "Review", images: Iterable[int]) -> Changes:
    done = review.dataset.done
    return {Target("state", image): Decision("reopen") if done[image] else None for image in images}


def guessed_states(review: "Review") -> dict[Target, Decision]:
    """The states that no file holds, and that a reader may guess otherwise once the labels are saved."""
    working = review.working
    boxless = np.bincount(working.annotations.image, minlength=len(working.images)) == 0
    return {
        Target("state", image): decision
        for decision, which in (
            (Decision("reopen"), ~working.done),
            (Decision("finish"), working.done & boxless),
        )
        for image in review.pictures[which].tolist()
    }


def seek_classes(names: Iterable[str]) -> Changes:
    """With no names, the search is over."""
    classes = tuple(dict.fromkeys(names))
    return {SEARCH: Decision("search", classes=classes) if classes else None}


def seek_if_late(review: "Review", names: Iterable[str]) -> Changes:
    """Whoever labelled the source did not look for a class that is only now drawn."""
    new = [name for name in names if name not in review.class_list.names]
    late = new and len(review.dataset.annotations) and review.dataset.done.any()
    return seek_classes([*sought_classes(review.decisions), *new]) if late else {}


def open_work(
    source: Dataset, decisions: Mapping[Target, Decision]
) -> tuple[frozenset[Id], dict[str, frozenset[Id]]]:
    """The working labels' `unfinished` and `unsought`."""
    marks = {source.images[t.at].id: mark for t, mark in decisions.items() if t.type == "state"}
    reopened = {image for image, mark in marks.items() if mark.action == "reopen"}
    unsought = {
        name: frozenset(image.id for image in source.images)
        - {image for image, mark in marks.items() if name in mark.classes}
        for name in sought_classes(decisions)
    }
    return source.unfinished.difference(marks) | reopened if marks else source.unfinished, unsought
