import json
from pathlib import Path

import numpy as np
import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import annotation_field, annotation_fields, open_dataset, stated_areas
from ada_gui.formats.files import large_json
from tests.formats.datasets.samples import (
    DOG,
    boxes_of,
    coco_box,
    coco_document,
    coco_file,
    coco_image,
    complaints,
    members,
    picture,
    write,
)

DUMMY = [{"id": 0, "name": "dog", "supercategory": "none"}, {"id": 1, "name": "dog", "supercategory": "dog"}]


@pytest.mark.parametrize(
    ("sections", "problem"),
    [
        ({}, ""),
        ({"images": [coco_image("x")], "annotations": [coco_box(id="p", image_id="x")]}, ""),
        ({"images": [coco_image(0)], "annotations": [coco_box(id=0, image_id=0)]}, ""),
        ({"images": [coco_image("1")], "annotations": [coco_box(category_id="1")]}, ""),
        ({"annotations": [coco_box(image_id=1.0, bbox=["20", "10", "100,0", 50], iscrowd=False)]}, ""),
        ({"images": [coco_image(2**60 + 1)], "annotations": [coco_box(image_id=2**60 + 1)]}, ""),
        ({"images": [coco_image(file_name="C:\\data\\images\\a.jpg")]}, ""),
        ({"images": [coco_image(file_name="/home/someone/a.jpg")]}, ""),
        ({"images": [coco_image(file_name="images\\a.jpg", width="200")]}, ""),
        ({"images": [coco_image(file_name=None, coco_url="http://x/val/a.jpg")]}, ""),
        ({"images": [coco_image(file_name="a.png")]}, "a.jpg is used"),
        ({"images": [coco_image(width=None, height=0)]}, "no declared size"),
        ({"images": [coco_image(), coco_image()]}, "listed twice"),
        (
            {
                "images": [coco_image(), coco_image(2, "b.jpg")],
                "annotations": [coco_box(), coco_box(id=2, image_id=2)],
            },
            "b.jpg",
        ),
        ({"annotations": [coco_box(id=2, image_id=99), coco_box()]}, "no image has the id 99"),
        ({"annotations": [coco_box(id=2, bbox=[float("nan"), 0, 1, 1]), coco_box()]}, "not a number"),
        ({"annotations": [coco_box(id=2, bbox=[1, 2, 3]), "?", coco_box()]}, "coordinate is absent"),
        ({"annotations": [coco_box(bbox=[120, 60, -100, -50])]}, "reverse order"),
        ({"annotations": [coco_box(bbox=[], segmentation=[[20, 10, 120, 10, 50, 60]])]}, "polygon"),
        ({"categories": DUMMY}, "placeholder"),
    ],
)
def test_an_ordinary_file_gives_the_clean_box(tmp_path, sections, problem):
    dataset = open_dataset(coco_file(tmp_path, **sections))
    assert (boxes_of(dataset), dataset.class_counts(), len(dataset.images)) == ([DOG], {"dog": 1}, 1)
    assert problem in complaints(dataset) and bool(problem) == bool(dataset.problems)


def test_ids_stay_as_they_are_unless_repeated(tmp_path):
    boxes = [coco_box(id=7, category_id=90), coco_box(id=7, iscrowd=1), coco_box(id=0, category_id=5)]
    categories = [{"id": 90, "name": "cat"}, {"id": 1, "name": "dog"}]
    dataset = open_dataset(coco_file(tmp_path, annotations=boxes, categories=categories))
    assert (dataset.classes, dataset.class_ids) == (("cat", "dog", "5"), (90, 1, 5))
    assert dataset.annotations.ids.tolist() == [7, 8, 0]
    assert dataset.annotations.crowd.tolist() == [False, True, False]
    assert "repeat an id" in complaints(dataset) and "not listed" in complaints(dataset)


