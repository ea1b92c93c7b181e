from pathlib import Path

import numpy as np
import pytest

from ada_gui.core.dataset import Annotations, Dataset, Image
from ada_gui.workflows.holdout import training_images


@pytest.mark.parametrize(
    ("splits", "trained"),
    [
        ({"main": range(10), "minival2014": range(10, 20)}, range(10)),
        ({"train2014": range(5), "train2017": range(5, 12), "holdout": range(12, 20)}, range(12)),
        ({"trainval": range(15), "val": range(10, 15), "test": range(15, 20)}, range(10)),
        ({"train": range(12), "test": range(10, 20)}, range(10)),
        ({"train": range(20), "val": range(20)}, range(20)),
    ],
)
def test_training_never_takes_a_held_out_picture(splits, trained):
    images = [Image(n, f"{n}.jpg", f"/absent/{n}.jpg", 9, 9) for n in range(20)]
    members = {name: np.array(rows) for name, rows in splits.items()}
    dataset = Dataset(Path("set"), "coco", images, (), (), Annotations.of([], [], []), members)
    assert [image.id for image in training_images(dataset, None, 0)[0].images] == list(trained)
