"""Two classes that have each other's names in one batch, as when it was labelled with another class list."""

from collections.abc import Iterator

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import as_box
from ada_gui.core.dataset import Dataset
from ada_gui.core.pairs import Grouped, overlapping_pairs
from ada_gui.labels.findings import Finding, Pattern
from ada_gui.workflows.audit.patterns.batches import CONVINCING, SURE, Batch, best_batch, tempered
from ada_gui.workflows.audit.patterns.sightings import MATCH_IOU, Discovery, Sightings, best_of_each, ranks

MOST_PAIRS = 20
FAINT = 0.2
LEARNED = 0.25
"""The share of a swapped batch's boxes that a model, having learned from the batch, names as it does."""
FEWEST_EACH_WAY, FEWEST_ONE_WAY = 2, 6
"""Pictures. A model may take one class for another in some scene, but does not also do the reverse there."""


def swapped(dataset: Dataset, seen: Sightings, orders: list[Indices]) -> Iterator[Discovery]:
    annotations, classes, pictures = dataset.annotations, len(dataset.classes), len(dataset.images)
    rows, objects = overlapping_pairs(
        Grouped(annotations.image, annotations.boxes), Grouped(seen.image, seen.boxes), MATCH_IOU
    )
    clearest = best_of_each(rows, seen.score[objects])
    scores = seen.score[objects[clearest]]
    faint = ranks(scores, scores) <= FAINT
    rows, taken_for = rows[clearest], seen.label[objects[clearest]]
    image, label = annotations.image[rows], annotations.label[rows]
    ends = np.sort([label, taken_for], axis=0)[:, label != taken_for]
    pairs, mistakes = np.unique(ends[0] * classes + ends[1], return_counts=True)
    used = np.zeros(len(annotations), bool)
    for flat in pairs[np.argsort(-mistakes, kind="stable")[:MOST_PAIRS]].tolist():
        pair = divmod(flat, classes)
        own = np.isin(label, pair) & np.isin(taken_for, pair) & ~used[rows]
        on, drawn, said = (
            image[own],
            (label[own] == pair[1]).astype(int),
            (taken_for[own] == pair[1]).astype(int),
        )
        # The batch itself makes the model look muddled, so its usual confusion is measured again without it.
        outside = ~np.isin(
            on, best_batch(tempered(on, 2.0 * (drawn != said) - 0.5, pictures), orders).pictures
        )
        counts = np.bincount((2 * drawn + said)[outside], minlength=4).reshape(2, 2) + 2
        chances = counts / counts.sum(axis=1, keepdims=True)
        odds = np.log(LEARNED + (1 - LEARNED) * chances[1 - drawn, said] / chances[drawn, said])
        # On faint objects a model blunders, and in a strange scene it does so picture after picture.
        # So the others must make the case, and the faint ones only say how far a run goes.
        core = best_batch(tempered(on[~faint[own]], odds[~faint[own]], pictures), orders)
        runs = best_batch(tempered(on, odds, pictures), orders).runs
        batch = Batch([run for run in runs if np.isin(run, core.pictures).any()], core.odds)
        crossed = np.isin(on, batch.pictures) & (drawn != said)
        ways = [len(np.unique(on[crossed & (drawn == way)])) for way in (0, 1)]
        members = np.isin(annotations.image, batch.pictures) & np.isin(annotations.label, pair) & ~used
        # A batch that shows only one of the two is swapped in only one way.
        alone = max(ways) >= FEWEST_ONE_WAY and len(np.unique(annotations.label[members])) == 1
        if batch.odds > CONVINCING and (min(ways) >= FEWEST_EACH_WAY or alone):
            used |= members
            yield _discovery(dataset, np.flatnonzero(members), pair)


def _discovery(dataset: Dataset, rows: Indices, pair: tuple[int, int]) -> Discovery:
    annotations, names = dataset.annotations, " and ".join(dataset.classes[label] for label in pair)
    why = f"{names} seem to be swapped in this batch."
    members = [
        Finding(
            "wrong_class",
            SURE,
            int(annotations.image[row]),
            row,
            as_box(annotations.boxes[row]),
            sum(pair) - int(annotations.label[row]),
            why,
        )
        for row in rows.tolist()
    ]
    reason = f"In these pictures {names} have each other's names, as with another order of classes."
    return Discovery(Pattern("swapped", reason, f"swap {names}"), members)
