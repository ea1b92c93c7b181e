"""Matching the names that one file or model uses to those of another."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from ada_gui.core.arrays import Indices


def class_key(name: str) -> str:
    """What is left of a class's name without what nobody means: case, outer spaces, how accents are coded."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_labels(classes: Sequence[str | None], names: Iterable[str | None]) -> Indices:
    """For each name, the index of the first class that has exactly it, or -1."""
    labels = {name: label for label, name in reversed(list(enumerate(classes)))} | {None: -1}
    return np.array([labels.get(name, -1) for name in names], np.intp)


def match_classes(classes: Sequence[str], names: Sequence[str]) -> Indices:
    """Like `find_labels`, but a name that no class has may take one that differs only in its spelling.

    No class goes to two names.
    """
    labels, wanted = find_labels(classes, names), set(names)
    spare = {
        class_key(name): label for label, name in reversed(list(enumerate(classes))) if name not in wanted
    }
    for index in np.flatnonzero(labels < 0).tolist():
        labels[index] = spare.pop(class_key(names[index]), -1)
    return labels
