import json
from dataclasses import replace

import pytest
from PIL import Image as Pillow
from PIL import ImageFilter, ImageOps

from ada_gui.cli.main import run_command
from ada_gui.core.dataset import Annotations
from ada_gui.core.errors import AdaError
from ada_gui.formats import WRITABLE_FORMATS, open_dataset, write_dataset
from ada_gui.labels import editing
from ada_gui.labels.moving import move_images
from ada_gui.labels.review import Review
from ada_gui.workflows.copies.groups import find_duplicates
from ada_gui.workflows.health import check_health, survey_pictures
from ada_gui.workflows.save import plan_save
from ada_gui.workflows.split import split_dataset
from tests.scenery import dataset_of, landscape, video


@pytest.fixture(scope="module")
def leaky(tmp_path_factory):
    pictures = [landscape(0), ImageOps.mirror(landscape(0)), *video(1, 3), *map(landscape, range(2, 17))]
    splits = {"train": [0, 2, 3, *range(5, 20)], "val": [1, 4]}
    return dataset_of(pictures, tmp_path_factory.mktemp("leaky"), splits, [0] * 10 + [1] * 10)


def test_labels_are_compared_through_each_alteration(tmp_path):
    picture = landscape(0)
    copies = [ImageOps.mirror(picture), picture.crop((20, 30, 300, 240)), ImageOps.pad(picture, (200, 200))]
    dataset = dataset_of(
        [picture, *copies, picture.transpose(Pillow.Transpose.ROTATE_90)], tmp_path, labels=[1] * 5
    )
    boxes = [
        [40, 50, 140, 120],
        [260, 50, 360, 120],
        [20, 20, 120, 90],
        [20, 50, 70, 85],
        [50, 260, 120, 360],
    ]

    def differences(images, labels, corners):
        (group,) = find_duplicates(
            replace(dataset, annotations=Annotations.of(images, labels, corners))
        ).groups
        return sorted((each.kind, each.other_image) for each in group.disagreements)

    assert differences(range(5), [0] * 5, boxes) == []
    assert differences(range(4), [0, 1, 0, 0], [*boxes[:3], [35, 50, 85, 85]]) == [
        ("class", 1),
        ("missing", 4),
        ("place", 3),
    ]
    # The crop rightly lacks a box that lies outside it.
    assert ("missing", 2) not in differences([0], [0], [[320, 200, 380, 280]])


def test_splits_that_only_a_coco_field_names_leak_too(leaky, tmp_path, capsys):
    write_dataset(replace(leaky, splits={}), tmp_path / "in")
    (file,) = (tmp_path / "in").rglob("*.json")
    labels = json.loads(file.read_text()) | {"licenses": [{"id": 3}]}
    for image in labels["images"]:
        image |= {"split": "test" if image["id"] in (1, 4) else "train", "license": 3}
    file.write_text(json.dumps(labels))
    run_command("duplicates", [str(tmp_path / "in"), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["groups"], found["neighbours"]) == ([["1.jpg", "0.jpg"]], [["4.jpg", "2.jpg", "3.jpg"]])
    assert [leak["splits"][0] for leak in found["leaks"]] == [["test"], ["test"]]
    run_command("split", [str(tmp_path / "in"), str(tmp_path / "out")])
    train = json.loads((tmp_path / "out/annotations/instances_train.json").read_text())
    assert {(image["split"], image["license"]) for image in train["images"]} == {("train", 3)}
    assert train["licenses"] == [{"id": 3}]


@pytest.mark.parametrize("was_split", [False, True])
@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_a_new_split_reads_back_in_every_format(leaky, format, was_split, tmp_path):
    write_dataset(leaky if was_split else replace(leaky, splits={}), tmp_path / "in", format)
    assert run_command("split", [str(tmp_path / "in"), str(tmp_path / "out"), "--shares", "60,20,20"]) == 0
    divided = open_dataset(tmp_path / "out")
    assert [len(divided.splits[name]) for name in ("train", "val", "test")] == [12, 4, 4]
    assert len(divided.images) == len(divided.annotations) == 20
    assert not any(group.leaks for group in find_duplicates(divided).groups)
    assert all(min(divided.split(name).class_counts().values()) for name in ("train", "val", "test"))


def test_a_split_follows_its_seed_and_refuses_what_it_cannot_do(leaky):
    tests = [split_dataset(leaky, seed=seed).splits["test"].tolist() for seed in (0, 0, 1)]
    assert tests[0] == tests[1] != tests[2]
    with pytest.raises(AdaError, match="two or three shares"):
        split_dataset(leaky, (100,))
    with pytest.raises(AdaError, match="it has 1"):
        split_dataset(leaky.subset([5]))


def test_a_move_is_kept_and_does_not_stop_a_save(leaky, tmp_path):
    write_dataset(leaky, tmp_path / "in")
    source = open_dataset(tmp_path / "in")
    review, moved = Review(source, tmp_path / "r.ada-review"), int(source.splits["val"][0])
    review.decide({**move_images(review, {moved: ("test",)}), **editing.delete_boxes(review, [0])})
    again = Review(source, tmp_path / "r.ada-review")
    assert again.working.splits["test"].tolist() == [moved] and moved not in again.working.splits["val"]
    plan = plan_save(again)
    assert len(plan.files) == 1 and "stay in the review" in plan.notes[0]
    again.decide(move_images(again, {moved: ("val",)}))
    assert again.corrections == 1


def test_health(sample_dataset, leaky, tmp_path):
    sharp = [Pillow.open(image.path) for image in sample_dataset.images[:8]]
    poor = [
        Pillow.new("RGB", (99, 99), "red"),
        sharp[6].point(lambda v: v // 7),
        sharp[7].filter(ImageFilter.GaussianBlur(5)),
    ]
    write_dataset(
        dataset_of([*sharp[:6], *poor], tmp_path / "a", {"train": range(8), "val": [8]}),
        tmp_path / "b",
        "yolo",
    )
    next((tmp_path / "b").rglob("3.txt")).unlink()
    dataset = open_dataset(tmp_path / "b")
    concerns, _ = check_health(dataset, survey_pictures(dataset))
    found = {
        each.words: [dataset.images[i].id for i in each.images]
        for each in concerns
        if each.about == "pictures"
    }
    assert found == {
        "1 picture with no label file.": [3],
        "1 blank picture.": [6],
        "1 dark picture.": [7],
        "1 blurred picture.": [8],
    }
    assert [each.words for each in check_health(leaky, None)[0]] == ["The val split has no box of b."]
