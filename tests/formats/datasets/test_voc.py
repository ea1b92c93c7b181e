import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset
from tests.formats.datasets.samples import (
    DOG,
    bndbox,
    boxes_of,
    complaints,
    members,
    picture,
    voc_folder,
    voc_object,
    voc_xml,
    write,
)

HEAD = f"<part><name>head</name>{bndbox(30, 20, 40, 30)}</part>"
NUMBERED = "<polygon><x1>21</x1><y1>11</y1><x2>120</x2><y2>30</y2><x3>50</x3><y3>60</y3></polygon>"
POINTS = (
    "<polygon><pt><x>21</x><y>60</y></pt><pt><x>120</x><y>11</y></pt><pt><x>50</x><y>20</y></pt></polygon>"
)
SHUFFLED = "<bndbox><ymax>60</ymax><xmax>120</xmax><ymin>11</ymin><xmin>21</xmin></bndbox>"


@pytest.mark.parametrize(
    ("xml", "problem"),
    [
        (voc_xml(), ""),
        (voc_xml(voc_object(body=bndbox("21.0", " 11 ", "120,0", "6e1"))), ""),
        (voc_xml(f"<object>{HEAD}{SHUFFLED}<name>dog</name></object>"), ""),
        ("\ufeff" + voc_xml().replace("><", ">\r\n<"), ""),
        (
            '\n<?xml version="1.0"?>'
            + voc_xml().replace("<annotation>", '<annotation xmlns="x:y"><!-- c -->'),
            "",
        ),
        (voc_xml(size=(0, 0)), "no declared size"),
        (voc_xml(size=None), "no declared size"),
        (voc_xml(size=(100, 200)), "own size is used"),
        (voc_xml(size=(2, 1)), "own size is used"),
        (voc_xml(filename="a"), "has no extension"),
        (voc_xml(filename="IMG_0042.png"), "a.jpg is used"),
        (voc_xml(voc_object(body=bndbox(120, 60, 21, 11))), "reverse order"),
        (voc_xml(voc_object(body=NUMBERED)), "polygon"),
        (voc_xml(voc_object(body=POINTS)), "polygon"),
        (voc_xml(voc_object(name="") + voc_object()), "has no name"),
        (voc_xml(voc_object("cat", bndbox(xmin="nan")) + voc_object()), "not a number"),
        (voc_xml(voc_object("cat", HEAD) + voc_object()), "coordinate is absent"),
    ],
)
def test_an_ordinary_file_gives_the_clean_box(tmp_path, xml, problem):
    dataset = open_dataset(voc_folder(tmp_path, xml))
    assert (dataset.format, boxes_of(dataset), dataset.classes) == ("voc", [DOG], ("dog",))
    assert (dataset.images[0].width, dataset.images[0].height) == (200, 100)
    assert problem in complaints(dataset) and bool(problem) == bool(dataset.problems)


def test_decimals_are_kept_and_pixel_zero_is_the_edge(tmp_path):
    dataset = open_dataset(voc_folder(tmp_path, voc_xml(voc_object(body=bndbox(0, 11.25, 120.5, 60)))))
    assert boxes_of(dataset) == [("a", "dog", 0, 10.25, 120.5, 60)]
    assert "pixel 0" in complaints(dataset)


def test_several_boxes_in_one_object_share_its_name_and_flag(tmp_path):
    body = "<difficult>1</difficult>" + bndbox() + bndbox(1, 1, 5, 5)
    dataset = open_dataset(voc_folder(tmp_path, voc_xml(voc_object(body=body))))
    assert boxes_of(dataset) == [DOG, ("a", "dog", 0, 0, 5, 5)]
    assert dataset.annotations.difficult.all() and "several boxes" in complaints(dataset)


@pytest.mark.parametrize(("encoding", "name"), [("GBK", "小狗"), ("ISO-8859-1", "café"), ("UTF-16", "犬")])
def test_the_declared_encoding_is_followed(tmp_path, encoding, name):
    xml = f'<?xml version="1.0" encoding="{encoding}"?>' + voc_xml(voc_object(name))
    assert open_dataset(voc_folder(tmp_path, xml.encode(encoding))).classes == (name,)


@pytest.mark.parametrize("damaged", [voc_xml()[:120], "", "<html/>"])
def test_a_damaged_file_is_skipped_and_its_picture_is_not_taken_for_empty(tmp_path, damaged):
    voc_folder(voc_folder(tmp_path), damaged, stem="b")
    write(tmp_path / "ImageSets/Main/train.txt", "a\nb\n")
    dataset = open_dataset(tmp_path)
    assert members(dataset) == {"train": ["a.jpg"]} and boxes_of(dataset) == [DOG]
    assert [problem.file for problem in dataset.problems] == [str(tmp_path / "Annotations/b.xml")]
    with pytest.raises(AdaError, match=r"b\.xml"):
        open_dataset(tmp_path / "Annotations/b.xml")


def test_a_stale_filename_does_not_take_another_picture(tmp_path):
    voc_folder(voc_folder(tmp_path), voc_xml(voc_object("cat"), "a.jpg"), stem="b")
    write(tmp_path / "Annotations/a copy.xml", voc_xml(voc_object("bird")))
    dataset = open_dataset(tmp_path)
    assert [box[:2] for box in boxes_of(dataset)] == [("a", "dog"), ("b", "cat")]
    assert "already labelled" in complaints(dataset)


def test_splits_keep_their_order_and_skip_the_per_class_lists(tmp_path):
    for stem in ("000007", "000009", "2007_000027"):
        voc_folder(tmp_path / "VOCdevkit/VOC2007", stem=stem)
    picture(tmp_path / "VOCdevkit/VOC2007/JPEGImages/empty.jpg")
    lists = tmp_path / "VOCdevkit/VOC2007/ImageSets/Main"
    write(lists / "train.txt", "000009\r\n000007\r\n\r\n")
    write(lists / "test.txt", "2007_000027\nempty\ngone")
    write(lists / "dog_train.txt", "000009  1\n000007 -1\n")
    dataset = open_dataset(tmp_path)
    assert members(dataset) == {
        "test": ["2007_000027.jpg", "empty.jpg"],
        "train": ["000009.jpg", "000007.jpg"],
    }
    assert [image.id for image in dataset.images] == [7, 9, "2007_000027", "empty"]
    assert "gone" in complaints(dataset)


def test_classes_are_alphabetical_unless_a_label_map_orders_them(tmp_path):
    voc_folder(tmp_path, voc_xml(voc_object("dog") + voc_object("Zebra") + voc_object("ant")))
    dataset = open_dataset(tmp_path)
    assert (dataset.classes, dataset.class_ids) == (("ant", "dog", "Zebra"), (1, 2, 3))
    write(tmp_path / "labelmap.txt", "# label:color_rgb:parts:actions\nbackground:0,0,0::\ndog:1,1,1::\n")
    assert open_dataset(tmp_path).classes == ("dog", "ant", "Zebra")


def test_names_that_look_the_same_are_one_class(tmp_path):
    names = ["café noir", "cafe\u0301 noir", " café\xa0noir "]
    dataset = open_dataset(voc_folder(tmp_path, voc_xml("".join(map(voc_object, names)))))
    assert dataset.class_counts() == {"café noir": 3} and len(dataset.problems) == 2
