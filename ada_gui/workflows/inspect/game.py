"""One game, solved and cut down to the boxes worth showing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ada_gui import solver
from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector, freeze_arrays
from ada_gui.core.boxes import iou, suppress
from ada_gui.core.loss import Loss, loss_from_iou
from ada_gui.solver.equilibrium import Equilibrium, Round
from ada_gui.workflows.inspect.rules import Rules

PLAYED = 1e-9
"""A weight below this is rounding error, not part of a support."""
COPY_IOU = 0.93
MOST_COPIES = 150


@dataclass(frozen=True, eq=False)
class Board:
    """What a game is played over."""

    boxes: Boxes
    potentials: Vector
    """At strength 1, and measured from y*'s; from the highest if there is no y*."""
    annotated: bool
    """Whether the first box is the annotation y*."""

    def __post_init__(self) -> None:
        freeze_arrays(self)


@dataclass(frozen=True, eq=False)
class Game:
    board: Board
    rules: Rules
    equilibrium: Equilibrium
    """Over all of the board's boxes."""
    shown: Indices
    """y*, both supports and the nearest distinct rivals, with similar boxes as neighbours."""

    @cached_property
    def psi(self) -> Vector:
        return self.rules.strength * self.board.potentials

    @cached_property
    def g_loss(self) -> Matrix:
        """Over the boxes shown, as is `g_phi`."""
        return solver.loss_matrix(self.board.boxes[self.shown], self.rules.loss)

    @property
    def g_phi(self) -> Matrix:
        return np.tile(self.psi[self.shown], (len(self.shown), 1))

    @property
    def annotation_lead(self) -> float:
        """y*'s potential less the best other box's: negative when the model prefers another."""
        return float(-self.psi[1:].max()) if len(self.psi) > 1 else 0.0

    @property
    def annotation_loss(self) -> float:
        """What answering y* would lose against the adversary."""
        return float(_losses_against(self.board.boxes, self.equilibrium.adversary, self.rules.loss)[0])


def support(weights: Vector) -> Indices:
    """The boxes that a strategy plays, heaviest first."""
    played = np.flatnonzero(weights > PLAYED)
    return played[np.argsort(-weights[played], kind="stable")]


def play(board: Board, rules: Rules) -> Game:
    psi = rules.strength * board.potentials
    equilibrium = solver.solve_game(board.boxes, psi, rules.loss, record=True)
    return Game(board, rules, equilibrium, _worth_showing(board, rules, equilibrium, [equilibrium]))


def with_every_round(game: Game) -> Game:
    """The same game, also showing every box that Algorithm 1 played on its way."""
    moments: list[Equilibrium | Round] = [game.equilibrium, *game.equilibrium.rounds]
    shown = _worth_showing(game.board, game.rules, game.equilibrium, moments)
    return Game(game.board, game.rules, game.equilibrium, shown)


def _losses_against(boxes: Boxes, weights: Vector, loss: Loss) -> Vector:
    played = support(weights)
    return loss_from_iou(iou(boxes, boxes[played]), loss) @ weights[played]


def _worth_showing(
    board: Board, rules: Rules, equilibrium: Equilibrium, moments: Sequence[Equilibrium | Round]
) -> Indices:
    # A rival is near when one of the players would lose little by switching to it.
    for_adversary = _losses_against(board.boxes, equilibrium.predictor, rules.loss)
    for_adversary += rules.strength * board.potentials
    for_predictor = _losses_against(board.boxes, equilibrium.adversary, rules.loss)
    regret = np.minimum(for_adversary.max() - for_adversary, for_predictor - for_predictor.min())
    needed = np.sum([moment.predictor + moment.adversary for moment in moments], axis=0) > PLAYED
    needed[0] |= board.annotated
    # A dense label space holds dozens of copies of each good box, which would turn the matrices one colour.
    copied = np.ones(len(regret), bool)
    nearest = np.lexsort((regret, ~needed))[: rules.shown + MOST_COPIES]
    copies = iou(board.boxes[nearest], board.boxes[nearest]) > COPY_IOU
    copied[nearest[suppress(lambda box: copies[box], -np.arange(len(nearest), dtype=float), rules.shown)]] = (
        False
    )
    chosen = np.sort(np.lexsort((regret, copied, ~needed))[: max(rules.shown, needed.sum())])
    return chosen[_chain(board.boxes[chosen])]


def _chain(boxes: Boxes) -> Indices:
    """An order that starts at the first box, and always goes on to the most similar one that is left."""
    overlaps, order = iou(boxes, boxes), [0]
    for _ in boxes[1:]:
        overlaps[:, order[-1]] = -1
        order.append(int(overlaps[order[-1]].argmax()))
    return np.array(order)
