"""Fields that change what a box means, and files that are saved or placed in unusual ways."""

import base64
import json

import numpy as np
import pytest

from ada_gui.core.errors import AdaError
from ada_gui.core.pixels import read_pixels
from ada_gui.formats import open_dataset, read_detections
from ada_gui.formats.reading import assemble
from ada_gui.workflows.evaluate import evaluate
from tests.formats.datasets.samples import (
    DOG,
    YOLO_ROW,
    bndbox,
    boxes_of,
    coco_box,
    coco_document,
    coco_file,
    coco_image,
    complaints,
    members,
    picture,
    voc_folder,
    voc_object,
    voc_xml,
    write,
    yolo_folder,
)

UNTURNED = [45, -15, 50, 100]
"""The dog's box before a quarter turn."""
HEADER = "filename,class,xmin,ymin,xmax,ymax\n"


@pytest.mark.parametrize(
    "fields",
    [
        {"bbox": [20, 10, 120, 60], "bbox_mode": 0},
        {"bbox": [20, 10, 120, 60], "bbox_mode": "BoxMode.XYXY_ABS"},
        {"bbox_mode": 1},
        {"bbox": [0.1, 0.1, 0.6, 0.6], "bbox_mode": 2},
        {"bbox": [70, 35, 50, 100, 90], "bbox_mode": 4},
        {"bbox": [0.1, 0.1, 0.5, 0.5]},
        {"bbox": {"x": 20, "y": 10, "width": 100, "height": 50}},
        {"bbox": {"h": 50, "w": 100, "top": 10, "left": 20}},
        {"bbox": {"x0": 20, "y0": 10, "x1": 120, "y1": 60}},
        {"bbox": {"xmin": 20, "xmax": 120, "ymin": 10, "ymax": 60}},
        {"bbox": "[20, 10, 100, 50]"},
        {"bbox": UNTURNED, "rotation": 90},
        {"bbox": UNTURNED, "attributes": {"rotation": "270"}, "segmentation": []},
        {"attributes": {"occluded": False, "rotation": 0.0}},
        {"attributes": {"rotation": 30.0}, "segmentation": [[20, 30, 60, 10, 120, 40, 70, 60]]},
        {"category_id": 9, "category_name": "dog", "bbox_mode": None},
    ],
    ids=str,
)
def test_coco_fields_that_change_the_box(tmp_path, fields):
    assert boxes_of(open_dataset(coco_file(tmp_path, annotations=[coco_box(**fields)]))) == [DOG]


@pytest.mark.parametrize("turned", range(3))
def test_one_turned_box_among_plain_ones(tmp_path, turned):
    boxes = [coco_box(id=n) for n in range(3)]
    boxes[turned] |= {"bbox": UNTURNED, "attributes": {"rotation": 90.0}}
    assert boxes_of(open_dataset(coco_file(tmp_path, annotations=boxes))) == [DOG] * 3


def test_shares_that_only_fit_as_centres_are_centres(tmp_path):
    dataset = open_dataset(coco_file(tmp_path, annotations=[coco_box(bbox=[0.8, 0.7, 0.4, 0.6])]))
    assert boxes_of(dataset) == [("a", "dog", 120, 40, 200, 100)] and "a centre and a size" in complaints(
        dataset
    )


def test_a_detectors_coco_file_does_not_replace_the_labels(tmp_path):
    coco_file(tmp_path)
    write(tmp_path / "detr.json", coco_document(annotations=[coco_box(bbox=[1, 1, 9, 9], score=0.5)]))
    assert boxes_of(open_dataset(tmp_path)) == [DOG]


@pytest.mark.parametrize(
    "body",
    [
        "<robndbox><cx>70</cx><cy>35</cy><w>50</w><h>100</h><angle>1.5707963</angle></robndbox>",
        bndbox(46, -14, 95, 85)
        + "<robndbox><cx>70</cx><cy>35</cy><w>100</w><h>50</h><angle>0</angle></robndbox>",
        bndbox(46, -14, 95, 85)
        + "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>",
        bndbox(46, -14, 95, 85) + "<rotation>90</rotation>",
        bndbox("\ufeff21"),
    ],
)
def test_voc_fields_that_change_the_box(tmp_path, body):
    assert boxes_of(
        open_dataset(voc_folder(tmp_path, voc_xml(voc_object("\ufeffdog", body), "\ufeffa.jpg")))
    ) == [DOG]


