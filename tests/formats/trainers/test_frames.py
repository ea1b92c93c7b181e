"""An exported box is on its object, whether the trainer obeys an EXIF rotation or not."""

import csv
import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from ada_gui.core.pixels import read_pixels
from ada_gui.formats import WRITABLE_FORMATS, open_dataset, write_dataset
from tests.formats.datasets.samples import bndbox, voc_object, voc_xml, write

OBEY_EXIF = ("yolo", "labelme", "cvat")
FRAMES = {
    "stored": (6, 1),
    "stored 5": (5, 1),
    "stored 7": (7, 1),
    "stored 8": (8, 1),
    "upright": (6, 1),
    "upside down": (3, 1),
    "scaled": (1, 2),
}


def white_square(root, frame, extension="jpg"):
    """Labels that declare 200 by 100, or that turned upright, with a box on the only white in the picture."""
    orientation, scale = FRAMES[frame]
    stored, exif = Image.new("RGB", (200 * scale, 100 * scale)), Image.Exif()
    stored.paste("white", [side * scale for side in (16, 24, 64, 56)])
    exif[0x0112] = orientation
    (root / "JPEGImages").mkdir(parents=True)
    stored.save(file := root / f"JPEGImages/a.{extension}", exif=exif)
    seen = ImageOps.exif_transpose(Image.open(file)) if frame.startswith("up") else stored.reduce(scale)
    x1, y1, x2, y2 = seen.convert("L").point(lambda value: 255 * (value > 128)).getbbox()
    write(
        root / "Annotations/a.xml",
        voc_xml(voc_object(body=bndbox(x1 + 1, y1 + 1, x2, y2)), file.name, seen.size),
    )
    return open_dataset(root)


def assert_on_the_square(pixels, box):
    ys, xs = np.nonzero(np.asarray(pixels)[..., 0] > 128)
    np.testing.assert_allclose([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], box, atol=1)


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
@pytest.mark.parametrize(
    ("frame", "extension"),
    [*((f, "jpg") for f in ("stored", "upright", "upside down", "scaled")), ("stored", "png")],
)
def test_the_box_is_on_the_square_for_us_and_for_the_trainer(tmp_path, format, frame, extension):
    write_dataset(white_square(tmp_path / "in", frame, extension), tmp_path / "out", format)
    again = open_dataset(tmp_path / "out")
    image, box = again.images[0], again.annotations.boxes[0]
    assert_on_the_square(read_pixels(image), box)
    with Image.open(image.path) as file:
        assert_on_the_square(ImageOps.exif_transpose(file), box)
        if format not in OBEY_EXIF:
            assert_on_the_square(file, box)
    if format == "labelme":
        document = json.loads((tmp_path / "out/a.json").read_text())
        assert (document["imageWidth"], document["imageHeight"]) == ImageOps.exif_transpose(
            Image.open(image.path)
        ).size


@pytest.mark.parametrize("frame", ["stored", "upright"])
@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
def test_ultralytics_finds_the_square(tmp_path, ultralytics, frame, extension):
    write_dataset(white_square(tmp_path / "in", frame, extension), tmp_path / "out", "yolo")
    assert ultralytics(tmp_path / "out")["train"][0]["brightness"][0] > 220


def test_striking_out_a_rotation_changes_one_byte(tmp_path):
    write_dataset(white_square(tmp_path / "in", "stored"), tmp_path / "out", "yolo")
    before, after = (next((tmp_path / folder).rglob("a.jpg")).read_bytes() for folder in ("in", "out"))
    assert [(old, new) for old, new in zip(before, after, strict=True) if old != new] == [(6, 1)]


@pytest.mark.parametrize("format", ["yolo", "openimages", "retinanet", "labelme"])
@pytest.mark.parametrize("frame", ["stored", "stored 5", "stored 7", "stored 8", "scaled"])
def test_without_the_pictures_the_boxes_turn_instead(tmp_path, format, frame):
    write_dataset(white_square(tmp_path / "in", frame), tmp_path / "out", format, copy_images=False)
    again = open_dataset(tmp_path / "out", images=tmp_path / "in/JPEGImages")
    assert_on_the_square(read_pixels(again.images[0]), again.annotations.boxes[0])


def test_retinanet_gets_whole_numbers_and_no_empty_box(tmp_path):
    white_square(tmp_path / "in", "stored")
    rows = "../in/JPEGImages/a.jpg,1.4,2.6,30.5,40,cat\n../in/JPEGImages/a.jpg,5,5,5,9,cat\n"
    write_dataset(open_dataset(write(tmp_path / "table/l.csv", rows)), tmp_path / "out.csv")
    written = [row[1:5] for row in csv.reader((tmp_path / "out.csv").read_text().splitlines())]
    assert written == [["1", "3", "30", "40"], ["5", "5", "6", "9"]]
