"""What we export as YOLO, as Ultralytics' loader sees it."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import yaml

from ada_gui.formats import open_dataset, write_dataset
from ada_gui.formats.writing.outlines import is_rectangle
from ada_gui.workflows.check import check
from tests.formats.datasets.editing import added, moved, random_box, randomly_edited, relabelled
from tests.formats.datasets.samples import (
    YOLO_ROW,
    coco_box,
    coco_document,
    coco_image,
    files_under,
    picture,
    voc_folder,
    write,
)

EXAMPLES = int(os.environ.get("ADA_TEST_EXAMPLES", "8"))
CONFIG = "train: images/train\nval: images/val\nnames: [cat, dog, fox]\n"
POLYGON = "0 0.1 0.1 0.4 0.1 0.4 0.5 0.25 0.6 0.1 0.5"
ROTATED = "0 0.221080 0.304169 0.272503 0.181601 0.578920 0.695831 0.527497 0.818399"


def yolo(root, labels, config=CONFIG):
    """`labels` has each picture's lines, by `split/stem`; None for no label file."""
    for name, text in labels.items():
        picture(root / f"images/{name}.jpg")
        if text is not None:
            write(root / f"labels/{name}.txt", text)
    write(root / "data.yaml", config)
    return open_dataset(root)


def stems(found, split):
    return sorted(each["stem"] for each in found[split])


def assert_loads_whole(found, dataset):
    loaded = {each["stem"]: each for split in ("train", "val", "test") for each in found[split]}
    assert sorted(loaded) == sorted(Path(image.path).stem for image in dataset.images)
    assert not set(stems(found, "train")) & {*stems(found, "val"), *stems(found, "test")}
    for index, image in enumerate(dataset.images):
        rows, theirs = dataset.rows_of(index), loaded[Path(image.path).stem]
        assert theirs["classes"] == [dataset.classes[label] for label in dataset.annotations.label[rows]]
        np.testing.assert_allclose(
            np.reshape(theirs["boxes"], (-1, 4)), dataset.framed_boxes[rows], atol=0.01
        )
    return loaded


def random_row(rng, task):
    box = random_box(rng)
    centre, size = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    if task == "obb":
        turn = np.exp(1j * rng.uniform(0, np.pi))
        corners = (np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]).view(float) * np.tile([20, 7], 4)).view(
            complex
        )
        points = (corners * turn).view(float).reshape(4, 2) + rng.uniform(25, [175, 75])
    else:
        points = rng.uniform(box[:2], box[2:], (rng.integers(3, 7) if task == "segment" else 2, 2))
    shares = points / [200, 100]
    values = (
        shares.ravel().tolist() if task in ("segment", "obb") else [*centre / [200, 100], *size / [200, 100]]
    )
    if task.startswith("pose"):
        values += np.ravel(shares if task == "pose2" else np.column_stack([shares, [2, 1]])).tolist()
    return " ".join([str(rng.integers(3)), *(f"{value:.6f}" for value in values)])


@pytest.mark.parametrize("seed", range(EXAMPLES))
@pytest.mark.parametrize("kind", ["detect", "segment", "obb", "pose2", "pose3"])
def test_random_edits_load_whole(tmp_path, ultralytics, kind, seed):
    rng, task = np.random.default_rng(seed), kind.rstrip("23")
    labels = {
        name: "\n".join(random_row(rng, kind) for _ in range(rng.integers(1, 4)))
        for name in ("train/a", "train/b", "val/c", "val/d")
    }
    config = CONFIG + (f"kpt_shape: [2, {kind[-1]}]\n" if task == "pose" else "")
    dataset = randomly_edited(yolo(tmp_path / "in", labels | {"train/e": "", "train/f": None}, config), seed)
    write_dataset(dataset, tmp_path / "out")
    found = ultralytics(tmp_path / "out", task)
    assert found["names"] == list(dataset.classes)
    for each in assert_loads_whole(found, dataset).values():
        assert len(each["outlines"]) == (len(each["boxes"]) if task in ("segment", "obb") else 0)
        assert task != "obb" or all(is_rectangle(np.array(outline), 1e-3) for outline in each["outlines"])
        for box, keypoints in zip(each["boxes"], each["keypoints"], strict=False):
            marked = [point[:2] for point in keypoints if point[2] > 0]
            assert all(
                box[0] - 0.01 <= x <= box[2] + 0.01 and box[1] - 0.01 <= y <= box[3] + 0.01 for x, y in marked
            )


