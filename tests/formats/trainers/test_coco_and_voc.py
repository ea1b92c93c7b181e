"""What we export as COCO and VOC, as pycocotools and torchvision see it."""

import json
import os

import numpy as np
import pytest
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torchvision.datasets import CocoDetection, VOCDetection

from ada_gui.core.boxes import to_xywh
from ada_gui.formats import open_dataset, write_dataset
from ada_gui.workflows.check import check
from tests.formats.datasets.editing import added, moved, random_box, randomly_edited
from tests.formats.datasets.samples import (
    YOLO_ROW,
    bndbox,
    coco_box,
    coco_file,
    coco_image,
    complaints,
    picture,
    voc_folder,
    voc_object,
    voc_xml,
    write,
    yolo_folder,
)

EXAMPLES = int(os.environ.get("ADA_TEST_EXAMPLES", "8"))
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


def average_precision(truth, results, kind="bbox"):
    judge = COCOeval(truth, truth.loadRes(results), kind)
    judge.evaluate(), judge.accumulate(), judge.summarize()
    return judge.stats[0]


def own_boxes(truth):
    return [
        {key: each[key] for key in ("image_id", "category_id", "bbox")} | {"score": 1}
        for each in truth.anns.values()
    ]


def random_annotation(rng, number):
    x1, y1, x2, y2 = random_box(rng).round().tolist()
    middle = (x1 + x2) / 2
    mask = [[x1, y1, middle, y1, middle, y2, x1, y2], [middle, y1, x2, y1, x2, y2]]
    runs = masks.merge(masks.frPyObjects(mask, 100, 200))
    if number % 3 == 1:
        mask = runs | {"counts": runs["counts"].decode()}
    elif number % 3 == 2:
        edges = np.flatnonzero(np.diff(masks.decode(runs).ravel("F"), prepend=0))
        mask = runs | {"counts": np.diff(edges, prepend=0, append=20_000).tolist()}
    record = coco_box(id=number, image_id=number % 3 + 1, category_id=int(rng.integers(1, 4)), iscrowd=0)
    record |= {"bbox": [x1, y1, x2 - x1, y2 - y1], "segmentation": mask, "area": int(masks.area(runs))}
    return record | {"keypoints": [middle, y1, 2, x1, y2, 1, 0, 0, 0], "num_keypoints": 2}


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_after_random_edits_masks_and_keypoints_agree_with_their_boxes(tmp_path, seed):
    rng = np.random.default_rng(seed)
    images = [
        coco_image(n, picture(tmp_path / f"in/images/{stem}.jpg").name) for n, stem in enumerate("abc", 1)
    ]
    categories = [{"id": n, "name": name} for n, name in enumerate(["cat", "dog", "fox"], 1)]
    boxes = [random_annotation(rng, number) for number in range(1, 10)]
    file = coco_file(tmp_path / "in", images=images, categories=categories, annotations=boxes, info={})
    dataset = randomly_edited(open_dataset(file), seed)
    write_dataset(dataset, tmp_path / "out")
    loader = CocoDetection(tmp_path / "out/images", tmp_path / "out/labels.json")
    assert [each["name"] for each in loader.coco.dataset["categories"]] == list(dataset.classes)
    for index, (_, records) in enumerate(loader):
        rows = dataset.rows_of(index)
        names = [loader.coco.cats[each["category_id"]]["name"] for each in records]
        assert names == [dataset.classes[label] for label in dataset.annotations.label[rows]]
        for record, box in zip(records, dataset.annotations.boxes[rows], strict=True):
            runs = loader.coco.annToRLE(record)
            np.testing.assert_allclose(record["bbox"], to_xywh(box), atol=1e-6)
            np.testing.assert_allclose(
                masks.toBbox(runs), record["bbox"], atol=1.01 + 0.04 * max(record["bbox"][2:])
            )
            assert record["area"] == pytest.approx(masks.area(runs), abs=sum(record["bbox"][2:]))
            marked = np.array(
                [point[:2] for point in np.reshape(record["keypoints"], (3, 3)) if point[2]]
            ).reshape(-1, 2)
            assert (
                len(marked) == record["num_keypoints"] and ((marked >= box[:2]) & (marked <= box[2:])).all()
            )
    assert average_precision(loader.coco, own_boxes(loader.coco)) == pytest.approx(1)


def test_a_mask_follows_its_box_and_a_new_box_has_one(tmp_path):
    square = coco_box(
        bbox=[20, 20, 40, 40], area=1600, iscrowd=0, segmentation=[[20, 20, 60, 20, 60, 60, 20, 60]]
    )
    dataset = open_dataset(coco_file(tmp_path / "in", annotations=[square]))
    write_dataset(added(moved(dataset, 0, [100, 20, 180, 90]), 0, [5, 5, 15, 15]), tmp_path / "out.json")
    truth = COCO(tmp_path / "out.json")
    found = [(masks.toBbox(truth.annToRLE(each)).tolist(), each["area"]) for each in truth.anns.values()]
    assert found == [([100, 20, 80, 70], 5600), ([5, 5, 10, 10], 100)]


