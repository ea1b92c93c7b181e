"""Other looks at a game's adversary: at other strengths, smoothed, over the pixels, and beside heuristics."""

from dataclasses import dataclass

import numpy as np

from ada_gui import solver
from ada_gui.core.arrays import Boxes, Matrix, Vector
from ada_gui.core.boxes import Box, as_boxes, clip, iou, jitter
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.recipe import Scene
from ada_gui.workflows.inspect.game import Game

STRENGTHS = np.geomspace(1 / 8, 8, 61)
SMOOTHING_GAMES = 64
SMOOTHING_NOISE = 0.03
"""The deviation added to each potential, in units of loss."""
JITTER_SPREAD = 0.1
TOP = 5


@dataclass(frozen=True, eq=False)
class Ranking:
    """One row of the paper's Figure 4: the best few boxes by some measure."""

    boxes: Boxes
    values: Vector


def adversary_by_strength(game: Game, *, progress: Progress = silent) -> Matrix:
    """(strengths, boxes): p at each of `STRENGTHS`."""
    board, rows, last = game.board, [], None
    for strength in track(STRENGTHS[::-1], "Solving", progress):
        last = solver.solve_game(board.boxes, strength * board.potentials, game.rules.loss, warm=last)
        rows.append(last.adversary)
    return np.array(rows[::-1])


def smoothed_adversary(game: Game, *, progress: Progress = silent) -> Vector:
    """The mean p of games with noise on their potentials. It is not itself an equilibrium."""
    noises = np.random.default_rng(0).normal(0, SMOOTHING_NOISE, (SMOOTHING_GAMES, len(game.psi)))
    games = (
        solver.solve_game(game.board.boxes, game.psi + noise, game.rules.loss, warm=game.equilibrium)
        for noise in track(noises, "Solving", progress)
    )
    return np.mean([solved.adversary for solved in games], axis=0)


def coverage(boxes: Boxes, weights: Vector, width: float, height: float, cells: int = 400) -> Matrix:
    """(rows, columns): the chance that a box drawn by these weights covers each spot of the picture."""
    scale = cells / max(width, height)
    xs, ys = (
        (np.arange(count) + 0.5) * side / count
        for side in (width, height)
        for count in [max(1, round(side * scale))]
    )
    across = (boxes[:, :1] <= xs) & (xs < boxes[:, 2:3])
    down = (boxes[:, 1:2] <= ys) & (ys < boxes[:, 3:])
    return (down.T * weights).astype(np.float32) @ across.astype(np.float32)


def jittered(box: Box, width: float, height: float, count: int = 8) -> Boxes:
    """The random augmentation of the paper's Figure 2."""
    return clip(jitter(as_boxes([box] * count), JITTER_SPREAD, np.random.default_rng(0)), width, height)


def top_by_score(scene: Scene) -> Ranking:
    return _top(scene.proposals, scene.proposal_scores)


def top_by_iou(scene: Scene, box: Box) -> Ranking:
    return _top(scene.proposals, iou(as_boxes(box), scene.proposals)[0])


def _top(boxes: Boxes, values: Vector) -> Ranking:
    best = np.argsort(-values, kind="stable")[:TOP]
    return Ranking(boxes[best], values[best])
