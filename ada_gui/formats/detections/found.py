"""Detections as their file spells them, before they are matched to a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Vector
from ada_gui.core.dataset import Id, Problem


class Named(str):
    """A key that is known to be a name, even if it looks like an id."""

    __slots__ = ()


class Stem(Named):
    """A picture's name without its extension."""

    __slots__ = ()


@dataclass(frozen=True)
class NameAndId:
    """A picture's name, with the id that decides between pictures of that name."""

    name: str
    id: Id | None

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return repr(self.name)


@dataclass(frozen=True)
class Column:
    """What each detection says its image or class is: a name, or a number."""

    keys: list[Any]
    """The distinct ones."""
    codes: Indices
    """Each detection's place among them."""

    @classmethod
    def of(cls, spelt: Sequence[Any]) -> "Column":
        places = {key: place for place, key in enumerate(dict.fromkeys(spelt))}
        return cls(list(places), np.fromiter(map(places.__getitem__, spelt), np.intp, len(spelt)))


@dataclass
class Found:
    images: Column
    classes: Column
    values: Boxes
    """Four numbers each, in this `layout`."""
    scores: Vector
    layout: str | None = "xyxy"
    """None if only the pictures' sizes can show it."""
    usual_layout: str | None = None
    relative: bool = False
    from_sizes: bool = False
    """The corners were worked out from what COCO says is a size, where some scripts put a corner."""
    by_id: bool = True
    """Whether class numbers are meant as the dataset's ids, and not as places in its list."""
    problems: list[Problem] = field(default_factory=list)
