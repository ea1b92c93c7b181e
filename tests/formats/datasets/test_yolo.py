import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset
from tests.formats.datasets.samples import (
    DOG,
    YOLO_ROW,
    boxes_of,
    complaints,
    members,
    picture,
    write,
    yolo_folder,
)


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (YOLO_ROW, ""),
        (f"\ufeff\r\n  {YOLO_ROW}  \r\n\r\n", ""),
        ("0.0,0.35, 0.35,0.5,0.5", ""),
        ("0\t0,35\t0,35\t0,5\t0,5", ""),
        ("0 3.5e-1 .35 .5 .5", ""),
        (f"{YOLO_ROW} 0.87", "confidence"),
        ("0 0.1 0.1 0.6 0.2 0.3 0.6", "polygon"),
        ("0 0.1 0.1 0.6 0.1 0.6 0.6 0.1 0.6 0.9", "polygon"),
        (f"{YOLO_ROW} 0.2 0.2 2", "keypoints"),
        (f"{YOLO_ROW} 0.2 0.2 2 0 0 0", "keypoints"),
        ("dog 0.35 0.35 0.5 0.5", "class name"),
        (f"1 0.5 0.5\n{YOLO_ROW}", "line 1"),
        (f"{YOLO_ROW}\n-1 0.5 0.5 0.1 0.1\n0.5 0.5 0.5 0.1 0.1", "not a class index"),
        (f"{YOLO_ROW}\n1 50 50 10 10", "line 2"),
    ],
)
def test_an_ordinary_file_gives_the_clean_box(tmp_path, rows, problem):
    dataset = open_dataset(yolo_folder(tmp_path, rows))
    assert (dataset.format, boxes_of(dataset), dataset.classes) == ("yolo", [DOG], ("dog", "cat"))
    assert problem in complaints(dataset) and bool(problem) == bool(dataset.problems)


def test_the_config_tells_flat_keypoints_from_a_polygon(tmp_path):
    dataset = open_dataset(
        yolo_folder(tmp_path, f"{YOLO_ROW} 0.2 0.2 0.3 0.3", "names: [dog]\nkpt_shape: [2, 2]")
    )
    assert boxes_of(dataset) == [DOG]


def test_backgrounds_count_and_orphans_do_not(tmp_path):
    yolo_folder(tmp_path, config="names: [dog]\ntrain: images/train\nval: images/val")
    picture(tmp_path / "images/train/empty.jpg")
    write(tmp_path / "labels/train/empty.txt", "")
    picture(tmp_path / "images/val/b.jpg")
    write(tmp_path / "labels/val/c.txt", "")
    picture(tmp_path / "images/val/c.jpg")
    write(tmp_path / "labels/train/b.txt", YOLO_ROW)
    dataset = open_dataset(tmp_path)
    assert members(dataset) == {"train": ["a.jpg", "empty.jpg"], "val": ["b.jpg", "c.jpg"]}
    assert boxes_of(dataset) == [DOG]
    assert [problem.file for problem in dataset.problems] == [str(tmp_path / "labels/train/b.txt")]


def test_an_index_beyond_the_names_keeps_its_box_and_its_number(tmp_path):
    dataset = open_dataset(yolo_folder(tmp_path, "7" + YOLO_ROW[1:]))
    assert (dataset.class_counts(), dataset.class_ids) == ({"dog": 0, "cat": 0, "7": 1}, (1, 2, 8))
    assert "beyond the names" in complaints(dataset)


def test_names_stay_text(tmp_path):
    dataset = open_dataset(yolo_folder(tmp_path, config='names:\n  1: 007\n  0: no\n  2: 狗\n  3: "\\ud800"'))
    assert dataset.classes == ("no", "007", "狗", "?")


