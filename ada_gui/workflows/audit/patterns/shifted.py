"""A batch whose boxes are shifted or scaled alike, as after cropping, padding or resizing its pictures."""

from collections.abc import Iterator

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import as_box, iou, paired_iou, sizes
from ada_gui.core.dataset import Dataset
from ada_gui.labels.findings import Finding, Pattern
from ada_gui.workflows.audit.decoys import MISPLACED_IOU
from ada_gui.workflows.audit.patterns.batches import CONVINCING, SURE, Batch, best_batch, tempered
from ada_gui.workflows.audit.patterns.sightings import (
    MATCH_IOU,
    TOUCHING_IOU,
    Discovery,
    Sightings,
    fit_odds,
    rows_on,
)

Warp = Matrix
"""(2, 2): the scales of x and y, and then their offsets."""
SEEDS, NEIGHBOURS, TRIED, MOST_BATCHES = 24, 2, 6, 8
MOST_BOXES, MOST_GUESSES = 30, 200
"""Of a picture from which a warp is guessed."""


def shifted(dataset: Dataset, seen: Sightings, orders: list[Indices]) -> Iterator[Discovery]:
    annotations, pictures = dataset.annotations, len(dataset.images)
    image, boxes = annotations.image, annotations.boxes
    as_drawn, taken = fit_odds(seen, image, boxes), np.zeros(pictures, bool)

    def batch_of(warp: Warp) -> Batch:
        odds = tempered(image, fit_odds(seen, image, _warped(boxes, warp)) - as_drawn, pictures)
        return best_batch(odds * ~taken, orders)

    misfit = tempered(image, np.quantile(as_drawn, 0.75) - as_drawn, pictures)
    for _ in range(MOST_BATCHES):
        seeds = np.argsort(-misfit * ~taken, kind="stable")[:SEEDS]
        guesses = sorted((_guess(dataset, seen, seed, orders[0]) for seed in seeds), key=lambda g: -g[0])
        trials = [(batch_of(warp), warp) for _, warp in guesses[:TRIED]]
        batch, warp = max(trials, key=lambda trial: trial[0].odds)
        for _ in range(2 if len(batch.pictures) else 0):
            warp = _refined(dataset, seen, rows_on(dataset, batch.pictures), warp)
            batch = batch_of(warp)
        if batch.odds <= CONVINCING or not _matters(boxes[rows_on(dataset, batch.pictures)], warp):
            return
        taken[batch.pictures] = True
        yield _discovery(dataset, batch.pictures, warp)


def _warped(boxes: Boxes, warp: Warp) -> Boxes:
    return boxes * np.tile(warp[..., 0, :], 2) + np.tile(warp[..., 1, :], 2)


def _centres(boxes: Boxes) -> Matrix:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _matters(boxes: Boxes, warp: Warp) -> bool:
    """A model has small leanings of its own, which many pictures would make convincing."""
    return bool(np.quantile(paired_iou(boxes, _warped(boxes, warp)), 0.25) < MISPLACED_IOU[1])


def _guess(dataset: Dataset, seen: Sightings, seed: int, order: Indices) -> tuple[float, Warp]:
    """Of the shifts and scalings that put a box of this picture on an object, the best for its neighbours."""

    def sample(picture: int) -> tuple[Boxes, Boxes]:
        objects = seen.rows_of(picture)
        clearest = objects[np.argsort(-seen.score[objects])[: 2 * MOST_BOXES]]
        return dataset.annotations.boxes[dataset.rows_of(picture)[:MOST_BOXES]], seen.boxes[clearest]

    drawn, objects = sample(seed)
    drawn, objects = np.repeat(drawn, len(objects), axis=0), np.tile(objects, (len(drawn), 1))
    shifts = np.stack([np.ones((len(drawn), 2)), _centres(objects) - _centres(drawn)], axis=1)
    scalings = np.stack([_centres(objects) / _centres(drawn).clip(1), np.zeros((len(drawn), 2))], axis=1)
    warps = np.concatenate([shifts, scalings])
    alike = paired_iou(_warped(np.tile(drawn, (2, 1)), warps), np.tile(objects, (2, 1)))
    warps = np.concatenate([[[[1, 1], [0, 0]]], warps[np.argsort(-alike)[:MOST_GUESSES]]])
    fits, place = np.zeros(len(warps)), int(np.flatnonzero(order == seed)[0])
    for picture in order[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS + 1]:
        drawn, objects = sample(picture)
        overlaps = iou(_warped(drawn, warps[:, None]).reshape(-1, 4), objects).max(axis=1, initial=0)
        gains = overlaps.clip(TOUCHING_IOU).reshape(len(warps), -1).sum(axis=1)
        fits += (gains - gains[0]).clip(None if picture == seed else 0)
    return float(fits.max()), warps[fits.argmax()]


def _refined(dataset: Dataset, seen: Sightings, rows: Indices, warp: Warp) -> Warp:
    """The plainest of a shift, a scaling, and both, that fits about as well as any."""
    image, boxes = dataset.annotations.image[rows], dataset.annotations.boxes[rows]
    partner, overlap = seen.closest(image, _warped(boxes, warp))
    if (paired := overlap >= MATCH_IOU).sum() < 2:
        return warp
    before, after = _centres(boxes[paired]), _centres(seen.boxes[partner[paired]])
    weights = 1 / sizes(boxes[paired]).clip(1)
    lines = [_line(before[:, axis], after[:, axis], weights[:, axis]) for axis in range(2)]
    options = [
        np.array([[1, 1], np.median(after - before, axis=0)]),
        np.array([np.median(after / before.clip(1), axis=0), [0, 0]]),
        np.array(lines).T,
    ]
    fits = np.array([fit_odds(seen, image, _warped(boxes, option)).sum() for option in options])
    return options[int((fits >= 0.97 * fits.max()).argmax())]


def _line(x: Vector, y: Vector, weights: Vector) -> Vector:
    return np.linalg.lstsq(np.c_[x, np.ones(len(x))] * weights[:, None], y * weights)[0]


def _discovery(dataset: Dataset, pictures: Indices, warp: Warp) -> Discovery:
    (across, down), (right, lower) = warp
    scaling = f"scale them by {across:.2f} across and {down:.2f} down"
    shift = (
        f"move them {abs(right):.0f} px {'right' if right > 0 else 'left'} "
        f"and {abs(lower):.0f} px {'down' if lower > 0 else 'up'}"
    )
    remedy = ", then ".join([scaling] * bool((warp[0] != 1).any()) + [shift] * bool(warp[1].any()))
    reason = "The boxes of these pictures are all off alike, as after cropping, padding or resizing."
    annotations, rows = dataset.annotations, rows_on(dataset, pictures)
    frames = np.tile(dataset.image_sizes[annotations.image[rows]], 2)
    moved, why = (
        _warped(annotations.boxes[rows], warp).clip(0, frames),
        "It is off like the rest of its batch.",
    )
    members = [
        Finding(
            "misplaced", SURE, int(annotations.image[row]), row, as_box(box), int(annotations.label[row]), why
        )
        for row, box in zip(rows.tolist(), moved, strict=True)
        if (sizes(box) > 0).all()
    ]
    return Discovery(Pattern("shifted", reason, remedy), members)
