"""From evidence to probabilities, by judges that learn to tell real boxes from decoys."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.labels.findings import Finding
from ada_gui.solver.contrast import fit_contrast, regroup
from ada_gui.workflows.audit.cases import Cases
from ada_gui.workflows.audit.decoys import MISPLACED, REAL, SPURIOUS, WRONG_CLASS
from ada_gui.workflows.audit.examination import MATCH_IOU

RECOGNITION, SHAPE = ("fit", "class", "support", "likeness"), ("aspect", "size")
"""The evidence whose usual values differ by class."""
JUDGES = 3
MOST_ROWS = 40_000
"""A judge has few weights, and learns nothing more from further rows."""
CLASS_PRIOR_ROWS = 10
ENOUGH_ALARMS = 100
PLAIN_SIGHT = 0.65


def _with_class_norms(cases: Cases, typical: Mask) -> Matrix:
    """The evidence, and what is usual for each claim's class: a hard class must not look like a wrong one."""
    traits = cases.table(*RECOGNITION, *SHAPE)
    sums = np.zeros((cases.label.max() + 1, traits.shape[1]))
    np.add.at(sums, cases.label[typical], traits[typical])
    counts = np.bincount(cases.label[typical], minlength=len(sums))[:, None]
    usual = ((sums + CLASS_PRIOR_ROWS * traits.mean(axis=0)) / (counts + CLASS_PRIOR_ROWS))[cases.label]
    recognition, shape = np.split(usual, [len(RECOGNITION)], axis=1)
    return np.c_[cases.table(), recognition, np.abs(cases.table(*SHAPE) - shape)].astype(np.float32)


def _posterior(evidence: Matrix, source: Indices, kinds: int, progress: Progress) -> Matrix:
    """(n, 1 + kinds) the mean verdict of a few judges, which differ in their start and their sample of rows.

    A judge may be asked about its own rows: it is never told that a real one is sound.
    """
    verdicts = []
    for seed in range(JUDGES):
        learning = np.random.default_rng(seed).permutation(len(source))[:MOST_ROWS]
        if (source[learning] == REAL).any() and (source[learning] != REAL).any():
            verdicts.append(
                fit_contrast(evidence[learning], source[learning], kinds, progress, seed).posterior(evidence)
            )
    return np.mean(verdicts, axis=0) if verdicts else np.eye(1 + kinds)[np.zeros(len(source), np.intp)]


def judge_annotations(cases: Cases, progress: Progress) -> Matrix:
    """(cases, 4): the chance that a box is sound, misplaced, of the wrong class, or spurious."""
    posterior = _posterior(_with_class_norms(cases, cases.source == REAL), cases.source, 3, progress)
    # However odd its size or company, a box in which the model plainly sees its class holds such an object.
    posterior[:, [WRONG_CLASS, SPURIOUS]] *= 1 - np.exp(2 * cases.table("class")).clip(0, 1)
    return posterior


def noticing(cases: Cases, posterior: Matrix, classes: int) -> Vector:
    """For each class, how often a box that was misplaced on purpose is doubted more than a real one."""

    def share(rows: Mask) -> tuple[float, int]:
        real, moved = (posterior[rows & (cases.source == kind), MISPLACED] for kind in (REAL, MISPLACED))
        beaten = np.searchsorted(np.sort(real), moved).sum()
        return beaten / max(len(real) * len(moved), 1), min(len(real), len(moved))

    overall, _ = share(np.ones(len(posterior), bool))
    own, counts = np.transpose([share(cases.label == label) for label in range(classes)])
    return (own * counts + overall * CLASS_PRIOR_ROWS) / (counts + CLASS_PRIOR_ROWS)


def _face_value(dataset: Dataset, cases: Cases, rows: Indices, bar: float) -> Vector:
    """Candidates' chances without a judge: are they in a free place, and as clear as annotated objects?

    `bar` is the quantile of the annotated objects' clarity that earns full marks.
    """
    clarity = cases.table("support", "likeness")
    needed, low, usual = np.quantile(clarity[cases.source != REAL], [bar, 0.1, 0.5], axis=0)
    shortfall = ((needed - clarity[rows]) / (usual - low + 1e-6)).clip(0).sum(axis=1)
    overlaps = [
        paired_iou(cases.suggested_box[row], dataset.framed_boxes[dataset.rows_of(cases.image[row])]).max(
            initial=0
        )
        for row in rows
    ]
    return (1 - 3 * np.array(overlaps)).clip(0) / (1 + 2 * shortfall) ** 2


def judge_candidates(dataset: Dataset, cases: Cases, progress: Progress) -> Vector:
    """The probability that each candidate without an annotation should have one."""
    real = cases.source == REAL
    if real.all() or not real.any():
        return np.zeros(len(real))
    missing = _posterior(_with_class_norms(cases, ~real), cases.source, 1, progress)[:, 1]
    missing[real] = regroup(missing[real], cases.label[real])
    # A model that raises hardly any false alarm leaves the judge nothing to learn from, and can be believed.
    if (belief := 1 - real.sum() / min(ENOUGH_ALARMS, (~real).sum())) > 0:
        missing[real] += belief * (_face_value(dataset, cases, np.flatnonzero(real), 0.1) - missing[real])
    # Annotators skip objects for reasons, such as a crowd, that set them apart from the decoys in the judge's
    # eyes. One that is as clear as most annotated objects is flagged all the same.
    in_plain_sight = _face_value(dataset, cases, np.flatnonzero(real), 0.5) ** 2
    missing[real] += (1 - missing[real]) * PLAIN_SIGHT * in_plain_sight
    return missing


def unexplained(candidates: Cases, findings: Sequence[Finding]) -> Vector:
    """For each candidate, the chance that no repair of an existing box would cover it already."""
    repairs: dict[tuple[int, int], list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.kind != "spurious" and finding.score > 0.05:
            repairs[finding.image, finding.label].append(finding)
    chance = np.ones(len(candidates.image))
    for row, key in enumerate(zip(candidates.image.tolist(), candidates.label.tolist(), strict=True)):
        for repair in repairs.get(key, ()):
            if paired_iou(np.array(repair.box), candidates.suggested_box[row]) >= MATCH_IOU:
                chance[row] *= 1 - repair.score
    return chance