def test_a_folder_per_split_with_ids_and_names_that_restart(tmp_path):
    for split, categories in (("train", ["dog", "cat"]), ("valid", ["cat", "dog"])):
        picture(tmp_path / split / "a.jpg")
        listed = [{"id": n, "name": name} for n, name in enumerate(categories, 1)]
        write(tmp_path / split / "_annotations.coco.json", coco_document(categories=listed))
    dataset = open_dataset(tmp_path)
    assert [image.path for image in dataset.images] == [
        str(tmp_path / s / "a.jpg") for s in ("train", "valid")
    ]
    assert [image.id for image in dataset.images] == [1, 2]
    assert [box[1] for box in boxes_of(dataset)] == ["dog", "cat"]
    assert members(dataset) == {"train": ["a.jpg"], "valid": ["a.jpg"]}
    valid = open_dataset(tmp_path, split="valid")
    assert (valid.images[0].id, valid.annotations.ids.tolist(), valid.classes) == (1, [1], ("cat", "dog"))
    assert members(valid) == {"valid": ["a.jpg"]}


def test_the_official_layout_ignores_captions(tmp_path):
    for split in ("train2017", "val2017"):
        picture(tmp_path / split / "a.jpg")
    write(tmp_path / "annotations/captions_val2017.json", coco_document(annotations=[{"caption": "a dog"}]))
    file = write(tmp_path / "annotations/instances_val2017.json", coco_document())
    for path in (tmp_path, file):
        dataset = open_dataset(path)
        assert dataset.images[0].path == str(tmp_path / "val2017/a.jpg")
    assert [Path(problem.file).name for problem in open_dataset(tmp_path).problems] == ["train2017"]


def test_other_fields_follow_the_rows(tmp_path):
    boxes = [
        coco_box(rater_id="r1", area=7.5),
        coco_box(id=2, attributes={"rater_id": 2}, segmentation=[[1, 2]]),
    ]
    dataset = open_dataset(coco_file(tmp_path, annotations=boxes))
    assert annotation_fields(dataset) == ["rater_id"]
    assert annotation_field(dataset, "rater_id") == ["r1", "2"]
    assert stated_areas(dataset).tolist() == [7.5, 5000]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(coco_document())[:90], "cut short"),
        ("", "not valid JSON"),
        ([coco_box()], "detector's results"),
        ({"images": {"1": "a.jpg"}}, "not as a list"),
        ('{"images": [], "info": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deeply"),
        (
            json.dumps(coco_document(images=[coco_image(file_name="é.jpg")]), ensure_ascii=False).encode(
                "cp1252"
            ),
            "UTF-8",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(AdaError, match=rf"labels\.json: .*{cause}"):
        open_dataset(write(tmp_path / "labels.json", content))


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("piece_bytes", [7, 150, 1000])
def test_reading_in_pieces_gives_the_same_boxes(tmp_path, monkeypatch, indent, piece_bytes):
    traps = [
        {"note": 'a "}, {" b \\'},
        {"parts": [{"a": 1}, {"b": [{}, {}]}]},
        {"area": float("nan")},
        {"x": "é]}"},
        {},
    ]
    boxes = [coco_box(id=n, bbox=[n, 1, 2, 3], **traps[n % 5]) for n in range(120)]
    document = (
        {"version": 1.5, "info": {"a": [{}, {}], "b": "x" * 3000}}
        | coco_document(annotations=boxes)
        | {"z": []}
    )
    file = write(
        tmp_path / "labels.json", "\ufeff" + json.dumps(document, indent=indent, ensure_ascii=False) + "\n"
    )
    monkeypatch.setattr(large_json, "PIECE_BYTES", piece_bytes)
    dataset = open_dataset(file)
    np.testing.assert_array_equal(dataset.annotations.boxes, [[n, 1, n + 2, 4] for n in range(120)])
    assert annotation_field(dataset, "note")[115] == traps[0]["note"]
    with pytest.raises(AdaError, match="cut short"):
        open_dataset(write(file, file.read_bytes()[:-700]))