def test_a_box_added_among_polygons_is_a_polygon(tmp_path, ultralytics):
    dataset = yolo(tmp_path / "in", {"train/a": POLYGON, "val/c": POLYGON, "val/d": ""})
    dataset = added(added(dataset, 0, [120, 20, 180, 80]), 2, [120, 20, 180, 80])
    notes = write_dataset(dataset, tmp_path / "out")
    assert_loads_whole(ultralytics(tmp_path / "out", "segment"), dataset)
    assert (tmp_path / "out/labels/val/d.txt").read_text() == "0 0.6 0.2 0.9 0.2 0.9 0.8 0.6 0.8\n"
    assert notes == ["Boxes with no outline of their own, which get their rectangle as a mask: 2."]


@pytest.mark.parametrize(
    "box", [[44.216, 18.16, 145.784, 81.84], [10, 5, 30, 95], [54.216, 8.1601, 125.784, 71.8399]]
)
def test_a_moved_rotated_box_is_a_rectangle_that_fills_its_box(tmp_path, ultralytics, box):
    dataset = moved(yolo(tmp_path / "in", {"train/a": ROTATED, "val/c": ROTATED}), 0, box)
    write_dataset(dataset, tmp_path / "out")
    loaded = assert_loads_whole(ultralytics(tmp_path / "out", "obb"), dataset)
    before, after = (np.array(loaded[stem]["outlines"][0]) for stem in "ca")
    assert is_rectangle(after, 1e-4) and len(np.unique(after.round(1), axis=0)) == 4
    if box[0] == 54.216:
        np.testing.assert_allclose(after, before + np.array([10, -10]), atol=0.01)


@pytest.mark.parametrize(("size", "keypoints"), [(2, "0.3 0.3 0.3 0.5"), (3, "0.3 0.3 2 0.3 0.5 2")])
def test_keypoints_that_nobody_marked_are_absent(tmp_path, ultralytics, size, keypoints):
    row = f"0 0.3 0.4 0.2 0.4 {keypoints}"
    dataset = yolo(tmp_path / "in", {"train/a": row, "val/c": row}, f"{CONFIG}kpt_shape: [2, {size}]")
    write_dataset(added(moved(dataset, 0, [40, 20, 80, 40]), 1, [120, 20, 180, 80]), tmp_path / "out")
    found = ultralytics(tmp_path / "out", "pose")
    marked = [
        [point[2] > 0 for point in each]
        for split in ("train", "val")
        for each in found[split][0]["keypoints"]
    ]
    assert marked == [[True, False], [True, True], [False, False]]


@pytest.mark.parametrize("names", ["[cat, dog]", "{0: cat, 3: dog}"])
def test_class_indices_have_no_gap(tmp_path, ultralytics, names):
    config = CONFIG.replace("[cat, dog, fox]", names)
    dataset = yolo(
        tmp_path / "in", {"train/a": YOLO_ROW, "train/b": "5" + YOLO_ROW[1:], "val/c": YOLO_ROW}, config
    )
    for out, edited, expected in (("as read", dataset, ["5"]), ("mended", relabelled(dataset, 1, 1), [])):
        write_dataset(edited, tmp_path / out)
        found = ultralytics(tmp_path / out)
        assert found["names"] == ["cat", "dog", *expected]
        assert_loads_whole(found, edited)


def test_every_type_of_picture_is_loaded(tmp_path, ultralytics):
    names = ["a.jfif", "b.JPG", "c.gif", "d.ppm", "e.avif", "f.png", "g.jpg"]
    for name in names:
        picture(tmp_path / "in/images" / name)
    (tmp_path / "in/images/g.jpg").write_bytes((tmp_path / "in/images/c.gif").read_bytes())
    images, boxes = zip(
        *((coco_image(n, name), coco_box(id=n, image_id=n)) for n, name in enumerate(names, 1)), strict=True
    )
    dataset = open_dataset(write(tmp_path / "in/l.json", coco_document(images=images, annotations=boxes)))
    write_dataset(dataset, tmp_path / "out", "yolo")
    assert_loads_whole(ultralytics(tmp_path / "out"), dataset)
    assert (
        next((tmp_path / "out").rglob("a.jpg")).read_bytes() == (tmp_path / "in/images/a.jfif").read_bytes()
    )


