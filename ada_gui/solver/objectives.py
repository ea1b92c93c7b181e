"""The four objectives. Each turns one picture's potentials into a value and its gradient in psi.

That is all that differs between ADA and the baselines: they share the examples and the optimiser.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import iou, paired_iou
from ada_gui.core.loss import Loss, loss_from_iou
from ada_gui.core.model import Method
from ada_gui.solver.game import solve_game

SOFTMAX_CORRECT_IOU = 0.7
"""Softmax counts every box above this as correct, or above alpha under a thresholded loss."""
SVM_NEGATIVES = 3
"""Hardest negatives taken per picture and class."""


@dataclass(frozen=True)
class Instance:
    """One annotation's game."""

    label: int
    members: Indices
    """Its label set, as rows of the example's boxes."""
    targets: Indices
    """The annotation and any augmented copies, as positions in `members`."""


@dataclass(frozen=True)
class Example:
    """One training picture."""

    boxes: Boxes
    features: Matrix
    instances: Sequence[Instance]
    background: Mapping[int, Mask]
    """For each class in the picture, the boxes that are clear of it. For any other class, all are."""


def _uniform(size: int, members: Indices) -> Vector:
    return np.bincount(members, minlength=size) / len(members)


def _ada(boxes: Boxes, psi: Vector, targets: Indices, loss: Loss) -> tuple[float, Vector]:
    """Eq. 18. The gradient is E_p[phi] - phi(y*)."""
    game = solve_game(boxes, psi, loss)
    return game.value - float(psi[targets].mean()), game.adversary - _uniform(len(psi), targets)


def _ssvm(boxes: Boxes, psi: Vector, targets: Indices, loss: Loss) -> tuple[float, Vector]:
    """Eq. 23. Each visit generates the most violated constraint of each target."""
    violations = loss_from_iou(iou(boxes[targets], boxes), loss) + psi - psi[targets, None]
    worst = violations.argmax(axis=1)
    return float(violations.max(axis=1).mean()), _uniform(len(psi), worst) - _uniform(len(psi), targets)


def _softmax(boxes: Boxes, psi: Vector, targets: Indices, loss: Loss) -> tuple[float, Vector]:
    """Eqs. 24 and 25."""
    correct = paired_iou(boxes[targets[0]], boxes) >= (SOFTMAX_CORRECT_IOU if loss == "iou" else loss)
    correct[targets] = True
    wanted = correct / correct.sum()
    log_probability = psi - np.logaddexp.reduce(psi)
    return -float(wanted @ log_probability), np.exp(log_probability) - wanted


def _svm_positives(boxes: Boxes, psi: Vector, targets: Indices, loss: Loss) -> tuple[float, Vector]:
    slack = (1 - psi).clip(0)
    weights = _uniform(len(psi), targets) * (slack > 0)
    return float(weights @ slack), -weights


def _svm_negatives(example: Example, psi: Matrix) -> tuple[float, Matrix]:
    """The hinge on each class's hardest negatives, in every picture, as in R-CNN."""
    slack = (1 + psi).clip(0)
    for label, clear in example.background.items():
        slack[label] *= clear
    hardest = np.argsort(-slack, axis=1)[:, :SVM_NEGATIVES]
    weights = np.zeros_like(psi)
    np.put_along_axis(weights, hardest, 1 / SVM_NEGATIVES, axis=1)
    weights *= slack > 0
    return float((weights * slack).sum()), weights


_PER_INSTANCE: dict[Method, Callable[[Boxes, Vector, Indices, Loss], tuple[float, Vector]]] = {
    "ada": _ada,
    "ssvm": _ssvm,
    "softmax": _softmax,
    "svm": _svm_positives,
}


def labels_touched(method: Method, example: Example, classes: int) -> Indices:
    """The classes, in order, whose potentials the objective reads on this picture."""
    if method == "svm":
        return np.arange(classes)
    return np.unique(np.array([instance.label for instance in example.instances], np.intp))


def objective(
    method: Method, example: Example, labels: Indices, psi: Matrix, loss: Loss
) -> tuple[float, Matrix]:
    """The picture's summed objective and its gradient. `psi` is (len(labels), boxes)."""
    total, gradient = _svm_negatives(example, psi) if method == "svm" else (0.0, np.zeros_like(psi))
    for instance in example.instances:
        row, members = np.searchsorted(labels, instance.label), instance.members
        value, weights = _PER_INSTANCE[method](
            example.boxes[members], psi[row, members], instance.targets, loss
        )
        total += value
        gradient[row, members] += weights
    return total, gradient
