import json

import numpy as np
import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset, read_detections, write_detections
from tests.formats.datasets.samples import (
    coco_box,
    coco_document,
    coco_file,
    coco_image,
    complaints,
    picture,
    write,
)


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


@pytest.fixture
def labelled(tmp_path):
    """Three pictures whose names are each other's ids, with a cat, a dog and a bird in different places."""
    names = ["2.jpg", "3.jpg", "1.jpg"]
    for name in names:
        picture(tmp_path / "set/images" / name)
    document = coco_document(
        images=[coco_image(n, name) for n, name in enumerate(names, 1)],
        categories=[{"id": n, "name": name} for n, name in enumerate(["cat", "dog", "bird"], 1)],
        annotations=[coco_box(id=n, image_id=n, category_id=n, bbox=[40 * n, 10, 30, 50]) for n in (1, 2, 3)],
    )
    return open_dataset(write(tmp_path / "set/labels.json", document))


EXACT = [(n, n, [40 * n + 40, 10, 40 * n + 70, 60]) for n in range(3)]
TRUTHS = [(1, 2, "cat", 40), (2, 3, "dog", 80), (3, 1, "bird", 120)]
"""Id, stem, class and left side."""


@pytest.mark.parametrize(
    ("spell", "note"),
    [
        (lambda n, stem, name, x: result(n, n, [x, 10, 30, 50]), ""),
        (lambda n, stem, name, x: result(stem, n, [x, 10, 30, 50]) | {"file_name": f"{stem}.jpg"}, ""),
        (lambda n, stem, name, x: result(stem, n, [x, 10, 30, 50]), "file names"),
        (lambda n, stem, name, x: result(n, n - 1, [x, 10, 30, 50]), "from 0"),
        (lambda n, stem, name, x: result(f"00{stem}", n - 1, [x, 10, 30, 50]), "from 0"),
        (lambda n, stem, name, x: result(n, 9 - n, [x, 10, 30, 50]) | {"category_name": name}, ""),
        (lambda n, stem, name, x: result(n, n, [x, 10, x + 30, 60]) | {"bbox_mode": 0}, ""),
        (lambda n, stem, name, x: result(n, n, [x, 10, x + 30, 60]), "two corners"),
        (lambda n, stem, name, x: result(n, n, [x / 200, 0.1, 0.15, 0.5]), ""),
        (lambda n, stem, name, x: result(n, n, {"x": x, "y": 10, "w": 30, "h": 50}, 87), "per cent"),
    ],
)
def test_coco_results_get_a_second_look(tmp_path, labelled, spell, note):
    found = read_detections(write(tmp_path / "r.json", [spell(*truth) for truth in TRUTHS]), labelled)
    assert [row[:3] for row in rows(found)] == EXACT and found.scores.max() <= 1
    assert note in complaints(found) and bool(note) == bool(found.problems)


@pytest.mark.parametrize(
    "claims", [[(1, 2)] * 3, [(2, 1)] * 3, [(1, 2), (2, 1), (3, 3)] * 4, [(1, 1), (2, 3)]]
)
def test_a_poor_detector_is_not_made_right(tmp_path, labelled, claims):
    results = [result(image, category, [40 * image, 10, 30, 50]) for image, category in claims]
    found = read_detections(write(tmp_path / "r.json", results), labelled)
    assert (found.label.tolist(), found.problems) == ([category - 1 for _, category in claims], ())


def test_a_count_from_zero_shows_even_where_no_zero_is_used(tmp_path, labelled):
    results = [result(n, n - 1, [40 * n, 10, 30, 50]) for n in (2, 3)]
    assert read_detections(write(tmp_path / "r.json", results), labelled).label.tolist() == [1, 2]


def test_an_id_of_zero_shows_a_count_from_zero_without_any_labels(tmp_path, labelled):
    found = read_detections(
        write(tmp_path / "r.json", [result(1, k, [0, 0, 5, 5]) for k in (0, 1)]), labelled
    )
    assert found.label.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("row", "score"),
    [
        ("{index} {centre} 0.35 0.15 0.5 0.9 {n}", 0.9),
        ("{index} {centre} 0.35 0.15 0.5 {n}", 1),
        ("{index} {centre} 0.35 0.15 0.5 87", 0.87),
        ("{n} {centre} 0.35 0.15 0.5 0.9", 0.9),
        ("{index} {left} 0.1 {right} 0.1 {right} 0.6 {left} 0.6 0.9", 0.9),
        ("{index} {left} 0.1 {right} 0.1 {right} 0.6 0.9 {n}", 0.9),
        ("{index} {centre} 0.35 0.15 0.5 {centre} 0.2 0.99 {centre} 0.5 0.8 0.9", 0.9),
        ("{name} -1 -1 -10 {x} 10 {end} 60 -1 -1 -1 -1000 -1000 -1000 -10 0.9", 0.9),
        ("{name} 0.9 {x} 10 {end} 60", 0.9),
    ],
)
def test_text_rows_get_a_second_look(tmp_path, labelled, row, score):
    for n, stem, name, x in TRUTHS:
        shares = {"left": x / 200, "centre": (x + 15) / 200, "right": (x + 30) / 200}
        write(
            tmp_path / f"run/{stem}.txt", row.format(n=n, index=n - 1, name=name, x=x, end=x + 30, **shares)
        )
    found = read_detections(tmp_path / "run", labelled)
    assert sorted(rows(found)) == [(*exact, score) for exact in EXACT]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("image,class,confidence,xmin,ymin,xmax,ymax", "{stem}.jpg,{name},0.9,{x},10,{end},60"),
        ("xmin,ymin,xmax,ymax,confidence,class,name,file", "{x},10,{end},60,0.9,7,{name},C:\\a\\{stem}.jpg"),
        ("image_id;category_id;bbox;score", "{n};{n};[{x}, 10, 30, 50];0,9"),
        ("image_id,class,conf,x,y,w,h", "{stem},{index},0.9,{x},10,30,50"),
        ("", "{stem}.jpg,{x},10,{end},60,{name},0.9"),
    ],
)
def test_a_table_of_detections(tmp_path, labelled, header, row):
    body = [
        row.format(n=n, index=n - 1, stem=stem, name=name, x=x, end=x + 30) for n, stem, name, x in TRUTHS
    ]
    found = read_detections(write(tmp_path / "out/r.csv", "\n".join([header, *body]).strip()), labelled)
    assert rows(found) == [(*exact, 0.9) for exact in EXACT]


def test_a_trackers_mot_file(tmp_path):
    for clip in ("one", "two"):
        picture(tmp_path / f"set/{clip}/img1/000001.jpg")
        write(tmp_path / f"set/{clip}/gt/gt.txt", "1,1,21,11,100,50,1,1,1")
    file = write(tmp_path / "out/two.txt", "1,5,21,11,100,50,0.9,-1,-1,-1")
    assert rows(read_detections(file.parent, open_dataset(tmp_path / "set"))) == [
        (1, 0, [20, 10, 120, 60], 0.9)
    ]


def test_an_id_decides_between_pictures_of_one_name(tmp_path):
    images = [coco_image(n, f"day{n}/a.jpg") for n in (1, 2)]
    dataset = open_dataset(write(tmp_path / "labels.json", coco_document(images=images)))
    results = [result(2, 1) | {"file_name": "a.jpg"}, result(2, 1) | {"file_name": "x/day1/a.jpg"}]
    assert read_detections(write(tmp_path / "r.json", results), dataset).image.tolist() == [1, 0]
