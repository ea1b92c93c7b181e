import shutil
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as replace_fields

from ada_gui.core.boxes import iou
from ada_gui.core.dataset import Annotations
from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.core.model import METHODS, load_model, save_model
from ada_gui.workflows import training_set as training_set_module
from ada_gui.workflows.examples import JITTER_COPIES
from ada_gui.workflows.holdout import seen_images, training_images, unseen_images
from ada_gui.workflows.predict import predict, with_model_classes
from ada_gui.workflows.train import TrainingSet, TrainOptions, fit, train
from ada_gui.workflows.training_set import balanced_sample


@pytest.fixture(scope="module")
def unseen(sample_model, sample_dataset):
    return unseen_images(sample_model, sample_dataset)[0]


def found_share(detections, dataset):
    """Of the annotations, the share that a detection of their class overlaps."""
    truth = dataset.annotations
    same = (truth.image[:, None] == detections.image) & (truth.label[:, None] == detections.label)
    return (same & (iou(truth.boxes, detections.boxes) > 0.5)).any(axis=1).mean()


def test_a_dataset_without_splits_keeps_a_fifth_unseen(sample_model, sample_dataset, unseen):
    assert (len(unseen.images), seen_images(sample_model, sample_dataset).sum()) == (12, 48)
    assert "12 held out" in sample_model.training.summary
    with pytest.raises(AdaError, match="trained on every one"):
        unseen_images(
            sample_model, sample_dataset.subset(np.flatnonzero(seen_images(sample_model, sample_dataset)))
        )


def test_identical_pictures_stay_on_one_side(sample_dataset, tmp_path):
    copies = [
        replace_fields(image, id=f"copy{at}", path=shutil.copy(image.path, str(tmp_path)))
        for at, image in enumerate(sample_dataset.images)
    ]
    part, _ = training_images(replace(sample_dataset, images=[*sample_dataset.images, *copies]), None, 0)
    assert np.unique([image.name for image in part.images], return_counts=True)[1].tolist() == [2] * 48


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        ({"train": range(10), "trainval": range(20), "test": range(20, 60)}, 10),
        ({"Train2017": range(30), "val2017": range(30, 60)}, 30),
        ({"test": range(5)}, 55),
        ({"val2017": range(60)}, 48),
    ],
)
def test_training_follows_the_splits(sample_dataset, splits, expected):
    dataset = replace(sample_dataset, splits={name: np.array(members) for name, members in splits.items()})
    assert len(training_images(dataset, None, 0)[0].images) == expected


def test_detection_finds_unseen_objects_with_honest_scores(sample_model, unseen):
    detections = predict(sample_model, unseen, "detect")
    assert found_share(detections, unseen) > 0.85
    assert detections.scores.sum() == pytest.approx(len(unseen.annotations), rel=0.3)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_localises(method, sample_training_set, quick_options, unseen):
    model = fit(sample_training_set, replace(quick_options, method=method, detection=False))
    boxes = predict(model, unseen, "localize")
    assert len(boxes) == len(unseen.images) * len(unseen.classes)
    assert found_share(boxes, unseen) > 0.6


def test_prediction_ignores_the_boxes_and_matches_classes_by_name(sample_model, unseen, tmp_path):
    usual = predict(sample_model, unseen)
    names = tuple(name.upper() for name in unseen.classes[::-1])
    save_model(sample_model, tmp_path / "m.ada")
    other = predict(
        load_model(tmp_path / "m.ada"), replace(unseen, classes=names, annotations=Annotations.of([], [], []))
    )
    np.testing.assert_array_equal(other.boxes, usual.boxes)
    np.testing.assert_array_equal(other.label, 3 - usual.label)


def test_bare_photos_take_the_models_classes_and_other_classes_are_refused(sample_model, unseen):
    bare = replace(unseen, classes=(), class_ids=(), annotations=Annotations.of([], [], []))
    assert with_model_classes(bare, sample_model).class_ids == (1, 2, 3, 4)
    assert len(predict(sample_model, bare, "localize")) == 48
    with pytest.raises(AdaError, match="none of the model's classes"):
        predict(sample_model, replace(unseen, classes=tuple("abcd")))
    with pytest.raises(AdaError, match="no boxes to learn from"):
        train(bare)


def test_augmentations_add_the_boxes_that_they_name(sample_training_set):
    examples = sample_training_set.examples(0, "jitter")

    def overlaps(augmentation):
        instance = examples.example(augmentation).instances[0]
        boxes = examples.boxes[instance.members[instance.targets]]
        return iou(boxes[:1], boxes[1:])[0]

    assert len(overlaps("none")) == 0
    assert len(overlaps("top4")) == 4
    assert len(overlaps("jitter")) == JITTER_COPIES
    assert len(overlaps("t50")) > len(overlaps("t70")) > 0
    assert overlaps("t70").min() > 0.7


def test_streaming_from_the_cache_gives_the_same_theta(sample_training_set, quick_options, monkeypatch):
    dataset, lift = sample_training_set.dataset.subset(range(6)), sample_training_set.lift
    options = replace(quick_options, passes=1, detection=False)
    in_memory = fit(TrainingSet(dataset, options, "", lift=lift), options)
    monkeypatch.setattr(training_set_module, "MEMORY_BYTES", 0)
    np.testing.assert_array_equal(
        fit(TrainingSet(dataset, options, "", lift=lift), options).theta, in_memory.theta
    )


def test_one_picture_and_one_class_are_enough(sample_dataset, quick_options):
    dataset = sample_dataset.subset([0])
    name = dataset.classes[dataset.annotations.label[0]]
    model = train(dataset, replace(quick_options, classes=(name,), passes=1))
    assert model.classes == (name,)
    assert np.isfinite(model.scorer).all()


def test_training_can_be_cancelled(sample_dataset, quick_options):
    def cancel(step):
        if step.measures:
            raise Cancelled

    with pytest.raises(Cancelled):
        train(sample_dataset, quick_options, progress=cancel)


@pytest.mark.parametrize(
    "setting", [{"l2": 0}, {"passes": 0}, {"holdout": 1}, {"augmentation": "t"}, {"loss": 2}]
)
def test_senseless_options_are_refused(setting):
    with pytest.raises(AdaError):
        TrainOptions(**setting)


def test_a_sample_of_images_has_every_class_and_some_background(sample_dataset):
    annotations = sample_dataset.annotations
    dataset = replace(sample_dataset, annotations=annotations.take(annotations.image < 40))
    chosen = balanced_sample(np.arange(60), dataset.annotations.image, dataset.annotations.label, 12, 0)
    assert len(chosen) == 12
    assert len(set(dataset.subset(chosen).annotations.label)) == 4
    assert 1 <= (chosen >= 40).sum() <= 4