def labelme(shapes, **more):
    return {"shapes": shapes, "imagePath": "a.jpg", "imageWidth": 200, "imageHeight": 100} | more


def test_shapes_of_one_label_and_group_are_one_object(tmp_path):
    parts = [
        ("dog", 0, 20, 40),
        ("cat", 0, 1, 5),
        ("dog", 0, 90, 120),
        ("dog", None, 2, 3),
        ("dog", None, 2, 3),
    ]
    shapes = [{"label": n, "group_id": g, "points": [[a, 10], [b, 10], [b, 60]]} for n, g, a, b in parts]
    polygons = "".join(
        f'<polygon label="{n}" group_id="{int(g == 0)}" points="{a},10;{b},10;{b},60"/>'
        for n, g, a, b in parts
    )
    picture(tmp_path / "a.jpg")
    cvat = (
        f'<annotations><image id="0" name="a.jpg" width="200" height="100">{polygons}</image></annotations>'
    )
    for file in (write(tmp_path / "a.json", labelme(shapes)), write(tmp_path / "a.xml", cvat)):
        assert boxes_of(open_dataset(file)) == [
            DOG,
            ("a", "cat", 1, 10, 5, 60),
            *[("a", "dog", 2, 10, 3, 60)] * 2,
        ]


def test_labelmes_embedded_picture_stands_in_for_the_file(tmp_path):
    data = base64.b64encode(picture(tmp_path / "elsewhere/x/y/z/b.png").read_bytes()).decode()
    shape = {"label": "dog", "shape_type": "rectangle", "points": [[20, 10], [120, 60]]}
    dataset = open_dataset(write(tmp_path / "set/a.json", labelme([shape], imageData=data)).parent)
    assert boxes_of(dataset) == [DOG] and (read_pixels(dataset.images[0]) == (0, 128, 128)).all()
    assert [path.name for path in (tmp_path / "set").iterdir()] == ["a.json"]


@pytest.mark.parametrize("subsets", [("Train", "Validation"), ("day shift", "night")])
def test_a_cvat_projects_subsets_keep_their_own_pictures(tmp_path, subsets):
    root, images = tmp_path / "train/validation", ""
    for number, (subset, name) in enumerate([(subsets[0], 1), (subsets[0], 2), (subsets[1], 1)]):
        picture(root / "images" / subset / f"{name}.jpg")
        images += f'<image id="{number}" name="{name}.jpg" subset="{subset}" width="200" height="100"/>'
    dataset = open_dataset(write(root / "annotations.xml", f"<annotations>{images}</annotations>").parent)
    assert [image.path.split("/")[-2] for image in dataset.images] == [subsets[0], subsets[0], subsets[1]]


@pytest.mark.parametrize("start", [0, 1])
def test_cvat_tracks_give_a_box_in_each_frame_that_shows_them(tmp_path, start):
    for frame in range(5):
        picture(tmp_path / f"images/frame_{frame + start:06}.PNG")
    boxes = "".join(
        f'<box frame="{frame}" outside="{outside}" xtl="{left}" ytl="10" xbr="120" ybr="60"/>'
        for frame, outside, left in ((0, 0, 20), (2, 0, 40), (3, 1, 40))
    )
    task = "<task><start_frame>0</start_frame><stop_frame>4</stop_frame></task>"
    write(
        tmp_path / "annotations.xml",
        f'<annotations><meta>{task}</meta><track label="dog">{boxes}</track></annotations>',
    )
    dataset = open_dataset(tmp_path)
    assert boxes_of(dataset) == [(f"frame_{n + start:06}", "dog", 20 + 10 * n, 10, 120, 60) for n in range(3)]
    assert (dataset.format, len(dataset.images), dataset.problems) == ("cvat-video", 5, ())


