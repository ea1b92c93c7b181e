"""What holds for every format: finding pictures, their frames, and the limits."""

import os
import unicodedata

import numpy as np
import pytest

from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.formats import open_dataset
from ada_gui.formats.reading import assemble, problems
from tests.formats.datasets.samples import (
    DOG,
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
)


@pytest.mark.parametrize(
    ("labels", "pictures", "opened"),
    [
        (".", ".", "."),
        ("xmls", "Fotos", "."),
        ("annotations", "images", "annotations"),
        ("données/é", "图片", "."),
    ],
)
def test_folders_may_have_any_name(tmp_path, labels, pictures, opened):
    write(tmp_path / labels / "a.XML", voc_xml(filename="a.JPG"))
    picture(tmp_path / pictures / "a.JPG")
    for clutter in (
        "._a.xml",
        ".DS_Store",
        "__MACOSX/a.xml",
        ".ipynb_checkpoints/a-checkpoint.xml",
        "Thumbs.db",
    ):
        write(tmp_path / labels / clutter, b"\0\5\x16\7")
    dataset = open_dataset(tmp_path / opened)
    assert (boxes_of(dataset), dataset.problems) == ([DOG], ())


def test_a_mask_is_not_taken_for_the_picture(tmp_path):
    picture(voc_folder(tmp_path) / "SegmentationClass/a.png")
    dataset = open_dataset(tmp_path)
    assert (dataset.images[0].path, dataset.problems) == (str(tmp_path / "JPEGImages/a.jpg"), ())


def test_accents_match_however_they_are_composed(tmp_path):
    path = picture(tmp_path / unicodedata.normalize("NFD", "café.jpg"))
    write(tmp_path / "café.xml", voc_xml(filename="café.jpg"))
    assert open_dataset(tmp_path).images[0].path == str(path)


def test_a_folder_of_photos(tmp_path):
    for name in ("train/7.jpg", "val/b.PNG", "masks/7.png"):
        picture(tmp_path / name)
    write(tmp_path / "train/broken.jpg", "no picture")
    dataset = open_dataset(tmp_path)
    assert (dataset.format, [image.id for image in dataset.images], dataset.classes) == (
        "photos",
        [7, "b"],
        (),
    )
    assert members(dataset) == {"train": ["7.jpg"], "val": ["b.PNG"]} and "broken.jpg" in complaints(dataset)
    assert len(open_dataset(tmp_path / "val/b.PNG").images) == 1


def test_a_file_name_that_is_not_unicode(tmp_path):
    os.rename(picture(tmp_path / "a.jpg"), os.fsencode(tmp_path) + b"/caf\xe9.jpg")
    image = open_dataset(tmp_path).images[0]
    assert (image.name, image.id, os.path.isfile(image.path)) == ("caf?.jpg", "caf?", True)


def test_labels_open_without_any_picture_and_find_them_when_told(tmp_path):
    file = write(tmp_path / "a/b/c/d/labels.json", coco_document())
    alone = open_dataset(file)
    assert boxes_of(alone) == [DOG] and "--images" in complaints(alone)
    path = picture(tmp_path / "elsewhere/deep/a.jpg")
    assert open_dataset(file, images=tmp_path / "elsewhere").images[0].path == str(path)
    with pytest.raises(AdaError, match="none of the dataset's pictures"):
        open_dataset(file, images=tmp_path / "a")


def test_other_labels_in_the_folder_are_mentioned(tmp_path):
    coco_file(voc_folder(tmp_path))
    dataset = open_dataset(tmp_path)
    assert dataset.format == "coco" and "a.xml: These labels are not read" in complaints(dataset)
    write(tmp_path / "labels.json", '{"images": [')
    dataset = open_dataset(tmp_path)
    assert dataset.format == "voc" and "labels.json: Skipped" in complaints(dataset)


@pytest.mark.parametrize(
    ("stored", "orientation", "declared", "frame", "words"),
    [
        ((100, 200), 6, (200, 100), (200, 100), "upright"),
        ((200, 100), 6, (200, 100), (200, 100), "rotation is ignored"),
        ((100, 200), 8, None, (200, 100), "upright"),
        ((200, 100), 3, (200, 100), (200, 100), "upright"),
        ((200, 100), 77, (200, 100), (200, 100), ""),
        ((100, 50), None, (200, 100), (200, 100), "scaled"),
        ((64, 64), None, (200, 100), (200, 100), "scaled"),
        ((200, 100), None, (300, 300), (200, 100), "own size"),
    ],
)
def test_the_frame_is_the_one_that_the_boxes_were_drawn_in(
    tmp_path, stored, orientation, declared, frame, words
):
    picture(tmp_path / "a.jpg", stored, orientation)
    write(tmp_path / "a.xml", voc_xml(size=declared))
    dataset = open_dataset(tmp_path)
    assert (tuple(dataset.image_sizes[0]), boxes_of(dataset)) == (frame, [DOG])
    assert words in complaints(dataset) and bool(words) == bool(dataset.problems)


