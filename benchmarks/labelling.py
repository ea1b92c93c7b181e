"""A simulated labeller takes whole datasets from nothing, with proposals and by hand."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

import ada_gui as ada
from ada_gui.core.boxes import as_box, iou
from ada_gui.core.dataset import Dataset
from ada_gui.labels.proposals import SAME_OBJECT_IOU
from ada_gui.workflows.levels import settled
from ada_gui.workflows.proposing.assistant import Assistant
from ada_gui.workflows.proposing.order import gists_of, most_instructive
from ada_gui.workflows.proposing.record import DRAW, savings
from benchmarks.timing import best_of, data_parser, print_table

SETS = {
    "raccoon": "raccoon/annotations",
    "aquarium": "field/aquarium/labels.json",
    "football": "field/football/labels.json",
    "blood": "field/blood/relabelled.json",
}
ACCEPT = 1
GROWTH = 1.5
"""It learns when the finished pictures have grown by this factor. The window learns after each."""
CURVE = (5, 10, 20, 40, 80)


def labelled(truth: Dataset, finished: list[int], drawn: int = -1) -> Dataset:
    """With only the boxes of these pictures, and perhaps one more."""
    kept = np.isin(truth.annotations.image, finished) | (np.arange(len(truth.annotations)) == drawn)
    waiting = frozenset(image.id for at, image in enumerate(truth.images) if at not in finished)
    return replace(truth, annotations=truth.annotations.take(kept), unfinished=waiting)


def label(truth: Dataset, assistant: Assistant, chosen: bool, pictures: int) -> Iterator[tuple[float, int]]:
    """For each picture in turn, the actions with proposals and without."""
    gists = gists_of(truth.images) if chosen else {}
    shuffled, finished = np.random.default_rng(1).permutation(len(truth.images)).tolist(), list[int]()
    for turn in shuffled[:pictures]:
        now = labelled(truth, finished)
        if len(finished) >= GROWTH * len(assistant.learned):
            assistant = assistant.learn(now)
        index = most_instructive(now, gists) if chosen else turn
        rows = truth.rows_of(index)
        by_hand, given = DRAW * len(rows) + ACCEPT, rows[: 0 if assistant.known else 1]
        found = assistant.propose(labelled(truth, finished, *given), index)
        repeats = iou(found.boxes, truth.framed_boxes[given]).max(axis=1, initial=0) > SAME_OBJECT_IOU
        found, rows = found.take(np.flatnonzero(~repeats)), rows[len(given) :]
        yield by_hand - savings(found, truth.framed_boxes[rows], truth.annotations.label[rows]).sum(), by_hand
        finished.append(index)


def waits(truth: Dataset, assistant: Assistant) -> list[float]:
    """In CPU milliseconds, on the first box: a snap of it, a click in it, and the first proposals."""
    index, box = int(truth.annotations.image[0]), as_box(truth.framed_boxes[0])
    first, click = labelled(truth, [], 0), ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2) * 2
    calls = (
        partial(assistant.snap, first, index, box),
        partial(assistant.snap, first, index, click),
        partial(assistant.propose, first, index),
    )
    return [1000 * best_of(call, clock=time.process_time) for call in calls]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--orders", nargs="+", choices=("chosen", "random"), default=["chosen", "random"])
    parser.add_argument("--pictures", type=int, help="stop after this many (default: all)")
    args = parser.parse_args()
    sets = {name: ada.open_dataset(args.data / SETS[name]) for name in args.sets}
    # The levels are those that the whole set's boxes give, so that other runs' features serve.
    recipes = {name: settled(ada.FAST, truth) for name, truth in sets.items()}
    starts = {name: Assistant(recipe, recipe, 1) for name, recipe in recipes.items()}

    def row(name: str, order: str) -> list[object]:
        began = time.process_time()
        actions = np.array(list(label(sets[name], starts[name], order == "chosen", args.pictures)))
        ours, by_hand = actions.sum(axis=0)
        stretches = [np.divide(*part.sum(axis=0)) if len(part) else "" for part in np.split(actions, CURVE)]
        totals = [len(actions), int(ours), int(by_hand), ours / by_hand]
        return [name, order, *totals, *stretches, time.process_time() - began]

    ends = [*(f"to {end}" for end in CURVE), "the rest"]
    header = ["dataset", "order", "pictures", "actions", "by hand", "share", *ends, "CPU s"]
    print_table(header, (row(name, order) for order in args.orders for name in sets))
    header = ["dataset", "drag, ms", "click, ms", "first proposals, ms"]
    print_table(header, ([name, *waits(sets[name], starts[name])] for name in sets))


if __name__ == "__main__":
    main()
