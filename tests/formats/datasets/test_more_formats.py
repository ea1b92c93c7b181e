"""The formats that are read and not written."""

import json

import pytest

from ada_gui.formats import annotation_field, open_dataset, write_dataset
from tests.formats.datasets.samples import DOG, boxes_of, complaints, members, picture, write

KITTI = "{} 0.00 0 -1.2 20.00 10.00 120.00 60.00 1.5 1.6 3.7 -0.6 1.7 40.0 -1.5\n"
SIZE = {"original_width": 200, "original_height": 100}
REGION = {"x": 10, "y": 10, "width": 50, "height": 50, "rotation": 0, "rectanglelabels": ["dog"]}
RECT = {"name": "rect", "x": 20, "y": 10, "width": 100, "height": 50}
VIA_HEADER = "filename,region_shape_attributes,region_attributes"
CARD = """---
dataset_info:
  features:
  - name: objects
    sequence:
    - {name: bbox, sequence: float32}
    - name: category
      dtype: {class_label: {names: {'0': cat, '1': dog}}}
---
"""


def lines(*records):
    return "\n".join(map(json.dumps, records))


def quoted(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


def task(*values, image="/data/upload/1/3fa81c2e-a.jpg"):
    results = [SIZE | {"id": "r", "from_name": "label", "value": value} for value in values]
    return {"annotations": [{"result": results}], "data": {"image": image}}


def via(shape=RECT, **attributes):
    return {
        "a.jpg9": {
            "filename": "a.jpg",
            "regions": [{"shape_attributes": shape, "region_attributes": attributes}],
        }
    }


def ndjson(**annotations):
    header = {"type": "dataset", "class_names": {"0": "cat", "1": "dog"}}
    return lines(
        header, {"type": "image", "file": "a.jpg", "url": "https://x.invalid/a", "annotations": annotations}
    )


CASES = [
    (
        "kitti",
        {"label_2/a.txt": KITTI.format("dog") + KITTI.format("DontCare"), "calib/a.txt": "P0: 7e2 0 6e2 0 0"},
    ),
    ("dota", {"labelTxt/a.txt": "imagesource:GoogleEarth\ngsd:null\n60 10 120.0 30 80 60 20 40 dog 0"}),
    ("dota", {"labelTxt/a.txt": "20,10,120,10,120,60,20,60,dog"}),
    ("huggingface", {"metadata.csv": f"file_name,objects\na.jpg,{quoted([{'bbox': RECT, 'label': 'dog'}])}"}),
    ("text", {"Label/a.txt": "dog 20 10 120 60"}),
    ("keras-yolo", {"_annotations.txt": "a.jpg 20,10,120,60,1", "_classes.txt": "cat\ndog"}),
    ("labelstudio", {"p.json": [task(REGION)]}),
    ("labelstudio", {"p.json": [task(REGION, image="/data/local-files/?d=my%20set/images/a.jpg")]}),
    ("labelstudio", {"p.json": [task(REGION, image="s3://bucket/a.jpg?X-Amz-Expires=1")]}),
    ("labelstudio", {"p.json": [task(REGION | {"x": 60, "width": 25, "height": 100, "rotation": 90})]}),
    ("labelstudio", {"p.json": [task({"points": [[10, 10], [60, 20], [30, 60]], "polygonlabels": ["dog"]})]}),
    (
        "labelstudio",
        {"p.json": [task({"x": 35, "y": 35, "radiusX": 25, "radiusY": 25, "ellipselabels": ["dog"]})]},
    ),
    (
        "labelstudio",
        {"p.json": [task(REGION | {"rectanglelabels": []}, {"labels": ["dog"]}, {"text": ["Rex"]})]},
    ),
    ("labelstudio", {"p.json": [{"image": "/data/upload/1/a.jpg", "id": 1, "label": [REGION | SIZE]}]}),
    ("labelstudio", {"p.csv": f"id,image,label\n1,/data/upload/1/a.jpg,{quoted([REGION | SIZE])}"}),
    ("via", {"v.json": via(**{"class": "dog"})}),
    ("via", {"v.json": via(animal={"dog": True})}),
    (
        "via",
        {
            "v.json": via(
                {"name": "ellipse", "cx": 70, "cy": 35, "rx": 50, "ry": 25}, quality="good", type="dog"
            )
        },
    ),
    (
        "via",
        {
            "v.json": via(
                {"name": "polygon", "all_points_x": [20, 120, 50], "all_points_y": [10, 20, 60]}, a="dog"
            )
        },
    ),
    (
        "via",
        {
            "v.json": {
                "_via_img_metadata": via(a="2"),
                "_via_attributes": {"region": {"a": {"options": {"2": "dog"}}}},
            }
        },
    ),
    (
        "via",
        {"v.csv": f"{VIA_HEADER}\na.jpg,{quoted(RECT)},{quoted({'a': 'dog'})}"},
    ),
    (
        "createml",
        {
            "a.json": [
                {
                    "imagefilename": "a.jpg",
                    "annotation": [
                        {"label": "dog", "coordinates": {"x": 70, "y": 35, "width": 100, "height": 50}}
                    ],
                }
            ]
        },
    ),
    ("ndjson", {"d.ndjson": ndjson(boxes=[[1, 0.35, 0.35, 0.5, 0.5]])}),
    ("ndjson", {"d.ndjson": ndjson(pose=[[1, 0.35, 0.35, 0.5, 0.5, 0.2, 0.2, 2]])}),
    ("ndjson", {"d.ndjson": ndjson(boxes=[], segments=[[1, 0.1, 0.1, 0.6, 0.2, 0.3, 0.6]])}),
    (
        "huggingface",
        {
            "metadata.jsonl": lines(
                {"file_name": "images/a.jpg", "objects": {"bbox": [[20, 10, 100, 50]], "category": [1]}}
            ),
            "README.md": CARD,
        },
    ),
    (
        "huggingface",
        {
            "metadata.jsonl": lines(
                {"file_name": "a.jpg", "objects": [{"bbox": [0.1, 0.1, 0.5, 0.5], "label": "dog"}]}
            )
        },
    ),
]


@pytest.mark.parametrize(("format", "files"), CASES, ids=[f"{name}-{n}" for n, (name, _) in enumerate(CASES)])
def test_each_gives_the_box_and_exports_it(tmp_path, format, files):
    picture(tmp_path / "set/images/a.jpg")
    first, *_ = [write(tmp_path / "set" / name, content) for name, content in files.items()]
    for path in (first, tmp_path / "set"):
        dataset = open_dataset(path)
        assert (dataset.format, boxes_of(dataset)) == (format, [DOG])
        assert "Not read" not in complaints(dataset)
    write_dataset(dataset, tmp_path / "out")
    assert boxes_of(open_dataset(tmp_path / "out")) == [DOG]


def test_visdrone(tmp_path):
    picture(tmp_path / "images/a.jpg")
    write(tmp_path / "annotations/a.txt", "20,10,100,50,1,4,0,2,\n0,0,9,9,0,0,0,0\n1,1,9,9,0,11,0,0\n1,2,3")
    dataset = open_dataset(tmp_path)
    assert boxes_of(dataset) == [("a", "car", *DOG[2:]), ("a", "others", 1, 1, 10, 10)]
    assert (dataset.class_ids, dataset.annotations.difficult.tolist()) == ((4, 11), [False, True])
    assert annotation_field(dataset, "occlusion") == ["2", "0"] and "Skipped line 4" in complaints(dataset)


@pytest.mark.parametrize(
    ("labels", "frames", "row", "name"),
    [
        ("{}/gt/gt.txt", "{}/img1", "2,7,21,11,100,50,1,3,0.86", "car"),
        ("{}/gt/gt.txt", "{}/img1", "2,7,21,11,100.0,50,1,4.4,5.5,0", "pedestrian"),
        ("{}/gt/gt.txt", "{}/img1", "2,7,21,11,100,50,1,-1,-1,-1", "pedestrian"),
        ("annotations/{}.txt", "sequences/{}", "2,7,20,10,100,50,1,4,0,0", "car"),
        ("label_02/{}.txt", "image_02/{}", "2 7 " + KITTI.format("Car"), "Car"),
    ],
)
def test_a_videos_rows_go_to_their_own_frames(tmp_path, labels, frames, row, name):
    for split in ("train", "val"):
        write(tmp_path / split / labels.format(f"{split}-clip"), row)
        for frame in (1, 2, 3):
            picture(tmp_path / split / frames.format(f"{split}-clip") / f"{frame:06}.jpg")
    write(tmp_path / "train/train-clip/det/det.txt", "1,-1,5,5,50,50,0.9,-1,-1,-1")
    dataset = open_dataset(tmp_path)
    assert boxes_of(dataset) == [("000002", name, *DOG[2:])] * 2
    assert dataset.annotations.image.tolist() == [1, 4] and list(map(len, members(dataset).values())) == [
        3,
        3,
    ]


def test_cvats_mot_export_has_its_own_classes(tmp_path):
    picture(tmp_path / "img1/frame_000000.jpg")
    write(tmp_path / "gt/labels.txt", "cat\ndog")
    assert boxes_of(open_dataset(write(tmp_path / "gt/gt.txt", "1,1,20,10,100,50,1,2,1.0"))) == [
        ("frame_000000", *DOG[1:])
    ]


def test_label_studio_reads_one_annotation_and_no_prediction(tmp_path):
    for name in "abc":
        picture(tmp_path / f"{name}.jpg")
    good, bad = (task(REGION | {"x": x})["annotations"][0] for x in (10, 30))
    tasks = [
        task() | {"annotations": [bad, good, bad | {"was_cancelled": True}], "predictions": [bad]},
        task(image="b.jpg"),
        task(image="c.jpg") | {"annotations": [], "predictions": [bad]},
        {"data": {"text": "no picture"}},
    ]
    dataset = open_dataset(write(tmp_path / "p.json", tasks))
    assert (boxes_of(dataset), len(dataset.images)) == ([DOG], 2)
    assert all(words in complaints(dataset) for words in ("several times", "nobody has labelled", "record 4"))


def test_ndjson_keeps_equal_names_of_two_splits_apart(tmp_path):
    records = [{"type": "image", "file": "a.jpg", "split": split} for split in ("train", "val")]
    for record in records:
        picture(tmp_path / "images" / record["split"] / "a.jpg")
    dataset = open_dataset(write(tmp_path / "d.ndjson", lines(*records) + "\n{cut"))
    assert members(dataset) == {"train": ["train/a.jpg"], "val": ["val/a.jpg"]} and "record 3" in complaints(
        dataset
    )