@pytest.mark.parametrize(
    "text",
    [
        "xmin,ymin,xmax,ymax,confidence,class,name,image\n20,10,120,60,0.9,16,dog,a.jpg",
        "name,class_id,label,x1,y1,x2,y2\na.jpg,3,dog,20,10,120,60",
        'image_id,width,height,bbox,class\na,200,100,"[20.0, 10.0, 100.0, 50.0]",dog',
        "image;label;bbox_xyxy\na.jpg;dog;(20 10 120 60)",
        'image,label,box\na.jpg,dog,"[0.1, 0.1, 0.5, 0.5]"',
        "image,label,annotations\na.jpg,dog,\"[{'x': 20, 'y': 10, 'width': 100, 'height': 50}]\"",
        "image,label,x_center,y_center,width,height\na.jpg,dog,0.35,0.35,0.5,0.5",
        "image,label,x,y,w,h,rotation\na.jpg,dog,45,-15,50,100,90",
        "a.jpg,dog,20,10,120,60",
        "dog,a.jpg,20,10,120,60",
        "a.jpg,dog,20,10,120,60,200,100",
        "a.jpg,200,100,20,10,120,60,dog",
        "a.jpg,dog,0.9,20,10,120,60",
        "a.jpg,20,10,120,60,dog,200,100",
        "dog,20,10,100,50,a.jpg,200,100",
        "TRAIN,gs://bucket/a.jpg,dog,0.1,0.1,,,0.6,0.6,,",
        "UNASSIGNED,gs://bucket/a.jpg,dog,0.1,0.1,0.6,0.1,0.6,0.6,0.1,0.6",
        "gs://bucket/a.jpg,dog,0.1,0.1,,,0.6,0.6",
    ],
)
def test_the_tables_that_people_have(tmp_path, text):
    picture(tmp_path / "images/a.jpg")
    write(tmp_path / "labels.csv", text)
    assert boxes_of(open_dataset(tmp_path)) == [DOG]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("a.jpg,3,120,40,180,90\na.jpg,3,100,20,190,60", "3"),
        ("a.jpg,120,40,180,90,3\na.jpg,100,20,190,60,3", "3"),
        ("a.jpg,120,40,60,50,dog\na.jpg,100,20,90,40,dog", "dog"),
        ("a.jpg,120,40,180,90\na.jpg,100,20,190,60", "object"),
        ('image,bbox\na.jpg,"[120, 40, 180, 90]"\na.jpg,"[100, 20, 190, 60]"', "object"),
        ("image_name,BoxesString\na.jpg,120 40 180 90;100 20 190 60", "object"),
    ],
)
def test_the_numbers_show_what_a_table_leaves_unsaid(tmp_path, text, name):
    picture(tmp_path / "a.jpg")
    dataset = open_dataset(write(tmp_path / "labels.csv", text))
    assert boxes_of(dataset) == [("a", name, 120, 40, 180, 90), ("a", name, 100, 20, 190, 60)]


def test_a_column_may_give_the_split(tmp_path):
    for name in ("train/a.jpg", "validation/a.jpg"):
        picture(tmp_path / name)
    rows = "TRAIN,a.jpg,dog,0.1,0.1,,,0.6,0.6,,\nVALIDATION,a.jpg,cat,0.1,0.1,,,0.6,0.6,,"
    dataset = open_dataset(write(tmp_path / "labels.csv", rows).parent)
    assert members(dataset) == {"train": ["train/a.jpg"], "validation": ["validation/a.jpg"]}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig"])
@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": YOLO_ROW + "\r\n", "classes.txt": "dog\r\n"},
        {"a.txt": YOLO_ROW, "data.yaml": "names: [dog]"},
        {"labels.txt.csv": HEADER + "a.jpg,dog,20,10,120,60"},
        {"boxes.txt": (HEADER + "a.jpg,dog,20,10,120,60").replace(",", "\t")},
        {"labels.json": json.dumps(coco_document())},
    ],
    ids=lambda files: list(files)[-1],
)
def test_text_as_powershell_and_excel_save_it(tmp_path, encoding, files):
    picture(tmp_path / "a.jpg")
    for name, text in files.items():
        write(tmp_path / name, text.encode(encoding))
    dataset = open_dataset(tmp_path)
    assert (boxes_of(dataset), dataset.problems) == ([DOG], ())


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("ann/a.jpg.json", {"objects": [{"classTitle": "dog"}]}, "Supervisely"),
        ("labels.json", [{"name": "a.jpg", "labels": [{"box2d": {}}]}], "BDD100K"),
        ("default.json", {"info": {}, "categories": {"label": {}}, "items": []}, "Datumaro"),
        ("train.tfrecord", "\0", "TFRecord"),
        ("labels.xlsx", "PK", "spreadsheet"),
        ("training.xml", "<dataset><images/></dataset>", "dlib"),
        ("b.dcm", "\0", "medical image"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, words):
    file = write(tmp_path / name, content)
    for path in (file, tmp_path):
        with pytest.raises(AdaError, match=words):
            open_dataset(path)
    picture(tmp_path / "a.jpg")
    assert words in complaints(open_dataset(tmp_path))
    assert words in complaints(open_dataset(yolo_folder(tmp_path)))