def test_ids_that_we_invent_are_integers(tmp_path):
    for stem in ("7", "img_b"):
        picture(tmp_path / f"in/images/train/{stem}.jpg")
        write(tmp_path / f"in/labels/train/{stem}.txt", YOLO_ROW)
    write_dataset(open_dataset(yolo_folder(tmp_path / "in")), tmp_path / "out", "coco")
    loader = CocoDetection(tmp_path / "out/images", tmp_path / "out/annotations/instances_train.json")
    assert loader.ids == [7, 8, 9] and [len(records) for _, records in loader] == [1, 1, 1]
    assert average_precision(loader.coco, own_boxes(loader.coco)) == pytest.approx(1)


def test_coco_that_was_repaired_on_reading_is_exported_repaired(tmp_path):
    boxes = [
        coco_box(area="5000", iscrowd="0"),
        coco_box(bbox=[150, 90, -20, -30]),
        coco_box(id=None, image_id="1", bbox=["1", "2", "3", "4"], category_id=9),
        coco_box(id=4, bbox=None, segmentation=[[50, 70, 90, 70, 90, 95]]),
    ]
    file = coco_file(tmp_path / "in", annotations=boxes, images=[coco_image(1, "A.png", width=0)], info={})
    assert "pycocotools would lose boxes that repeat another's id: 1." in complaints(check(file))
    write_dataset(open_dataset(file), tmp_path / "out")
    loader = CocoDetection(tmp_path / "out/images", tmp_path / "out/labels.json")
    expected = [[20, 10, 100, 50], [130, 60, 20, 30], [1, 2, 3, 4], [50, 70, 40, 25]]
    assert [each["bbox"] for each in loader[0][1]] == expected
    assert average_precision(loader.coco, own_boxes(loader.coco)) == pytest.approx(1)
    assert open_dataset(tmp_path / "out").problems == ()


def voc_as_loaded(folder, split):
    link = folder.parent / f"{folder.name}-{split}/VOCdevkit/VOC2012"
    link.parent.mkdir(parents=True)
    link.symlink_to(folder)
    found = {}
    for pixels, target in VOCDetection(link.parents[1], image_set=split):
        heading = target["annotation"]
        assert pixels.size == (int(heading["size"]["width"]), int(heading["size"]["height"]))
        found[heading["filename"]] = heading["object"]
    return found


def corners(item):
    return [int(item["bndbox"][tag]) for tag in ("xmin", "ymin", "xmax", "ymax")]


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_after_random_edits_voc_loads_whole_with_its_parts_inside(tmp_path, seed):
    part = f"<part><name>head</name>{bndbox(31, 21, 80, 50)}</part>"
    for stem in "abc":
        objects = "".join(voc_object(name, bndbox() + part) for name in ("cat", "dog", "fox"))
        voc_folder(tmp_path / "in", voc_xml(objects, f"{stem}.jpg"), stem)
    write(tmp_path / "in/ImageSets/Main/train.txt", "a\nb\ngone\nc\n")
    dataset = randomly_edited(open_dataset(tmp_path / "in"), seed)
    write_dataset(dataset, tmp_path / "out")
    found = voc_as_loaded(tmp_path / "out", "train")
    for index, image in enumerate(dataset.images):
        rows, objects = dataset.rows_of(index), found[image.name]
        assert [item["name"] for item in objects] == [
            dataset.classes[n] for n in dataset.annotations.label[rows]
        ]
        for item, box in zip(objects, dataset.annotations.boxes[rows], strict=True):
            np.testing.assert_allclose(np.subtract(corners(item), [1, 1, 0, 0]), box, atol=0.5)
            margins = np.subtract(corners(item.get("part", item)), corners(item)) * [1, 1, -1, -1]
            assert (margins >= 0).all()


def test_voc_from_another_format_has_the_jpegs_and_lists_that_its_loaders_ask_for(tmp_path):
    names = ["a.png", "b.JPEG", "c.jpg", "d.webp", "e.jpg"]
    images = [coco_image(n, name, height=100 + n) for n, name in enumerate(names, 1)]
    for each in images:
        picture(tmp_path / "in/images" / each["file_name"], (200, each["height"]))
    file = write(tmp_path / "in/l.json", json.loads(coco_file(tmp_path / "x", images=images).read_text()))
    write_dataset(open_dataset(file), tmp_path / "out", "voc")
    train, val = (voc_as_loaded(tmp_path / "out", split) for split in ("train", "val"))
    assert (len(train), sorted([*train, *val])) == (4, [f"{stem}.jpg" for stem in "abcde"])
    assert corners((train | val)["a.jpg"][0]) == [21, 11, 120, 60]


def test_voc_that_was_repaired_on_reading_is_exported_repaired(tmp_path):
    objects = voc_object(body=bndbox(120, 60, 21, 11)) + voc_object(
        body=bndbox(1, 2, 3, 4) + bndbox(5, 6, 7, 8)
    )
    voc_folder(tmp_path / "in", voc_xml(objects, "other.png", (0, 0)))
    write(tmp_path / "in/ImageSets/Main/val.txt", "a")
    write_dataset(open_dataset(tmp_path / "in"), tmp_path / "out")
    found = voc_as_loaded(tmp_path / "out", "val")["a.jpg"]
    assert list(map(corners, found)) == [[21, 11, 120, 60], [1, 2, 3, 4], [5, 6, 7, 8]]
