"""How many looks a faultless reviewer needs to find 80% of the errors, with re-ranking and without."""

import argparse
import math
import time
from pathlib import Path

import numpy as np

from ada_gui.core.arrays import Mask
from ada_gui.core.boxes import paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.formats import open_dataset
from ada_gui.labels.findings import Findings
from ada_gui.solver.pairing import pair_boxes
from ada_gui.workflows.audit import audit
from ada_gui.workflows.review import Queue, Review, items
from ada_gui.workflows.review.chances import errors_left, lesson_of, ranked, rescore
from benchmarks.timing import print_table

COLUMNS = ["Errors", "Looks", "Re-ranked", "Ratio", "Then left", "Estimated", "Slowest, CPU ms"]
RIGHT_IOU, FOUND_IOU = 0.7, 0.5


def real_errors(dataset: Dataset, truth: Dataset, queue: Queue) -> Mask:
    """For each row of the queue. Both label sets must list the same pictures and classes in one order."""
    ours, true = dataset.annotations, truth.annotations
    partner = pair_boxes((ours.image, ours.label, ours.boxes), (true.image, true.label, true.boxes))
    sound = (partner >= 0) & (true.label[partner] == ours.label)
    sound &= paired_iou(ours.boxes, true.boxes[partner]) >= RIGHT_IOU
    unfound, wrong = set(range(len(true))) - set(partner.tolist()), np.zeros(len(queue), bool)
    for position, item in enumerate(map(queue.item, range(len(queue)))):
        if item.score is None or item.key is None:
            continue
        if not item.offered:
            wrong[position] = not sound[item.key]
            continue
        for row in sorted(unfound.intersection(truth.rows_of(item.image).tolist())):
            alike = truth.classes[true.label[row]] == item.label
            if alike and paired_iou(np.array(item.box), true.boxes[row]) >= FOUND_IOU:
                unfound.remove(row)
                wrong[position] = True
                break
    return wrong


def simulate(dataset: Dataset, truth: Dataset, findings: Findings) -> list[float]:
    """Errors count if the queue has them at any score. To save time, late decisions sink in by batches."""
    queue = Queue(Review(dataset), findings)
    wrong, ahead = real_errors(dataset, truth, queue), np.setdiff1d(np.arange(len(queue)), queue.patterns)
    wanted = math.ceil(0.8 * wrong.sum())
    plain = int(np.searchsorted(np.cumsum(wrong[ahead]), wanted)) + 1
    looks = found = 0
    slowest = 0.0
    while found < wanted:
        batch, ahead = np.split(ahead, [min(1 + looks // 30, wanted - found)])
        for position, item in zip(batch, map(queue.item, batch), strict=True):
            # Any correction will do: only whether there was one is learned from.
            verdict = (items.accept if item.offered else items.delete) if wrong[position] else items.keep
            queue.decide({item.target: verdict(item, None)})
        looks, found = looks + len(batch), found + int(wrong[batch].sum())
        start, lesson = time.process_time(), lesson_of(queue)
        rescore(queue, lesson.positions, lesson.learn())
        # As in the window, the next item is in hand before the decision has sunk in.
        ahead = np.r_[ahead[:1], ranked(queue, ahead[1:])]
        slowest = max(slowest, time.process_time() - start)
    errors, estimate = int(wrong.sum()), round(sum(errors_left(queue, 0)))
    return [errors, plain, looks, looks / plain, errors - found, estimate, round(1000 * slowest)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("truth", type=Path, help="better labels of the same pictures")
    args = parser.parse_args()
    dataset = open_dataset(args.labels)
    print_table(COLUMNS, [simulate(dataset, open_dataset(args.truth), audit(dataset))])


if __name__ == "__main__":
    main()
