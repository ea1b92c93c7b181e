"""A queue's chances: what its decisions teach, the order that follows, and the errors that are left."""

import numpy as np

from ada_gui.core.arrays import Indices, Vector
from ada_gui.labels.findings import KINDS
from ada_gui.workflows.review.learning import MOST_DECISIONS, MOST_RANKED, Lesson, Suspects
from ada_gui.workflows.review.queue import STATES, Queue


def lesson_of(queue: Queue) -> Lesson:
    """Patterns are decided wholesale, which says little of single boxes."""
    table = queue.table
    single = (table["kind"] < len(KINDS)) & (table["pattern"] < 0)
    settled = table["state"] > STATES.index("skipped")
    decided, undecided = np.flatnonzero(single & settled), np.flatnonzero(single & ~settled)[:MOST_RANKED]
    decided = decided[:: len(decided) // MOST_DECISIONS + 1]

    def suspects(rows: np.ndarray) -> Suspects:
        found, at = queue.found, rows["finding"]
        return Suspects(found.score[at], found.evidence[at], rows["kind"], rows["label"], rows["image"])

    wrong = table["state"][decided] == STATES.index("corrected")
    return Lesson(suspects(table[decided]), wrong, suspects(table[undecided]), undecided)


def rescore(queue: Queue, positions: Indices, chances: Vector) -> None:
    queue.table["chance"][positions] = chances
    queue.table["score"][positions] = np.maximum(queue.table["score"][positions], chances)


def ranked(queue: Queue, positions: Indices) -> Indices:
    """With the open items in the order of their chances. The others keep their places."""
    result, places = positions.copy(), np.flatnonzero(queue.is_open(positions))[:MOST_RANKED]
    result[places] = positions[places][np.argsort(-queue.table["chance"][positions[places]], kind="stable")]
    return result


def errors_left(queue: Queue, threshold: float) -> tuple[float, float]:
    """How many errors to expect among the undecided findings: those that are flagged, and the rest."""
    table = queue.table
    left = (table["kind"] < len(KINDS)) & (table["state"] <= STATES.index("skipped"))
    flagged = queue.flagged(threshold)
    return float(table["chance"][left & flagged].sum()), float(table["chance"][left & ~flagged].sum())
