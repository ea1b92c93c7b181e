import numpy as np
import pytest

from ada_gui.core import pairs
from ada_gui.core.boxes import from_xywh, iou
from ada_gui.core.pairs import Grouped, coinciding_pairs, overlapping_pairs


def scatter(seed, count):
    rng = np.random.default_rng(seed)
    return Grouped(rng.integers(0, 5, count) * 10**8, from_xywh(rng.integers(-3, 9, (count, 4)) * 4.0))


@pytest.mark.parametrize("least", [0.1, 0.5, 0.95])
def test_the_sweep_finds_what_brute_force_does(least, monkeypatch):
    monkeypatch.setattr(pairs, "_PAIRS_AT_ONCE", 1000)
    a, b = scatter(0, 900), scatter(1, 1000)
    together = a.group[:, None] == b.group
    expected = np.nonzero(together & (iou(a.boxes, b.boxes) >= least))
    assert len(expected[0])
    np.testing.assert_array_equal(overlapping_pairs(a, b, least), expected)
    close = (abs(a.boxes[:, None] - b.boxes) <= 4).all(axis=2)
    np.testing.assert_array_equal(coinciding_pairs(a, b, 4), np.nonzero(together & close))


def test_no_boxes_make_no_pairs():
    for a, b in ((scatter(0, 0), scatter(0, 9)), (scatter(0, 9), scatter(0, 0))):
        assert [len(rows) for rows in overlapping_pairs(a, b, 0.5)] == [0, 0]
