"""Learn theta by averaged stochastic subgradient steps, whatever the objective."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.core.loss import Loss
from ada_gui.core.model import Method
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.solver.objectives import Example, labels_touched, objective

FEWEST_VISITS = 150
"""In a pass. A smaller dataset is gone through several times, or the optimiser would decide the result."""
FIRST_RADIUS = 0.5
AVERAGING_POWER = 3
"""The average leans on the last quarter or so of the iterates."""


@dataclass(frozen=True)
class Layout:
    """Which features each class reads."""

    columns: Indices
    """(classes, v) positions in phi."""
    size: int
    """The length of phi."""
    shared: bool
    """Whether the classes also share one set of weights, so that rare classes borrow from common ones."""

    def expand(self, weights: Matrix) -> Matrix:
        """(classes, v) weights as (classes, size)."""
        full = np.zeros((len(self.columns), self.size), np.float32)
        np.put_along_axis(full, self.columns, weights, axis=1)
        return full


@dataclass(frozen=True)
class Learned:
    theta: Matrix
    objective: tuple[float, ...]
    """Per pass: the mean over annotations, with the L2 term."""
    feature_mismatch: tuple[float, ...]
    """Per pass: |E_p[phi] - phi(y*)|, averaged over the classes. It settles at l2 |theta|, not at zero."""


class _Descent:
    """Rows of weights, each with the step of its distance travelled over its gradients' summed length.

    That rule needs no learning rate, so objectives of different scales are optimised equally well.
    """

    def __init__(self, rows: int, width: int) -> None:
        self.weights, self.average = np.zeros((2, rows, width), np.float32)
        self._radius, self._energy, self._steps = (
            np.full(rows, FIRST_RADIUS),
            np.full(rows, 1e-12),
            np.zeros(rows),
        )

    def step(self, rows: Indices | slice, gradient: Matrix) -> None:
        self._energy[rows] += np.einsum("ij,ij->i", gradient, gradient)
        self._steps[rows] += 1
        rate = self._radius[rows] / np.sqrt(self._energy[rows])
        moved = self.weights[rows] - rate[:, None].astype(np.float32) * gradient
        self.weights[rows] = moved
        self._radius[rows] = np.maximum(self._radius[rows], np.sqrt(np.einsum("ij,ij->i", moved, moved)))
        share = (AVERAGING_POWER + 1) / (self._steps[rows] + AVERAGING_POWER)
        self.average[rows] += share[:, None].astype(np.float32) * (moved - self.average[rows])


def learn_theta(
    example: Callable[[int], Example],
    count: int,
    layout: Layout,
    *,
    method: Method = "ada",
    loss: Loss = "iou",
    l2: float = 1e-3,
    passes: int = 8,
    seed: int = 0,
    progress: Progress = silent,
) -> Learned:
    """Minimise the mean objective plus l2 |theta|^2 / 2 over `count` examples, fetched one at a time."""
    classes, width = layout.columns.shape
    # The last weight is a bias. Only the SVM's gradient moves it, and it never changes a decision.
    own, common = _Descent(classes, width + 1), _Descent(1, width + 1)
    penalised = np.r_[np.full(width, l2), 0].astype(np.float32)
    rng, objectives, mismatches = np.random.default_rng(seed), [], []
    rounds = -(-FEWEST_VISITS // count)
    visits = rounds * count
    for turn in range(passes):
        total, instances, mismatch = 0.0, np.zeros(classes), np.zeros((classes, width))
        for done, index in enumerate(np.concatenate([rng.permutation(count) for _ in range(rounds)])):
            progress(Step("Learning theta", turn * visits + done, passes * visits))
            picture = example(int(index))
            labels = labels_touched(method, picture, classes)
            if not len(labels):
                continue
            present = np.bincount([instance.label for instance in picture.instances], minlength=classes)
            weights, columns = own.weights[labels] + common.weights, layout.columns[labels]
            theta = np.zeros((len(labels), layout.size), np.float32)
            np.put_along_axis(theta, columns, weights[:, :-1], axis=1)
            psi = (theta @ picture.features.T + weights[:, -1:]).astype(np.float64)
            value, slopes = objective(method, picture, labels, psi, loss)
            pull = np.take_along_axis(slopes.astype(np.float32) @ picture.features, columns, axis=1)
            gradient = np.c_[pull, slopes.sum(axis=1)].astype(np.float32)
            shares = present[labels, None].astype(np.float32)
            own.step(labels, gradient + shares * penalised * own.weights[labels])
            if layout.shared:
                common.step(slice(None), gradient.sum(axis=0) + shares.sum() * penalised * common.weights)
            total += value
            instances += present
            mismatch[labels] += pull
        sizes = np.square(own.average[:, :-1]).sum(axis=1) + np.square(common.average[:, :-1]).sum()
        objectives.append(float((total + l2 / 2 * instances @ sizes) / max(instances.sum(), 1)))
        mismatches.append(float(np.linalg.norm(mismatch, axis=1).sum() / max(instances.sum(), 1)))
        measures = {"objective": objectives[-1], "feature mismatch": mismatches[-1]}
        progress(Step("Learning theta", (turn + 1) * visits, passes * visits, measures))
    return Learned(
        layout.expand((own.average + common.average)[:, :-1]), tuple(objectives), tuple(mismatches)
    )
