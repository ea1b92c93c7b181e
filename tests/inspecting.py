"""A small dataset with several boxes to a picture, and a model trained through a tiny backbone."""

import json
from functools import cache

from PIL import Image as Pillow

from ada_gui.core.model import save_model
from ada_gui.formats import open_dataset
from ada_gui.workflows.train import TrainOptions, train
from tests.experiments import tiny_recipe, write_squares

ODD_CLASS = "<b>green</b> & $co$"


def write_mixed(folder):
    """Squares, where 0.png also has a box of an odd class and an empty one, and 11.png has no box."""
    path = write_squares(folder, 12)
    labels = json.loads(path.read_text())
    labels["categories"].append({"id": 3, "name": ODD_CLASS})
    labels["annotations"][-1:] = [
        {"id": 50, "image_id": 0, "category_id": 3, "bbox": [100, 70, 24, 22]},
        {"id": 51, "image_id": 0, "category_id": 1, "bbox": [10, 10, 0, 20]},
    ]
    path.write_text(json.dumps(labels))
    Pillow.new("RGB", (128, 96), "white").save(folder / "11.png")
    return path


@cache
def squares_model(base):
    """The path of a model of `red` and `blue`, trained once in a run under pytest's base folder."""
    folder = base / "squares-model"
    dataset = open_dataset(write_squares(folder, 12))
    save_model(train(dataset, TrainOptions(recipe=tiny_recipe(folder), passes=3)), folder / "squares.ada")
    return folder / "squares.ada"