def test_empty_and_outlying_boxes_are_reported_and_kept_as_they_are(tmp_path):
    boxes = [[5, 5, 0, 9], [150, 50, 100, 20], [300, 300, 9, 9], [0, 0, 200.5, 100]]
    dataset = open_dataset(
        coco_file(tmp_path, annotations=[coco_box(id=n, bbox=b) for n, b in enumerate(boxes)])
    )
    assert dataset.annotations.boxes[:, 2].tolist() == [5, 250, 309, 200.5]
    assert dataset.targets.tolist() == [False, True, False, True]
    assert len(dataset.problems) == 3


def test_a_flood_of_one_problem_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "LISTED_PER_KIND", 3)
    dataset = open_dataset(voc_folder(tmp_path, voc_xml(voc_object(body=bndbox(9, 9, 2, 2)) * 10)))
    assert len(dataset.problems) == 4 and dataset.problems[-1].message.startswith("7 more like this")


def test_an_image_with_too_many_boxes_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "MAX_BOXES_PER_IMAGE", 3)
    dataset = open_dataset(voc_folder(voc_folder(tmp_path), voc_xml(voc_object() * 4, "b.jpg"), stem="b"))
    assert boxes_of(dataset) == [DOG] and "the limit is 3" in complaints(dataset)


@pytest.mark.parametrize("name", ["huge.json", "huge.xml", "huge.csv", "huge.yaml"])
def test_a_file_past_the_limit_is_refused_unread(tmp_path, name):
    os.truncate(write(tmp_path / name, ""), 5 << 30)
    with pytest.raises(AdaError, match="larger than the limit"):
        open_dataset(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", '<!DOCTYPE annotation [<!ENTITY e "dog">]>' + voc_xml(voc_object("&e;")), "never expanded"),
        ("a.xml", "<annotation>" + "<a>" * 5000 + "</a>" * 5000 + "</annotation>", "depth"),
        ("a.yaml", "names: " + "[" * 5000 + "]" * 5000, "not valid YAML"),
        ("a.yaml", "a: &a [x, x]\nb: &b [*a, *a]\nnames: [*b, *b]", "neither a list of names"),
        ("a.zip", "PK", "Unpack it"),
    ],
    ids=lambda value: value[:12],
)
def test_files_that_would_blow_up_are_refused(tmp_path, name, content, cause):
    with pytest.raises(AdaError, match=cause):
        open_dataset(write(tmp_path / name, content))


def test_nothing_to_open(tmp_path):
    for path, cause in ((tmp_path, "holds no pictures"), (tmp_path / "gone", "no such file")):
        with pytest.raises(AdaError, match=cause):
            open_dataset(path)


def test_opening_can_be_cancelled(tmp_path):
    def cancel(step):
        if step.stage == "Reading labels":
            raise Cancelled

    with pytest.raises(Cancelled):
        open_dataset(voc_folder(tmp_path), progress=cancel)


def test_all_the_formats_of_one_real_dataset_agree(real_data):
    folders = sorted((real_data / "many-formats/gts").iterdir())
    versions = [sorted(boxes_of(open_dataset(folder), digits=2)) for folder in folders]
    assert [len(version) for version in versions] == [273] * 8
    for version in versions:
        assert [box[:2] for box in version] == [box[:2] for box in versions[0]]
        np.testing.assert_allclose([box[2:] for box in version], [box[2:] for box in versions[0]], atol=1)


def test_a_chance_match_far_away_is_not_taken_for_the_pictures(tmp_path):
    picture(tmp_path / "Pictures/1.jpg")
    images = [coco_image(n, f"{n}.jpg") for n in (1, 2, 3)]
    dataset = open_dataset(write(tmp_path / "Downloads/set/labels.json", coco_document(images=images)))
    assert len(dataset.images) == 3 and "No pictures were found" in complaints(dataset)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.xml", voc_xml()), ("_annotations.csv", "a.jpg,20,10,120,60,dog"), ("a.txt", "0 .35 .35 .5 .5")],
)
def test_a_folder_per_split_keeps_equal_names_apart(tmp_path, name, content):
    for split in ("train", "valid"):
        picture(tmp_path / split / "a.jpg")
        write(tmp_path / split / name, content)
        write(tmp_path / split / "_darknet.labels", "dog")
    dataset = open_dataset(tmp_path)
    assert (boxes_of(dataset), dataset.problems) == ([DOG, DOG], ())
    assert members(dataset) == {"train": ["train/a.jpg"], "valid": ["valid/a.jpg"]}
