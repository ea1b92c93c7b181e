import json

import numpy as np
import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset, read_detections, write_detections
from tests.formats.datasets.samples import coco_box, coco_document, coco_file, coco_image, picture, write


@pytest.fixture
def dataset(tmp_path):
    picture(tmp_path / "set/images/b.jpg")
    images, categories = (
        [coco_image(0), coco_image("x", "b.jpg")],
        [{"id": 0, "name": "cat"}, {"id": 5, "name": "Dog"}],
    )
    return open_dataset(coco_file(tmp_path / "set", images=images, categories=categories, annotations=[]))


def result(image=0, category=5, bbox=(20, 10, 100, 50), score=0.9):
    return {"image_id": image, "category_id": category, "bbox": bbox, "score": score}


def rows(found):
    return list(
        zip(
            found.image.tolist(),
            found.label.tolist(),
            found.boxes.round(6).tolist(),
            found.scores.tolist(),
            strict=True,
        )
    )


DOG = (0, 1, [20, 10, 120, 60], 0.9)


def test_coco_results_survive_a_round_trip_in_order(tmp_path, dataset):
    results = [result("x", 0, [-3.25, 0, 0, 999], 0.1), result()]
    found = read_detections(write(tmp_path / "r.json", results), dataset)
    assert (rows(found), found.problems) == ([(1, 0, [-3.25, 0, -3.25, 999], 0.1), DOG], ())
    write_detections(tmp_path / "again.json", found, dataset)
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(json.dumps(results))
    with pytest.raises(AdaError, match="overwritten"):
        write_detections(dataset.source, found, dataset)


@pytest.mark.parametrize(
    "spelt", [result(), result("0", "5"), result("a.jpg", "dog"), result("a", 5.0, score="0.9")]
)
def test_images_and_classes_match_by_id_or_name(tmp_path, dataset, spelt):
    assert rows(read_detections(write(tmp_path / "r.json", [spelt]), dataset)) == [DOG]


def test_a_whole_coco_file_is_matched_by_its_names(tmp_path, dataset):
    document = coco_document(images=[coco_image("x")], annotations=[coco_box(image_id="x", score=0.9)])
    assert rows(read_detections(write(tmp_path / "r.json", document), dataset)) == [DOG]


def test_no_detections_is_not_an_error(tmp_path, dataset):
    (tmp_path / "none").mkdir()
    for path in (
        write(tmp_path / "r.json", "[ ]\n"),
        tmp_path / "none",
        write(tmp_path / "blank/a.txt", "").parent,
    ):
        found = read_detections(path, dataset)
        assert (found.boxes.shape, found.unmatched, len(found.rows_of(0))) == ((0, 4), 0, 0)


def test_strays_are_counted_and_explained(tmp_path, dataset):
    results = [result(), result(7), result(7), result(category=91), result(bbox=[1, 2])]
    found = read_detections(write(tmp_path / "r.json", results), dataset)
    assert (rows(found), found.unmatched) == ([DOG], 4)
    image, category, box = (problem.message for problem in found.problems)
    assert "7 (2)" in image and "91 (1)" in category and "lack a box" in box


@pytest.mark.parametrize(
    ("content", "cause"),
    [([result(7)], "none of its detections"), (coco_document(), "no 'score'"), ("[{", "cut short")],
)
def test_results_that_cannot_be_scored_are_refused(tmp_path, dataset, content, cause):
    with pytest.raises(AdaError, match=cause):
        read_detections(write(tmp_path / "r.json", content), dataset)


@pytest.mark.parametrize(
    ("line", "box"),
    [
        ("1 0.35 0.35 0.5 0.5 0.9", [20, 10, 120, 60]),
        ("dog .9 0.35 0.35 0.5 0.5", [20, 10, 120, 60]),
        ("1 0.9 120 10 30 50", [120, 10, 150, 60]),
        ("Dog 0.9 120 10 190 60", [120, 10, 190, 60]),
        ("1,120,10,190,60,0.9", [120, 10, 190, 60]),
    ],
)
def test_text_layouts_are_told_apart(tmp_path, dataset, line, box):
    found = read_detections(write(tmp_path / "runs/a.txt", f"\ufeff{line}\r\n\r\n").parent, dataset)
    assert rows(found) == [(0, 1, box, 0.9)]


def test_an_ambiguous_layout_must_be_named(tmp_path, dataset):
    folder = write(tmp_path / "runs/a.txt", "1 0.9 20 10 100 50").parent
    with pytest.raises(AdaError, match="more than one way"):
        read_detections(folder, dataset)
    assert rows(read_detections(folder, dataset, layout="score-xywh")) == [DOG]
    assert rows(read_detections(folder.rename(tmp_path / "runs-score-xywh"), dataset)) == [DOG]


def test_text_without_confidences_names_the_remedy(tmp_path, dataset):
    with pytest.raises(AdaError, match="save_conf"):
        read_detections(write(tmp_path / "runs/a.txt", "1 0.35 0.35 0.5 0.5").parent, dataset)


def test_all_the_layouts_of_one_real_run_agree(real_data):
    dataset = open_dataset(real_data / "many-formats/gts/yolo_format")
    runs = [
        sorted(
            rows(read_detections(folder, dataset)),
            key=lambda row: (row[0], round(row[3], 4), round(row[2][0])),
        )
        for folder in (real_data / "many-formats/dets").iterdir()
    ]
    assert [len(run) for run in runs] == [452] * 4
    for run in runs:
        assert [row[:2] for row in run] == [row[:2] for row in runs[0]]
        np.testing.assert_allclose([row[2] for row in run], [row[2] for row in runs[0]], atol=0.01)
