import itertools

import numpy as np
import pytest

from ada_gui.solver.segment import DECODERS, decode, expected_iou, surrogate_gain

EXAMPLE = np.array([[0.3, 0.4, 0.3], [0.4, 0.5, 0.1], [0.5, 0.1, 0.4]])


def gain_by_definition(q, w, labels):
    chosen = np.eye(q.shape[1])[np.asarray(labels)]
    shared = (w[:, None] * q * chosen).sum(axis=-2)
    union = w @ q + (w[:, None] * (1 - q) * chosen).sum(axis=-2)
    return (shared / np.maximum(union, 1e-300)).mean(axis=-1)


def neighbours(labels, classes):
    moves = np.repeat(labels[None], len(labels) * classes, axis=0)
    moves[np.arange(len(moves)), np.arange(len(moves)) // classes] = np.arange(len(moves)) % classes
    return moves


def problem(seed, count, classes):
    rng = np.random.default_rng(seed)
    q = rng.dirichlet(rng.uniform(0.1, 1.5, classes), count).astype(np.float32).astype(float)
    return q, rng.integers(1, 30, count).astype(float)


def test_gain_follows_its_definition():
    q, w = problem(0, 40, 5)
    labels = np.random.default_rng(1).integers(5, size=40)
    assert surrogate_gain(q, labels, w) == pytest.approx(gain_by_definition(q, w, labels))


def test_certain_probabilities_give_the_true_iou():
    assert expected_iou(np.eye(2)[[0, 0, 1, 1]], [0, 1, 1, 1]) == pytest.approx([1 / 2, 2 / 3])


@pytest.mark.parametrize("decoder", ["greedy", "best"])
def test_a_refused_flip_does_not_block_its_class(decoder):
    decoding = decode(EXAMPLE, decoder=decoder)
    assert decoding.labels.tolist() == [2, 1, 0]
    assert decoding.gain == pytest.approx(0.2758, abs=1e-4)


def test_tiny_cases_against_brute_force():
    everything = np.array(list(itertools.product(range(3), repeat=6)))
    optimal = 0
    for seed in range(200):
        q, w = problem(seed, 6, 3)
        optimum = gain_by_definition(q, w, everything).max()
        first, greedy, best = (decode(q, w, decoder) for decoder in DECODERS)
        assert first.labels.tolist() == q.argmax(axis=1).tolist()
        assert first.gain - 1e-9 <= greedy.gain <= best.gain + 1e-9 <= optimum + 2e-9
        for decoding in (greedy, best):
            assert gain_by_definition(q, w, neighbours(decoding.labels, 3)).max() < decoding.gain + 1e-9
        optimal += best.gain > optimum - 1e-9
    assert optimal >= 180


@pytest.mark.parametrize("decoder", ["greedy", "best"])
def test_no_flip_improves_a_large_corpus(decoder):
    q, w = problem(3, 50_000, 6)
    decoding = decode(q, w, decoder)
    chosen = np.eye(6)[decoding.labels]
    hit, miss = w[:, None] * q, w[:, None] * (1 - q)
    shared, union = (hit * chosen).sum(0), hit.sum(0) + (miss * chosen).sum(0)
    joining = (shared + hit) / (union + miss) - shared / union
    leaving = (((shared - hit) / (union - miss) - shared / union) * chosen).sum(1, keepdims=True)
    assert (joining + leaving)[chosen == 0].max() < 1e-11
    assert decoding.gain > decode(q, w, "map").gain


def test_every_greedy_flip_gains_and_the_history_replays():
    q, w = problem(4, 150, 4)
    decoding = decode(q, w, "greedy")
    gains = [gain_by_definition(q, w, decoding.after(n)) for n in range(len(decoding.flipped) + 1)]
    assert len(gains) > 10
    assert (np.diff(gains) > 0).all()
    assert (decoding.after(len(decoding.flipped)) == decoding.labels).all()


def test_greedy_claims_the_most_probable_superpixel_first():
    q = np.array([[0.95, 0.05]] * 50 + [[0.6, 0.4], [0.55, 0.45], [0.65, 0.35]])
    assert decode(q, decoder="greedy").flipped[:3].tolist() == [51, 50, 52]


def test_less_trust_means_fewer_flips():
    q, w = problem(5, 3000, 5)
    flips = [len(decode(q, w, trust=trust).flipped) for trust in (0, 0.25, 0.5, 1)]
    assert flips[0] == 0 < flips[1] < flips[2] < flips[3]


def test_a_faint_class_is_not_invented_when_a_floor_is_set():
    q = np.array([[0.98, 0.02, 0.0]] * 200 + [[0.85, 0.15, 0.0]] * 2 + [[0.0, 0.0, 1.0]])
    assert 1 in decode(q).labels
    assert decode(q, new_class_floor=0.1).labels.tolist() == [0] * 202 + [2]


@pytest.mark.parametrize("decoder", DECODERS)
def test_degenerate_corpora(decoder):
    assert decode([[1.0]], decoder=decoder).gain == pytest.approx(1)
    assert decode([[1, 0, 0], [0, 0, 1], [0, 1, 0]], [2, 1, 0], decoder).labels.tolist() == [0, 2, 1]


@pytest.mark.parametrize(
    ("probabilities", "areas"),
    [([0.5, 0.5], None), ([[np.nan, 1]], None), ([[2, -1]], None), ([[1, 0]], [1, 2]), ([[1, 0]], [-1])],
)
def test_bad_arrays_are_refused(probabilities, areas):
    with pytest.raises(ValueError, match="must"):
        decode(probabilities, areas)
