import numpy as np
import pytest

from ada_gui.solver.contrast import fit_contrast, regroup


@pytest.mark.parametrize("shares", [(0.15, 0.03), (0, 0)])
def test_error_rates_and_the_bad_items_are_found_without_labels(shares):
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [5, 0], [0, 5]])
    truth = rng.choice(3, 2000, p=[1 - sum(shares), *shares])
    source = np.repeat([0, 1, 2], [2000, 1000, 1000])
    evidence = centres[np.r_[truth, source[2000:]]] + rng.normal(size=(4000, 2))
    judge = fit_contrast(evidence, source, 2)
    assert judge.shares[1:] == pytest.approx(shares, rel=0.1, abs=0.012)
    assert (judge.posterior(evidence[:2000]).argmax(axis=1) == truth).mean() > 0.99


def test_a_kind_without_decoys_gets_no_probability():
    evidence = np.random.default_rng(0).normal(size=(200, 3))
    assert fit_contrast(evidence, np.repeat([0, 2], 100), 2).posterior(evidence)[:, 1].max() < 1e-9


def test_a_doubtful_item_counts_for_more_in_a_group_with_many_errors():
    probability = np.r_[0.3, np.full(200, 0.99), np.full(300, 0.01), 0.3, np.full(500, 0.01)]
    again = regroup(probability, np.repeat([0, 1], 501))
    assert again[0] > 0.3 > again[501]
