"""A colour for each class. The commonest get the most distinct, and no edit changes who has which."""

from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtGui import QColor

from ada_gui.core.dataset import Dataset, Id
from ada_gui.gui.state import State
from ada_gui.gui.theme import ANNOTATION

PALETTE = (
    *("#4fc3ff", "#ffb000", "#ff8fd0", "#f5ee45", "#2fd6a3", "#ff7043", "#b39dff"),
    *("#7df2f2", "#a6e22e", "#e879ff", "#ffd0a0", "#7f9cff", "#ff6b8b", "#c4f5c8"),
)
"""The first line follows Okabe and Ito's hues. All are light, to stand out on a photo and carry dark text."""
GOLDEN_TURN = 0.381966

_given: WeakKeyDictionary[Dataset, dict[Id, str]] = WeakKeyDictionary()


def class_colors(state: State) -> dict[str, str]:
    """By name, for the labels in use. A class keeps its id, and so its colour, if it is renamed or moved."""
    source, dataset = state.source, state.dataset
    if source is None or dataset is None:
        return {}
    if source not in _given:
        commonest = np.argsort(
            -np.bincount(source.annotations.label, minlength=len(source.classes)), kind="stable"
        )
        _given[source] = {source.class_ids[label]: _color(rank) for rank, label in enumerate(commonest)}
    given = _given[source]
    for new in (each for each in dataset.class_ids if each not in given):
        given[new] = _color(len(given))
    return {name: given[each] for name, each in zip(dataset.classes, dataset.class_ids, strict=True)}


def class_color(state: State, name: str) -> str:
    """White for a class that does not exist yet."""
    return class_colors(state).get(name, ANNOTATION)


def _color(rank: int) -> str:
    """Past the palette, each takes a hue far from those just before it."""
    if rank < len(PALETTE):
        return PALETTE[rank]
    return QColor.fromHslF(rank * GOLDEN_TURN % 1, 0.75, (0.62, 0.8, 0.7)[rank % 3]).name()
