"""Saving in place: the edits read back, and every other byte stays."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core.backups import restore
from ada_gui.core.errors import AdaError
from ada_gui.formats import WRITABLE_FORMATS, open_dataset, write_dataset
from ada_gui.workflows.save import plan_files, save
from tests.formats.datasets.editing import added, deleted, moved, randomly_edited, relabelled, with_classes
from tests.formats.datasets.samples import (
    YOLO_ROW,
    bndbox,
    boxes_of,
    coco_box,
    coco_document,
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

EXAMPLES = int(os.environ.get("ADA_TEST_EXAMPLES", "6"))


def edit(dataset):
    """Keep row 0, move row 1, give row 2 the second class, delete row 3, and add a box."""
    return added(deleted(relabelled(moved(dataset, 1, [40, 20, 90, 45]), 2, 1), 3), 0, [0, 0, 10, 10])


def saved(root, change=edit):
    """The files that changed, with their new text."""
    if not list(root.rglob("*.jpg")):
        picture(root / "images/a.jpg")
    before = files_under(root)
    assert plan_files(open_dataset(root)).files == []
    backup = save(plan_files(change(open_dataset(root))))
    after = files_under(root)
    restore(backup)
    assert files_under(root) == before
    return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}


@pytest.mark.parametrize("seed", range(EXAMPLES))
@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_random_edits_read_back_and_restore(tmp_path, format, seed):
    for n, name in enumerate(("train/a", "train/b", "val/c", "val/d")):
        picture(tmp_path / f"in/images/{name}.jpg")
        write(tmp_path / f"in/labels/{name}.txt", "".join(f"{k} 0.{k + 2} 0.5 0.2 0.4\n" for k in range(n)))
    write(tmp_path / "in/data.yaml", "train: images/train\nval: images/val\nnames: [cat, dog, fox]\n")
    write_dataset(open_dataset(tmp_path / "in"), root := tmp_path / "ds", format)
    before, edited = files_under(root), randomly_edited(open_dataset(root), seed)
    backup = save(plan_files(edited))
    found, wanted = (sorted(boxes_of(each), key=lambda box: box[0]) for each in (open_dataset(root), edited))
    assert [box[:2] for box in found] == [box[:2] for box in wanted]
    np.testing.assert_allclose([box[2:] for box in found], [box[2:] for box in wanted], atol=0.5)
    assert files_under(root).keys() == before.keys()
    if format in ("coco", "yolo", "cvat", "retinanet"):
        assert open_dataset(root).classes == edited.classes
    if backup:
        restore(backup)
    assert files_under(root) == before


@pytest.mark.parametrize(
    "style",
    [{}, {"indent": 2}, {"indent": "\t", "sort_keys": True}, {"separators": (",", ":")}, {"indent": 0}],
    ids=str,
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_coco_is_what_its_own_tool_would_have_written(tmp_path, style, newline):
    def spelt(boxes, names):
        categories = [{"name": name, "id": n} for n, name in enumerate(names, 1)]
        document = coco_document(annotations=boxes, categories=categories, info={"é": float("nan"), "e": []})
        return (json.dumps(document, **style) + "\n").replace("\n", newline).encode()

    rest = {"area": 5000.0, "iscrowd": 0}
    boxes = [coco_box(id=n, bbox=[20.0, 10.0, 100.0, 50.0], **rest) for n in range(1, 5)]
    write(tmp_path / "labels.json", spelt(boxes, ["dog", "cat"]))
    boxes[1] |= {"bbox": [40.0, 20.0, 50.0, 25.0], "area": 1250.0}
    boxes[2] |= {"category_id": 2}
    boxes[3] |= {"id": 1003, "bbox": [0.0, 0.0, 10.0, 10.0], "area": 100.0}
    renamed = {"dog": "dog", "猫": "cat"}
    assert saved(tmp_path, lambda d: with_classes(edit(d), renamed)) == {"labels.json": spelt(boxes, renamed)}


def test_coco_with_a_record_a_line(tmp_path):
    row = '    {{ "id": {}, "image_id": 1, "category_id": {}, "bbox": [{}], "note": "a\\/b", "x": 1.50 }}'
    start = f'\ufeff{{\n  "images": [{json.dumps(coco_image())}],\n  "annotations": [\n'
    end = '\n  ],\n  "categories": [ {"id": 1, "name": "dog"},  {"id": 2, "name": "cat"} ]\n}'
    rows = [row.format(n, 1, "20,10,100,50") for n in range(1, 5)]
    write(tmp_path / "labels.json", start + ",\n".join(rows) + end)
    new = (
        '    { "id": 1003, "image_id": 1, "category_id": 1, "bbox": [0,0,10,10], "area": 100, "iscrowd": 0 }'
    )
    rows[1:] = [row.format(2, 1, "40,20,50,25"), row.format(3, 2, "20,10,100,50"), new]
    assert saved(tmp_path) == {"labels.json": (start + ",\n".join(rows) + end).encode()}


def test_a_picture_in_two_coco_files_is_corrected_in_both_with_its_mask(tmp_path):
    document = coco_document(annotations=[coco_box(segmentation=[[20, 10, 120, 10, 20, 60]])])
    for name in ("train.json", "trainval.json"):
        write(tmp_path / name, document)
    changed = saved(tmp_path, lambda dataset: moved(dataset, 0, [0, 0, 10, 10]))
    document["annotations"][0] |= {"bbox": [0, 0, 10, 10], "area": 50, "segmentation": [[0, 0, 10, 0, 0, 10]]}
    assert [json.loads(text)["annotations"][0]["segmentation"] for text in changed.values()] == [
        [[0, 0, 10, 0, 0, 10]]
    ] * 2
    assert json.loads(changed["train.json"]) == document


def test_voc_keeps_its_declaration_encoding_comments_and_line_ends(tmp_path):
    def spelt(*objects):
        item = (
            "  <object  x='1'>\r\n    <name>{}</name>\r\n    <pose></pose><occluded />\r\n    <bndbox>\r\n"
            "      <xmax>{}</xmax> <xmin>{}</xmin>\r\n      <ymin>{}</ymin> <ymax>{}</ymax>\r\n"
            "    </bndbox>\r\n  </object>\r\n"
        )
        first, *rest = (item.format(*each) for each in objects)
        head = "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<annotation>\r\n"
        head += "  <filename><![CDATA[a.jpg]]></filename>\r\n"
        head += f"{first}  <!-- vu <b>à</b> -->\r\n"
        return f"{head}{''.join(rest)}  <by>&#233;</by>\r\n</annotation>".encode("latin-1")

    dog = ("dog", "120.0", 21, 11, 60)
    voc_folder(voc_folder(tmp_path, spelt(dog, dog, dog, dog, ("élan", 9, 1, 1, 9))), stem="b")
    changed = saved(tmp_path, lambda d: deleted(relabelled(moved(d, 1, [40, 20, 90, 45]), 2, 1), 3))
    expected = spelt(dog, ("dog", 90, 41, 21, 45), ("élan", *dog[1:]), ("élan", 9, 1, 1, 9))
    assert changed == {"Annotations/a.xml": expected}


def test_cvat_keeps_its_attributes_order_and_quotes(tmp_path):
    def spelt(names, *boxes):
        labels = "".join(
            f"\n   <label><name>{name}</name><color>#{ord(name[-1])}</color></label>" for name in names
        )
        shapes = "".join(f"\n  {box}" for box in boxes)
        image = f"<image id='0' name='a.jpg' width='200' height='100'>{shapes}\n </image>"
        meta = f"<meta><task><labels>{labels}\n </labels></task></meta>"
        return f"<annotations>\n {meta}\n {image}\n</annotations>\n".encode()

    box = "<box label='{}' occluded='0' xtl='{}' ytl='{}' xbr='{}' ybr='{}'>\n  </box>".format
    dog = ("20.00", "10.00", "120.00", "60.00")
    write(tmp_path / "annotations.xml", spelt(["dog", "cat"], "<tag label='dog'/>", *[box("dog", *dog)] * 3))
    changed = saved(
        tmp_path, lambda d: with_classes(deleted(moved(d, 1, [1, 2, 3, 4]), 2), {"cat": "cat", "pug": "dog"})
    )
    assert changed == {
        "annotations.xml": spelt(
            ["cat", "pug"], "<tag label='pug'/>", box("pug", *dog), box("pug", 1, 2, 3, 4)
        )
    }


def test_labelme(tmp_path):
    def spelt(*shapes):
        shapes = [
            {"label": name, "points": points, "group_id": None, "shape_type": "rectangle", "flags": {}}
            for name, points in shapes
        ]
        document = {
            "version": "5",
            "shapes": shapes,
            "imagePath": "images\\a.jpg",
            "imageWidth": 200,
            "imageHeight": 100,
        }
        return json.dumps(document, indent=2, ensure_ascii=False).encode()

    dog, fox = ("dog", [[120.0, 60.0], [20.0, 10.0]]), ("狐", [[1.0, 1.0], [2.0, 2.0]])
    write(tmp_path / "a.json", spelt(dog, dog, dog, dog, fox))
    expected = spelt(
        dog, ("dog", [[40.0, 20.0], [90.0, 45.0]]), ("狐", dog[1]), fox, ("dog", [[0.0, 0.0], [10.0, 10.0]])
    )
    assert saved(tmp_path) == {"a.json": expected}


def test_csv_keeps_its_quotes_and_a_new_row_joins_its_picture(tmp_path):
    top, row, other = (
        "\ufeffMy dogs\nLabel;Image;x;y;w;h;Note\n",
        '"dog"; "a.jpg";20,0;10;100;50;"x\ny"\n',
        "fox;b.jpg;1;1;5;5;=1",
    )
    picture(tmp_path / "a.jpg"), picture(tmp_path / "b.jpg")
    write(tmp_path / "dogs.csv", top + row * 4 + other)
    rows = [
        row,
        row.replace("20,0;10;100;50", "40;20;50;25"),
        row.replace("dog", "fox"),
        "dog;a.jpg;0;0;10;10;\n",
    ]
    assert saved(tmp_path) == {"dogs.csv": (top + "".join(rows) + other).encode()}


def test_yolo_keeps_comments_decimals_and_line_ends_and_repairs_nothing(tmp_path):
    row = "0\t0.350000\t0.350000\t0.500000\t0.500000"
    yolo_folder(tmp_path, "\r\n".join(["# by hand", "dog 0.5 0.5 1.2 0.5", row, row + " ", row, "oops"]))
    lines = [
        "# by hand",
        "dog 0.5 0.5 1.2 0.5",
        "0\t0.325000\t0.325000\t0.250000\t0.250000",
        f"1{row[1:]} ",
        "oops",
    ]
    assert saved(tmp_path) == {"labels/train/a.txt": "\r\n".join([*lines, "0 0.025 0.05 0.05 0.1"]).encode()}


def test_a_box_on_a_picture_with_no_label_file_makes_one_where_it_belongs(tmp_path):
    picture(yolo_folder(tmp_path) / "images/train/b.jpg")
    assert saved(tmp_path, lambda d: added(d, 1, [20, 10, 120, 60])) == {
        "labels/train/b.txt": f"{YOLO_ROW}\n".encode()
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "nc: 3 # n\nnames: ['dog', 'cat', 'fox'] # pets\n",
            "nc: 4 # n\nnames: ['kit', 'dog', 'fox', 'no'] # pets\n",
        ),
        (
            "names:\r\n  0: dog\r\n  1: cat\r\n  2: fox # red\r\n\r\n",
            'names:\r\n  0: kit\r\n  1: dog\r\n  2: fox # red\r\n  3: "no"\r\n\r\n',
        ),
        ("names:\n- dog\n- cat\n- fox\n# end\n", 'names:\n- kit\n- dog\n- fox\n- "no"\n# end\n'),
    ],
)
def test_new_class_indices_reach_every_label_file_and_every_list_of_names(tmp_path, before, after):
    rest = "path: /elsewhere\ntrain: images/train\n"
    yolo_folder(tmp_path, f"{YOLO_ROW}\n1 0.50 0.5 0.1 0.1\n", before + rest)
    picture(tmp_path / "images/train/b.jpg"), write(tmp_path / "labels/train/b.txt", "2 0.5 0.5 0.1 0.1")
    write(tmp_path / "labels/train/classes.txt", "dog\ncat\nfox")

    def change(dataset):
        return with_classes(dataset, {"kit": "cat", "dog": "dog", "fox": "fox", "no": None})

    assert plan_files(change(open_dataset(tmp_path))).index_lines() == [
        "dog: 0 → 1",
        "kit: 1 → 0",
        "no: new → 3",
    ]
    assert saved(tmp_path, change) == {
        "data.yaml": (after + rest).encode(),
        "labels/train/a.txt": f"1{YOLO_ROW[1:]}\n0 0.50 0.5 0.1 0.1\n".encode(),
        "labels/train/classes.txt": b"kit\ndog\nfox\nno",
    }


def test_label_files_outside_the_working_labels_get_the_new_indices_too(tmp_path):
    picture(yolo_folder(tmp_path) / "images/train/dropped.jpg")
    for stem in ("dropped", "no picture"):
        write(tmp_path / f"labels/train/{stem}.txt", YOLO_ROW)
    changed = saved(tmp_path, lambda d: with_classes(d, {"cat": "cat", "dog": "dog"}).subset([0]))
    assert [text for name, text in changed.items() if name.endswith(".txt")] == [
        f"1{YOLO_ROW[1:]}".encode()
    ] * 3
    with pytest.raises(AdaError, match="a class that would go"):
        plan_files(with_classes(open_dataset(tmp_path), {"cat": "cat"}))


def test_indices_that_labels_outside_the_opened_folder_share_cannot_change(tmp_path):
    picture(tmp_path / "train/a.jpg"), write(tmp_path / "train/a.txt", YOLO_ROW)
    write(tmp_path / "classes.txt", "dog\ncat\n")
    with pytest.raises(AdaError, match="Open the whole dataset"):
        plan_files(with_classes(open_dataset(tmp_path / "train"), {"cat": "cat", "dog": "dog"}))


def test_a_dropped_picture_leaves_the_labels_and_lists_but_is_never_deleted(tmp_path):
    voc_folder(voc_folder(tmp_path / "voc"), stem="b")
    write(tmp_path / "voc/ImageSets/Main/train.txt", "a\r\nunknown\r\nb\r\n")
    changed = saved(tmp_path / "voc", lambda dataset: dataset.subset([1]))
    assert changed == {"Annotations/a.xml": None, "ImageSets/Main/train.txt": b"unknown\r\nb\r\n"}

    picture(yolo_folder(tmp_path / "yolo") / "images/train/b.jpg")
    plan = plan_files(open_dataset(tmp_path / "yolo").subset([1]))
    assert plan.files == [] and "saving deletes none: a.jpg" in plan.notes[0]


def test_a_picture_leaves_one_of_its_splits(tmp_path):
    picture(tmp_path / "images/a.jpg"), picture(tmp_path / "images/b.jpg")
    write(tmp_path / "train.json", coco_document(images=[coco_image(), coco_image(2, "b.jpg")]))
    write(tmp_path / "val.json", coco_document())
    dataset = open_dataset(tmp_path)
    save(plan_files(replace(dataset, splits=dataset.splits | {"train": np.array([1])})))
    again = open_dataset(tmp_path)
    assert (members(again), len(again.annotations)) == ({"train": ["b.jpg"], "val": ["a.jpg"]}, 1)


@pytest.mark.parametrize("labels", [None, "dog 20 10 5 5\ndog 30 30 4 4"])
def test_a_format_that_we_do_not_write_is_refused(tmp_path, labels):
    picture(tmp_path / "a.jpg")
    if labels:
        write(tmp_path / "a.txt", labels)
    with pytest.raises(AdaError, match=r"cannot be saved in place\. Export it"):
        plan_files(open_dataset(tmp_path))


def _parts(format):
    triangles = [[[20, 10], [60, 10], [20, 60]], [[80, 10], [120, 10], [120, 60]]]
    if format == "labelme":
        first, second = ({"label": "dog", "points": points, "group_id": 1} for points in triangles)
        shapes = [first, {"label": "cat", "points": triangles[0], "group_id": 1}, second]
        return "a.json", {"shapes": shapes, "imagePath": "a.jpg", "imageWidth": 200, "imageHeight": 100}
    first, second = (";".join(f"{x},{y}" for x, y in points) for points in triangles)
    shapes = f'<polygon label="dog" group_id="1" points="{first}"/>'
    shapes += f'<polygon label="cat" group_id="1" points="{first}"/>'
    shapes += f'<polygon label="dog" group_id="1" points="{second}"/>'
    return (
        "l.xml",
        f'<annotations><image name="a.jpg" width="200" height="100">{shapes}</image></annotations>',
    )


TURNED = {
    "robndbox": "<robndbox><cx>70</cx><cy>50</cy><w>40</w><h>20</h><angle>0.5</angle></robndbox>",
    "attribute": f"{bndbox()}<attributes><a><name>rotation</name><value>30</value></a></attributes>",
    "corners": "<bndbox>" + "".join(f"<x{n}>{n}0</x{n}><y{n}>{n}1</y{n}>" for n in range(1, 5)) + "</bndbox>",
}
DIALECTS = {
    **{format: _parts(format) for format in ("labelme", "cvat")},
    **{name: ("a.xml", voc_xml(voc_object(body=body) + voc_object("cat"))) for name, body in TURNED.items()},
    "turned coco": (
        "l.json",
        coco_document(
            annotations=[coco_box(attributes={"rotation": 30}), coco_box(id=2, category_id=2)],
            categories=[{"id": 1, "name": "dog"}, {"id": 2, "name": "cat"}],
        ),
    ),
    "numbered csv": (
        "l.csv",
        "image,class_name,class_id,x1,y1,x2,y2\na.jpg,dog,4,1,1,9,9\na.jpg,cat,7,2,2,8,8\n",
    ),
    "utf-16 yolo": ("a.txt", f"{YOLO_ROW}\r\n1 0.5 0.5 0.1 0.1\r\n".encode("utf-16")),
    "headless csv": ("l.csv", "a.jpg,50,50,9,9,dog\na.jpg,60,60,8,8,cat\n"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("change", ["move", "relabel", "delete"])
def test_whatever_gave_a_box_its_meaning_follows_the_edit(tmp_path, dialect, change):
    name, text = DIALECTS[dialect]
    picture(tmp_path / "in/a.jpg")
    dataset = open_dataset(write(tmp_path / "in" / name, text).parent)
    edits = {"move": moved(dataset, 0, [0, 0, 50, 25]), "delete": deleted(dataset, 0)}
    edited = edits.get(change) or relabelled(dataset, 0, dataset.annotations.label[1])
    write_dataset(edited, tmp_path / "out")
    assert boxes_of(open_dataset(tmp_path / "out")) == boxes_of(edited)
    if dataset.provenance.revisable:
        save(plan_files(edited))
        assert boxes_of(open_dataset(tmp_path / "in")) == boxes_of(edited)
    if (dialect, change) == ("numbered csv", "relabel"):
        assert "a.jpg,cat,7,1,1,9,9" in (tmp_path / "in" / name).read_text()


def test_folders_with_their_own_lists_of_classes_keep_their_own_indices(tmp_path):
    for folder, names in (("one", "dog\ncat"), ("two", "cat\ndog")):
        picture(tmp_path / f"in/{folder}/{folder}.jpg")
        write(tmp_path / f"in/{folder}/{folder}.txt", YOLO_ROW)
        write(tmp_path / f"in/{folder}/classes.txt", names)
    edited = relabelled(open_dataset(tmp_path / "in"), 1, 0)
    write_dataset(edited, tmp_path / "out")
    assert [box[1] for box in boxes_of(open_dataset(tmp_path / "out"))] == ["dog", "dog"]
    assert saved(tmp_path / "in", lambda _: edited) == {"two/two.txt": f"1{YOLO_ROW[1:]}".encode()}
