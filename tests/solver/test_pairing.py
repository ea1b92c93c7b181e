import numpy as np
import pytest

from ada_gui.core.boxes import iou
from ada_gui.solver.pairing import pair_boxes


def greedy(ours, theirs):
    overlap, alike = iou(ours[2], theirs[2]), ours[1][:, None] == theirs[1]
    allowed = (ours[0][:, None] == theirs[0]) & ((overlap >= 0.5) | (alike & (overlap >= 0.1)))
    score = overlap + 2 * (overlap >= 0.5) + alike
    partners = [-1] * len(ours[0])
    for row, other in sorted(np.argwhere(allowed).tolist(), key=lambda pair: -score[tuple(pair)]):
        if partners[row] < 0 and other not in partners:
            partners[row] = other
    return partners


@pytest.mark.parametrize("seed", range(12))
def test_pairs_are_those_of_trying_every_pair_best_first(seed):
    rng = np.random.default_rng(seed)

    def side(count):
        # Whole numbers make ties, and a side of zero makes empty boxes.
        corners = rng.integers(0, 4 + 3 * seed, (count, 2)).astype(float)
        boxes = np.hstack([corners, corners + rng.integers(0, 12, (count, 2))])
        return rng.integers(0, 3, count), rng.integers(0, 2, count), boxes

    ours, theirs = side(150), side(20 * seed)
    assert pair_boxes(ours, theirs).tolist() == greedy(ours, theirs)


def test_a_pile_of_boxes_pairs_up_without_listing_its_900_million_pairs():
    corners = np.random.default_rng(0).uniform(0, 30, (30_000, 2))
    side = np.zeros(30_000, int), np.zeros(30_000, int), np.hstack([corners, corners + 200])
    assert (pair_boxes(side, side) == np.arange(30_000)).all()
