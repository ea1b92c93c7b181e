"""One game, solved and cut down to the boxes worth showing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from ada_gui import solver
from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector, freeze_arrays
from ada_gui.core.boxes import iou, nms
from ada_gui.core.loss import Loss, loss_from_iou
from ada_gui.solver.equilibrium import Equilibrium, Round
from ada_gui.workflows.inspect.rules import Rules

PLAYED = 1e-9
"""A weight below this is rounding error, not part of a support."""
COPY_IOU = 0.93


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
    copied[nms(board.boxes, np.where(needed, np.inf, -regret), COPY_IOU, rules.shown)] = False
    chosen = np.sort(np.lexsort((regret, copied, ~needed))[: max(rules.shown, needed.sum())])
    if not board.annotated:
        return _similar_together(board.boxes, chosen)
    others = _similar_together(board.boxes, chosen[1:])
    closeness = iou(board.boxes[:1], board.boxes[others])[0]
    return np.r_[0, others[::-1] if len(others) and closeness[-1] > closeness[0] else others]


def _similar_together(boxes: Boxes, chosen: Indices) -> Indices:
    if len(chosen) <= 3:
        return chosen
    distances = solver.loss_matrix(boxes[chosen])[np.triu_indices(len(chosen), 1)].clip(0)
    return chosen[leaves_list(linkage(distances, "average", optimal_ordering=len(chosen) <= 120))]
