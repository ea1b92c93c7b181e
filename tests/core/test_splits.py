import numpy as np
import pytest

from ada_gui.core.splits import images_for, split_role, split_roles, split_word, splits_for


@pytest.mark.parametrize(
    ("names", "roles"),
    [
        ("train Train training train2017 trainset my_train subtrain valminusminival2014", "train"),
        ("val Validation valid minival2014 lvis_v1_val eval dev ValSet", "val"),
        ("test testing test-dev test-dev2017 holdout held_out VisDroneTest", "test"),
        ("trainval train_val trainval35k TrainVal", "train val"),
        ("main latest valley contest trains default devices interval", ""),
    ],
)
def test_a_name_says_what_its_split_is_for(names, roles):
    assert [name for name in names.split() if split_roles(name) != set(roles.split())] == []


def test_the_word_is_cut_from_a_longer_name():
    assert [split_word(name) for name in ("boxes_minival2014", "VisDrone2019-DET-test-dev", "a")] == [
        "minival2014",
        "test-dev",
        "",
    ]


def test_trainval_is_for_training_only_where_there_is_no_train():
    splits = {"trainval": np.arange(4), "val": np.array([3]), "test": np.array([5, 4])}
    assert (split_role("trainval"), splits_for(splits, "train")) == ("train", ["trainval"])
    assert splits_for(splits | {"train": np.arange(3)}, "train") == ["train"]
    assert images_for(splits, "val", "test").tolist() == [3, 4, 5]
