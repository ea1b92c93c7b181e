"""CVAT and LabelMe, whose objects may be any shape."""

import pytest

from ada_gui.formats import open_dataset
from tests.formats.datasets.samples import DOG, boxes_of, complaints, members, picture, write


@pytest.mark.parametrize(
    "shape",
    [
        '<box label="dog" xtl="20" ytl="10" xbr="120.00" ybr="60"/>',
        '<box label="dog" xtl="45" ytl="-15" xbr="95" ybr="85" rotation="90"/>',
        '<polygon label="dog" points="20,10;120.0,20;50,60"/>',
        '<ellipse label="dog" cx="70" cy="35" rx="50" ry="25"/>',
        '<tag label="cat"/><mask label="dog" rle="1" left="20" top="10" width="100" height="50"/>',
    ],
)
def test_cvat_shapes(tmp_path, shape):
    picture(tmp_path / "images/a.jpg")
    names = "<label><name>fox</name></label><label><name>dog</name></label>"
    labels = f"<meta><job><labels>{names}</labels></job></meta>"
    image = f'<image id="0" name="a.jpg" subset="Train" width="200" height="100">{shape}</image>'
    write(tmp_path / "annotations.xml", f"<annotations>{labels}{image}</annotations>")
    dataset = open_dataset(tmp_path)
    assert (dataset.format, boxes_of(dataset), dataset.classes) == ("cvat", [DOG], ("fox", "dog"))
    assert members(dataset) == {"Train": ["a.jpg"]}


@pytest.mark.parametrize(
    ("kind", "points", "box"),
    [
        ("rectangle", [[120, 10], [20, 60]], DOG[2:]),
        ("rectangle", [[20, 10], [120, 10], [120, 60], [20, 60]], DOG[2:]),
        (None, [[20, 10], [120, 30], [50, 60]], DOG[2:]),
        ("circle", [[50, 50], [53, 54]], (45, 45, 55, 55)),
    ],
)
def test_labelme_shapes(tmp_path, kind, points, box):
    picture(tmp_path / "photos/a.jpg")
    shapes = [
        {"label": "nose", "shape_type": "point", "points": [[1, 1]]},
        {"label": "dog", "shape_type": kind, "points": points},
    ]
    document = {"shapes": shapes, "imagePath": "..\\photos\\a.jpg", "imageWidth": 200, "imageHeight": 100}
    write(tmp_path / "labels/a.json", document)
    write(tmp_path / "labels/b.json", "{")
    dataset = open_dataset(tmp_path / "labels")
    assert (dataset.format, boxes_of(dataset)) == ("labelme", [("a", "dog", *box)])
    assert "Skipped a point" in complaints(dataset) and "b.json" in complaints(dataset)
