"""Which files make up a YOLO dataset, and by which names each is read."""

import pytest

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

BOX = YOLO_ROW[1:]


def labelled(folder, stem, index=0, pictures="images", labels="labels"):
    picture(folder / pictures / f"{stem}.jpg")
    write(folder / labels / f"{stem}.txt", f"{index}{BOX}")


def classes_by_stem(dataset):
    return {stem: name for stem, name, *_ in boxes_of(dataset)}


@pytest.mark.parametrize("configured", [True, False])
@pytest.mark.parametrize(
    ("run", "ending"),
    [
        ("runs/detect/predict2", ""),
        ("a_project/predict", ""),
        ("detections", ""),
        ("exp", " 0.9"),
        ("b", " 0.9 4"),
    ],
)
def test_a_detectors_output_never_joins_the_labels(tmp_path, configured, run, ending):
    yolo_folder(tmp_path, config="names: [dog, cat]" + ("\ntrain: images/train" if configured else ""))
    picture(tmp_path / run / "a.jpg")
    write(tmp_path / run / "labels/a.txt", f"1 0.5 0.5 0.1 0.1{ending}")
    dataset = open_dataset(tmp_path)
    assert (boxes_of(dataset), len(dataset.images)) == ([DOG], 1)
    assert str(tmp_path / run.removesuffix("/predict2")) in complaints(dataset)
    assert open_dataset(tmp_path / run).annotations.boxes.round().tolist() == [[90, 45, 110, 55]]


def test_a_config_bounds_its_dataset_and_says_what_lies_outside(tmp_path):
    labelled(yolo_folder(tmp_path) / "old", "b")
    write(tmp_path / "old/data.yaml", "names: [cat, dog]\ntrain: images")
    dataset = open_dataset(tmp_path)
    assert boxes_of(dataset) == [DOG] and "b.txt: These labels are not read" in complaints(dataset)


def test_a_list_bounds_it_too(tmp_path):
    yolo_folder(tmp_path, config="names: [dog]\ntrain: list.txt")
    labelled(tmp_path, "b", 0, "images/train", "labels/train")
    write(tmp_path / "list.txt", "./images/train/a.jpg")
    dataset = open_dataset(tmp_path)
    assert boxes_of(dataset) == [DOG] and "no split lists are left out: 1, such as b.jpg" in complaints(
        dataset
    )


def test_a_config_that_has_lost_a_split_bounds_nothing(tmp_path):
    yolo_folder(tmp_path, config="names: [dog]\ntrain: images/train\nval: /gone/checking")
    labelled(tmp_path, "b", 0, "images/valid", "labels/valid")
    assert classes_by_stem(open_dataset(tmp_path)) == {"a": "dog", "b": "dog"}


def test_labels_away_from_their_usual_folder_are_still_found(tmp_path):
    labelled(tmp_path, "a", 0, "photos", "boxes")
    write(tmp_path / "data.yaml", "names: [dog]\ntrain: photos")
    assert [boxes_of(open_dataset(tmp_path / name)) for name in ("", "data.yaml")] == [[DOG], [DOG]]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("classes.txt", "{}\n{}"),
        ("data.yaml", "names: [{}, {}]\ntrain: images"),
        ("labels/obj.names", "{}\n{}"),
    ],
)
def test_each_batch_is_read_by_its_own_names(tmp_path, file, text):
    for batch, names in (("one", ("cat", "dog")), ("two", ("dog", "bird"))):
        labelled(tmp_path / batch, f"{batch}0", 0)
        labelled(tmp_path / batch, f"{batch}1", 1)
        write(tmp_path / batch / file, text.format(*names))
    dataset = open_dataset(tmp_path)
    assert classes_by_stem(dataset) == {"one0": "cat", "one1": "dog", "two0": "dog", "two1": "bird"}
    assert (dataset.classes, dataset.class_ids, dataset.problems) == (("cat", "dog", "bird"), (1, 2, 3), ())


def test_names_beside_the_labels_outrank_the_config_and_names_beside_the_config_do_not(tmp_path):
    write(yolo_folder(tmp_path) / "classes.txt", "bird\nfish")
    assert classes_by_stem(open_dataset(tmp_path)) == {"a": "dog"}
    write(tmp_path / "labels/train/classes.txt", "cat\ndog")
    dataset = open_dataset(tmp_path)
    assert classes_by_stem(dataset) == {"a": "cat"} and "differ from those of data.yaml" in complaints(
        dataset
    )


def test_of_two_configs_in_a_folder_the_usual_one_is_used_unless_the_other_is_opened(tmp_path):
    write(yolo_folder(tmp_path) / "another.yaml", "names: [cat, dog]\ntrain: images/train")
    dataset = open_dataset(tmp_path)
    assert classes_by_stem(dataset) == {"a": "dog"} and "another.yaml: It is not used" in complaints(dataset)
    assert classes_by_stem(open_dataset(tmp_path / "another.yaml")) == {"a": "cat"}


@pytest.mark.parametrize(
    ("config", "stem"),
    [
        ("train: ../images", "outer"),
        ("train: [../images]", "outer"),
        ("path: ..\ntrain: images", "outer"),
        ("train: images", "inner"),
        ("path: v2\ntrain: images", "inner"),
        ("path: /content/v2\ntrain: .\\images", "inner"),
        ("path: pets\ntrain: pets_images", "kept"),
    ],
)
def test_paths_resolve_as_written_first(tmp_path, config, stem):
    labelled(tmp_path, "outer")
    labelled(tmp_path / "v2", "inner")
    labelled(tmp_path / "datasets/pets", "kept", 0, "pets_images")
    write(tmp_path / "data.yaml", "names: [cat]")
    assert classes_by_stem(open_dataset(write(tmp_path / "v2/data.yaml", f"names: [dog]\n{config}"))) == {
        stem: "dog"
    }


