import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image as Pillow
from PIL import ImageOps

from ada_gui.core import picture_files, pixels
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.core.pixels import is_cut_short, read_header, read_pixels

SCENE = Pillow.fromarray(np.array([[0, 60, 120], [150, 100, 40]], np.uint8)).resize((96, 64)).convert("RGB")
GREY = np.asarray(SCENE)[..., 0]


def image(path, size=SCENE.size):
    return Image(1, path.name, str(path), *size)


def with_orientation(value):
    exif = Pillow.Exif()
    exif[0x0112] = value
    return exif


@pytest.mark.parametrize(
    ("picture", "format"),
    [
        (SCENE, "PNG"),
        (SCENE, "WEBP"),
        (SCENE.convert("L"), "JPEG"),
        (SCENE.convert("CMYK"), "JPEG"),
        (SCENE.convert("RGBA"), "PNG"),
        (SCENE.convert("LA"), "PNG"),
        (SCENE.quantize(), "PNG"),
        (Pillow.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
        (Pillow.fromarray(GREY.astype(np.uint16) * 16), "TIFF"),
        (Pillow.fromarray(GREY.astype(np.float32) / 255), "TIFF"),
    ],
)
def test_every_kind_of_file_gives_the_same_rgb_whatever_its_extension(tmp_path, picture, format):
    picture.save(tmp_path / "a.jpg", format)
    read = read_pixels(image(tmp_path / "a.jpg"))
    assert read.dtype == np.uint8 and np.abs(read - np.asarray(SCENE, float)).mean() < 1.5


def test_transparency_shows_white(tmp_path):
    Pillow.new("RGBA", (1, 1), (9, 9, 9, 0)).save(tmp_path / "a.png")
    assert read_pixels(image(tmp_path / "a.png", (1, 1))).tolist() == [[[255, 255, 255]]]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_rotated_picture_is_turned_upright(tmp_path, name, orientation):
    SCENE.save(tmp_path / name, exif=with_orientation(orientation))
    marked = SCENE.copy()
    marked.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(marked)
    assert read_header(tmp_path / name).upright == upright.size
    assert np.abs(read_pixels(image(tmp_path / name, upright.size)) - np.asarray(upright, float)).mean() < 1.5


@pytest.mark.parametrize(
    "exif", [with_orientation(6), with_orientation(0), with_orientation(99), b"Exif\0\0II*\0\xff"]
)
@pytest.mark.filterwarnings("ignore:.*EXIF")
def test_the_stored_frame_stays_if_it_is_declared_or_the_exif_is_nonsense(tmp_path, exif):
    SCENE.save(tmp_path / "a.jpg", exif=exif)
    assert np.abs(read_pixels(image(tmp_path / "a.jpg")) - np.asarray(SCENE, float)).mean() < 1.5


@pytest.mark.parametrize(("size", "tolerance"), [((700, 420), 0), ((1100, 700), 0), ((96, 64), 1)])
def test_resizing_is_bicubic_and_a_thumbnail_nearly_so(tmp_path, size, tolerance):
    SCENE.resize((960, 640)).save(tmp_path / "a.jpg")
    with Pillow.open(tmp_path / "a.jpg") as file:
        expected = np.asarray(file.resize(size, Pillow.Resampling.BICUBIC), float)
    assert np.abs(read_pixels(image(tmp_path / "a.jpg", (960, 640)), size) - expected).mean() <= tolerance


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_truncated_picture_shows_what_it_has(tmp_path, name):
    path = tmp_path / name
    SCENE.resize((960, 640)).save(path)
    whole = read_pixels(image(path, (960, 640)))
    assert not is_cut_short(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert is_cut_short(path)
    np.testing.assert_array_equal(read_pixels(image(path, (960, 640)))[:100], whole[:100])


def test_a_hundred_megapixels_open_and_more_than_the_limit_do_not(tmp_path, monkeypatch):
    Pillow.new("L", (10_000, 10_000), 77).save(tmp_path / "a.jpg")
    assert (read_pixels(image(tmp_path / "a.jpg", (10_000, 10_000)), (64, 64)) == 77).all()
    monkeypatch.setattr(picture_files, "MAX_PIXELS", 99_000_000)
    with pytest.raises(ImageError, match="over 99 megapixels"):
        read_header(tmp_path / "a.jpg")


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such picture"), (b"", "not a picture"), (b"<html>", "not a picture")]
)
def test_an_unreadable_picture_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(ImageError, match=rf"a\.jpg: .*{cause}"):
        read_pixels(image(tmp_path / "a.jpg"))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("white", [255, 4095, 65535])
@pytest.mark.parametrize("alpha", [False, True])
def test_deep_colour_is_scaled_from_the_bits_that_it_fills(tmp_path, monkeypatch, name, white, alpha):
    monkeypatch.setattr(pixels, "_STRIP_PIXELS", 1000)
    colours = np.dstack([GREY, GREY // 2, 255 - GREY])
    planes = [colours[..., ::-1] * (white / 255), *[np.full_like(GREY, 65535, float)] * alpha]
    cv2.imwrite(str(tmp_path / name), np.dstack(planes).round().astype(np.uint16))
    np.testing.assert_array_equal(read_pixels(image(tmp_path / name)), colours)


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_turned_tiff_is_in_the_frame_of_its_labels(tmp_path, orientation, mode, compression):
    path = tmp_path / "a.tif"
    SCENE.convert(mode).save(path, exif=with_orientation(orientation), compression=compression)
    marked = SCENE.copy()
    marked.getexif()[0x0112] = orientation
    assert read_header(path) == pixels.Header(SCENE.size, orientation)
    np.testing.assert_array_equal(read_pixels(image(path)), SCENE)
    np.testing.assert_array_equal(read_pixels(image(path, SCENE.size[::-1])), ImageOps.exif_transpose(marked))


def test_a_phones_heic_and_a_cameras_mpo_open(tmp_path):
    halves = read_pixels(image(Path(__file__).with_name("red-and-blue.heic"), (64, 32)))
    assert np.abs(halves[16, [8, 56]] - np.array([[255, 0, 0], [0, 0, 255]])).max() < 12
    SCENE.save(tmp_path / "a.mpo", save_all=True, append_images=[SCENE.rotate(180)])
    assert np.abs(read_pixels(image(tmp_path / "a.mpo")) - np.asarray(SCENE, float)).mean() < 1.5


def test_pillow_stays_as_its_host_program_set_it(tmp_path):
    SCENE.save(tmp_path / "a.jpg")
    program = """
import sys, warnings, numpy
from PIL import Image, ImageFile
Image.MAX_IMAGE_PIXELS = 1000
Image.init()
def settings():
    return Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, list(warnings.filters), list(Image.OPEN)
before = settings()
from ada_gui.core import dataset, pixels
for path in sys.argv[1:]:
    pixels.read_pixels(dataset.Image(1, "", path, 96, 64))
assert settings() == before
"""
    paths = [tmp_path / "a.jpg", Path(__file__).with_name("red-and-blue.heic")]
    subprocess.run([sys.executable, "-c", program, *paths], check=True)
