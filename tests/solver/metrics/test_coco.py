import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ada_gui.solver.metrics import class_mean, coco_scores, match


@pytest.mark.parametrize("seed", range(6))
def test_equals_pycocotools_with_ties_crowds_and_over_100_detections(awkward, seed):
    annotations, true, detections, found = awkward(seed)
    rng = np.random.default_rng(seed)
    ids = rng.permutation(12)
    areas = true[:, 2] * true[:, 3] * rng.choice([1, 0.6], len(true))
    truth = COCO()
    truth.dataset = {
        "images": [{"id": int(n)} for n in ids],
        "categories": [{"id": n} for n in range(4)],
        "annotations": [
            {
                "id": row + 1,
                "image_id": ids[annotations.image[row]],
                "category_id": annotations.label[row],
                "bbox": true[row].tolist(),
                "area": areas[row],
                "iscrowd": int(annotations.crowd[row]),
            }
            for row in range(len(true))
        ],
    }
    truth.createIndex()
    results = np.c_[ids[detections.image], found, detections.scores, detections.label]
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()

    ours = coco_scores(match(annotations, detections, 4), areas, ids).per_class

    assert reference.stats.min() >= 0 and reference.stats[0] > 0
    np.testing.assert_allclose(class_mean(ours), reference.stats, rtol=0, atol=1e-12)
    assert np.isnan(ours[:, 3]).all()


def test_no_detections_score_zero_and_an_absent_size_has_no_figure(matched):
    figures = class_mean(coco_scores(matched([(0, 0, [0, 0, 10, 10])], [])).per_class)
    np.testing.assert_array_equal(figures, [0, 0, 0, 0, np.nan, np.nan, 0, 0, 0, 0, np.nan, np.nan])


def test_no_annotations_give_no_figures(matched):
    assert np.isnan(coco_scores(matched([], [(0, 0, [0, 0, 10, 10], 1)])).per_class).all()
