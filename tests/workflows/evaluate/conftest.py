import json

import pytest

from ada_gui.formats import open_dataset, read_detections

CAT, DOG = [10, 10, 40, 40], [60, 10, 20, 20]


@pytest.fixture
def pets(tmp_path):
    """Write and open two images, each with a cat (id 0) and a dog (id 7), and read results against them."""

    def build(results, ids=(0, 1), names=("cat", "dog")):
        boxes = [(image, category, box) for image in ids for category, box in ((0, CAT), (7, DOG))]
        truth = {
            "images": [{"id": each, "file_name": f"{each}.jpg", "width": 200, "height": 100} for each in ids],
            "categories": [{"id": each, "name": name} for each, name in zip((0, 7), names, strict=True)],
            "annotations": [
                {"id": number, "image_id": image, "category_id": category, "bbox": box}
                for number, (image, category, box) in enumerate(boxes)
            ],
        }
        keys = ("image_id", "category_id", "bbox", "score")
        (tmp_path / "truth.json").write_text(json.dumps(truth))
        (tmp_path / "results.json").write_text(
            json.dumps([dict(zip(keys, row, strict=True)) for row in results])
        )
        dataset = open_dataset(tmp_path / "truth.json")
        return dataset, read_detections(tmp_path / "results.json", dataset)

    return build