SLOPPY = {
    "comma": "0,0.3,0.4,0.2,0.4",
    "decimal": "0 0,3 0,4 0,2 0,4",
    "comment": f"# hi\n{YOLO_ROW}",
    "confidence": f"{YOLO_ROW} 0.9",
    "name": "cat 0.3 0.4 0.2 0.4",
    "wide": f"{YOLO_ROW}\n0 0.5 0.5 1.012 0.3",
    "reversed": "0 0.3 0.4 -0.2 0.4",
    "mixed": f"{YOLO_ROW}\n{POLYGON}",
    "beyond": "7 0.3 0.4 0.2 0.4",
    "short": f"{YOLO_ROW}\n0 0.3",
}
FINE = {"ok": YOLO_ROW, "marked": f"\ufeff0.0\t{YOLO_ROW[2:]}\r\n\r\n", "edge": "0 0.5 0.5 1.005 0.3"}


def test_check_foresees_just_what_is_dropped_and_an_export_repairs_it(tmp_path, ultralytics):
    labels = {f"train/{stem}": text for stem, text in (SLOPPY | FINE).items()}
    picture(tmp_path / "in/images/train/type.gif")
    dataset = yolo(tmp_path / "in", labels | {"val/c": YOLO_ROW})
    assert stems(ultralytics(tmp_path / "in"), "train") == sorted(FINE)
    foreseen = [Path(p.file).stem for p in check(tmp_path / "in").problems if "Ultralytics" in p.message]
    assert sorted(foreseen) == sorted([*SLOPPY, "type"])
    write_dataset(dataset, tmp_path / "out")
    found = ultralytics(tmp_path / "out")
    found["train"] = [each for each in found["train"] if each["stem"] != "edge"]
    assert_loads_whole(
        found, dataset.subset([n for n, image in enumerate(dataset.images) if image.id != "edge"])
    )
    assert [p.message for p in check(tmp_path / "out").problems if "Ultralytics" in p.message] == []


@pytest.mark.parametrize(
    ("lists", "train", "val"),
    [
        ({"val": "c"}, "abde", "c"),
        ({"test": "c"}, "abde", "c"),
        ({"train": "abc", "val": "cd"}, "ab", "cd"),
        ({"trainval": "abcd", "val": "d", "test": "e"}, "abc", "d"),
        ({"main": "abcde", "minival2014": "ab"}, "cde", "ab"),
        ({"test": "abcde"}, "", "abcde"),
    ],
)
def test_training_never_gets_a_held_out_picture(tmp_path, ultralytics, lists, train, val):
    for stem in "abcde":
        voc_folder(tmp_path / "in", stem=stem)
    for split, members in lists.items():
        write(tmp_path / f"in/ImageSets/Main/{split}.txt", "\n".join(members))
    write_dataset(open_dataset(tmp_path / "in"), tmp_path / "out", "yolo")
    found = ultralytics(tmp_path / "out")
    assert (stems(found, "train"), stems(found, "val")) == (list(train), list(val))


def test_a_lone_validation_split_is_divided_unless_it_was_picked_from_a_larger_dataset(tmp_path, ultralytics):
    for n in range(5):
        picture(tmp_path / f"in/images/val2017/{n}.jpg", (200, 100 + n))
        write(tmp_path / f"in/labels/val2017/{n}.txt", YOLO_ROW)
    write_dataset(open_dataset(tmp_path / "in"), tmp_path / "whole")
    yolo(tmp_path / "in", {"train/a": YOLO_ROW}, CONFIG.replace("images/val", "images/val2017"))
    write_dataset(open_dataset(tmp_path / "in", split="val"), tmp_path / "part")
    found = [ultralytics(tmp_path / out) for out in ("whole", "part")]
    assert [(len(each["train"]), len(each["val"])) for each in found] == [(4, 1), (0, 5)]


