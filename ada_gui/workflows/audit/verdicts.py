"""From evidence to probabilities, by judges that learn to tell real boxes from decoys."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector
from ada_gui.core.boxes import paired_iou, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.labels.findings import Finding
from ada_gui.solver.contrast import fit_contrast, regroup
from ada_gui.workflows.audit.cases import AuditCases
from ada_gui.workflows.audit.decoys import MISPLACED, REAL, SPURIOUS, WRONG_CLASS
from ada_gui.workflows.audit.examination import CANDIDATE_SCORE, MATCH_IOU

RECOGNITION, SHAPE = ("fit", "class", "support", "likeness"), ("aspect", "size")
"""The evidence whose usual values differ by class."""
COMPANY = (
    "kin",
    "neighbours",
    "agreement on peers",
    "agreement on kin",
    "like kin",
    "like another class nearby",
    "class in sight",
)
"""The evidence that depends on how many objects are around."""
JUDGES = 3
MOST_ROWS = 40_000
"""A judge has few weights, and learns nothing more from further rows."""
CLASS_PRIOR_ROWS = 10
ALARM_DECAY = 0.3
"""False alarms fall off by a factor of e within this much score. In most datasets they fall faster."""
MOST_BY_COUNT = 0.6
"""An object may have been skipped on purpose, so counting alone does little more than flag it."""
FREE_PLACE = {"overlap with neighbour": 0.35, "within kin": 0.6, "around kin": 0.7}
"""Past any of these, a candidate is more likely a second look at an object that has its box."""


def _with_class_norms(cases: AuditCases, typical: Mask) -> Matrix:
    """The evidence, and what is usual for each claim's class: a hard class must not look like a wrong one."""
    traits = cases.table(*RECOGNITION, *SHAPE)
    sums = np.zeros((cases.label.max() + 1, traits.shape[1]))
    np.add.at(sums, cases.label[typical], traits[typical])
    counts = np.bincount(cases.label[typical], minlength=len(sums))[:, None]
    usual = ((sums + CLASS_PRIOR_ROWS * traits.mean(axis=0)) / (counts + CLASS_PRIOR_ROWS))[cases.label]
    recognition, shape = np.split(usual, [len(RECOGNITION)], axis=1)
    return np.c_[cases.table(), recognition, np.abs(cases.table(*SHAPE) - shape)].astype(np.float32)


def _posterior(
    evidence: Matrix, source: Indices, kinds: int, progress: Progress, judges: int = JUDGES
) -> Matrix:
    """(n, 1 + kinds) the mean verdict of a few judges, which differ in their start and their sample of rows.

    A judge may be asked about its own rows: it is never told that a real one is sound.
    """
    verdicts = []
    for seed in range(judges):
        learning = np.random.default_rng(seed).permutation(len(source))[:MOST_ROWS]
        if (source[learning] == REAL).any() and (source[learning] != REAL).any():
            verdicts.append(
                fit_contrast(evidence[learning], source[learning], kinds, progress, seed).posterior(evidence)
            )
    return np.mean(verdicts, axis=0) if verdicts else np.eye(1 + kinds)[np.zeros(len(source), np.intp)]


def judge_annotations(cases: AuditCases, progress: Progress) -> Matrix:
    """(cases, 4): the chance that a box is sound, misplaced, of the wrong class, or spurious."""
    posterior = _posterior(_with_class_norms(cases, cases.source == REAL), cases.source, 3, progress)
    # Stray decoys fall near annotations, so to these judges a box alone on empty ground would look real.
    alone = replace(
        cases, evidence={name: values for name, values in cases.evidence.items() if name not in COMPANY}
    )
    stray = _posterior(_with_class_norms(alone, cases.source == REAL), cases.source, 3, progress, judges=1)
    posterior = np.where(
        stray[:, [SPURIOUS]] > np.maximum(posterior[:, [SPURIOUS]], stray[:, [MISPLACED]]), stray, posterior
    )
    # However odd its size or company, a box in which the model plainly sees its class holds such an object.
    posterior[:, [WRONG_CLASS, SPURIOUS]] *= 1 - np.exp(2 * cases.table("class")).clip(0, 1)
    return posterior


def noticing(cases: AuditCases, posterior: Matrix, classes: int) -> Vector:
    """For each class, how often a box that was misplaced on purpose is doubted more than a real one.

    On few boxes a judge can learn that by heart. So it is at most how often the model, which has not seen
    them, finds that a real box fits better than a stray one.
    """

    def share(doubt: Vector, decoy: int, rows: Mask | bool = True) -> tuple[float, int]:
        real, wrong = (doubt[rows & (cases.source == kind)] for kind in (REAL, decoy))
        beaten = np.searchsorted(np.sort(real), wrong).sum()
        return beaten / max(len(real) * len(wrong), 1), min(len(real), len(wrong))

    doubt = posterior[:, MISPLACED]
    (overall, _), (seeing, strays) = share(doubt, MISPLACED), share(-cases.evidence["fit"], SPURIOUS)
    own, counts = np.transpose([share(doubt, MISPLACED, cases.label == label) for label in range(classes)])
    noticed = (own * counts + overall * CLASS_PRIOR_ROWS) / (counts + CLASS_PRIOR_ROWS)
    return noticed.clip(max=seeing if strays >= CLASS_PRIOR_ROWS else 1)


def _in_excess(dataset: Dataset, cases: AuditCases) -> Vector:
    """Each candidate's chance of being an object, going only by how many there are at its score.

    False alarms grow rarer as the score rises, and objects do not. This finds what the judge cannot: people
    skip the objects that are hard to draw, so those look unlike the annotated ones that serve as its decoys.
    """
    real, evidence = cases.source == REAL, cases.evidence
    boxes = cases.suggested_box
    # Whether to draw what the frame cuts off is a convention, which only the judge can learn.
    to_frame = np.c_[boxes[:, :2], dataset.image_sizes[cases.image] - boxes[:, 2:]]
    free = real & (to_frame > 0.05 * np.tile(sizes(boxes), 2)).all(axis=1)
    for measure, limit in FREE_PLACE.items():
        free &= evidence[measure] < limit
    above = evidence["score"][free].astype(np.float64) - CANDIDATE_SCORE
    alarms = np.exp(-above / ALARM_DECAY) / ALARM_DECAY / -np.expm1((CANDIDATE_SCORE - 1) / ALARM_DECAY)
    objects = 1 / max(np.quantile(evidence["score"][~real], 0.9) - CANDIDATE_SCORE, 2 * ALARM_DECAY)
    chance, share = np.zeros(len(real)), 0.5
    for _ in range(200):
        chance[free] = share * objects / (share * objects + (1 - share) * alarms)
        share = chance.sum() / (free.sum() + 1)
    alike = evidence["likeness"] >= np.quantile(evidence["likeness"][~real], 0.02)
    return alike * np.interp(chance, (0, 0.5, 1), (0, 0.5, MOST_BY_COUNT))


def judge_candidates(dataset: Dataset, cases: AuditCases, progress: Progress) -> Vector:
    """The probability that each candidate without an annotation should have one."""
    real = cases.source == REAL
    if real.all() or not real.any():
        return np.zeros(len(real))
    missing = _posterior(_with_class_norms(cases, ~real), cases.source, 1, progress)[:, 1]
    missing[real] = regroup(missing[real], cases.label[real])
    return np.maximum(missing, _in_excess(dataset, cases))


def unexplained(candidates: AuditCases, findings: Sequence[Finding]) -> Vector:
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