@pytest.mark.parametrize("line", ["(20,10),(120,60),1", "20 10 120 60", "3 20 10 120 60 7 7 7 7 7 7 7 7"])
def test_rows_of_an_unknown_layout_are_never_mere_photos(tmp_path, line):
    picture(tmp_path / "a.jpg")
    write(tmp_path / "a.txt", line)
    assert "looks like labels" in complaints(open_dataset(tmp_path))


def test_pictures_that_no_label_names_are_counted(tmp_path):
    coco_file(tmp_path, images=[coco_image()])
    for name in ("images/b.jpg", "images/c.heic.png"):
        picture(tmp_path / name)
    assert (
        complaints(open_dataset(tmp_path))
        == f"{tmp_path / 'images'}: Left out 2 pictures that the labels do not name."
    )


def test_too_many_boxes_on_the_only_picture_is_the_reason_given(tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "MAX_BOXES_PER_IMAGE", 3)
    with pytest.raises(AdaError, match="it has 4 boxes, and the limit is 3"):
        open_dataset(yolo_folder(tmp_path, f"{YOLO_ROW}\n" * 4, config="train: images/train\nnc: 1"))


def test_lvis_scores_a_class_only_where_it_was_checked(tmp_path):

    lists = [([], []), ([], []), ([], [1]), ([1], [])]
    images = [
        coco_image(n, f"{n}.jpg", neg_category_ids=absent, not_exhaustive_category_ids=partly)
        for n, (absent, partly) in enumerate(lists)
    ]
    truth = [coco_box(id=n, image_id=n) for n in (0, 2)]
    dataset = open_dataset(write(tmp_path / "lvis.json", coco_document(images=images, annotations=truth)))

    def scores(strays):
        results = [box | {"score": 0.5} for box in truth]
        results += [coco_box(image_id=n, bbox=[150, 70, 20, 20], score=0.9) for n in strays]
        result = evaluate(dataset, detections=read_detections(write(tmp_path / "r.json", results), dataset))
        return result.coco["AP50"], result.by_iou["ap"][8, 0]

    np.testing.assert_allclose([scores([1, 2]), scores([0]), scores([3])], [[1, 1], [2 / 3] * 2, [2 / 3] * 2])


def test_one_stray_number_does_not_turn_shares_into_pixels(tmp_path):
    picture(tmp_path / "a.jpg")
    rows = "a.jpg,dog,0.1,0.1,0.6,0.6\n" * 2 + "a.jpg,dog,0.5,0.5,1.1,inf\n,Total,0.7,0.7,2.3,9"
    assert boxes_of(open_dataset(write(tmp_path / "labels.csv", HEADER + rows))) == [DOG, DOG]


def test_a_cvat_video_project_counts_its_frames_by_subset(tmp_path):
    tasks, tracks = "", ""
    for number, (subset, frame) in enumerate([("Test", 1), ("Train", 0), ("Train", 3)]):
        span = "<start_frame>0</start_frame><stop_frame>1</stop_frame>"
        tasks += f"<task><id>{number}</id><subset>{subset}</subset>{span}</task>"
        box = f'<box frame="{frame}" xtl="20" ytl="10" xbr="120" ybr="60"/>'
        tracks += f'<track label="dog" task_id="{number}">{box}</track>'
    for subset, frame in [("Test", 0), ("Test", 1), *(("Train", n) for n in range(4))]:
        picture(tmp_path / f"images/{subset}/frame_{frame:06}.PNG")
    meta = f"<meta><project><tasks>{tasks}</tasks></project></meta>"
    dataset = open_dataset(write(tmp_path / "annotations.xml", f"<annotations>{meta}{tracks}</annotations>"))
    assert dataset.annotations.image.tolist() == [1, 2, 5] and len(dataset.images) == 6