@pytest.mark.parametrize(
    ("file", "text", "index", "classes"),
    [
        ("classes.txt", "cat\n\ndog\n", 2, ("cat", "1", "dog")),
        ("classes.txt", "cat\r\r\ndog\r\r\n", 1, ("cat", "dog")),
        ("classes.txt", "\ndog\ncat\n\n", 0, ("dog", "cat")),
        ("classes.txt", "ant\nbee\n\ndog\neel", 3, ("ant", "bee", "2", "dog", "eel")),
        ("data.yaml", "names: ['', dog, ' ']", 1, ("0", "dog", "2")),
    ],
)
def test_a_class_with_no_name_keeps_its_place(tmp_path, file, text, index, classes):
    labelled(tmp_path, "a", index)
    write(tmp_path / file, text)
    dataset = open_dataset(tmp_path)
    assert (boxes_of(dataset), dataset.classes) == ([DOG], classes)


@pytest.mark.parametrize(
    "rows",
    [
        [f"{YOLO_ROW} 0.87 1"],
        [f"{YOLO_ROW} 0.87 1", f"{YOLO_ROW} 0.87 12"],
        [f"{YOLO_ROW} 3", YOLO_ROW],
        ["0 0.1 0.1 0.6 0.1 0.6 0.6 0.1 0.6 0.9 1", "0 0.1 0.1 0.6 0.2 0.3 0.6 0.9 2"],
    ],
)
def test_a_tracks_number_is_no_coordinate(tmp_path, rows):
    assert boxes_of(open_dataset(yolo_folder(tmp_path, "\n".join(rows)))) == [DOG] * len(rows)


def test_a_triangle_may_end_on_the_lower_edge(tmp_path):
    dataset = open_dataset(yolo_folder(tmp_path, "0 0.3 0.3 0.4 0.4 0.5 1\n0 0.1 0.1 0.6 0.2 0.3 0.6"))
    assert boxes_of(dataset) == [("a", "dog", 60, 30, 100, 100), DOG]


@pytest.mark.parametrize("listed", [False, True])
def test_a_stem_may_end_like_a_picture(tmp_path, listed):
    pairs = {"b.webp": "b.txt", "b.webp.png": "b.webp.txt", "c.jpg": "c.jpg.txt"}
    for index, (name, label) in enumerate(pairs.items()):
        picture(tmp_path / "images" / name)
        write(tmp_path / "labels" / label, f"{index}{BOX}")
    write(tmp_path / "data.yaml", "names: [x, y, z]" + ("\ntrain: images" if listed else ""))
    dataset = open_dataset(tmp_path)
    rows = dataset.annotations
    assert {dataset.images[i].name: k for i, k in zip(rows.image, rows.label, strict=True)} == {
        "b.webp": 0,
        "b.webp.png": 1,
        "c.jpg": 2,
    }
    assert len(dataset.images) == 3 and len(members(dataset).get("train", pairs)) == 3


@pytest.mark.parametrize(
    ("label", "original", "found"),
    [
        ("3fa81c2e-a", "a", True),
        ("3fa81c2e__my%20dog", "my dog", True),
        ("3fa81c2e-my_dog_1", "my dog (1)", True),
        ("a", "3fa81c2e-a", True),
        ("20240101-a", "20240102-a", False),
    ],
)
def test_label_studios_names_pair_with_the_originals(tmp_path, label, original, found):
    labelled(tmp_path, "other")
    picture(tmp_path / f"images/{original}.jpg")
    write(tmp_path / f"labels/{label}.txt", YOLO_ROW)
    assert (original in classes_by_stem(open_dataset(tmp_path))) == found


def test_photos_beside_a_run_stay_photos_but_a_folder_of_detections_may_be_the_labels(tmp_path):
    labelled(tmp_path, "a", 0, "images", "runs/detect/predict/labels")
    assert open_dataset(tmp_path).format == "photos"
    labelled(tmp_path, "a", 0, "images", "detections")
    assert boxes_of(open_dataset(tmp_path)) == [("a", "0", *DOG[2:])]


def test_a_tracked_split_is_no_detectors_output(tmp_path):
    for split, ending in (("train", " 1"), ("val", "")):
        picture(tmp_path / f"images/{split}/frame_0.jpg")
        write(tmp_path / f"labels/{split}/frame_0.txt", YOLO_ROW + ending)
    assert len(open_dataset(tmp_path).annotations) == 2


def test_a_neighbour_with_its_own_names_is_read_beside_a_config(tmp_path):
    labelled(yolo_folder(tmp_path / "one") / "old", "stale")
    labelled(tmp_path / "two", "b")
    write(tmp_path / "two/classes.txt", "bird")
    assert classes_by_stem(open_dataset(tmp_path)) == {"a": "dog", "b": "bird"}


def test_a_folder_of_one_splits_labels_finds_the_datasets_names(tmp_path):
    assert boxes_of(open_dataset(yolo_folder(tmp_path) / "labels/train")) == [DOG]


def test_a_backup_does_not_replace_the_labels(tmp_path):
    yolo_folder(tmp_path, config="names: [dog, cat]")
    for folder in ("backup/labels/train", "earlier/train"):
        write(tmp_path / folder / "a.txt", f"1{BOX}")
    assert boxes_of(open_dataset(tmp_path)) == [DOG]


def test_predictions_do_not_fill_a_split_that_has_no_labels(tmp_path):
    picture(
        yolo_folder(tmp_path, config="names: [dog]\ntrain: images/train\ntest: images/test")
        / "images/test/b.jpg"
    )
    write(tmp_path / "out/labels/b.txt", YOLO_ROW)
    assert boxes_of(open_dataset(tmp_path)) == [DOG]
