"""A game's boxes as overlays."""

from ada_gui.core.arrays import Boxes, Vector
from ada_gui.core.boxes import as_box
from ada_gui.gui.inspect.session import Lit
from ada_gui.gui.theme import ADVERSARY, PREDICTOR
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.workflows.inspect.game import support

LABELLED = 3


def percent(weight: float) -> str:
    return f"{weight:.0%}" if weight >= 0.005 else "<1%"


def strategy_marks(boxes: Boxes, weights: Vector, color: str, labelled: int = LABELLED) -> list[Overlay]:
    """A player's boxes, the heaviest on top. The predictor's are dashed, so colour is not the only cue."""
    heaviest = weights.max()
    marks = [
        Overlay(
            as_box(boxes[index]),
            color,
            f"{'f' if color == PREDICTOR else 'p'} {percent(weights[index])}" if place < labelled else "",
            width=2 if weights[index] > heaviest / 2 else 1,
            opacity=0.65 + 0.35 * weights[index] / heaviest,
            dashed=color == PREDICTOR,
            key=int(index),
        )
        for place, index in enumerate(support(weights))
    ]
    return marks[::-1]


def lit_marks(boxes: Boxes, lit: Lit, predictor: Vector, adversary: Vector) -> list[Overlay]:
    """The boxes of the cell under the mouse."""
    return [
        Overlay(as_box(boxes[index]), color, f"{name} {weights[index]:.0%}", 3, 1, name == "f", 0.12, index)
        for index, color, name, weights in (
            (lit[1], ADVERSARY, "p", adversary),
            (lit[0], PREDICTOR, "f", predictor),
        )
        if index is not None
    ]
