"""An edited dataset, written back: what was not touched comes out as it went in."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree

from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.formats import WRITABLE_FORMATS, annotation_field, open_dataset, write_dataset
from tests.formats.datasets.samples import (
    DOG,
    YOLO_ROW,
    bndbox,
    boxes_of,
    coco_box,
    coco_document,
    coco_file,
    coco_image,
    files_under,
    members,
    picture,
    voc_folder,
    voc_object,
    voc_xml,
    write,
    yolo_folder,
)


def edited(dataset):
    """Keep row 0, move row 1, relabel row 2 as a new class, delete row 3, and add a box."""
    rows = dataset.annotations.take(np.array([0, 1, 2, 3]))
    boxes, label, origin, ids = rows.boxes.copy(), rows.label.copy(), rows.origin.copy(), rows.ids.copy()
    boxes[1], label[2] = [40, 20, 90, 45], len(dataset.classes)
    boxes[3], origin[3], ids[3] = [0, 0, 10, 10], -1, 100
    rows = replace(rows, boxes=boxes, label=label, origin=origin, ids=ids)
    new_id = max(dataset.class_ids) + 1
    return replace(
        dataset, annotations=rows, classes=(*dataset.classes, "fox"), class_ids=(*dataset.class_ids, new_id)
    )


EDITED = [DOG, ("a", "dog", 40, 20, 90, 45), ("a", "fox", *DOG[2:]), ("a", "dog", 0, 0, 10, 10)]


def export(dataset, out):
    notes = write_dataset(edited(dataset), out)
    assert boxes_of(open_dataset(out)) == EDITED
    return notes


def test_coco(tmp_path):
    boxes = [
        coco_box(id=n, segmentation=[[1, 2.5, 3, 2.5, 1, 4]], area=3, iscrowd=0, rater={"é": n})
        for n in (9, 3, 5, 4)
    ]
    orphan = coco_box(id=100, image_id=77)
    categories = [
        {"id": 0, "name": "all", "supercategory": "none"},
        {"id": 1, "name": "dog", "supercategory": "all"},
    ]
    sections = {
        "images": [coco_image(license=3), coco_image(2, "gone.jpg")],
        "categories": categories,
        "x": [None],
    }
    notes = export(
        open_dataset(coco_file(tmp_path / "in", annotations=[orphan, *boxes], **sections)), tmp_path / "out"
    )
    added = {"id": 101, "image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10], "area": 100, "iscrowd": 0}
    moved = {"bbox": [40, 20, 50, 25], "area": 625, "segmentation": [[40, 20, 90, 20, 40, 45]]}
    added |= {"segmentation": [[0, 0, 10, 0, 10, 10, 0, 10]]}
    expected = [orphan, boxes[0], boxes[1] | moved, boxes[2] | {"category_id": 2}, added]
    sections |= {"annotations": expected, "categories": [*categories, {"id": 2, "name": "fox"}]}
    assert json.loads((tmp_path / "out/labels.json").read_text()) == sections
    assert [note.split()[0] for note in notes] == ["Masks", "Boxes"]


def test_voc(tmp_path):
    extras = f'<pose>Left</pose><part><name>head</name>{bndbox(31, 25, 60, 40)}</part><x y="z"/>'
    xml = voc_xml("<!-- checked -->" + voc_object(body=extras + bndbox("21.0")) * 4 + voc_object(name=""))
    root = voc_folder(voc_folder(tmp_path / "in", xml), "\ufeff" + voc_xml("", "b.jpg"), stem="b")
    write(root / "Annotations/broken.xml", "<annotation>")
    export(open_dataset(root), tmp_path / "out")
    before, after = files_under(root), files_under(tmp_path / "out")
    assert {name for name in before if before[name] != after[name]} == {"Annotations/a.xml"}
    tree = etree.fromstring(after["Annotations/a.xml"])
    assert (
        tree.xpath("object/name/text()") == ["dog", "dog", "fox", "dog"] and len(tree.findall("object")) == 5
    )
    assert tree.xpath("object/bndbox/xmin/text()") == ["21.0", "41", "21.0", "21", "1"]
    assert tree.xpath("object/part/bndbox/xmin/text()") == ["31", "41", "31"]
    assert tree.xpath("object/x/@y") == ["z"] * 3 and tree.xpath("comment()")


def test_yolo(tmp_path):
    polygon = "1 0.10 0.1 0.6 0.2 0.3 0.6"
    config = "path: /old\ntrain: images/train\nnames: [cat, dog]\nnc: 2\nflip_idx: [1, 0]"
    export(
        open_dataset(yolo_folder(tmp_path / "in", f"{polygon}\n" * 4 + "# done\n", config)), tmp_path / "out"
    )
    assert (tmp_path / "out/labels/train/a.txt").read_text().splitlines() == [
        polygon,
        "1 0.2 0.2 0.45 0.25 0.3 0.45",
        "2" + polygon[1:],
        "1 0 0 0.05 0 0.05 0.1 0 0.1",
    ]
    config = (tmp_path / "out/data.yaml").read_text()
    assert "flip_idx" in config and "nc: 3" in config and "/old" not in config


def test_yolo_keypoints_stay_where_they_are(tmp_path):
    source = yolo_folder(tmp_path / "in", f"{YOLO_ROW} 0.2 0.3 2\n" * 4, "names: [dog]\nkpt_shape: [1, 3]")
    export(open_dataset(source), tmp_path / "out")
    lines = (tmp_path / "out/labels/train/a.txt").read_text().splitlines()
    assert [line.split()[5:] for line in lines] == [["0.2", "0.3", "2"]] * 3 + [["0", "0", "0"]]


def test_cvat(tmp_path):
    picture(tmp_path / "in/a.jpg")
    age = '<attribute name="age">4</attribute>'
    shape = f'<polygon label="dog" z_order="3" points="20,10;120,20;50,60">{age}</polygon>'
    image = f'<image id="7" name="a.jpg" width="200" height="100"><tag label="sunny"/>{shape * 4}</image>'
    export(
        open_dataset(write(tmp_path / "in/job.xml", f"<annotations>{image}</annotations>")), tmp_path / "out"
    )
    tree = etree.parse(tmp_path / "out/job.xml")
    assert tree.xpath("//polygon/@points") == [
        "20,10;120,20;50,60",
        "40,20;90,25;55,45",
        "20,10;120,20;50,60",
    ]
    assert tree.xpath("//attribute/text() | //tag/@label | //image/@id") == ["7", "sunny", "4", "4", "4"]


def test_labelme(tmp_path):
    picture(tmp_path / "in/a.jpg")
    shape = {"label": "dog", "points": [[120, 60], [20, 10]], "shape_type": "rectangle", "note": 3}
    document = {"shapes": [shape] * 4, "imagePath": "a.jpg", "imageWidth": 200, "imageHeight": 100, "mine": 1}
    export(open_dataset(write(tmp_path / "in/a.json", document)), tmp_path / "out")
    after = json.loads((tmp_path / "out/a.json").read_text())
    assert after["shapes"][:3] == [shape, shape | {"points": [[40, 20], [90, 45]]}, shape | {"label": "fox"}]
    assert after | {"shapes": None} == document | {"shapes": None}


def test_csv(tmp_path):
    picture(tmp_path / "in/a.jpg")
    top, row = ["My dogs", "Label;Image;x;y;w;h;Rater"], "dog;a;20,0;10;100;50;Ann"
    export(open_dataset(write(tmp_path / "in/dogs.csv", "\n".join(top + [row] * 4))), tmp_path / "out")
    lines = [row, "dog;a;40;20;50;25;Ann", "fox" + row[3:], "dog;a;0;0;10;10;"]
    assert (tmp_path / "out/dogs.csv").read_text().splitlines() == top + lines


def test_an_image_in_two_split_files_can_be_taken_out_of_one(tmp_path):
    for name in "ab":
        picture(tmp_path / f"in/images/{name}.jpg")
    write(tmp_path / "in/train.json", coco_document())
    write(tmp_path / "in/val.json", coco_document(images=[coco_image(), coco_image(2, "b.jpg")]))
    dataset = open_dataset(tmp_path / "in")
    assert members(dataset) == {"train": ["a.jpg"], "val": ["a.jpg", "b.jpg"]}
    write_dataset(replace(dataset, splits=dataset.splits | {"val": np.array([1])}), tmp_path / "out")
    again = open_dataset(tmp_path / "out")
    assert (members(again), boxes_of(again), again.problems) == (
        {"train": ["a.jpg"], "val": ["b.jpg"]},
        [DOG],
        (),
    )


@pytest.mark.parametrize("format", ["coco", "voc", "cvat", "labelme", "csv", "openimages"])
def test_copies_of_a_box_carry_an_extra_number(tmp_path, format):
    write_dataset(open_dataset(voc_folder(tmp_path / "in")), tmp_path / "source", format)
    dataset = open_dataset(tmp_path / "source")
    copies = replace(dataset, annotations=dataset.annotations.take(np.array([0, 0])))
    write_dataset(copies, tmp_path / "out", extra={"weight": np.array([0.75, 0.25])})
    again = open_dataset(tmp_path / "out")
    assert (annotation_field(again, "weight"), again.problems) == (["0.75", "0.25"], ())


def test_a_conversion_says_what_it_loses(tmp_path):
    boxes = [coco_box(iscrowd=1, segmentation=[[1, 2]], bbox=[150, 10, 100, 50])]
    dataset = open_dataset(coco_file(tmp_path / "in", annotations=boxes))
    notes = " ".join(write_dataset(dataset, tmp_path / "out", "yolo", extra={"weight": np.ones(1)}))
    assert all(word in notes for word in ("crowd", "segmentation", "weight", "ids", "cut"))


def test_the_source_is_never_overwritten(tmp_path):
    file = coco_file(tmp_path / "in")
    (tmp_path / "link.json").symlink_to(file)
    before = files_under(tmp_path)
    for out in (file, tmp_path / "link.json", tmp_path / "in", tmp_path / "in/images"):
        with pytest.raises(AdaError, match="new place"):
            write_dataset(open_dataset(tmp_path / "in"), out)
    assert files_under(tmp_path) == before


def test_a_source_that_changed_is_noticed(tmp_path):
    dataset = open_dataset(voc_folder(tmp_path / "in"))
    voc_folder(tmp_path / "in", voc_xml(""))
    with pytest.raises(AdaError, match=r"a\.xml: has changed"):
        write_dataset(dataset, tmp_path / "out")


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_names_cannot_lead_out_of_the_folder(tmp_path, format):
    names = ["../../outside.jpg", "..\\..\\OUTSIDE.jpg", "con.jpg", "x" * 400 + ".jpg"]
    images = [coco_image(n, name) for n, name in enumerate(names, 1)]
    file = write(
        tmp_path / "p/q/in/labels.json", coco_document(images=images, categories=[{"id": 1, "name": "=1+1"}])
    )
    dataset = open_dataset(file)
    photo = str(picture(tmp_path / "photo/outside.jpg"))
    images = [type(image)(image.id, image.name, photo, 200, 100) for image in dataset.images[:2]]
    dataset = replace(dataset, images=[*images, *dataset.images[2:]], splits={"../up": np.arange(4)})
    before = files_under(tmp_path)
    write_dataset(dataset, tmp_path / "p/q/out", format)
    written = files_under(tmp_path).keys() - before.keys()
    assert all(name.startswith("p/q/out/") for name in written)
    assert all(b",=1+1" not in table.read_bytes() for table in (tmp_path / "p/q/out").glob("*.csv"))
    assert [box[1] for box in boxes_of(open_dataset(tmp_path / "p/q/out"))] == ["=1+1"]


@pytest.mark.parametrize("fault", [Cancelled(), OSError(28, "No space left on device")])
def test_a_failed_export_leaves_nothing(tmp_path, monkeypatch, fault):
    def fail(*arguments):
        raise fault

    dataset = open_dataset(voc_folder(tmp_path / "in"))
    monkeypatch.setattr(shutil, "copyfile", fail)
    with pytest.raises(type(fault)):
        write_dataset(dataset, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_real_coco_comes_out_equal(tmp_path, real_data):
    file = real_data / "coco/annotations/instances_val2017.json"
    write_dataset(open_dataset(file), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == json.loads(file.read_text())
