"""Detection with default settings on datasets as users bring them, each with a seeded quarter held out."""

import time
from dataclasses import replace

import numpy as np

import ada_gui as ada
from ada_gui.solver.metrics.voc import average_precision
from benchmarks.timing import data_parser, print_table

FIELD = ("football", "aerial-cars", "thermal", "pcb", "aquarium", "crowds")
FEWEST_BOXES = 5
"""The AP of a class with fewer in the test quarter is noise."""


def measure(dataset: ada.Dataset, pictures: int | None) -> tuple[float, ...]:
    order, dataset = np.random.default_rng(0).permutation(len(dataset.images)), replace(dataset, splits={})
    tested = len(order) // 4
    test, training = dataset.subset(order[:tested]), dataset.subset(order[tested:][:pictures])
    ada.prepare(training)
    start = time.process_time()
    model = ada.train(training, ada.TrainOptions(holdout=0))
    seconds = time.process_time() - start
    matching = ada.evaluate(test, detections=ada.predict(model, test)).matching
    counted = matching.wanted >= FEWEST_BOXES
    return *(100 * average_precision(matching, iou, "all")[counted].mean() for iou in (0.5, 0.75)), seconds


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=FIELD)
    parser.add_argument("--pictures", type=int, help="learn from only this many")
    args = parser.parse_args()
    print_table(
        ("", "mAP50", "mAP75", "CPU seconds to train"),
        (
            (name, *measure(ada.open_dataset(args.data / "field" / name / "labels.json"), args.pictures))
            for name in args.sets
        ),
    )


if __name__ == "__main__":
    main()
