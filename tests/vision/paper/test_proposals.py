import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core.boxes import area, as_boxes, iou
from ada_gui.core.errors import AdaError
from ada_gui.core.recipe import PAPER
from ada_gui.vision.paper import Proposer
from ada_gui.vision.paper.edgeboxes import gradient_edges


@pytest.mark.parametrize("scale", [1, 4])
def test_the_best_edgebox_is_the_object_at_any_picture_size(picture, scale):
    box = [scale * side for side in (60, 40, 200, 150)]
    boxes, scores = Proposer(PAPER).propose(picture(box, (320 * scale, 240 * scale)))
    assert iou(boxes[:1], as_boxes(box)) > 0.8
    assert (np.diff(scores) <= 0).all()


def test_edges_are_thin_and_their_normal_has_y_down():
    y, x = np.indices((64, 64))
    strength, normal = gradient_edges(np.dstack([(x + y > 64) * 255] * 3).astype(np.uint8))
    ridge = strength[32] > 0.5
    assert 1 <= ridge.sum() <= 2
    assert normal[32][ridge] == pytest.approx(np.pi / 4, abs=0.01)


@pytest.mark.parametrize("size", [(320, 240), (1, 1), (2000, 3)])
def test_a_blank_picture_proposes_itself(picture, size):
    boxes, _ = Proposer(PAPER).propose(picture(None, size))
    assert boxes.tolist() == [[0, 0, *size]]


@pytest.mark.parametrize("count", [1, 250, 2000])
def test_the_dense_spread_has_the_count_asked_for_in_many_sizes(picture, count):
    boxes, _ = Proposer(replace(PAPER, proposals="dense", proposal_count=count)).propose(picture())
    assert len(boxes) == count
    assert count == 1 or area(boxes).min() < 0.1 * area(boxes).max()


def from_file(path):
    return Proposer(replace(PAPER, proposals="file", proposal_file=str(path), proposal_count=2))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_its_best_distinct_boxes_cut_to_the_frame(picture, tmp_path, encoding):
    rows = [
        {"image_id": "007", "bbox": [300, 10, 50, 20], "score": 0.5},
        {"image_id": 7, "bbox": [1, 2, 3, 4], "score": 0.9, "category_id": 1},
        {"image_id": 7, "bbox": [1, 2, 3, 4], "score": 0.8, "category_id": 2},
        {"image_id": 7, "bbox": [5, 5, 0, 9], "score": 1},
        {"image_id": 7, "bbox": [9, 9, 9, 9]},
    ]
    (tmp_path / "p.json").write_text(json.dumps(rows), encoding)
    boxes, scores = from_file(tmp_path / "p.json").propose(picture(image_id=7))
    assert boxes.tolist() == [[1, 2, 4, 6], [300, 10, 320, 30]]
    assert scores.tolist() == [0.9, 0.5]


def test_images_that_the_file_leaves_out_are_reported(picture, tmp_path):
    (tmp_path / "p.json").write_text('[{"image_id": 0, "bbox": [1, 2, 3, 4]}]')
    steps, proposer = [], from_file(tmp_path / "p.json")
    proposer.warn_of_unlisted([picture(image_id=0), picture(image_id=5)], steps.append)
    assert "1 of 2 images, such as 5.png" in steps[0].warning
    assert proposer.propose(picture(image_id=5))[0].tolist() == [[0, 0, 320, 240]]


@pytest.mark.parametrize(
    "text", ["", "{}", '[{"image_id": 1}]', '[{"image_id": 1, "bbox": [NaN, 1, 2, 3]}]', "[" * 100_000]
)
def test_a_bad_proposal_file_is_named(picture, tmp_path, text):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(AdaError, match=r"p\.json"):
        from_file(tmp_path / "p.json").propose(picture())


def save_forest(path):
    """One stump that draws a dot where the gradient is strong, in the layout of OpenCV's model file."""
    options = {"stride": 2, "shrinkNumber": 2, "patchSize": 32, "patchInnerSize": 16, "numberOfTrees": 1}
    options |= {"numberOfGradientOrientations": 4, "gradientSmoothingRadius": 0, "selfsimilarityGridSize": 5}
    options |= {"regFeatureSmoothingRadius": 2, "ssFeatureSmoothingRadius": 8, "numberOfTreesToEvaluate": 1}
    options |= {"gradientNormalizationRadius": 4}
    central_gradient = 3 * 16 * 16 + 8 * 16 + 8
    dot = [16 * row + column for row in (7, 8) for column in (7, 8)] * 24
    trees = {"childs": [2, 0, 0], "featureIds": [central_gradient, 0, 0], "thresholds": [0.5, 0.0, 0.0]}
    trees |= {"edgeBoundaries": [0, 0, 0, len(dot)], "edgeBins": dot}
    lines = ["%YAML:1.0", "options:", *(f"  {name}: {value}" for name, value in options.items())]
    path.write_bytes(gzip.compress("\n".join(lines + [f"{k}:\n  - {v}" for k, v in trees.items()]).encode()))


def test_a_structured_forest_is_used_and_cached_apart(picture, tmp_path):
    save_forest(tmp_path / "model.yml.gz")
    image = picture()
    by_gradient, _ = Proposer(PAPER).propose(image)
    by_forest, _ = Proposer(replace(PAPER, edge_model=str(tmp_path / "model.yml.gz"))).propose(image)
    assert iou(by_forest[:3], as_boxes([60, 40, 200, 150])).max() > 0.7
    assert not np.array_equal(by_forest, by_gradient)


@pytest.mark.parametrize("text", ["", "not yaml", "%YAML:1.0\nnames: [cat]\n"])
def test_another_file_is_refused_as_a_forest(picture, tmp_path, text):
    (tmp_path / "model.yml").write_text(text)
    with pytest.raises(AdaError, match="not a structured forest"):
        Proposer(replace(PAPER, edge_model=str(tmp_path / "model.yml"))).propose(picture())