@pytest.mark.parametrize("opened", ["", "my set.YML"])
def test_roboflow_layout_under_any_config_name(tmp_path, opened):
    for split in ("train", "valid"):
        picture(tmp_path / split / "images/a.jpg")
        write(tmp_path / split / "labels/a.txt", YOLO_ROW)
    write(tmp_path / "README.roboflow.txt", "This dataset was exported\nIt includes 2 images")
    write(
        tmp_path / "my set.YML", "path: /gone\ntrain: ../train/images\nval: ../valid/images\nnames: ['dog']"
    )
    dataset = open_dataset(tmp_path / opened)
    assert members(dataset) == {"train": ["train/images/a.jpg"], "val": ["valid/images/a.jpg"]}
    assert (boxes_of(dataset), dataset.problems) == ([DOG, DOG], ())


def test_a_config_elsewhere_opens_only_its_splits(tmp_path):
    yolo_folder(tmp_path / "sets/dogs")
    picture(tmp_path / "sets/dogs/images/spare/b.jpg")
    write(tmp_path / "sets/dogs/labels/spare/b.txt", YOLO_ROW)
    config = "path: ../sets/dogs\ntrain: images/train\nval: images/train\nnames: [dog]"
    dataset = open_dataset(write(tmp_path / "configs/dogs.yaml", config))
    assert (boxes_of(dataset), members(dataset)) == ([DOG], {"train": ["a.jpg"]})


@pytest.mark.parametrize("opened", ["", "obj.data", "train.txt"])
def test_darknet_lists(tmp_path, opened):
    picture(tmp_path / "obj/a.jpg")
    write(tmp_path / "obj/a.txt", YOLO_ROW)
    write(tmp_path / "obj.names", "dog\r\n")
    write(tmp_path / "train.txt", "C:\\darknet\\data\\obj\\a.jpg\r\n")
    write(tmp_path / "obj.data", "classes = 1\ntrain = data/train.txt\nnames = data/obj.names\n")
    dataset = open_dataset(tmp_path / opened)
    assert (boxes_of(dataset), members(dataset), dataset.problems) == ([DOG], {"train": ["a.jpg"]}, ())


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    picture(tmp_path / "store/a.jpg")
    root = write(tmp_path / "set/labels/a.txt", YOLO_ROW).parents[1]
    write(root / "classes.txt", "dog")
    (root / "images").symlink_to(tmp_path / "store")
    (root / "labels/loop").symlink_to(root)
    (root / "broken.jpg").symlink_to(tmp_path / "nothing")
    dataset = open_dataset(root)
    assert (boxes_of(dataset), dataset.problems) == ([DOG], ())


def test_labels_in_pixels_are_refused_not_guessed(tmp_path):
    with pytest.raises(AdaError, match=r"a\.txt: is in pixels"):
        open_dataset(yolo_folder(tmp_path, "0 20 10 100 50"))


def test_without_pictures_the_remedy_is_named(tmp_path):
    labels = write(tmp_path / "x/y/z/labels/a.txt", YOLO_ROW).parent
    with pytest.raises(AdaError, match="--images"):
        open_dataset(labels)
    dataset = open_dataset(labels, images=picture(tmp_path / "elsewhere/a.jpg").parent)
    assert boxes_of(dataset) == [("a", "0", *DOG[2:])]


@pytest.mark.parametrize(
    ("line", "copies", "box"), [("20 10 15 50", 1, (20, 10, 35, 60)), ("20 10 120 60", 30, (20, 10, 120, 60))]
)
def test_named_boxes_in_pixels_are_plain_text(tmp_path, line, copies, box):
    picture(tmp_path / "a.jpg")
    write(tmp_path / "a.txt", f"tabby cat {line} difficult\n" * copies)
    dataset = open_dataset(tmp_path)
    assert (dataset.format, boxes_of(dataset)) == ("text", [("a", "tabby cat", *box)] * copies)
    assert dataset.annotations.difficult.all()


@pytest.mark.parametrize(
    ("line", "cause"), [("cat 20 10 120 60", "too few boxes"), ("a.jpg 20,10", "no line")]
)
def test_text_that_reads_in_two_ways_or_none_is_refused(tmp_path, line, cause):
    with pytest.raises(AdaError, match=cause):
        open_dataset(write(tmp_path / "a.txt", line))
