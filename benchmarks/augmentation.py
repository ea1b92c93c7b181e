"""Does a detector learn better from the adversary's boxes than from the annotations, or from random jitter?

The detector is the lift alone, from scratch and with no game in it. Its boxes are drawn afresh at every
visit. It learns from a few of voc's training images and is scored on others, so the test split plays no part.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import ada_gui as ada
from ada_gui.core.arrays import Boxes, Indices
from ada_gui.core.boxes import jitter, nms
from ada_gui.core.progress import silent
from ada_gui.vision.lift.crops import Crops
from ada_gui.vision.lift.fitting import fit_lift
from ada_gui.vision.lift.scene import DenseScene
from ada_gui.vision.patch_store import PatchStore
from ada_gui.workflows.examples import JITTER_SPREAD
from benchmarks.timing import data_parser, print_table

WHOLE = ada.Recipe(patches=600)

Draw = Callable[[Indices, np.random.Generator], Boxes]


def score(learning: ada.Dataset, scoring: ada.Dataset, draw: Draw, seed: int) -> list[float]:
    store, rng = PatchStore(WHOLE), np.random.default_rng(seed)
    lift, found = (
        fit_lift(Crops(learning, store, silent, lambda rows: draw(rows, rng)), 0.7, seed, silent),
        [],
    )
    for index, image in enumerate(scoring.images):
        boxes, scores, _ = DenseScene(
            lift, store.load(image), np.array([0.0, 0, image.width, image.height])
        ).votes
        for label in np.flatnonzero(scores.max(axis=0) > 0.02):
            found += [
                (index, label, boxes[row], scores[row, label])
                for row in nms(boxes, scores[:, label], 0.45, 10)
            ]
    coco = ada.evaluate(scoring, detections=ada.Detections(*map(np.array, zip(*found, strict=True)))).coco
    return [100 * coco[name] for name in ("AP", "AP50", "AP75")]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--images", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    voc, results = ada.open_dataset(args.data / "voc", split="train"), {}
    for seed in range(args.seeds):
        order = np.random.default_rng(seed).permutation(len(voc.images))
        learning, scoring = (
            ada.prepare(voc.subset(part), WHOLE) for part in (order[: args.images], order[-500:])
        )
        model, usual = (
            ada.train(learning, ada.TrainOptions(recipe=WHOLE, seed=seed, detection=False, effort=0.7)),
            ada.AugmentOptions(),
        )
        boxes = learning.annotations.boxes
        arms: dict[str, Draw] = {
            "none": lambda rows, _, boxes=boxes: boxes[rows],
            "random jitter": lambda rows, rng, boxes=boxes: jitter(boxes[rows], JITTER_SPREAD, rng),
        }
        for options in (
            replace(usual, min_iou=0, keep=0),
            replace(usual, min_iou=0.7),
            replace(usual, min_iou=0.85),
        ):
            name = f"adversary, min IoU {options.min_iou}, keep {options.keep}"
            arms[name] = ada.adversarial_boxes(learning, options, model=model).draw
        for name, draw in arms.items():
            results.setdefault(name, []).append(score(learning, scoring, draw, seed))
        print_table(
            (f"{seed + 1} seed(s)", "AP", "AP50", "AP75", "AP less none's, each seed"),
            [
                (name, *np.mean(rows, axis=0), np.subtract(rows, results["none"])[:, 0].round(1))
                for name, rows in results.items()
            ],
        )


if __name__ == "__main__":
    main()
