"""The queue's table: a row for each fault, pattern, finding and other box, in their order."""

import numpy as np

from ada_gui.core.names import find_labels
from ada_gui.labels.findings import ALL_KINDS, DEFAULT_THRESHOLD, FAULT_KINDS, Findings
from ada_gui.labels.judged import Judged

MISSING, DRAWN, UNFLAGGED = map(ALL_KINDS.index, ("missing", "drawn", "unflagged"))
ROW = np.dtype(
    [("kind", "i1"), ("state", "i1"), ("score", "f8"), ("chance", "f8")]
    + [(name, "i4") for name in ("image", "label", "key", "finding", "pattern")]
)
"""Faults score infinity, and boxes with no finding -1. `key` is that of a box that was judged, or -1.

`chance` is the score as the decisions so far have revised it. `score` is the highest that it has been, so
that nothing leaves a list unseen.
"""


def lay_out(judged: Judged, found: Findings) -> np.ndarray:
    annotations = judged.dataset.annotations
    keys, labels = np.append(annotations.keys, -1), np.append(annotations.label, -1)
    flagged = np.zeros(len(found), ROW)
    flagged["kind"], flagged["finding"], flagged["pattern"] = found.kind, np.arange(len(found)), found.pattern
    flagged["score"] = np.where(np.isin(found.kind, find_labels(ALL_KINDS, FAULT_KINDS)), np.inf, found.score)
    flagged["image"], flagged["key"] = judged.pictures[found.image], keys[found.annotation]
    flagged["key"][found.kind == ALL_KINDS.index("class_case")] = -1  # Its box is only an example.
    flagged["label"] = np.where(found.kind == MISSING, found.label, labels[found.annotation])
    # A score of zero, as on a box that was not judged, has a reason but suggests nothing.
    idle = (found.score <= 0) & (found.annotation >= 0)
    flagged["kind"][idle], flagged["score"][idle] = UNFLAGGED, -1
    # Trimming a box to the frame matters less than a likely error in the same box.
    doubted = flagged["key"][np.isfinite(flagged["score"]) & (flagged["score"] >= DEFAULT_THRESHOLD)]
    minor = (found.kind == ALL_KINDS.index("out_of_frame")) & np.isin(flagged["key"], doubted)
    # A box that is off the picture with the rest of its batch is to be moved back, and not deleted.
    members = flagged["key"][(found.pattern >= 0) & (found.score >= DEFAULT_THRESHOLD)]
    minor |= (found.kind == ALL_KINDS.index("empty")) & np.isin(flagged["key"], members)

    rest = np.zeros(len(annotations), ROW)
    rest["kind"], rest["score"], rest["finding"], rest["pattern"] = UNFLAGGED, -1, -1, -1
    rest["image"], rest["label"], rest["key"] = judged.pictures[annotations.image], labels[:-1], keys[:-1]
    table = np.concatenate([flagged[~minor], rest])
    first = table["key"] < 0
    first[np.unique(table["key"], return_index=True)[1]] = True
    table["chance"] = table["score"]
    return _with_patterns(table[first], found)


def _with_patterns(table: np.ndarray, found: Findings) -> np.ndarray:
    """Each comes just before its strongest member, and has its score."""
    members = np.flatnonzero(table["pattern"] >= 0)
    numbers, first = np.unique(table["pattern"][members], return_index=True)
    heads = table[members[first]]
    heads["kind"] = [ALL_KINDS.index(found.patterns[number].kind) for number in numbers]
    heads["key"] = heads["label"] = -1
    return np.insert(table, members[first], heads) if len(heads) else table
