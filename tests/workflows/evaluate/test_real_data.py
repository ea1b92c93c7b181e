import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ada_gui.core.boxes import to_xywh
from ada_gui.formats import open_dataset, read_detections
from ada_gui.workflows.evaluate import Scorecard, evaluate

PAPER_CLASSES = ["aeroplane", "bird", "bus", "car", "cat", "cow", "dog", "horse", "tvmonitor", "sofa"]


def reference(truth_path, results_path):
    truth = COCO(str(truth_path))
    scoring = COCOeval(truth, truth.loadRes(str(results_path)), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return scoring.stats


@pytest.fixture(scope="module")
def detr(real_data):
    dataset = open_dataset(real_data / "voc").split("test")
    return evaluate(dataset, detections=read_detections(real_data / "voc-test-detr.json", dataset))


def test_detr_on_voc_equals_pycocotools(detr, real_data, tmp_path):
    dataset, annotations = detr.dataset, detr.dataset.annotations
    records = [
        {"id": row + 1, "image_id": dataset.images[annotations.image[row]].id, "bbox": box}
        | {"category_id": int(annotations.label[row]) + 1, "area": box[2] * box[3]}
        | {"iscrowd": int(annotations.difficult[row])}
        for row, box in enumerate(to_xywh(annotations.boxes).tolist())
    ]
    images, categories = [{"id": image.id} for image in dataset.images], [{"id": n} for n in range(1, 21)]
    (tmp_path / "truth.json").write_text(
        json.dumps({"images": images, "categories": categories, "annotations": records})
    )
    expected = reference(tmp_path / "truth.json", real_data / "voc-test-detr.json")
    np.testing.assert_allclose(list(detr.coco.values()), expected, rtol=0, atol=1e-9)


def test_detr_on_voc_has_the_figures_of_an_independent_scorer(detr):
    figures, labels = Scorecard(detr).per_class, detr.dataset.labels_of(PAPER_CLASSES)
    ours = figures["top1@0.5"][labels].mean(), figures["top1@0.7"][labels].mean(), figures["voc07_ap"].mean()
    assert [round(100 * value, 1) for value in ours] == [92.6, 86.6, 80.7]


def test_a_coco_file_with_crowds_and_mask_areas_equals_pycocotools(real_data, tmp_path):
    truth, rng = next((real_data / "coco" / "annotations").glob("instances*.json")), np.random.default_rng(0)
    results = [
        {key: each[key] for key in ("image_id", "category_id")}
        | {
            "bbox": (each["bbox"] * rng.lognormal(0, 0.05, 4)).round(1).tolist(),
            "score": round(rng.random(), 1),
        }
        for each in json.loads(truth.read_text())["annotations"] * 2
    ]
    (tmp_path / "results.json").write_text(json.dumps(results))
    dataset = open_dataset(truth)
    ours = evaluate(dataset, detections=read_detections(tmp_path / "results.json", dataset)).coco
    np.testing.assert_allclose(
        list(ours.values()), reference(truth, tmp_path / "results.json"), rtol=0, atol=1e-9
    )


def test_the_published_example_from_its_own_files(real_data):
    dataset = open_dataset(real_data / "ap-example" / "groundtruths")
    detections = read_detections(real_data / "ap-example" / "detections", dataset)
    evaluation = evaluate(dataset, detections=detections, inclusive_pixels=True)
    figures = Scorecard(evaluation, iou=0.3).overall
    assert (100 * figures["ap"], 100 * figures["voc07_ap"]) == pytest.approx((24.56, 26.84), abs=0.01)
