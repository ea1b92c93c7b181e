from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageOps

from ada_gui.formats import open_dataset
from ada_gui.workflows.audit.gathering import picture_groups
from ada_gui.workflows.copies import Links, members, scene_keys
from ada_gui.workflows.copies.dividing import deal
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.holdout import held_out
from benchmarks.planted_copies import ALTERATIONS
from tests.scenery import dataset_of, landscape, video


def groups(numbers):
    return [group.tolist() for group in members(numbers)]


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_an_altered_copy_is_found_among_pictures_that_look_alike(alteration, tmp_path):
    pictures = [landscape(seed) for seed in range(3)]
    pictures.append(ALTERATIONS[alteration](pictures[1], np.random.default_rng(0)))
    links = Links(dataset_of(pictures, tmp_path).images)
    assert groups(links.copies) == groups(links.scenes) == [[1, 3]]


@pytest.mark.parametrize("step", [0, 25])
def test_frames_are_one_scene_and_no_copies(step, tmp_path):
    links = Links(dataset_of([*video(0, 5, step), landscape(1)], tmp_path).images)
    assert (groups(links.scenes), groups(links.copies)) == ([[0, 1, 2, 3, 4]], [])


def test_a_shared_object_or_caption_joins_nothing(sample_dataset, tmp_path):
    assert groups(Links(sample_dataset.images).scenes) == []
    pictures = [landscape(seed) for seed in range(4)]
    for picture in pictures:
        picture.paste(landscape(9, 400, 70))
    assert groups(Links(dataset_of(pictures, tmp_path).images).scenes) == []


def test_blank_broken_and_absent_pictures_match_only_their_own_bytes(tmp_path):
    blank = landscape(0).point(lambda _: 0)
    dataset = dataset_of(
        [blank, blank, blank.point(lambda _: 255), blank.resize((1, 1)), *[blank] * 3], tmp_path
    )
    Path(dataset.images[4].path).write_bytes(b"no picture")
    for image in dataset.images[5:]:
        Path(image.path).unlink()
    assert groups(Links(dataset.images).scenes) == [[0, 1]]
    assert groups(Links([]).scenes) == []


def test_a_holdout_cuts_no_scene_whatever_the_order(tmp_path):
    dataset = dataset_of([frame for seed in range(5) for frame in video(seed, 3)], tmp_path)
    held = held_out(dataset, 0.2, 0)
    assert sorted(held.reshape(5, 3).sum(axis=1)) == [0, 0, 0, 0, 3]
    assert held_out(dataset.subset(np.arange(15)[::-1]), 0.2, 0).tolist() == held[::-1].tolist()


@pytest.mark.parametrize("step", [0, 25])
def test_one_video_is_divided_in_stretches_with_a_word(step, tmp_path):
    frames = video(0, 29, step)
    dataset, steps = dataset_of([*frames, ImageOps.mirror(frames[7])], tmp_path), []
    held = held_out(dataset, 0.2, 0, steps.append)
    assert 4 <= held.sum() <= 8
    assert sum("stretches" in each.warning for each in steps) == 1
    scenes = picture_groups(dataset, np.arange(30), 0, steps.append)
    assert scenes[7] == scenes[29]
    assert np.bincount(deal(dataset, scenes, [1 / 3] * 3)).min() >= 8


def test_a_class_is_not_lost_with_its_only_scene(tmp_path):
    pictures = [*video(0, 10), *map(landscape, range(1, 21))]
    keys = scene_keys(dataset_of(pictures, tmp_path, labels=[1] * 10 + [0] * 20))
    assert len(set(keys[:10])) >= 3


def test_an_altered_copy_is_a_fault_only_across_splits(tmp_path):
    first, second = landscape(0), landscape(1)
    pictures = [first, second, ImageOps.mirror(second), ImageOps.flip(first)]
    dataset = dataset_of(pictures, tmp_path, {"train": [0, 1, 2], "val": [3]})
    assert [(each.kind, each.image, each.pictures) for each in find_faults(dataset)] == [
        ("split_leak", 0, (3,))
    ]
    assert find_faults(replace(dataset, splits={})) == []


def test_circuit_boards_are_not_copies(real_data):
    links = Links(open_dataset(real_data / "field/pcb/labels.json").images)
    assert groups(links.copies) == []
    assert sum(map(len, groups(links.scenes))) <= 6