@pytest.mark.parametrize("config", [None, "train: images\nval: images\nnames: [cat]\n"])
def test_with_no_split_a_seeded_one_keeps_copies_together(tmp_path, ultralytics, config):
    for n in range(20):
        picture(tmp_path / f"in/images/{n}.jpg", (200, 100 + n % 10))
        write(tmp_path / f"in/labels/{n}.txt", YOLO_ROW)
    write(tmp_path / "in" / ("data.yaml" if config else "classes.txt"), config or "cat")
    notes = write_dataset(open_dataset(tmp_path / "in"), tmp_path / "out")
    assert [note.partition(". ")[0] for note in notes] == [
        "There is no validation split, so a seeded one is made: 4 of 20 pictures"
    ]
    found = ultralytics(tmp_path / "out")
    train, val = ({int(stem) % 10 for stem in stems(found, split)} for split in ("train", "val"))
    assert (len(train), len(val), train & val) == (8, 2, set())
    assert files_under(tmp_path / "in").keys() <= files_under(tmp_path / "out").keys()


LAYOUTS = {
    "roboflow": (
        "{}/images",
        "{}/labels",
        "train: ../train/images\nval: ../val/images  # mine\n\nnc: 1\nnames: ['cat']\n",
    ),
    "side by side": ("{}", "{}", "# Pets\ntrain: train\nval: val\nnames:\n  0: cat\n"),
    "lists": ("images/all", "labels/all", "train: train.txt\nval: val.txt\nnames:\n- cat\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_that_trains_is_kept_byte_for_byte(tmp_path, ultralytics, layout):
    pictures, labels, config = LAYOUTS[layout]
    for split, stem in (("train", "a"), ("val", "b")):
        picture(tmp_path / "in" / pictures.format(split) / f"{stem}.jpg")
        write(tmp_path / "in" / labels.format(split) / f"{stem}.txt", YOLO_ROW + "\r\n")
        if layout == "lists":
            write(tmp_path / f"in/{split}.txt", f"./images/all/{stem}.jpg")
    write(tmp_path / "in/README.dataset.txt", "CC BY 4.0")
    dataset = open_dataset(write(tmp_path / "in/pets.yaml", config).parent)
    assert write_dataset(dataset, tmp_path / "out") == []
    assert files_under(tmp_path / "out") == files_under(tmp_path / "in")
    assert_loads_whole(ultralytics(tmp_path / "out", config="pets.yaml"), dataset)


def test_darknet_keeps_its_own_files_and_gains_a_config(tmp_path, ultralytics):
    for stem, split in zip("ab", ("train", "test"), strict=True):
        picture(tmp_path / f"in/obj/{stem}.jpg")
        write(tmp_path / f"in/obj/{stem}.txt", YOLO_ROW)
        write(tmp_path / f"in/{split}.txt", f"data/obj/{stem}.jpg\n")
    write(
        tmp_path / "in/obj.data",
        "classes = 1\ntrain = data/train.txt\nvalid = data/test.txt\nnames = data/obj.names",
    )
    dataset = open_dataset(write(tmp_path / "in/obj.names", "cat").parent)
    write_dataset(dataset, tmp_path / "out")
    assert files_under(tmp_path / "in").items() <= files_under(tmp_path / "out").items()
    assert_loads_whole(ultralytics(tmp_path / "out"), dataset)


def test_classes_with_no_names_keep_their_indices_and_their_count(tmp_path, ultralytics):
    config = CONFIG.replace("names: [cat, dog, fox]", "nc: 4")
    dataset = yolo(tmp_path / "in", {"train/a": f"2{YOLO_ROW[1:]}", "val/c": YOLO_ROW}, config)
    write_dataset(dataset, tmp_path / "out")
    found = ultralytics(tmp_path / "out")
    assert (found["names"], found["train"][0]["classes"]) == (["0", "1", "2", "3"], ["2"])


def test_an_export_never_leads_back_to_its_source(tmp_path, ultralytics):
    config = f"path: {tmp_path}/in\ntrain: {tmp_path}/in/images/train\nval: images/val\n"
    config += "names: [no, '007']\ndownload: |\n  exit()\n"
    dataset = moved(
        yolo(tmp_path / "in", {"train/a": YOLO_ROW, "val/c": YOLO_ROW}, config), 0, [1, 2, 30, 40]
    )
    write_dataset(dataset, tmp_path / "out")
    assert_loads_whole(ultralytics(tmp_path / "out"), dataset)
    written = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert json.dumps(written) == json.dumps(
        {"train": "images/train", "val": "images/val", "names": ["no", "007"]}
    )
