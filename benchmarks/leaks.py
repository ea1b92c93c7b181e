"""How far neighbouring frames in training flatter a score.

A third of the scenes are set aside, and every second picture of theirs is scored. One model learns from the
other scenes alone. The other has the pictures in between, in place of as many from the other scenes.
"""

from dataclasses import replace

import numpy as np

import ada_gui as ada
from ada_gui.cli.common import progress_bar
from ada_gui.workflows.evaluate import Evaluation, common_ground
from ada_gui.workflows.evaluate.difference import paired_difference
from ada_gui.workflows.health import copy_concerns
from ada_gui.workflows.levels import settled
from ada_gui.workflows.split import whole_scenes
from benchmarks.timing import data_parser


def measure(dataset: ada.Dataset) -> None:
    print(*(concern.words for concern in copy_concerns(ada.find_duplicates(dataset))), flush=True)
    scenes = whole_scenes(dataset)
    splits = ada.split_dataset(dataset, (2, 1), scenes=scenes).splits
    aside = sorted(splits["val"].tolist(), key=lambda index: (scenes[index], dataset.images[index].name))
    scored, between = aside[::2], aside[1::2]
    leaky = np.r_[between, np.random.default_rng(0).permutation(splits["train"])[len(between) :]]
    options, runs = ada.TrainOptions(recipe=settled(ada.FAST, dataset), holdout=0), []
    for name, training in (("leaky", leaky), ("clean", splits["train"])):
        divided = replace(dataset, splits={"train": np.sort(training), "val": np.array(scored)})
        with progress_bar() as progress:
            model = ada.train(divided, options, progress=progress)
            runs.append(ada.evaluate(divided, model=model, split="val", seen=True, name=name).run)
    first, second = map(Evaluation.of, common_ground(*runs))
    print(f"mAP50 {100 * first.coco['AP50']:.1f} and {100 * second.coco['AP50']:.1f}.")
    print(paired_difference(first, second), end="\n\n", flush=True)


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    for name in ("thermal", "football"):
        print(name)
        measure(ada.open_dataset(data / "field" / name / "labels.json"))


if __name__ == "__main__":
    main()
