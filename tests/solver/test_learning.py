import numpy as np
import pytest
from scipy.optimize import check_grad
from scipy.special import expit

from ada_gui.core.boxes import iou, jitter, paired_iou
from ada_gui.core.model import DECODERS, METHODS
from ada_gui.solver.decoding import decode, peaks
from ada_gui.solver.learning import Layout, learn_theta
from ada_gui.solver.logistic import calibration, fit_logistic
from ada_gui.solver.objectives import Example, Instance, objective

TRUTH = np.array([20.0, 20, 60, 70])
LAYOUT = Layout(np.arange(4)[None], 4, shared=False)


def picture(seed):
    """Feature 0 is a noisy IoU with the annotation, and the others are noise."""
    rng = np.random.default_rng(seed)
    boxes = np.vstack([TRUTH, jitter(np.tile(TRUTH, (39, 1)), 0.25, rng)])
    boxes[30:] += 100
    overlap = paired_iou(TRUTH, boxes)
    features = np.c_[overlap + rng.normal(0, 0.03, 40), rng.normal(0, 0.3, (40, 3))].astype(np.float32)
    return Example(boxes, features, [Instance(0, np.arange(40), np.array([0]))], {0: overlap < 0.3})


@pytest.mark.parametrize("method", METHODS)
def test_the_gradient_is_that_of_the_value(method):
    def value_and_slopes(psi):
        return objective(method, picture(0), np.array([0]), psi[None], "iou")

    psi = np.random.default_rng(1).normal(0, 0.2, 40)
    error = check_grad(
        lambda x: value_and_slopes(x)[0], lambda x: value_and_slopes(x)[1][0], psi, epsilon=1e-6
    )
    assert error < 1e-3


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_informative_feature(method):
    pictures = [picture(seed) for seed in range(50)]
    learned = learn_theta(pictures.__getitem__, 50, LAYOUT, method=method, passes=4)
    assert learned.theta[0, 0] > 5 * np.abs(learned.theta[0, 1:]).max()
    assert learned.objective[-1] < learned.objective[0]


def test_at_convergence_the_adversary_matches_the_annotations_features():
    pictures = [picture(seed) for seed in range(50)]
    learned = learn_theta(pictures.__getitem__, 50, LAYOUT, l2=0.05, passes=10)
    assert learned.feature_mismatch[-1] == pytest.approx(0.05 * np.linalg.norm(learned.theta), abs=0.02)


@pytest.mark.parametrize("decoder", DECODERS)
def test_decoders_return_a_box_at_the_peak(decoder):
    boxes = picture(3).boxes
    assert paired_iou(decode(boxes, 10 * paired_iou(TRUTH, boxes), decoder), TRUTH) > 0.9


def test_the_papers_decoder_reads_the_predictor_and_not_the_adversary():
    boxes = np.array([[0, 0, 10, 10], [0, 0, 10, 6.0]])
    assert decode(boxes, np.array([0, 0.1]), "f").tolist() == [0, 0, 10, 6]


def test_peaks_keep_one_box_an_object():
    boxes = np.array([[0, 0, 10, 10], [1, 0, 11, 10], [50, 50, 60, 60.0]])
    found = peaks(
        iou(boxes, boxes), np.array([[0.5, 0.9, 0.1], [0.9, 0.5, -np.inf], [0, 0, 1]]), np.array([5, 5, 1])
    )
    assert np.transpose(found).tolist() == [[0, 1], [0, 2], [1, 0], [2, 2]]


def test_a_class_without_examples_borrows_the_shared_weights():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3000, 2)).astype(np.float32)
    correct = rng.random(3000) < expit(2 * features[:, 0] - 1)
    weights = fit_logistic(features, np.zeros(3000, int), correct, 2, own_l2=10, shared_l2=0.1)
    assert weights == pytest.approx(np.array([[2, 0, -1]] * 2), abs=0.2)


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, 5000)
    assert calibration(2 * logits + 1, rng.random(5000) < expit(logits)) == pytest.approx(
        (0.5, -0.5), abs=0.1
    )
