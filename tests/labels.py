"""Small labelled datasets for the review's tests: `{file name: [(class, (x1, y1, x2, y2)), ...]}`."""

import json
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from ada_gui.core.dataset import Annotations, Dataset
from ada_gui.formats import open_dataset
from ada_gui.labels.findings import Finding, Findings

PETS = {
    "a.png": [("cat", (10, 10, 60, 50)), ("dog", (80, 20, 140, 90))],
    "b.png": [("cat", (20, 30, 90, 100)), ("cat", (100, 5, 130, 35))],
    "c.png": [("dog", (30, 30, 120, 110))],
}


def write_coco(folder, labels=PETS, *, classes=None, size=(160, 120), name="labels.json"):
    """Ids follow positions, so they shift when the labels are edited. A third element holds extra fields."""
    folder.mkdir(parents=True, exist_ok=True)
    classes = classes or sorted({box[0] for boxes in labels.values() for box in boxes})
    images, annotations = [], []
    for image_id, (file, boxes) in enumerate(labels.items(), 1):
        noise = np.random.default_rng(zlib.crc32(file.encode())).integers(0, 256, (6, 8, 3), np.uint8)
        Image.fromarray(noise).resize(size).save(folder / file)
        images.append({"id": image_id, "file_name": file, "width": size[0], "height": size[1]})
        for label, (x1, y1, x2, y2), *extra in boxes:
            box = {
                "image_id": image_id,
                "category_id": classes.index(label) + 1,
                "bbox": [x1, y1, x2 - x1, y2 - y1],
            }
            annotations.append({"id": len(annotations) + 1, **box, **dict(*extra)})
    categories = [{"id": number, "name": label} for number, label in enumerate(classes, 1)]
    (folder / name).write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return folder / name


def make(folder, labels=PETS, **options):
    return open_dataset(write_coco(folder, labels, **options))


def labels_of(dataset):
    annotations = dataset.annotations
    return {
        image.name: [
            (dataset.classes[annotations.label[row]], tuple(annotations.boxes[row].round(1).tolist()))
            for row in dataset.rows_of(index)
        ]
        for index, image in enumerate(dataset.images)
    }


def pets_audit():
    """One finding of each kind on PETS, a weak one, and a second on an annotation that already has one."""
    findings = (
        Finding("misplaced", 0.9, 0, 0, (12.0, 14.0, 70.0, 58.0), 0, "Too far left."),
        Finding("wrong_class", 0.8, 1, 2, (20.0, 30.0, 90.0, 100.0), 1, "Looks like a dog."),
        Finding("spurious", 0.7, 1, 3, (100.0, 5.0, 130.0, 35.0), 0, "Nothing there."),
        Finding("missing", 0.6, 2, None, (125.0, 10.0, 155.0, 40.0), 0, "A cat has no box."),
        Finding("spurious", 0.55, 0, 0, (10.0, 10.0, 60.0, 50.0), 0, "Perhaps nothing there."),
        Finding("misplaced", 0.1, 2, 4, (31.0, 30.0, 120.0, 110.0), 1, "A little loose."),
    )
    ambiguity, not_judged = np.array([0.4, np.nan, 0.2, 0.3, 0.1]), {"dog": "too few examples"}
    pets = Dataset(Path("pets"), "coco", [], ("cat", "dog"), (1, 2), Annotations.of([], [], []))
    return Findings.of(
        pets,
        findings,
        ambiguity=ambiguity,
        not_judged=not_judged,
        title="An audit",
        judged=np.array([True, False, True, True, False]),
    )


PETS_CORRECTED = {
    "a.png": [("cat", (12, 14, 70, 58)), ("dog", (80, 20, 140, 90))],
    "b.png": [("dog", (20, 30, 90, 100))],
    "c.png": [("dog", (30, 30, 120, 110)), ("cat", (125, 10, 155, 40))],
}


def two_families():
    """Labels, and a function that finds fault with every box. The evidence tells odd rows from even ones."""
    labels = {f"{number}.png": [("cat", (10, 10, 60, 50))] for number in range(20)}

    def audit(dataset, **_):
        rows = [Finding("spurious", 0.705 - n / 70, n, n, (10, 10, 60, 50), 0, "") for n in range(20)]
        evidence = np.resize(np.float16([-1, 1]), (20, 1))
        return Findings.of(dataset, rows, evidence=evidence, judged=np.ones(20, bool))

    return labels, audit
