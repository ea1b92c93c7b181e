"""What a split is for, going by its name. Reading, training, scoring and exporting all use this one rule."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from ada_gui.core.arrays import Indices

Role = Literal["train", "val", "test"]
ROLES: tuple[Role, ...] = ("train", "val", "test")
"""From the least held out to the most."""

_WORD = re.compile(
    r"""
    (?: (?<![A-Za-z]) | (?<=[a-z])(?=[A-Z]) )
    (?i: (?:mini|sub)?
         (?: (?P<trainval> train[-_+]?val(?:id)? )
           | (?P<train> train(?:ing)? | valminusminival )
           | (?P<val> val(?:id(?:ation|ate)?)? | eval(?:uation)? | dev )
           | (?P<test> test(?:ing)?(?:[-_]?dev)? | hold[-_]?out | held[-_]?out ) )
         (?:set|data)? )
    \d* (?![a-z])
    """,
    re.VERBOSE,
)


def split_word(name: str) -> str:
    """The part of a name that speaks of a split, such as `val2017` in `boxes_val2017`; or nothing."""
    return match[0] if (match := _WORD.search(name)) else ""


def split_roles(name: str) -> frozenset[Role]:
    """Which of train, val and test a split's or folder's name claims to be; `trainval` is two."""
    claimed = [match.lastgroup or "" for match in _WORD.finditer(name)]
    return frozenset(role for role in ROLES if any(role in word for word in claimed))


def split_role(name: str) -> Role | None:
    """What a split is for; None if its name does not say. `trainval` is for training."""
    return min(split_roles(name), key=ROLES.index, default=None)


def splits_for(splits: Mapping[str, Indices], role: Role) -> list[str]:
    """The splits that have images and this role, the plainest name first.

    One with two roles counts only where there is no purer one: `trainval` gives way to `train`.
    """
    names = [name for name in sorted(splits, key=len) if len(splits[name]) and split_role(name) == role]
    return [name for name in names if len(split_roles(name)) == 1] or names


def images_for(splits: Mapping[str, Indices], *roles: Role) -> Indices:
    """The distinct images of the splits with these roles, in rising order."""
    members = [splits[name] for role in roles for name in splits_for(splits, role)]
    return np.unique(np.concatenate([np.empty(0, np.intp), *members]))


def splits_by_image(splits: Mapping[str, Indices], images: int) -> list[tuple[str, ...]]:
    homes: list[tuple[str, ...]] = [()] * images
    for name, members in splits.items():
        for image in members.tolist():
            homes[image] += (name,)
    return homes


def held_out_ranks(splits: Mapping[str, Indices], images: int) -> Indices:
    """For each image, the place in `ROLES` of its most held-out split; -1 if none of them has a role."""
    ranks = np.full(images, -1)
    for name, members in splits.items():
        if role := split_role(name):
            ranks[members] = np.maximum(ranks[members], ROLES.index(role))
    return ranks


def splits_named(names: Sequence[str]) -> dict[str, Indices]:
    """From each image's split, or an empty name."""
    column = np.array(names, str)
    return {name: np.flatnonzero(column == name) for name in dict.fromkeys(names) if name}
